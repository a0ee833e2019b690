/* Cylinders, cones and tori as pieces of pipe, with two ends. */
#ifndef SF_SHAPES_TUBE_H
#define SF_SHAPES_TUBE_H

#include "core/shapes/mesh.h"

/* The name of a STEP face that only closes a tube, to make it a solid. No scan saw it, so a prior leaves it out. */
#define SF_LID_NAME "scanfit lid"

typedef struct {
    sf_vec3 end[2], outward[2]; /* of the centre line, and its unit directions there */
    double radius[2];
    double length;
} sf_tube;

static inline bool sf_is_straight(const sf_shape *shape) {
    return shape->type == SF_CYLINDER || shape->type == SF_CONE;
}

static inline bool sf_is_tube(const sf_shape *shape) {
    return sf_is_straight(shape) || shape->type == SF_TORUS;
}

sf_tube sf_tube_of(const sf_shape *shape);
/* The ring at its start (0) or its end (1). */
sf_ring sf_tube_end(const sf_shape *tube, int end);
/* The point of its centre line, taken without its ends, that is nearest to a point. */
sf_vec3 sf_tube_foot(const sf_shape *tube, sf_vec3 point);

#endif
