#include "core/cloud/cubes.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/base/rng.h"

/* In any unit. It keeps the coordinates in steps finite. */
static const double LEAST_EDGE = 1e-9;

sf_grid sf_grid_of(double edge) {
    return (sf_grid){SF_PLACE_STEPS / fmax(edge, LEAST_EDGE)};
}

SF_KERNEL size_t sf_cube_keys(sf_grid grid, const sf_batch *batch, size_t first, uint64_t keys[SF_KEYS_AT_ONCE]) {
    const double *x = batch->column[SF_X] + first, *y = batch->column[SF_Y] + first, *z = batch->column[SF_Z] + first;
    size_t count = batch->count - first < SF_KEYS_AT_ONCE ? batch->count - first : SF_KEYS_AT_ONCE;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        uint64_t key = sf_cube_key(grid, x[i], y[i], z[i]);
        keys[i] = isnan(x[i]) ? 0 : key;
    }
    return count;
}

/* The cubes with the lowest keys each set one mark. The share of the marks that stay clear tells how many cubes there
 * were (linear counting: Whang, Vander-Zanden and Taylor, 1990). */
enum { MARKS = 1 << 15 };

typedef struct {
    const sf_grid *grids;
    size_t grid_count;
    uint64_t highest_key;
    atomic_bool (*marks)[MARKS]; /* for each grid */
} census;

SF_KERNEL static bool any_up_to(const uint64_t *keys, size_t count, uint64_t highest_key) {
    uint64_t any = 0;
#pragma omp simd reduction(| : any)
    for (size_t i = 0; i < count; i++) any |= keys[i] - 1 < highest_key;
    return any;
}

static void mark_keys(const uint64_t *keys, size_t count, uint64_t highest_key, atomic_bool marks[MARKS]) {
    if (!any_up_to(keys, count, highest_key)) return;
    for (size_t i = 0; i < count; i++) {
        if (keys[i] - 1 >= highest_key) continue;
        atomic_bool *mark = &marks[sf_hash(keys[i]) % MARKS];
        if (!*mark) *mark = true;
    }
}

static sf_status mark_cubes(void *context, sf_piece *piece, sf_batch *batch) {
    (void)piece;
    const census *work = context;
    uint64_t keys[SF_KEYS_AT_ONCE];
    for (size_t first = 0; first < batch->count; first += SF_KEYS_AT_ONCE)
        for (size_t k = 0; k < work->grid_count; k++)
            mark_keys(keys, sf_cube_keys(work->grids[k], batch, first, keys), work->highest_key, work->marks[k]);
    return SF_OK;
}

sf_status sf_cubes_count(sf_task *task, const sf_pieces *pieces, const sf_grid *grids, size_t count, double *occupied) {
    size_t points = sf_pieces_points(pieces), one_in = points / MARKS + 1;
    census work = {grids, count, UINT64_MAX / one_in, calloc(count, sizeof *work.marks)};
    sf_status status = work.marks ? sf_pieces_each(task, pieces, mark_cubes, &work) : SF_NO_MEMORY;
    for (size_t k = 0; k < count && status == SF_OK; k++) {
        double clear = 0;
        for (size_t i = 0; i < MARKS; i++) clear += !work.marks[k][i];
        occupied[k] = fmax(fmin(log(MARKS / clear) * MARKS * (double)one_in, (double)points), 1);
    }
    free(work.marks);
    return status;
}

enum { CLEARED_AT_ONCE = 1 << 18 }; /* words: one huge page of them */

typedef struct {
    uint64_t *words;
    size_t count;
} table;

static sf_status clear_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const table *work = context;
    size_t first = chunk * CLEARED_AT_ONCE, end = sf_chunk_end(chunk, work->count, CLEARED_AT_ONCE);
    memset(work->words + first, 0, (end - first) * sizeof *work->words);
    return SF_OK;
}

sf_status sf_cubes_table(sf_task *task, sf_arena *arena, size_t count, _Atomic uint64_t **words) {
    table work = {sf_arena_alloc(arena, count, sizeof *work.words), count};
    *words = (_Atomic uint64_t *)work.words;
    return work.words ? sf_parallel_for(task, sf_chunk_count(count, CLEARED_AT_ONCE), clear_chunk, &work)
                      : SF_NO_MEMORY;
}
