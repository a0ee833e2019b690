#include "core/sctnet/train/lessons.h"

#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/base/task.h"

enum {
    POOL = 96,           /* generated clouds in use at once */
    STEPS_PER_CLOUD = 2, /* a new cloud costs about as much as two lessons, and is good for many */
    VALIDATION_CLOUDS = 48,
    HELD_OUT = 5, /* one in this many of a user's clouds validates */
};

/* Streams of random numbers. The validation clouds are the same for every seed, and no seed trains on them. */
enum { VALIDATION_STREAM = 1, CLOUD_STREAM, LESSON_STREAM, STREAMS };

static sf_rng stream(uint64_t seed, int kind, uint64_t key) {
    return sf_rng_stream(seed, key * STREAMS + (uint64_t)kind);
}

static sf_status generate(uint64_t seed, int kind, uint64_t key, sf_example **example) {
    sf_rng rng = stream(seed, kind, key);
    sf_status status = SF_OK;
    do {
        sf_example_free(*example);
        *example = NULL;
        status = sf_example_generate(sf_rng_stream(sf_rng_next(&rng), 0), example);
    } while (status == SF_OK && (*example)->face_count == 0);
    return status;
}

static sf_status generate_validation(void *context, size_t index, int thread) {
    (void)thread;
    const sf_lessons *lessons = context;
    return generate(0, VALIDATION_STREAM, index, &lessons->examples[POOL + index]);
}

/* Moves every fifth example to the end, starting with the first. */
static void hold_out(sf_lessons *lessons) {
    lessons->training_count = lessons->count;
    for (size_t held = sf_chunk_count(lessons->count, HELD_OUT); held-- > 0;) {
        sf_example *example = lessons->examples[held * HELD_OUT];
        lessons->examples[held * HELD_OUT] = lessons->examples[--lessons->training_count];
        lessons->examples[lessons->training_count] = example;
    }
}

sf_status sf_lessons_open(sf_task *task, const char *folder, uint64_t seed, sf_lessons *lessons) {
    *lessons = (sf_lessons){.seed = seed, .generated = !folder};
    if (folder) {
        sf_status status = sf_examples_read(task, folder, &lessons->examples, &lessons->count);
        if (status == SF_OK && lessons->count < 2)
            return sf_fail(task, SF_BAD_INPUT,
                           "%s holds %zu clouds with a NAME.labels file; one is needed to train on and one to validate",
                           folder, lessons->count);
        if (status == SF_OK) hold_out(lessons);
        return status;
    }
    lessons->examples = calloc(POOL + VALIDATION_CLOUDS, sizeof(sf_example *));
    lessons->serials = calloc(POOL, sizeof *lessons->serials);
    if (!lessons->examples || !lessons->serials) return SF_NO_MEMORY;
    lessons->count = POOL + VALIDATION_CLOUDS;
    lessons->training_count = POOL;
    return sf_parallel_for(task, VALIDATION_CLOUDS, generate_validation, lessons);
}

void sf_lessons_release(sf_lessons *lessons) {
    for (size_t e = 0; e < lessons->count; e++) sf_example_free(lessons->examples[e]);
    free(lessons->examples);
    free(lessons->serials);
}

typedef struct {
    sf_lessons *lessons;
    uint64_t newest;
} refill;

static sf_status refill_place(void *context, size_t age, int thread) {
    (void)thread;
    const refill *fill = context;
    uint64_t serial = fill->newest - age, place = serial % POOL;
    if (fill->lessons->serials[place] == serial) return SF_OK;
    fill->lessons->serials[place] = serial;
    return generate(fill->lessons->seed, CLOUD_STREAM, serial, &fill->lessons->examples[place]);
}

sf_status sf_lessons_advance(sf_task *task, sf_lessons *lessons, uint64_t step) {
    enum { AT_ONCE = 8 }; /* clouds are replaced several at a time, so that threads can share the work */
    refill fill = {lessons, POOL + step / (STEPS_PER_CLOUD * (uint64_t)AT_ONCE) * AT_ONCE};
    return lessons->generated ? sf_parallel_for(task, POOL, refill_place, &fill) : SF_OK;
}

/* Of a few random points, the one on the smallest face, since that is where the borders are. */
static uint32_t pick_start(const sf_example *example, sf_rng *rng) {
    enum { TRIES = 3 };
    uint32_t best = 0, least = UINT32_MAX;
    for (int try = 0; try < TRIES; try++) {
        uint32_t point = (uint32_t)sf_rng_below(rng, sf_example_graph(example)->count);
        int32_t face = example->truths[point].face;
        uint32_t size = face < 0 ? UINT32_MAX : example->sizes[face];
        if (size <= least) least = size, best = point;
    }
    return best;
}

sf_status sf_lessons_draw(const sf_lessons *lessons, uint64_t step, size_t slot, sf_arena *arena,
                          const sf_example **example, sf_net_block *block) {
    sf_rng rng = stream(lessons->seed, LESSON_STREAM, sf_hash(step) + slot);
    *example = lessons->examples[sf_rng_below(&rng, lessons->training_count)];
    const sf_graph *graph = sf_example_graph(*example);
    uint32_t start = pick_start(*example, &rng), *places = sf_arena_zeroed(arena, graph->count, sizeof *places);
    sf_cut cut = {&(*example)->scene.sketch, &start, 1, SF_LESSON_POINTS, SF_LESSON_POINTS, places, NULL};
    return places ? sf_net_block_cut(&cut, arena, block) : SF_NO_MEMORY;
}
