/* Finds the shapes that are near each other, by balls around them. */
#ifndef SF_PRIORS_GEOMETRY_OVERLAPS_H
#define SF_PRIORS_GEOMETRY_OVERLAPS_H

#include "core/priors/geometry/body.h"

/* Calls `visit` once for each two balls that overlap, the lower index first. Those of negative radius take no part. */
typedef void (*sf_pair_visitor)(void *context, size_t a, size_t b);
void sf_overlapping_pairs(sf_work *work, const sf_ball *balls, size_t count, sf_pair_visitor visit, void *context);

#endif
