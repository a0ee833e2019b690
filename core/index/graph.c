/* The points of one leaf share one search of the tree, and each then picks from the candidates with vector compares. */
#include "core/index/graph.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/index/moments.h"

enum {
    LEAF_SIZE = 32,             /* points that share a search; more would each sift too many candidates */
    CHUNK_SIZE = 1024,          /* points for each parallel item */
    RUN = 32,                   /* candidates that are compared at once: two of the widest vectors */
    WANTED = SF_NEIGHBOURS + 1, /* a point finds itself too */
    SHORTLIST = 32,             /* the most candidates that are ranked; a power of two */
};

/* The first search reaches this far past the previous leaf's neighbours, and a failed one is repeated this much wider.
 */
static const float FIRST_REACH = 1.25F, WIDER = 1.6F;

/* An evenly filled disc reaches two standard deviations. This leaves it alone, and holds back only thin strings. */
static const double ROOM_PER_SPREAD = 3;

typedef struct {
    const sf_tree *tree;
    float *x, *y, *z, *squared;
    uint32_t *point;
    size_t count, capacity;
    bool failed;
} candidates;

typedef struct {
    sf_tree tree;
    sf_graph *graph;
} builder;

static bool make_room(candidates *near, size_t needed) {
    if (needed <= near->capacity) return true;
    size_t capacity = 4 * needed;
    float *memory = malloc(5 * capacity * sizeof(float));
    if (!memory) return false;
    for (size_t column = 0; column < 5 && near->x; column++)
        memcpy(memory + column * capacity, near->x + column * near->capacity, near->count * sizeof(float));
    free(near->x);
    near->x = memory, near->y = memory + capacity, near->z = memory + 2 * capacity;
    near->squared = memory + 3 * capacity;
    near->point = (uint32_t *)(memory + 4 * capacity);
    near->capacity = capacity;
    return true;
}

static bool add_leaf(void *context, const sf_node *leaf) {
    candidates *near = context;
    near->failed = !make_room(near, near->count + leaf->count + RUN);
    if (near->failed) return false;
    for (size_t i = leaf->first, k = near->count; i < leaf->first + leaf->count; i++, k++) {
        const float *at = near->tree->points[i].at;
        near->x[k] = at[0], near->y[k] = at[1], near->z[k] = at[2];
        near->point[k] = (uint32_t)i;
    }
    near->count += leaf->count;
    return true;
}

/* Pads with points at infinity, so that no loop needs a scalar remainder. */
static void gather(candidates *near, const sf_box *box, float reach) {
    near->count = 0;
    sf_tree_visit(near->tree, box, reach, add_leaf, near);
    for (; !near->failed && near->count % RUN; near->count++)
        near->x[near->count] = near->y[near->count] = near->z[near->count] = INFINITY;
}

SF_INLINE int count_within(const candidates *near, float limit) {
    int count = 0;
#pragma omp simd reduction(+ : count)
    for (size_t i = 0; i < near->count; i++) count += near->squared[i] <= limit;
    return count;
}

/* A squared distance, at most `ceiling`, that takes in WANTED to SHORTLIST candidates (more only among ties), or a
 * negative one if there are too few. On a surface the count is about proportional to it. */
SF_INLINE float shortlist_limit(const candidates *near, float guess, float ceiling) {
    enum { MAX_TRIES = 40, AIM = (WANTED + SHORTLIST) / 2 - 1 };
    float low = 0, high = ceiling, limit = sf_minf(guess, ceiling);
    for (int i = 0; i < MAX_TRIES; i++) {
        int count = count_within(near, limit);
        if (count >= WANTED && count <= SHORTLIST) return limit;
        if (count < WANTED && limit == ceiling) return -1;
        *(count < WANTED ? &low : &high) = limit;
        limit = sf_minf(limit * AIM / (float)count, ceiling);
        if (!(limit > low && (limit < high || (count < WANTED && i < 4 && high == ceiling))))
            limit = low / 2 + high / 2;
    }
    return count_within(near, high) >= WANTED ? high : -1;
}

SF_INLINE uint32_t mask_within(const float squared[RUN], float limit) {
    uint32_t mask = 0;
#pragma omp simd reduction(| : mask)
    for (uint32_t k = 0; k < RUN; k++) mask |= (uint32_t)(squared[k] <= limit) << k;
    return mask;
}

/* Lists the first SHORTLIST candidates within the limit, and returns their number. Few are, so each run of them is
 * first compared into a mask. */
SF_INLINE int list_within(const candidates *near, float limit, uint32_t slots[SHORTLIST]) {
    int count = 0;
    for (size_t first = 0; first < near->count; first += 2 * (size_t)RUN) {
        uint64_t within = mask_within(near->squared + first, limit);
        if (first + RUN < near->count) within |= (uint64_t)mask_within(near->squared + first + RUN, limit) << RUN;
        for (; within && count < SHORTLIST; within &= within - 1)
            slots[count++] = (uint32_t)first + (uint32_t)__builtin_ctzll(within);
    }
    return count;
}

/* Keys are a distance's bits with the slot in the lowest ones, so they all differ, and a key's rank is a count. */
SF_INLINE void rank_shortlist(const candidates *near, float limit, uint32_t nearest[WANTED]) {
    uint32_t slots[SHORTLIST] = {0}, ordered[SHORTLIST + 1];
    int32_t keys[SHORTLIST], ranks[SHORTLIST] = {0};
    int count = list_within(near, limit, slots);
    for (int k = 0; k < SHORTLIST; k++) {
        memcpy(&keys[k], &near->squared[slots[k]], sizeof keys[k]);
        keys[k] = k < count ? (keys[k] & -SHORTLIST) | k : INT32_MAX;
    }
    for (int other = 0; other < count; other++)
#pragma omp simd
        for (int k = 0; k < SHORTLIST; k++) ranks[k] += keys[other] < keys[k];
    for (int k = 0; k < count; k++) ordered[ranks[k]] = near->point[slots[k]];
    memcpy(nearest, ordered, WANTED * sizeof *nearest);
}

/* Returns the squared radius of the shortlist, or a negative one if `reach` holds too few points. */
SF_KERNEL static float pick_nearest(candidates *near, const float at[3], float guess, float reach,
                                    uint32_t nearest[WANTED]) {
    const float *x = near->x, *y = near->y, *z = near->z, ax = at[0], ay = at[1], az = at[2];
    float *squared = near->squared;
    size_t count = near->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        squared[i] =
            sf_minf((x[i] - ax) * (x[i] - ax) + (y[i] - ay) * (y[i] - ay) + (z[i] - az) * (z[i] - az), FLT_MAX);
    float limit = shortlist_limit(near, guess, sf_minf(reach * reach, FLT_MAX / 2));
    if (limit >= 0) rank_shortlist(near, limit, nearest);
    return limit;
}

static sf_locale describe(const sf_graph *graph, size_t point) {
    sf_moments moments = {.count = 1};
    sf_vec3 centre = sf_graph_point(graph, point), offset = {0};
    for (int k = 0; k < SF_NEIGHBOURS; k++) {
        offset = sf_sub(sf_graph_point(graph, graph->neighbours[point][k]), centre);
        sf_moments_add(&moments, offset);
    }
    sf_symmetric covariance = sf_moments_covariance(&moments);
    sf_vec3 normal = sf_thinnest_axis(covariance);
    double variance[3];
    sf_variances_about(covariance, normal, variance);
    double reach = sf_norm(offset), room = fmin(reach, ROOM_PER_SPREAD * sqrt(variance[1]));
    return (sf_locale){{(float)normal.x, (float)normal.y, (float)normal.z},
                       sf_is_line(variance) ? SF_LINE : (float)sqrt(variance[2] / variance[1]),
                       (float)reach,
                       logf((float)room + FLT_MIN)};
}

/* `typical` carries the last neighbourhood's radius from leaf to leaf. */
static void link_leaf(sf_graph *graph, const sf_node *leaf, candidates *near, float *typical) {
    float reach = FIRST_REACH * *typical;
    gather(near, &leaf->box, reach);
    for (size_t i = leaf->first; i < leaf->first + leaf->count && !near->failed;) {
        uint32_t nearest[WANTED];
        float limit = pick_nearest(near, graph->points[i].at, *typical * *typical, reach, nearest);
        if (limit < 0 && reach * reach < FLT_MAX && graph->count >= WANTED) {
            reach *= WIDER;
            gather(near, &leaf->box, reach);
            continue;
        }
        for (int k = 0; k < SF_NEIGHBOURS; k++) graph->neighbours[i][k] = limit < 0 ? (uint32_t)i : nearest[k + 1];
        graph->locales[i] = describe(graph, i);
        if (limit > 0) *typical = sqrtf(limit);
        i++;
    }
}

static sf_status link_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    builder *build = context;
    candidates near = {.tree = &build->tree};
    size_t end = sf_chunk_end(chunk, build->tree.count, CHUNK_SIZE);
    float typical = INFINITY;
    for (size_t i = chunk * CHUNK_SIZE; i < end && !near.failed;) {
        const sf_node *leaf = sf_tree_node_at(&build->tree, i, 1);
        /* After a sparse leaf the last radius could take in the whole of a dense part. */
        typical =
            sf_maxf(sf_minf(typical, sf_box_longest_side(&sf_tree_node_at(&build->tree, i, WANTED)->box)), FLT_MIN);
        if (leaf->first == i) link_leaf(build->graph, leaf, &near, &typical);
        i = leaf->first + leaf->count;
    }
    free(near.x);
    return near.failed ? SF_NO_MEMORY : SF_OK;
}

sf_status sf_graph_build(sf_task *task, sf_tree_point *points, size_t count, sf_arena *arena, sf_graph *graph) {
    *graph = (sf_graph){points, count, sf_arena_alloc(arena, count, sizeof *graph->neighbours),
                        sf_arena_alloc(arena, count, sizeof *graph->locales)};
    if (arena->failed) return SF_NO_MEMORY;
    sf_arena scratch = {0};
    builder build = {.graph = graph};
    sf_status status = sf_tree_build(task, points, count, LEAF_SIZE, &scratch, &build.tree);
    if (status == SF_OK) status = sf_parallel_stage(task, sf_chunk_count(count, CHUNK_SIZE), link_chunk, &build);
    sf_arena_release(&scratch);
    return status;
}
