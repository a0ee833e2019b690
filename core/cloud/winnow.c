/* One point from each cube of a grid would be biased: a cube that only the noise of a surface reaches would count as
 * much as one that the surface crosses. So each point draws a priority, each cube puts up its best, and that one stays
 * unless a better one is within an edge's length (a Matern process of the second kind). A cube with few points seldom
 * has the best. */
#include "core/cloud/winnow.h"

#include <stdatomic.h>

#include "core/base/parallel.h"
#include "core/base/rng.h"

/* From its high bits down, a point's bid is a random priority, its record, and its place along x, y and z. */
enum { PLACES_BITS = 3 * SF_PLACE_BITS, RECORD_BITS = 31, PRIORITY_SHIFT = PLACES_BITS + RECORD_BITS };
_Static_assert(SF_MAX_RECORDS >> RECORD_BITS == 0, "a bid holds any record");

enum {
    MOST_PROBES = 4096, /* slots. A search that long shows that the table is full, and they also pad its end */
    PROBES_AT_ONCE = 4,
    CHUNK = 1 << 10, /* slots */
    WORD_BITS = 64,
};

typedef struct {
    _Atomic uint64_t key; /* 0 in a free slot */
    _Atomic uint64_t bid; /* the best so far */
} slot;

typedef struct {
    sf_grid grid;
    slot *slots;
    size_t homes; /* the slots where a search may start */
    sf_chosen *chosen;
    atomic_size_t chosen_count;
} winnowing;

SF_KERNEL static void make_bids(sf_grid grid, const sf_batch *batch, size_t first, size_t count, uint64_t first_record,
                                uint64_t *bids) {
    const double *x = batch->column[SF_X] + first, *y = batch->column[SF_Y] + first, *z = batch->column[SF_Z] + first;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        uint64_t record = first_record + i, last = SF_PLACE_STEPS - 1;
        bids[i] = sf_hash(record) >> PRIORITY_SHIFT << PRIORITY_SHIFT | record << PLACES_BITS |
                  (sf_grid_steps(grid, x[i]) & last) << 2 * SF_PLACE_BITS |
                  (sf_grid_steps(grid, y[i]) & last) << SF_PLACE_BITS | (sf_grid_steps(grid, z[i]) & last);
    }
}

static slot *home_of(const winnowing *work, uint64_t key) {
    return &work->slots[sf_cube_home(key, work->homes)];
}

/* False if the table is full. */
static bool put_up(slot *home, uint64_t key, uint64_t bid) {
    for (slot *at = home; at < home + MOST_PROBES; at++) {
        uint64_t held = at->key;
        if (held == 0 && atomic_compare_exchange_strong(&at->key, &held, key)) held = key;
        if (held != key) continue;
        for (uint64_t best = at->bid; bid > best && !atomic_compare_exchange_weak(&at->bid, &best, bid);) continue;
        return true;
    }
    return false;
}

static sf_status put_up_points(void *context, sf_piece *piece, sf_batch *batch) {
    const winnowing *work = context;
    uint64_t keys[SF_KEYS_AT_ONCE], bids[SF_KEYS_AT_ONCE];
    slot *homes[SF_KEYS_AT_ONCE];
    for (size_t first = 0; first < batch->count; first += SF_KEYS_AT_ONCE) {
        size_t count = sf_cube_keys(work->grid, batch, first, keys);
        for (size_t i = 0; i < count; i++) __builtin_prefetch(homes[i] = home_of(work, keys[i]));
        make_bids(work->grid, batch, first, count, piece->first_record + first, bids);
        for (size_t i = 0; i < count; i++)
            if (keys[i] && !put_up(homes[i], keys[i], bids[i])) return SF_TOO_LARGE;
    }
    return SF_OK;
}

/* From here on, a branch on the data would be mispredicted about every other time, so there are almost none. */

/* 0 for a cube with no point. */
static uint64_t bid_of(const winnowing *work, uint64_t key) {
    const slot *home = home_of(work, key);
    uint64_t bid = 0;
    bool ended = false;
    for (const slot *at = home; !ended && at < home + MOST_PROBES; at += PROBES_AT_ONCE) {
#pragma GCC unroll 4
        for (int k = 0; k < PROBES_AT_ONCE; k++) {
            uint64_t held = at[k].key;
            bid |= at[k].bid & -(uint64_t)(held == key);
            ended |= (held == key) | (held == 0);
        }
    }
    return bid;
}

SF_INLINE int steps_apart(uint64_t bid, uint64_t rival, int axis, int cubes_away) {
    int shift = (2 - axis) * SF_PLACE_BITS, last = SF_PLACE_STEPS - 1;
    return cubes_away * SF_PLACE_STEPS + (int)(rival >> shift & last) - (int)(bid >> shift & last);
}

typedef struct {
    uint64_t keys[CHUNK], bids[CHUNK];
    size_t count;
} contenders;

/* Drops those that lose to the cube so many indices away. */
static void contend(const winnowing *work, const int away[3], contenders *left) {
    uint64_t step = sf_cube_step(away[0], away[1], away[2]);
    size_t kept = 0;
    for (size_t i = 0, count = left->count; i < count; i++) {
        uint64_t key = left->keys[i], bid = left->bids[i], rival = bid_of(work, key + step);
        int x = steps_apart(bid, rival, 0, away[0]), y = steps_apart(bid, rival, 1, away[1]),
            z = steps_apart(bid, rival, 2, away[2]);
        left->keys[kept] = key, left->bids[kept] = bid;
        kept += (rival < bid) | (x * x + y * y + z * z >= SF_PLACE_STEPS * SF_PLACE_STEPS);
    }
    left->count = kept;
}

static sf_status choose_points(void *context, size_t chunk, int thread) {
    /* Most points that go lose to a cube across a face, so those come first. */
    static const int NEIGHBOURS[][3] = {{1, 0, 0},   {-1, 0, 0},  {0, 1, 0},  {0, -1, 0},  {0, 0, 1},  {0, 0, -1},
                                        {1, 1, 0},   {1, -1, 0},  {-1, 1, 0}, {-1, -1, 0}, {1, 0, 1},  {1, 0, -1},
                                        {-1, 0, 1},  {-1, 0, -1}, {0, 1, 1},  {0, 1, -1},  {0, -1, 1}, {0, -1, -1},
                                        {1, 1, 1},   {1, 1, -1},  {1, -1, 1}, {1, -1, -1}, {-1, 1, 1}, {-1, 1, -1},
                                        {-1, -1, 1}, {-1, -1, -1}};
    (void)thread;
    winnowing *work = context;
    contenders left = {.count = 0};
    for (size_t i = chunk * CHUNK, end = sf_chunk_end(chunk, work->homes + MOST_PROBES, CHUNK); i < end; i++) {
        left.keys[left.count] = work->slots[i].key, left.bids[left.count] = work->slots[i].bid;
        left.count += left.keys[left.count] != 0;
    }
    for (size_t k = 0; k < sizeof NEIGHBOURS / sizeof *NEIGHBOURS; k++) contend(work, NEIGHBOURS[k], &left);
    for (size_t i = 0; i < left.count; i++) {
        uint64_t record = left.bids[i] >> PLACES_BITS & ((1ULL << RECORD_BITS) - 1);
        work->chosen->bits[record / WORD_BITS] |= 1ULL << record % WORD_BITS;
    }
    work->chosen_count += left.count;
    return SF_OK;
}

/* SF_TOO_LARGE if there are too few homes. */
static sf_status winnow_in_table(sf_task *task, const sf_pieces *pieces, winnowing *work) {
    sf_arena arena = {0};
    _Atomic uint64_t *words = NULL;
    size_t slots = work->homes + MOST_PROBES;
    sf_status status = sf_cubes_table(task, &arena, slots * sizeof(slot) / sizeof *words, &words);
    work->slots = (slot *)words;
    if (status == SF_OK) status = sf_pieces_each(task, pieces, put_up_points, work);
    if (status == SF_OK) status = sf_parallel_for(task, sf_chunk_count(slots, CHUNK), choose_points, work);
    sf_arena_release(&arena);
    return status;
}

sf_status sf_winnow(sf_task *task, const sf_pieces *pieces, sf_grid grid, size_t cubes, sf_chosen *chosen) {
    winnowing work = {.grid = grid, .chosen = chosen};
    sf_arena_release(&chosen->memory);
    sf_status status =
        sf_cubes_table(task, &chosen->memory, sf_chunk_count(sf_pieces_records(pieces), WORD_BITS), &chosen->bits);
    if (status != SF_OK) return status;
    work.homes = MOST_PROBES + cubes * SF_WINNOW_CUBE_BYTES / sizeof(slot);
    while ((status = winnow_in_table(task, pieces, &work)) == SF_TOO_LARGE) work.homes *= 2;
    chosen->count = work.chosen_count;
    return status;
}

size_t sf_chosen_next(const sf_chosen *chosen, size_t record, size_t end) {
    for (; record < end; record += WORD_BITS - record % WORD_BITS) {
        uint64_t rest = chosen->bits[record / WORD_BITS] >> record % WORD_BITS;
        if (rest == 0) continue;
        record += __builtin_ctzll(rest);
        break;
    }
    return record < end ? record : end;
}
