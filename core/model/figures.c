/* Each stripe of the points tallies its distances by shape and by size. That shows which bin holds a shape's
 * percentile, so only that bin's distances are gathered, and searched for the exact one. */
#include "core/model/figures.h"

#include <float.h>
#include <math.h>

#include "core/base/parallel.h"
#include "core/base/quantile.h"

/* The bins reach to four standard deviations of the noise, and the last takes the rest. */
static const double BINS_PER_DEVIATION = 8;
enum { BINS = 32, LEAST_STRIPE = 1 << 14 };

typedef struct {
    double squares;
    size_t count;
} bin;

/* Of one shape in one stripe. */
typedef struct {
    bin bins[BINS];
    size_t next; /* where its next distance is gathered */
} tally;

/* Where a shape's percentile is. */
typedef struct {
    int bin;
    size_t first, count; /* of that bin's gathered distances */
    size_t rank;         /* among them */
} place;

typedef struct {
    sf_fit *fit;
    size_t count, stripe, stripes; /* points; points in a stripe */
    float per_length;              /* bins */
    tally *tallies;                /* [stripes][shapes] */
    place *places;
    float *gathered;
} summing;

static int bin_of(float distance, float per_length) {
    float position = distance * per_length;
    return (int)(position < BINS - 1 ? position : BINS - 1);
}

static tally *tallies_of(const summing *work, size_t stripe) {
    return work->tallies + stripe * work->fit->shape_count;
}

static sf_status tally_stripe(void *context, size_t stripe, int thread) {
    (void)thread;
    const summing *work = context;
    const int32_t *labels = work->fit->labels;
    const float *distances = work->fit->distances, per_length = work->per_length;
    tally *tallies = tallies_of(work, stripe);
    for (size_t i = stripe * work->stripe, end = sf_chunk_end(stripe, work->count, work->stripe); i < end; i++) {
        if (labels[i] < 0) continue;
        bin *own = &tallies[labels[i]].bins[bin_of(distances[i], per_length)];
        own->squares += (double)distances[i] * distances[i];
        own->count++;
    }
    return SF_OK;
}

/* Sets a shape's count and rms, and makes room for its gathered distances from `first` on. */
static place sum_tallies(const summing *work, size_t index, size_t first) {
    sf_shape *shape = &work->fit->shapes[index];
    size_t counts[BINS] = {0};
    double squares = 0;
    shape->points = 0;
    for (size_t stripe = 0; stripe < work->stripes; stripe++) {
        const bin *bins = tallies_of(work, stripe)[index].bins;
        for (int k = 0; k < BINS; k++) counts[k] += bins[k].count, squares += bins[k].squares;
    }
    for (int k = 0; k < BINS; k++) shape->points += counts[k];
    shape->rms = shape->points ? sqrt(squares / (double)shape->points) : 0;
    place found = {.first = first};
    if (shape->points == 0) return found;
    found.rank = (size_t)lround(SF_PERCENTILE * (double)(shape->points - 1));
    for (; found.rank >= counts[found.bin]; found.bin++) found.rank -= counts[found.bin];
    for (size_t stripe = 0; stripe < work->stripes; stripe++) {
        tally *own = &tallies_of(work, stripe)[index];
        own->next = first + found.count;
        found.count += own->bins[found.bin].count;
    }
    return found;
}

static sf_status gather_stripe(void *context, size_t stripe, int thread) {
    (void)thread;
    const summing *work = context;
    const int32_t *labels = work->fit->labels;
    const float *distances = work->fit->distances, per_length = work->per_length;
    tally *tallies = tallies_of(work, stripe);
    for (size_t i = stripe * work->stripe, end = sf_chunk_end(stripe, work->count, work->stripe); i < end; i++)
        if (labels[i] >= 0 && bin_of(distances[i], per_length) == work->places[labels[i]].bin)
            work->gathered[tallies[labels[i]].next++] = distances[i];
    return SF_OK;
}

static sf_status find_percentile(void *context, size_t index, int thread) {
    (void)thread;
    const summing *work = context;
    const place *at = &work->places[index];
    double share = at->count > 1 ? (double)at->rank / (double)(at->count - 1) : 0;
    work->fit->shapes[index].p85 = sf_quantile(work->gathered + at->first, at->count, share);
    return SF_OK;
}

sf_status sf_fit_figures(sf_task *task, sf_fit *fit, size_t count) {
    sf_arena arena = {0};
    /* Stripes grow with the shapes, which keeps the tallies to about a byte for each point. */
    summing work = {.fit = fit, .count = count, .stripe = LEAST_STRIPE + fit->shape_count * sizeof(tally)};
    work.stripes = sf_chunk_count(count, work.stripe);
    work.per_length = (float)fmin(BINS_PER_DEVIATION / fit->noise, FLT_MAX);
    work.tallies = sf_arena_zeroed(&arena, work.stripes * fit->shape_count, sizeof(tally));
    work.places = sf_arena_alloc(&arena, fit->shape_count, sizeof(place));
    sf_status status = arena.failed ? SF_NO_MEMORY : sf_parallel_for(task, work.stripes, tally_stripe, &work);
    if (status != SF_OK) goto done;
    size_t gathered = 0;
    for (size_t i = 0; i < fit->shape_count; i++) {
        work.places[i] = sum_tallies(&work, i, gathered);
        gathered += work.places[i].count;
    }
    work.gathered = sf_arena_alloc(&arena, gathered, sizeof(float));
    status = arena.failed ? SF_NO_MEMORY : sf_parallel_for(task, work.stripes, gather_stripe, &work);
    if (status == SF_OK) status = sf_parallel_for(task, fit->shape_count, find_percentile, &work);
done:
    sf_arena_release(&arena);
    return status;
}
