/* The torus that turns one pipe into another. */
#ifndef SF_SHAPES_ELBOW_H
#define SF_SHAPES_ELBOW_H

#include "core/shapes/surface.h"

/* In pipe radii: the bend radius of the tightest elbow. */
#define SF_TIGHTEST_BEND 1.1

enum { SF_PATH_BLOCKS = 2 }; /* of points that are enough to place a fitting between two pipes */

/* Where the centre lines of two pipes meet. */
typedef struct {
    sf_vec3 point;
    sf_vec3 legs[2]; /* unit vectors from there along each pipe; not parallel */
    double radius;   /* of the pipes */
} sf_corner;

/* What a point at a distance from a path of pipe, fitting and pipe costs: from 0 to 1, and a half at `band`. Its tails
 * lead a coarse search in. */
SF_INLINE float sf_path_loss(float distance, float band) {
    return distance * distance / (distance * distance + band * band);
}

/* The torus, tangent to both pipes and with a bend radius up to `widest`, whose path suits up to SF_PATH_BLOCKS of
 * points best. About its axis it turns from the first pipe to the second. */
sf_surface sf_fit_elbow(const sf_corner *corner, double widest, const sf_block *blocks, size_t block_count,
                        double band);

/* The same for two cylinders. False unless the cylinders are of about one
 * size and their axes about meet. */
bool sf_elbow_between(const sf_surface *a, const sf_surface *b, const sf_block *points, double noise,
                      sf_surface *elbow);

#endif
