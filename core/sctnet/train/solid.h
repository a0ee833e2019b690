/* Solids with known faces. Each is a side profile swept round a plan, which gives all five types of surface: prisms,
 * turned parts, their fillets and chamfers, and bent pipes. A body adds and cuts them in order. */
#ifndef SF_SCTNET_TRAIN_SOLID_H
#define SF_SCTNET_TRAIN_SOLID_H

#include "core/base/rng.h"
#include "core/sctnet/train/contour.h"

enum { SF_MAX_SOLIDS = 20 };

/* A side's x this far in lies past the middle of any plan, so that its level edges there are caps. */
#define SF_CORE (-100.0)

typedef struct {
    sf_contour plan; /* in x and y */
    sf_contour side; /* its x is the offset outward from the plan, and its y is the solid's z */
    sf_vec3 origin;
    sf_frame frame;
    bool cuts;
    sf_vec3 low, high; /* a box round it, in its frame */
} sf_solid;

typedef struct {
    int count;
    sf_solid solids[SF_MAX_SOLIDS];
} sf_body;

/* Sets the box. */
void sf_solid_bound(sf_solid *solid);

/* A number of its own for each face. */
int32_t sf_face_of(const sf_body *body, int solid, int plan_edge, int side_edge);
sf_shape_type sf_face_type(const sf_body *body, int32_t face);

/* Whether a point on the surface of one solid is on the surface of the body. */
bool sf_body_shows(const sf_body *body, int solid, sf_vec3 point);
/* Negative inside, and never more than the true distance. Near the surface it also gives the face. */
double sf_body_distance(const sf_body *body, sf_vec3 point, int32_t *face);

/* Random bodies, about 2 wide: a machined part, and pipework among tanks, boxes and walls. */
void sf_design_part(sf_rng *rng, sf_body *body);
void sf_design_site(sf_rng *rng, sf_body *body);

static inline double sf_between(sf_rng *rng, double low, double high) {
    return low + (high - low) * sf_rng_uniform(rng);
}

/* Uniform in the logarithm. */
static inline double sf_scale_between(sf_rng *rng, double low, double high) {
    return low * pow(high / low, sf_rng_uniform(rng));
}

static inline bool sf_chance(sf_rng *rng, double share) {
    return sf_rng_uniform(rng) < share;
}

static inline sf_vec3 sf_normal_vector(sf_rng *rng) {
    double x = sf_rng_normal(rng), y = sf_rng_normal(rng);
    return (sf_vec3){x, y, sf_rng_normal(rng)};
}

#endif
