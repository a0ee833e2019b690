/* The points of a pile that guesses grow from. */
#ifndef SF_CUBOIDS_SEEDS_H
#define SF_CUBOIDS_SEEDS_H

#include "core/cuboids/sweep.h"

typedef struct {
    float rank;            /* lowest first */
    uint32_t point;        /* a position in the pile */
    const sf_panel *panel; /* that it stands for, or NULL */
} sf_seed;

typedef SF_LIST(sf_seed) sf_seeds;

/* The flattest point of each plane, those of large planes before others; then all flat points, the flattest first. They
 * belong to the arena; there are none if it fails. */
sf_seeds sf_seeds_of(const sf_stage *stage, sf_pile pile, sf_arena *arena);

sf_guess sf_seed_grow(sf_sweeper *sweeper, const sf_seed *seed);

#endif
