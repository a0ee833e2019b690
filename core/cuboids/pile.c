#include "core/cuboids/pile.h"

#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/base/sets.h"

enum {
    LEAST_POINTS = 24, /* fewer could not show two faces */
    CHUNK = 8192,      /* points; few of their links leave it */
};

_Static_assert(SF_NEIGHBOURS <= 16, "a point's links are the bits of a uint16_t");

typedef struct {
    const sf_stage *stage;
    int32_t *parents;
    uint16_t *leaving; /* each point's links into earlier chunks */
} linking;

static void unite_links(const linking *work, uint32_t point, unsigned links) {
    const uint32_t *neighbours = work->stage->scene->partition.graph->neighbours[point];
    for (uint32_t root = point; links; links &= links - 1)
        root = sf_sets_unite(work->parents, root, neighbours[__builtin_ctz(links)]);
}

/* Each of two linked points must be within the other's reach, so that strays tie nothing together. */
static sf_status link_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const linking *work = context;
    const sf_graph *graph = work->stage->scene->partition.graph;
    const int32_t *ground = work->stage->ground;
    size_t first = chunk * CHUNK, end = sf_chunk_end(chunk, graph->count, CHUNK);
    sf_sets_reset(work->parents + first, end - first);
    for (uint32_t i = first; i < end; i++) {
        unsigned links = 0, leaving = 0;
        for (int k = 0; k < SF_NEIGHBOURS && ground[i] < 0; k++) {
            uint32_t other = graph->neighbours[i][k];
            sf_vec3 offset = sf_sub(sf_graph_point(graph, i), sf_graph_point(graph, other));
            double reach = graph->locales[other].reach;
            links |= (unsigned)((other < i) & (ground[other] < 0) & (sf_dot(offset, offset) <= reach * reach)) << k;
            leaving |= (unsigned)(other < first) << k;
        }
        unite_links(work, i, links & ~leaving);
        work->leaving[i] = (uint16_t)(links & leaving);
    }
    return SF_OK;
}

static int largest_first(const void *a, const void *b) {
    const sf_pile *first = a, *second = b;
    return (first->count != second->count ? first->count < second->count : *first->points > *second->points) ? 1 : -1;
}

static sf_status list_piles(int32_t *parents, size_t total, sf_arena *arena, sf_piles *piles) {
    uint32_t *numbers = sf_arena_zeroed(arena, total, sizeof *numbers); /* of each root's pile, from 1 */
    uint32_t *room = sf_arena_alloc(arena, total, sizeof *room);
    *piles = (sf_piles){sf_arena_alloc(arena, total / LEAST_POINTS, sizeof(sf_pile)), 0};
    if (arena->failed) return SF_NO_MEMORY;
    for (uint32_t i = 0; i < total; i++) {
        uint32_t root = sf_set_root(parents, i);
        if (sf_set_size(parents, root) < LEAST_POINTS) continue;
        if (!numbers[root]) {
            piles->items[piles->count++] = (sf_pile){room, 0};
            numbers[root] = (uint32_t)piles->count;
            room += sf_set_size(parents, root);
        }
        sf_pile *pile = &piles->items[numbers[root] - 1];
        pile->points[pile->count++] = i;
    }
    SF_SORT(piles, largest_first);
    return SF_OK;
}

sf_status sf_piles_find(sf_task *task, const sf_stage *stage, sf_arena *arena, sf_piles *piles) {
    size_t total = stage->scene->partition.graph->count;
    linking work = {stage, sf_arena_alloc(arena, total, sizeof *work.parents),
                    sf_arena_alloc(arena, total, sizeof *work.leaving)};
    sf_status status =
        arena->failed ? SF_NO_MEMORY : sf_parallel_for(task, sf_chunk_count(total, CHUNK), link_chunk, &work);
    if (status != SF_OK) return status;
    for (uint32_t i = 0; i < total; i++) unite_links(&work, i, work.leaving[i]);
    return list_piles(work.parents, total, arena, piles);
}
