/* A point of the whole cloud takes the closest shape on offer in its cube, if that is as close as the shape's own
 * points in the thinned copy are. */
#include "core/model/spread.h"

#include <float.h>
#include <pthread.h>
#include <stdlib.h>

#include "core/cloud/site.h"
#include "core/model/offers.h"
#include "core/model/tally.h"
#include "core/shapes/shapes.h"

/* Standard deviations. A shape with few points has not shown how far its noise goes. */
static const double LEAST_REACH = 3;

typedef struct {
    const sf_cuboid *box; /* or NULL, and then it has a surface */
    sf_surface surface;
    float reach;
} target;

typedef struct {
    const sf_cloud *thinned;
    sf_fit *fit;
    sf_label_sink sink;
    sf_offers offers;
    target *targets;
    pthread_mutex_t lock; /* guards the tallies */
    sf_tally *tallies;
} spreading;

/* Of one piece's records. */
typedef struct {
    int32_t labels[SF_BATCH_RECORDS];
    float distances[SF_BATCH_RECORDS];
} findings;

static sf_vec3 local_point(const spreading *work, const sf_batch *batch, size_t i) {
    return sf_sub(sf_batch_point(batch, i), work->thinned->origin);
}

static float distance_to(const spreading *work, int32_t shape, sf_vec3 point) {
    const target *to = &work->targets[shape];
    return (float)(to->box ? sf_shape_distance(&work->fit->shapes[shape], point)
                           : fabs(sf_surface_distance(&to->surface, point)));
}

static int32_t closest_on_offer(const spreading *work, uint64_t key, sf_vec3 point, float *least) {
    size_t slot = sf_cube_home(key, work->offers.capacity);
    int32_t label = -1;
    *least = INFINITY;
    for (int32_t shape; (shape = sf_offers_next(&work->offers, key, &slot)) >= 0;) {
        float distance = distance_to(work, shape, point);
        bool closer = distance < *least || (distance == *least && shape < label);
        if (closer && distance <= work->targets[shape].reach) label = shape, *least = distance;
    }
    return label;
}

static void take_offers(const spreading *work, const sf_batch *batch, findings *found) {
    const sf_offers *offers = &work->offers;
    uint64_t keys[SF_KEYS_AT_ONCE];
    for (size_t first = 0; first < batch->count; first += SF_KEYS_AT_ONCE) {
        size_t count = sf_cube_keys(offers->grid, batch, first, keys);
        for (size_t k = 0; k < count; k++)
            __builtin_prefetch((const void *)&offers->slots[sf_cube_home(keys[k], offers->capacity)]);
        for (size_t k = 0, i = first; k < count; k++, i++)
            found->labels[i] =
                keys[k] ? closest_on_offer(work, keys[k], local_point(work, batch, i), &found->distances[i]) : -1;
    }
}

/* How many of the cloud's points come before a record. */
static size_t points_before(const sf_cloud *cloud, size_t record) {
    size_t low = 0, high = cloud->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sf_cloud_record(cloud, middle) < record)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The method knew more of its own points than their distances, and no shape may end up without a point. */
static void keep_own_labels(const spreading *work, const sf_piece *piece, findings *found) {
    size_t end = points_before(work->thinned, piece->first_record + piece->records);
    for (size_t point = points_before(work->thinned, piece->first_record); point < end; point++) {
        if (work->fit->labels[point] < 0) continue;
        size_t i = sf_cloud_record(work->thinned, point) - piece->first_record;
        found->labels[i] = work->fit->labels[point];
        found->distances[i] = work->fit->distances[point];
    }
}

/* With no branch, as points may come in any order. */
static int nearest_face(const sf_cuboid *box, sf_vec3 point) {
    sf_vec3 local = sf_into_frame(&box->rotation, sf_sub(point, box->center));
    double along[3] = {local.x, local.y, local.z}, beyond[3];
    for (int k = 0; k < 3; k++) beyond[k] = fabs(along[k]) - box->size[k] / 2;
    int axis = beyond[1] > beyond[0];
    axis += (beyond[2] > beyond[axis]) * (2 - axis);
    return axis + 3 * (along[axis] < 0);
}

static void add_to_tallies(spreading *work, const sf_batch *batch, const findings *found) {
    sf_tally_entry entries[SF_BATCH_RECORDS];
    for (size_t i = 0; i < batch->count; i++) {
        if (found->labels[i] < 0) continue;
        const target *to = &work->targets[found->labels[i]];
        int face = to->box ? nearest_face(to->box, local_point(work, batch, i)) : 0;
        entries[i] = sf_tally_entry_of(found->distances[i] / to->reach, face);
    }
    pthread_mutex_lock(&work->lock);
    for (size_t i = 0; i < batch->count; i++)
        if (found->labels[i] >= 0) sf_tally_add(&work->tallies[found->labels[i]], entries[i]);
    pthread_mutex_unlock(&work->lock);
}

static sf_status label_piece(void *context, sf_piece *piece, sf_batch *batch) {
    spreading *work = context;
    findings found = {0};
    take_offers(work, batch, &found);
    keep_own_labels(work, piece, &found);
    add_to_tallies(work, batch, &found);
    return sf_labels_put(work->sink, piece->first_record, found.labels, piece->records);
}

static sf_status label_empty_pieces(const sf_pieces *pieces, sf_label_sink sink) {
    int32_t none[SF_BATCH_RECORDS];
    memset(none, -1, sizeof none);
    sf_status status = SF_OK;
    for (const sf_piece *piece = pieces->items; piece < pieces->items + pieces->count && status == SF_OK; piece++)
        if (piece->points == 0) status = sf_labels_put(sink, piece->first_record, none, piece->records);
    return status;
}

static void describe_targets(const spreading *work) {
    const sf_fit *fit = work->fit;
    for (size_t i = 0; i < fit->shape_count; i++) {
        const sf_shape *shape = &fit->shapes[i];
        work->targets[i] = (target){.box = shape->type == SF_CUBOID ? &shape->cuboid : NULL,
                                    .reach = (float)fmin(fmax(LEAST_REACH * fit->noise, FLT_MIN), FLT_MAX)};
        if (!work->targets[i].box) work->targets[i].surface = sf_shape_ops_of(shape->type)->surface(shape);
    }
    for (size_t i = 0; i < work->thinned->count; i++) {
        if (fit->labels[i] < 0) continue;
        float *reach = &work->targets[fit->labels[i]].reach;
        *reach = sf_maxf(fit->distances[i], *reach);
    }
}

sf_status sf_spread_labels(sf_task *task, const sf_cloud *thinned, sf_fit *fit, sf_label_sink sink) {
    const sf_pieces *pieces = &thinned->whole->pieces;
    sf_arena arena = {0};
    spreading work = {.thinned = thinned,
                      .fit = fit,
                      .sink = sink,
                      .targets = sf_arena_alloc(&arena, fit->shape_count, sizeof(target)),
                      .lock = PTHREAD_MUTEX_INITIALIZER,
                      .tallies = sf_arena_zeroed(&arena, fit->shape_count, sizeof(sf_tally))};
    sf_status status = arena.failed ? SF_NO_MEMORY : sf_offers_make(task, thinned, fit, &arena, &work.offers);
    if (status == SF_OK) describe_targets(&work);
    if (status == SF_OK) status = sf_pieces_each(task, pieces, label_piece, &work);
    if (status == SF_OK) status = label_empty_pieces(pieces, sink);
    for (size_t i = 0; i < fit->shape_count && status == SF_OK; i++)
        sf_tally_finish(&work.tallies[i], work.targets[i].reach, &fit->shapes[i]);
    sf_arena_release(&arena);
    return status;
}

sf_status sf_spread_drop_small(sf_task *task, const sf_cloud *thinned, size_t min_points, sf_fit *fit) {
    sf_status status = sf_spread_labels(task, thinned, fit, (sf_label_sink){0});
    if (status != SF_OK) return status;
    int32_t *places = malloc((fit->shape_count + 1) * sizeof *places), kept = 0;
    if (!places) return SF_NO_MEMORY;
    for (size_t i = 0; i < fit->shape_count; i++) {
        places[i] = fit->shapes[i].points >= min_points ? kept++ : -1;
        if (places[i] >= 0)
            fit->shapes[places[i]] = fit->shapes[i];
        else
            sf_shape_release(&fit->shapes[i]);
    }
    fit->shape_count = (size_t)kept;
    for (size_t i = 0; i < thinned->count; i++)
        if (fit->labels[i] >= 0) fit->labels[i] = places[fit->labels[i]];
    free(places);
    return SF_OK;
}
