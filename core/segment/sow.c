/* Seeds grow in batches, in parallel, against a partition that stands still; they are then planted in their order. A
 * batch's size follows how often its seeds collide, never the thread count. */
#include <stdlib.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/base/rng.h"
#include "core/base/task.h"
#include "core/segment/seed.h"
#include "core/segment/steps.h"

enum {
    SMALLEST_BATCH = 2,     /* seeds: one could never collide, and so would say nothing */
    LARGEST_BATCH = 64,     /* seeds: enough to keep the threads busy */
    THICKNESS_CLASSES = 24, /* finer ones would leave too few seeds in each to scatter */
    CHUNK_SIZE = 1 << 13,   /* points for each parallel item */
};

/* Nats. Where a point right on a surface would save less, nothing can be told from clutter. */
static const double LEAST_SAVING = 0.6;
/* Shares of a batch's points that grew in vain. Above the first the next batch is smaller, below the second larger. */
static const double WASTEFUL = 0.25, THRIFTY = 0.1;

typedef struct {
    uint32_t seed;
    sf_sprout sprout;
    uint32_t *members; /* from malloc */
    size_t count;
    sf_seedbed bed;
} trial;

typedef struct {
    sf_partition *partition;
    const sf_sowing *plan;
    sf_walk *walks; /* one for each thread */
    uint8_t *tried; /* for each point */
    trial trials[LARGEST_BATCH];
} sowing;

static sf_status run_trial(void *context, size_t index, int thread) {
    sowing *sow = context;
    trial *attempt = &sow->trials[index];
    sf_walk walk = sow->walks[thread]; /* a copy, or the threads would share its cache line */
    sf_seedbed *bed = &attempt->bed;
    if (sf_germinate(sow->partition, attempt->seed, sow->plan, &walk, bed, &attempt->sprout)) {
        sf_grow(sow->partition, bed->points, bed->count, &bed->hints, sow->plan, &walk, &attempt->sprout);
        attempt->members = malloc((walk.count + 1) * sizeof(uint32_t));
        attempt->count = walk.count;
        if (attempt->members) memcpy(attempt->members, walk.members, walk.count * sizeof(uint32_t));
    } else {
        attempt->sprout.worth = -INFINITY;
    }
    sf_walk_clear(&walk);
    return attempt->count && !attempt->members ? SF_NO_MEMORY : SF_OK;
}

/* Whether patches from `newest` on, which the trial did not see, have taken its seed, or enough of its points to change
 * it. */
static bool collides(const sf_partition *partition, const trial *attempt, size_t newest) {
    enum { TELLING = 8 }; /* one point in this many; neighbours share fewer along their edge */
    size_t taken = 0;
    for (size_t m = 0; m < attempt->count; m++) taken += partition->labels[attempt->members[m]] >= (int32_t)newest;
    return taken > attempt->count / TELLING || partition->labels[attempt->seed] != SF_CLUTTER;
}

static sf_status plant(sf_partition *partition, const trial *attempt, size_t newest) {
    sf_status status = sf_partition_add(partition, &attempt->sprout.surface, attempt->sprout.sigma);
    if (status != SF_OK) return status;
    partition->patches[partition->count - 1].fitted_count = (uint32_t)attempt->count;
    for (size_t m = 0; m < attempt->count; m++)
        if (partition->labels[attempt->members[m]] < (int32_t)newest)
            partition->labels[attempt->members[m]] = (int32_t)partition->count - 1;
    return SF_OK;
}

/* Its neighbours, and the points that it reached, would only fail the same way. */
static void give_up(sowing *sow, const trial *attempt) {
    enum { GIVEN_UP = SF_NEIGHBOURS / 2 }; /* the nearer half */
    for (int k = 0; k < GIVEN_UP; k++) sow->tried[sow->partition->graph->neighbours[attempt->seed][k]] = true;
    /* Far from any patch, as inside foliage, there is no narrow face for another seed of the bed to find. */
    for (size_t i = 0; i < attempt->bed.count && attempt->bed.hints.count == 0; i++)
        sow->tried[attempt->bed.points[i]] = true;
    for (size_t m = 0; m < attempt->count; m++) sow->tried[attempt->members[m]] = true;
}

/* `wasted` is the share of the batch's points that grew in vain. */
static sf_status run_batch(sowing *sow, size_t count, double *wasted) {
    sf_partition *partition = sow->partition;
    size_t newest = partition->count, grown = 1, lost = 0;
    sf_status status = sf_parallel_for(partition->task, count, run_trial, sow);
    for (trial *attempt = sow->trials; attempt < sow->trials + count; attempt++) {
        grown += attempt->count + SF_SEED_POINTS;
        if (status == SF_OK && collides(partition, attempt, newest))
            lost += attempt->count;
        else if (status == SF_OK && attempt->sprout.worth > 0)
            status = plant(partition, attempt, newest);
        else if (status == SF_OK)
            give_up(sow, attempt);
        free(attempt->members);
    }
    *wasted = (double)lost / (double)grown;
    return status;
}

static size_t class_of(const sf_locale *locale) {
    return (size_t)(sqrtf(sf_minf(locale->thickness, 1)) * (THICKNESS_CLASSES - 1));
}

/* Marks the points that cannot be seeds as tried. */
static sf_status rule_out_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const sowing *sow = context;
    const sf_graph *graph = sow->partition->graph;
    for (size_t i = chunk * CHUNK_SIZE, end = sf_chunk_end(chunk, graph->count, CHUNK_SIZE); i < end; i++)
        sow->tried[i] =
            sow->partition->labels[i] != SF_CLUTTER ||
            sf_clutter_cost(&graph->locales[i]) - log(sf_roughness_at(sow->partition, sow->plan, (uint32_t)i)) <
                LEAST_SAVING;
    return SF_OK;
}

/* Lists the untried points by thickness, and scattered within each class so that a batch's seeds lie far apart. */
static size_t list_seeds(const sowing *sow, uint32_t *seeds) {
    const sf_graph *graph = sow->partition->graph;
    size_t ends[THICKNESS_CLASSES + 1] = {0};
    for (size_t i = 0; i < graph->count; i++)
        if (!sow->tried[i]) ends[class_of(&graph->locales[i]) + 1]++;
    for (size_t c = 1; c <= THICKNESS_CLASSES; c++) ends[c] += ends[c - 1];
    size_t starts[THICKNESS_CLASSES];
    memcpy(starts, ends, sizeof starts);
    sf_rng rng = sf_rng_stream(sow->plan->seed, graph->count);
    for (uint32_t i = 0; i < graph->count; i++) {
        if (sow->tried[i]) continue;
        size_t c = class_of(&graph->locales[i]), end = ends[c]++,
               other = starts[c] + sf_rng_below(&rng, end - starts[c] + 1);
        if (other != end) seeds[end] = seeds[other];
        seeds[other] = i;
    }
    return ends[THICKNESS_CLASSES];
}

static size_t next_batch(size_t batch, double wasted) {
    size_t next = wasted > WASTEFUL ? batch / 2 : wasted < THRIFTY ? batch + batch / 2 : batch;
    return next < SMALLEST_BATCH ? SMALLEST_BATCH : next > LARGEST_BATCH ? LARGEST_BATCH : next;
}

static sf_status run_batches(sowing *sow, const uint32_t *seeds, size_t seed_count) {
    sf_status status = SF_OK;
    size_t batch = SMALLEST_BATCH;
    for (size_t next = 0; next < seed_count && status == SF_OK;) {
        size_t count = 0;
        for (; next < seed_count && count < batch; next++)
            if (!sow->tried[seeds[next]] && sow->partition->labels[seeds[next]] == SF_CLUTTER)
                sow->trials[count++] = (trial){.seed = seeds[next]};
        double wasted = 0;
        status = run_batch(sow, count, &wasted);
        batch = next_batch(batch, wasted);
        sf_task_advance(sow->partition->task, (double)next / (double)seed_count);
    }
    return status;
}

sf_status sf_sow(sf_partition *partition, const sf_sowing *plan) {
    sf_arena arena = {0};
    size_t points = partition->graph->count, threads = (size_t)sf_parallel_threads(partition->task);
    sowing sow = {
        partition, plan, sf_arena_alloc(&arena, threads, sizeof(sf_walk)), sf_arena_alloc(&arena, points, 1), {{0}}};
    for (size_t t = 0; t < threads && sow.walks; t++)
        sow.walks[t] =
            (sf_walk){sf_arena_zeroed(&arena, points, 1), sf_arena_alloc(&arena, points + 1, sizeof(uint32_t)),
                      sf_arena_alloc(&arena, points, sizeof(uint32_t)), 0, 0};
    uint32_t *seeds = (uint32_t *)partition->spare;
    sf_status status = arena.failed
                           ? SF_NO_MEMORY
                           : sf_parallel_for(partition->task, sf_chunk_count(points, CHUNK_SIZE), rule_out_chunk, &sow);
    if (status == SF_OK) status = run_batches(&sow, seeds, list_seeds(&sow, seeds));
    sf_arena_release(&arena);
    return status == SF_OK ? sf_partition_regroup(partition) : status;
}
