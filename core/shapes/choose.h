/* Which surface do these points lie on? Every type is tried, and the simplest that the evidence supports wins. */
#ifndef SF_SHAPES_CHOOSE_H
#define SF_SHAPES_CHOOSE_H

#include "core/shapes/shapes.h"
#include "core/shapes/solver.h"

enum { SF_MAX_AXES = 16 };

typedef struct {
    sf_axis items[SF_MAX_AXES];
    int count;
} sf_axes;

/* Adds an axis, unless the list is full or has one much like it. Lines within `near` of each other are alike. */
void sf_axes_add(sf_axes *axes, sf_axis axis, double near);
/* What a surface suggests for its neighbours, which in made things tend to share its axis. */
sf_axis sf_surface_axis(const sf_surface *surface);
/* Whether a type can be guessed about axis `index`, and no earlier one would give the same guess. */
bool sf_axis_serves(const sf_axes *axes, int index, sf_shape_type type);

typedef struct {
    sf_block points;
    sf_vec3 normals[SF_BLOCK]; /* of either sign; shorter where doubtful, zero where unknown */
    size_t population;         /* the points that those are a sample of */
    sf_axes hints;
    sf_surface starts[3]; /* earlier fits, to start from too */
    int start_count;
    bool elbow;     /* whether a start is the torus that two neighbouring pipes imply, which is then cheap */
    unsigned types; /* to choose among, each as 1 << its type; 0 for all */
    double noise;   /* the standard deviation to expect; above zero */
} sf_evidence;

typedef struct {
    sf_surface surface;
    sf_residual residual;
    double tolerance; /* the error of form that was overlooked */
} sf_choice;

/* Needs three points or more. */
sf_choice sf_choose_surface(const sf_evidence *evidence);

sf_turns sf_surface_turns(const sf_surface *surface, const sf_block *points);
/* Nats that a type's parameters must earn from `count` points. */
double sf_surface_price(sf_shape_type type, size_t count);
/* The least standard deviation that a fit is credited with: any less is luck. */
static inline double sf_least_sigma(double noise) {
    static const double LUCKIEST = 0.6; /* of the noise */
    return LUCKIEST * noise;
}

#endif
