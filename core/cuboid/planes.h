/* Rough planes in a small sample, by random triples. They only suggest where to start and what to set aside. */
#ifndef SF_CUBOID_PLANES_H
#define SF_CUBOID_PLANES_H

#include "core/base/rng.h"
#include "core/cuboid/sample.h"

enum { SF_MOST_ROUGH_PLANES = 8 };

typedef struct {
    size_t count;
    sf_slab slab[SF_MOST_ROUGH_PLANES];      /* the best supported first */
    sf_sample members[SF_MOST_ROUGH_PLANES]; /* the points that no earlier plane took; in the arena */
    sf_sample points;                        /* all of them: the members of each plane in turn, then the rest */
} sf_rough_planes;

/* The noise's standard deviation, from the flatter neighbourhoods, to within a factor of three or so. Never 0. */
double sf_rough_noise(sf_sample points);

/* Takes planes out of the points one after another. Finds none if the arena fails. */
sf_rough_planes sf_rough_planes_find(sf_sample points, double noise, sf_rng *rng, sf_arena *arena);

/* False for a cut through clutter, or the tail of another plane's noise. */
bool sf_rough_plane_is_distinct(const sf_rough_planes *planes, size_t index);

/* Moves a slab onto the plane that its points form. Its normal keeps its sense. */
void sf_slab_refit(sf_slab *slab, sf_sample points);

#endif
