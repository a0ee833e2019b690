/* Chooses records that lie evenly apart, in one pass, with memory for the occupied cubes and a bit for each record. */
#ifndef SF_CLOUD_WINNOW_H
#define SF_CLOUD_WINNOW_H

#include "core/cloud/cubes.h"

/* Bytes that it takes for each occupied cube. */
enum { SF_WINNOW_CUBE_BYTES = 32 };

typedef struct {
    _Atomic uint64_t *bits; /* set for each chosen record */
    size_t count;           /* of those */
    sf_arena memory;
} sf_chosen;

/* No two chosen points are closer than about the grid's edge. `cubes` need only be near the number that are occupied.
 * `chosen` is zeroed or an earlier choice; the caller releases its memory, even after a failure. */
sf_status sf_winnow(sf_task *task, const sf_pieces *pieces, sf_grid grid, size_t cubes, sf_chosen *chosen);

/* The first chosen record from `record` on, or `end` if there is none before that. */
size_t sf_chosen_next(const sf_chosen *chosen, size_t record, size_t end);

#endif
