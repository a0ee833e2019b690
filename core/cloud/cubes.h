/* The cubes of a grid, each known by a key that is linear in its indices. So a neighbour's key is a fixed step away,
 * and so is its place in a hash table: a walk through the table meets the neighbours in order too. */
#ifndef SF_CLOUD_CUBES_H
#define SF_CLOUD_CUBES_H

#include <string.h>

#include "core/base/arena.h"
#include "core/base/simd.h"
#include "core/cloud/pieces.h"

/* Where a point lies in its cube is known to this many bits, or steps, along each axis. */
enum { SF_PLACE_BITS = 6, SF_PLACE_STEPS = 1 << SF_PLACE_BITS };

/* Where 0 lies in its cube. Floors are often there, and at a face they would take twice the cubes. */
enum { SF_ZERO_STEPS = SF_PLACE_STEPS / 2 };

/* Records that a kernel takes at once: their keys stay in the first-level cache while their slots are fetched. */
enum { SF_KEYS_AT_ONCE = 256 };

typedef struct {
    double steps_per_length;
} sf_grid;

/* An edge of 0 gives the finest grid, whose cubes hold only repeats of one point. */
sf_grid sf_grid_of(double edge);

/* A coordinate in steps, plus a constant. The sum's low bits hold it as a whole number, which needs no conversion that
 * vectors lack. Past 2^45 cubes from the origin, cubes grow with the distance. */
SF_INLINE uint64_t sf_grid_steps(sf_grid grid, double coordinate) {
    double sum = coordinate * grid.steps_per_length + (0x1.8p52 + SF_ZERO_STEPS);
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return bits;
}

/* From a key to that of the cube so many indices on. The factors are 2^64 over the first three powers of the root of
 * x^4 = x + 1, which spread a lattice evenly (Roberts, 2018). They are even, so that every key is odd. */
SF_INLINE uint64_t sf_cube_step(uint64_t x, uint64_t y, uint64_t z) {
    return x * 0xd1b54a32d192ed02U + y * 0xabc98388fb8fac02U + z * 0x8cb92ba72f3d8dd6U;
}

/* Never 0. */
SF_INLINE uint64_t sf_cube_key(sf_grid grid, double x, double y, double z) {
    return 1 + sf_cube_step(sf_grid_steps(grid, x) >> SF_PLACE_BITS, sf_grid_steps(grid, y) >> SF_PLACE_BITS,
                            sf_grid_steps(grid, z) >> SF_PLACE_BITS);
}

/* Where the search for a key starts, in a table of any capacity. */
SF_INLINE size_t sf_cube_home(uint64_t key, size_t capacity) {
    return (size_t)((unsigned __int128)key * capacity >> 64);
}

/* The keys of a batch's records from `first` on, as many as there are up to SF_KEYS_AT_ONCE, which it returns. A
 * dropped record's is 0. */
size_t sf_cube_keys(sf_grid grid, const sf_batch *batch, size_t first, uint64_t keys[SF_KEYS_AT_ONCE]);

/* About how many cubes of each grid hold a point, to 1% if there are many. It takes one pass, and no table. The pieces
 * must be summarised. */
sf_status sf_cubes_count(sf_task *task, const sf_pieces *pieces, const sf_grid *grids, size_t count, double *occupied);

/* A table of `count` words that are 0. All threads clear it, as it may be most of the memory that there is. */
sf_status sf_cubes_table(sf_task *task, sf_arena *arena, size_t count, _Atomic uint64_t **words);

#endif
