/* Robust least squares for every type of surface. */
#ifndef SF_SHAPES_SOLVER_H
#define SF_SHAPES_SOLVER_H

#include "core/shapes/surface.h"

/* Both are the standard deviation where distances are Gaussian, and neither is much below the caller's `least`. */
typedef struct {
    double sigma;  /* of the points that fit, if they are four fifths or more */
    double misfit; /* also counts those that do not: its logarithm is the negative log-likelihood of a point */
} sf_residual;

/* How well a surface fits points as it is. `least` is the smallest believable standard deviation; above zero. */
sf_residual sf_surface_residual(const sf_surface *surface, const sf_block *points, double least);

/* Deals an even sample of `count` points into at most `most` blocks, each of which is then a fair sample too. Returns
 * their number. */
typedef sf_vec3 (*sf_point_source)(const void *context, size_t i);
size_t sf_deal_sample(sf_point_source point_at, const void *context, size_t count, size_t most, sf_block *blocks);

/* Improves a surface by at most `steps` steps. The residual is that of the first block, which should be a fair sample.
 */
sf_residual sf_surface_refine(sf_surface *surface, const sf_block *blocks, size_t block_count, double least, int steps);

/* The standard error of a refined surface's radius, from the scatter of its points; the radius itself at the most. */
double sf_surface_radius_sigma(const sf_surface *surface, const sf_block *blocks, size_t block_count, double least);

#endif
