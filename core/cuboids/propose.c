/* Each round grows guesses from the planes of the segmentation, and then from the flattest points that none has
 * reached, since at high noise many faces have no plane. The best guesses take their points, and the rest try again. */
#include "core/cuboids/propose.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/base/task.h"
#include "core/cuboids/divide.h"
#include "core/cuboids/grow.h"
#include "core/cuboids/seeds.h"
#include "core/cuboids/slabs.h"
#include "core/cuboids/vet.h"

enum {
    ROUNDS = 8,             /* each can settle one more layer of a stack */
    POINTS_PER_GUESS = 12,  /* a pile makes at most one guess a round for so many */
    MOST_BATCH = 8,         /* seeds that grow at once */
    SPARE_POINTS = 1 << 19, /* past two, their sweepers have room for so many together: 27 MB */
};

/* A guess stands if the better ones leave it this share of its score. */
static const double STILL_GOOD = 0.8;
/* Tolerances. A guess with a shorter edge may be only the front of a box. */
static const double SHALLOW = 4.5;
/* Tolerances: a box takes the points this near, so that its bulges and tails seed nothing. */
static const double TAKEN_WITHIN = 1.3;

typedef struct {
    sf_sweeper sweeper;
    const sf_seed *seed;
    sf_guess guess;
    bool is_box;
} trial;

typedef struct {
    sf_task *task;
    sf_sweeper sweeper;
    sf_seeds seeds;
    trial batch[MOST_BATCH];
    size_t batch_size;
    bool *reached; /* in this round */
    bool *spent;   /* it led to no box, and nothing near it has changed since */
    sf_guesses trials, settled;
    size_t most; /* of each */
} search;

static int best_first(const void *a, const void *b) {
    const sf_guess *first = a, *second = b;
    return (first->score < second->score) - (first->score > second->score);
}

/* Sets the flags of the near points that lie within `margin` of a guess that was just tallied. */
static void mark(const sf_sweeper *sweeper, const sf_guess *guess, double margin, bool *flags, bool value) {
    for (size_t i = 0; i < sweeper->count; i++) {
        bool within = true;
        for (int a = 0; a < 3; a++) within &= fabsf(sweeper->local[a][i]) < guess->block.size[a] / 2 + margin;
        if (within) flags[sweeper->near[i]] = value;
    }
}

static sf_status try_seed(void *context, size_t slot, int thread) {
    (void)thread;
    trial *own = &((search *)context)->batch[slot];
    own->guess = sf_seed_grow(&own->sweeper, own->seed);
    own->is_box = sf_guess_vet(&own->sweeper, &own->guess);
    return SF_OK;
}

static bool is_open(const search *s, const sf_seed *seed) {
    return !s->reached[seed->point] && !s->spent[seed->point];
}

static void note_trial(search *s, const trial *made) {
    if (made->is_box) {
        s->trials.items[s->trials.count++] = made->guess;
        mark(&made->sweeper, &made->guess, TAKEN_WITHIN * made->guess.tolerance, s->reached, true);
    } else if (!made->seed->panel) {
        mark(&made->sweeper, &made->guess, made->guess.tolerance, s->spent, true);
    }
}

/* A batch of seeds grows at once. One that an earlier guess then turns out to reach is forgotten, so the outcome is
 * that of trying them one by one. */
static sf_status try_seeds(search *s) {
    const sf_seed *next = s->seeds.items, *end = next + s->seeds.count;
    sf_status status = SF_OK;
    for (size_t tried = 0; next < end && tried < s->most && status == SF_OK;) {
        size_t count = 0;
        for (; next < end && count < s->batch_size; next++)
            if (is_open(s, next)) s->batch[count++].seed = next;
        status = sf_parallel_for(s->task, count, try_seed, s);
        for (const trial *made = s->batch; made < s->batch + count && tried < s->most && status == SF_OK; made++) {
            if (!is_open(s, made->seed)) continue;
            note_trial(s, made);
            tried++;
        }
    }
    return status;
}

/* The guess must be the one that was tallied last. */
static void take(search *s, const sf_guess *guess) {
    if (s->settled.count == s->most) return;
    s->settled.items[s->settled.count++] = *guess;
    mark(&s->sweeper, guess, TAKEN_WITHIN * guess->tolerance, s->sweeper.taken, true);
    mark(&s->sweeper, guess, INFINITY, s->spent, false);
}

/* The walls that show through a slit lie inside a guess that spans it, and keep it shallow. Its parts can go deeper. */
static sf_status take_parts(search *s, const sf_guess *whole) {
    sf_guess parts[SF_MOST_PARTS] = {*whole};
    size_t count = sf_guess_divide_at_slits(s->sweeper.stage, parts);
    if (count == 1) take(s, whole);
    for (sf_guess *part = parts; part < parts + count && count > 1; part++) {
        for (int a = 0; a < 3; a++)
            if (part->block.size[a] > whole->block.size[a] - whole->tolerance) sf_guess_deepen(&s->sweeper, part, a);
        if (sf_guess_vet(&s->sweeper, part)) take(s, part);
    }
    return count ? SF_OK : SF_NO_MEMORY;
}

static bool is_shallow(const sf_guess *guess) {
    return sf_least_of(guess->block.size) < SHALLOW * guess->tolerance;
}

static sf_status settle_among(search *s, bool shallow) {
    sf_status status = SF_OK;
    for (sf_guess *guess = s->trials.items; guess < s->trials.items + s->trials.count && status == SF_OK; guess++) {
        double score = guess->score;
        if (sf_task_canceled(s->task)) return SF_CANCELED;
        if (is_shallow(guess) == shallow && sf_guess_vet(&s->sweeper, guess) && guess->score >= STILL_GOOD * score)
            status = take_parts(s, guess);
    }
    return status;
}

/* A shallow guess is often only the front of a box, so it waits for a round in which no deep one is settled. */
static sf_status settle_trials(search *s) {
    size_t before = s->settled.count;
    qsort(s->trials.items, s->trials.count, sizeof(sf_guess), best_first);
    sf_status status = settle_among(s, false);
    return status == SF_OK && s->settled.count == before ? settle_among(s, true) : status;
}

static sf_status search_pile(search *s) {
    for (int round = 0; round < ROUNDS; round++) {
        memcpy(s->reached, s->sweeper.taken, s->sweeper.pile.count * sizeof(bool));
        s->trials.count = 0;
        size_t before = s->settled.count;
        sf_status status = try_seeds(s);
        if (status == SF_OK) status = settle_trials(s);
        if (status != SF_OK || s->settled.count == before) return status;
    }
    return SF_OK;
}

typedef struct {
    sf_task *task;
    const sf_stage *stage;
    const sf_pile *piles;
    sf_guesses *found; /* for each pile; the items are from malloc */
} proposing;

static sf_status prepare(search *s, const sf_stage *stage, sf_pile pile, sf_arena *arena) {
    s->most = pile.count / POINTS_PER_GUESS;
    s->reached = sf_arena_alloc(arena, pile.count, sizeof(bool));
    s->spent = sf_arena_zeroed(arena, pile.count, sizeof(bool));
    s->trials.items = sf_arena_alloc(arena, s->most, sizeof(sf_guess));
    s->settled.items = malloc(s->most * sizeof(sf_guess));
    s->seeds = sf_seeds_of(stage, pile, arena);
    sf_status status = sf_sweeper_init(s->task, stage, pile, arena, &s->sweeper);
    for (size_t k = 0; k < s->batch_size; k++)
        s->batch[k].sweeper = k ? sf_sweeper_fork(&s->sweeper, arena) : s->sweeper;
    return arena->failed || !s->settled.items ? SF_NO_MEMORY : status;
}

static sf_status propose_in(const proposing *work, size_t index, size_t batch_size) {
    sf_arena arena = {0};
    search s = {.task = work->task, .batch_size = batch_size};
    sf_status status = prepare(&s, work->stage, work->piles[index], &arena);
    if (status == SF_OK) status = search_pile(&s);
    if (status == SF_OK) status = sf_join_slabs(s.task, &s.sweeper, &s.settled);
    work->found[index] = s.settled;
    sf_arena_release(&arena);
    return status;
}

static sf_status propose_alone(void *context, size_t index, int thread) {
    (void)thread;
    return propose_in(context, index, 1);
}

/* Piles with more than one thread's share of the points go first, each on all threads. Then each thread takes piles of
 * its own. */
static sf_status propose_in_all(proposing work, size_t count) {
    size_t threads = (size_t)sf_parallel_threads(work.task), left = 0;
    for (size_t i = 0; i < count; i++) left += work.piles[i].count;
    for (; count > 0 && work.piles->count * threads > left; work.piles++, work.found++, count--) {
        size_t affordable = 2 + SPARE_POINTS / work.piles->count;
        sf_status status =
            propose_in(&work, 0, (size_t)fmin(fmin(2.0 * (double)threads, MOST_BATCH), (double)affordable));
        if (status != SF_OK) return status;
        left -= work.piles->count;
    }
    return sf_parallel_stage(work.task, count, propose_alone, &work);
}

sf_guesses sf_guesses_join(const sf_guesses *lists, size_t count, sf_arena *arena) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) total += lists[i].count;
    sf_guesses all = {sf_arena_alloc(arena, total, sizeof(sf_guess)), 0};
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; k < lists[i].count && all.items; k++) all.items[all.count++] = lists[i].items[k];
        free(lists[i].items);
    }
    return all;
}

sf_status sf_propose_boxes(sf_task *task, const sf_stage *stage, sf_arena *arena, sf_guesses *guesses) {
    sf_piles piles = {0};
    sf_status status = sf_piles_find(task, stage, arena, &piles);
    proposing work = {task, stage, piles.items, sf_arena_zeroed(arena, piles.count, sizeof(sf_guesses))};
    if (status != SF_OK || arena->failed) return arena->failed ? SF_NO_MEMORY : status;
    status = propose_in_all(work, piles.count);
    *guesses = sf_guesses_join(work.found, piles.count, arena);
    return arena->failed ? SF_NO_MEMORY : status;
}
