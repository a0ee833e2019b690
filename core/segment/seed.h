/* A first surface for the clutter around a seed. */
#ifndef SF_SEGMENT_SEED_H
#define SF_SEGMENT_SEED_H

#include "core/segment/grow.h"

enum { SF_SEED_POINTS = 40 };

typedef struct {
    uint32_t points[SF_SEED_POINTS]; /* the seed, then the clutter nearest to it */
    size_t count;
    sf_axes hints; /* from the patches around them */
} sf_seedbed;

/* Returns false if no surface is promising. */
bool sf_germinate(const sf_partition *partition, uint32_t seed, const sf_sowing *plan, sf_walk *walk, sf_seedbed *bed,
                  sf_sprout *sprout);

#endif
