#include "core/cloud/assemble.h"

#include <stdlib.h>

#include "core/base/simd.h"
#include "core/base/task.h"
#include "core/base/vec.h"
#include "core/cloud/cloud.h"

typedef struct {
    const sf_pieces *pieces;
    size_t *starts; /* each piece's first point, then the number of points */
    sf_cloud *cloud;
} assembly;

/* ---- The origin ---- */

typedef struct {
    double value;
    size_t weight;
} vote;

static int by_value(const void *a, const void *b) {
    const vote *first = a, *second = b;
    return (first->value > second->value) - (first->value < second->value);
}

/* The median of the pieces' middles along one axis, weighted by their points. */
static double median_along(const sf_pieces *pieces, sf_vec3 axis, size_t points, vote *votes) {
    size_t count = 0;
    for (const sf_piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++)
        if (piece->points > 0) votes[count++] = (vote){sf_dot(piece->middle, axis), piece->points};
    qsort(votes, count, sizeof *votes, by_value);
    size_t i = 0;
    for (size_t passed = votes[0].weight; 2 * passed < points; passed += votes[i].weight) i++;
    return votes[i].value;
}

static sf_vec3 median_point(const sf_pieces *pieces, size_t points, vote *votes) {
    return (sf_vec3){median_along(pieces, (sf_vec3){1, 0, 0}, points, votes),
                     median_along(pieces, (sf_vec3){0, 1, 0}, points, votes),
                     median_along(pieces, (sf_vec3){0, 0, 1}, points, votes)};
}

/* ---- Filling the cloud ---- */

/* Moves the usable records to the front, and notes where each was. */
static void close_gaps(sf_batch *batch, size_t first_record, uint32_t *record) {
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        if (isnan(batch->column[SF_X][i])) continue;
        sf_batch_set(batch, kept, sf_batch_point(batch, i));
        record[kept++] = (uint32_t)(first_record + i);
    }
    batch->count = kept;
}

SF_KERNEL static void make_local(const double *restrict values, size_t count, double origin, float *restrict local) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) local[i] = (float)(values[i] - origin);
}

static sf_status place_piece(void *context, sf_piece *piece, sf_batch *batch) {
    const assembly *work = context;
    sf_cloud *cloud = work->cloud;
    size_t start = work->starts[piece - work->pieces->items];
    if (cloud->record) close_gaps(batch, piece->first_record, cloud->record + start);
    make_local(batch->column[SF_X], batch->count, cloud->origin.x, cloud->x + start);
    make_local(batch->column[SF_Y], batch->count, cloud->origin.y, cloud->y + start);
    make_local(batch->column[SF_Z], batch->count, cloud->origin.z, cloud->z + start);
    return SF_OK;
}

/* Pieces that follow one another with the same station are one scan. */
static void list_stations(const assembly *work) {
    sf_cloud *cloud = work->cloud;
    const sf_piece *pieces = work->pieces->items;
    for (size_t i = 0; i < work->pieces->count; i++) {
        if (!sf_is_finite(pieces[i].station)) continue;
        if (i == 0 || sf_distance(pieces[i].station, pieces[i - 1].station) != 0) {
            cloud->stations[cloud->station_count] = sf_sub(pieces[i].station, cloud->origin);
            cloud->scans[cloud->station_count++].first = work->starts[i];
        }
        cloud->scans[cloud->station_count - 1].end = work->starts[i + 1];
    }
}

/* With room for all that the pieces hold. NULL if memory runs out. */
static sf_cloud *cloud_for(const sf_pieces *pieces, size_t points) {
    bool has_stations = false;
    for (size_t i = 0; i < pieces->count; i++) has_stations |= sf_is_finite(pieces->items[i].station);
    sf_cloud *cloud = sf_cloud_new(points);
    if (!cloud) return NULL;
    cloud->count = points;
    cloud->records = sf_pieces_records(pieces);
    if (points < cloud->records) cloud->record = sf_arena_alloc(&cloud->memory, points, sizeof *cloud->record);
    if (has_stations) cloud->stations = sf_arena_alloc(&cloud->memory, pieces->count, sizeof *cloud->stations);
    if (has_stations) cloud->scans = sf_arena_alloc(&cloud->memory, pieces->count, sizeof *cloud->scans);
    if (!cloud->memory.failed) return cloud;
    sf_cloud_free(cloud);
    return NULL;
}

static sf_status fill_cloud(sf_task *task, assembly *work, vote *votes, const char *if_empty) {
    const sf_pieces *pieces = work->pieces;
    size_t points = 0;
    for (size_t i = 0; i < pieces->count; i++) work->starts[i] = points, points += pieces->items[i].points;
    work->starts[pieces->count] = points;
    if (points == 0) return sf_fail(task, SF_BAD_INPUT, "%s", if_empty);
    work->cloud = cloud_for(pieces, points);
    if (!work->cloud) return SF_NO_MEMORY;
    work->cloud->origin = median_point(pieces, points, votes);
    list_stations(work);
    return sf_pieces_each(task, pieces, place_piece, work);
}

sf_status sf_cloud_assemble(sf_task *task, sf_pieces *pieces, const char *if_empty, sf_cloud **cloud) {
    sf_arena arena = {0};
    assembly work = {.pieces = pieces, .starts = sf_arena_alloc(&arena, pieces->count + 1, sizeof(size_t))};
    vote *votes = sf_arena_alloc(&arena, pieces->count, sizeof *votes);
    sf_status status = arena.failed ? SF_NO_MEMORY : SF_OK;
    if (status == SF_OK && !pieces->summarised) status = sf_pieces_summarise(task, pieces);
    if (status == SF_OK) status = fill_cloud(task, &work, votes, if_empty);
    sf_arena_release(&arena);
    if (status == SF_OK)
        *cloud = work.cloud;
    else
        sf_cloud_free(work.cloud);
    return status;
}
