#include "core/sctnet/block.h"

#include "core/base/parallel.h"
#include "core/base/simd.h"

/* A point becomes a centre unless one of this many neighbours is. Like farthest-point sampling it spreads them evenly,
 * but in one pass. */
enum { COVERED_BY = 7 };

typedef struct {
    const sf_cut *cut;
    uint32_t *members; /* positions in the graph; `places` holds one more than each one's place here */
    size_t count;
    uint32_t *centre; /* for each member, the member that covers it */
    uint32_t *rank;   /* each member's place in the block */
} cutting;

static void add_member(cutting *work, uint32_t point) {
    if (work->cut->places[point] || work->count == work->cut->most) return;
    work->members[work->count++] = point;
    work->cut->places[point] = (uint32_t)work->count;
}

static void gather(cutting *work) {
    const sf_cut *cut = work->cut;
    for (size_t i = 0; i < cut->count; i++) add_member(work, cut->chosen[i]);
    size_t next = 0;
    for (int hop = 0; hop < cut->hops && next < work->count; hop++)
        for (size_t end = work->count; next < end; next++)
            for (int k = 0; k < SF_NEIGHBOURS; k++)
                add_member(work, cut->sketch->graph.neighbours[work->members[next]][k]);
}

static uint32_t neighbour_of(const cutting *work, uint32_t member, int k) {
    uint32_t place = work->cut->places[work->cut->sketch->graph.neighbours[work->members[member]][k]];
    return place ? place - 1 : member;
}

static uint32_t nearest_centre(const cutting *work, uint32_t member) {
    for (int k = 0; k < COVERED_BY; k++) {
        uint32_t other = neighbour_of(work, member, k);
        if (work->centre[other] == other) return other;
    }
    return member;
}

/* Returns the number of centres. */
static size_t choose_centres(const cutting *work) {
    uint32_t count = 0;
    for (uint32_t m = 0; m < work->count; m++) work->centre[m] = UINT32_MAX;
    for (uint32_t m = 0; m < work->count; m++) {
        work->centre[m] = nearest_centre(work, m);
        if (work->centre[m] == m) work->rank[m] = count++;
    }
    for (uint32_t m = 0, next = count; m < work->count; m++)
        if (work->centre[m] != m) work->centre[m] = nearest_centre(work, m), work->rank[m] = next++;
    return count;
}

static void fill_points(const cutting *work, sf_net_block *block) {
    const sf_graph *graph = &work->cut->sketch->graph;
    for (uint32_t m = 0; m < block->count; m++) {
        bool real = m < work->count;
        uint32_t i = real ? work->rank[m] : m, point = work->members[real ? m : 0];
        block->source[i] = point;
        block->locales[i] = graph->locales[point];
        block->noises[i] = work->cut->sketch->noises[point];
        block->locales[i].reach = sf_maxf(block->locales[i].reach, block->noises[i]);
        block->inner[i] = m < work->cut->count;
        for (int axis = 0; axis < 3; axis++) block->at[i][axis] = graph->points[point].at[axis];
        for (int k = 0; k < SF_PARTNERS; k++)
            block->partners[i][k] = real && k < SF_NEIGHBOURS ? work->rank[neighbour_of(work, m, k)] : i;
    }
}

/* A point's wide ring is that of the centre which covers it. */
static sf_status link_centres(const cutting *work, size_t count, sf_arena *scratch, sf_net_block *block) {
    sf_tree_point *points = sf_arena_alloc(scratch, count, sizeof *points);
    if (!points) return SF_NO_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        points[i] = (sf_tree_point){{block->at[i][0], block->at[i][1], block->at[i][2]}, i};
    sf_graph centres;
    sf_task *quiet = sf_task_new(work->cut->pool); /* the caller's own would show this small step as its whole stage */
    sf_status status = quiet ? sf_graph_build(quiet, points, count, scratch, &centres) : SF_NO_MEMORY;
    sf_task_free(quiet);
    if (status != SF_OK) return status;
    for (size_t c = 0; c < count; c++)
        for (int k = 0; k < SF_NEIGHBOURS; k++)
            block->partners[points[c].index][SF_NEIGHBOURS + k] = points[centres.neighbours[c][k]].index;
    for (size_t m = 0; m < work->count; m++)
        for (int k = SF_NEIGHBOURS; k < SF_PARTNERS; k++)
            block->partners[work->rank[m]][k] = block->partners[work->rank[work->centre[m]]][k];
    return SF_OK;
}

static sf_status build(const cutting *work, sf_arena *scratch, sf_arena *arena, sf_net_block *block) {
    size_t centres = choose_centres(work), count = sf_chunk_count(work->count, SF_TILE) * SF_TILE;
    *block = (sf_net_block){.count = count,
                            .centre_count = sf_chunk_count(centres, SF_TILE) * SF_TILE,
                            .noises = sf_arena_alloc(arena, count, sizeof *block->noises),
                            .source = sf_arena_alloc(arena, count, sizeof *block->source),
                            .at = sf_arena_alloc(arena, count, sizeof *block->at),
                            .locales = sf_arena_alloc(arena, count, sizeof *block->locales),
                            .partners = sf_arena_alloc(arena, count, sizeof *block->partners),
                            .inner = sf_arena_alloc(arena, count, sizeof *block->inner)};
    if (arena->failed) return SF_NO_MEMORY;
    fill_points(work, block);
    return link_centres(work, centres, scratch, block);
}

sf_status sf_net_block_cut(const sf_cut *cut, sf_arena *arena, sf_net_block *block) {
    sf_arena scratch = {0};
    cutting work = {.cut = cut,
                    .members = sf_arena_alloc(&scratch, cut->most, sizeof(uint32_t)),
                    .centre = sf_arena_alloc(&scratch, cut->most, sizeof(uint32_t)),
                    .rank = sf_arena_alloc(&scratch, cut->most, sizeof(uint32_t))};
    sf_status status = SF_NO_MEMORY;
    if (!scratch.failed) {
        gather(&work);
        status = build(&work, &scratch, arena, block);
    }
    for (size_t m = 0; m < work.count; m++) cut->places[work.members[m]] = 0;
    sf_arena_release(&scratch);
    return status;
}
