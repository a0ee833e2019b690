/* A box as a mixture of six faces and strays, after Jung, Hyeon and Doh 2022, but with bounded faces.
 *
 * A face's density is a pair of Gaussians across it (the noise and its tails) times a soft-edged interval along each
 * of its two directions. Sides 0 to 2 lie at +x, +y and +z of the box's frame, and 3 to 5 opposite them. Lengths
 * should be scaled so that the box is of order 1. */
#ifndef SF_CUBOID_MIXTURE_H
#define SF_CUBOID_MIXTURE_H

#include "core/cuboid/sample.h"

/* The parameters that a Newton step moves: each side outwards, a turn about each axis, the logarithm of each blur. */
enum { SF_BOX_SIDES = 6, SF_BOX_TURN = 6, SF_BOX_BLUR = 9, SF_BOX_DOF = 12 };

/* The wide Gaussian's deviation over the narrow one's. A power of two, so that one exponential serves both. */
enum { SF_BOX_WIDE = 4 };

typedef struct {
    sf_vec3 center;
    sf_frame frame;
    double size[3];
    double blur[3];              /* the scale of the logistic with which faces end along each axis */
    double sigma;                /* of the narrow Gaussian */
    double wide_share;           /* of a face's points */
    double weight[SF_BOX_SIDES]; /* each face's share of the points; 0 if it is not seen */
    double stray_weight;         /* the rest */
    double stray_volume;         /* that strays are spread over */
    const float *crowding;       /* multiplies their density at each point, where neighbours compete; or NULL */
    double most_shift;           /* of a side in one step, where the start is known to be near; or 0 */
    bool size_held[3], sigma_held;
} sf_mixture;

/* What one pass over the points says about a box. Counts are sums of responsibilities. */
typedef struct {
    double log_likelihood;
    double gradient[SF_BOX_DOF];
    double curvature[SF_BOX_DOF][SF_BOX_DOF]; /* Gauss-Newton, with the responsibilities held */
    double scatter[SF_BOX_SIDES];             /* sum of the points' squared gradients for each side */
    double points[SF_BOX_SIDES];
    double wide_points;
    double squares; /* of the distances across the faces, in deviations */
    /* Points for each unit of length on the faces that end at a side: on average, and just inside that side. */
    double mean_density[3], rim_density[SF_BOX_SIDES];
} sf_box_evidence;

/* The same bits at any thread count. Fails only if the task is canceled or memory runs out. */
sf_status sf_box_weigh(sf_task *task, const sf_mixture *box, sf_sample points, sf_box_evidence *evidence);

/* Adds `factor` times the density of the faces at each point to `sums`. */
void sf_box_add_density(const sf_mixture *box, sf_sample points, float factor, float *sums);

/* The box after `share` of a step in its parameters. */
sf_mixture sf_box_moved(const sf_mixture *box, const double step[SF_BOX_DOF], double share);
/* Moves one side outwards, and leaves the others. */
void sf_box_move_side(sf_mixture *box, int side, double by);

static inline sf_vec3 sf_box_normal(const sf_mixture *box, int side) {
    return sf_scale(box->frame.axis[side % 3], side < 3 ? 1 : -1);
}

static inline double sf_box_area(const sf_mixture *box, int side) {
    return box->size[(side + 1) % 3] * box->size[(side + 2) % 3];
}

static inline double sf_box_longest(const sf_mixture *box) {
    return fmax(box->size[0], fmax(box->size[1], box->size[2]));
}

static inline double sf_least_of(const double size[3]) {
    return fmin(size[0], fmin(size[1], size[2]));
}

static inline double sf_middle_of(const double size[3]) {
    return fmax(fmin(size[0], size[1]), fmin(fmax(size[0], size[1]), size[2]));
}

static inline bool sf_box_sees(const sf_mixture *box, int side) {
    return box->weight[side] > 0;
}

/* Whether some seen face runs along the axis. If none does, the points say nothing of the box's depth there. */
static inline bool sf_box_spans(const sf_mixture *box, int axis) {
    for (int side = 0; side < SF_BOX_SIDES; side++)
        if (side % 3 != axis && sf_box_sees(box, side)) return true;
    return false;
}

/* Weight for each unit of area, over the faces that are seen. */
static inline double sf_box_density(const sf_mixture *box) {
    double area = 0;
    for (int side = 0; side < SF_BOX_SIDES; side++) area += sf_box_sees(box, side) ? sf_box_area(box, side) : 0;
    return area > 0 ? (1 - box->stray_weight) / area : 0;
}

/* The standard deviation across a face. */
static inline double sf_box_noise(const sf_mixture *box) {
    return box->sigma * sqrt(1 + box->wide_share * (SF_BOX_WIDE * SF_BOX_WIDE - 1));
}

/* A point's coordinates about the box's centre, along its axes. */
static inline void sf_box_local(const sf_mixture *box, sf_vec3 point, double local[3]) {
    for (int a = 0; a < 3; a++) local[a] = sf_dot(sf_sub(point, box->center), box->frame.axis[a]);
}

/* How far a point with those coordinates lies outside a side. */
static inline double sf_box_height(const sf_mixture *box, const double local[3], int side) {
    static const double SIGNS[SF_BOX_SIDES] = {1,  1,  1,
                                               -1, -1, -1}; /* sides come in no order that a branch can learn */
    return SIGNS[side] * local[side % 3] - box->size[side % 3] / 2;
}

#endif
