#include "core/cuboids/pile.h"

#include <stdlib.h>

#include "core/base/sets.h"

enum { LEAST_POINTS = 24 }; /* fewer could not show two faces */

/* Each of two linked points must be within the other's reach, so that strays tie nothing together. */
static void link_points(const sf_stage *stage, int32_t *parents) {
    const sf_graph *graph = stage->scene->partition.graph;
    sf_sets_reset(parents, graph->count);
    for (uint32_t i = 0; i < graph->count; i++)
        for (int k = 0; k < SF_NEIGHBOURS && stage->ground[i] < 0; k++) {
            uint32_t other = graph->neighbours[i][k];
            if (other > i || stage->ground[other] >= 0 ||
                sf_distance(sf_graph_point(graph, i), sf_graph_point(graph, other)) > graph->locales[other].reach)
                continue;
            sf_sets_unite(parents, i, other);
        }
}

static int largest_first(const void *a, const void *b) {
    const sf_pile *first = a, *second = b;
    return (first->count != second->count ? first->count < second->count : *first->points > *second->points) ? 1 : -1;
}

sf_pile *sf_piles_find(const sf_stage *stage, sf_arena *arena, size_t *count) {
    size_t total = stage->scene->partition.graph->count;
    int32_t *parents = sf_arena_alloc(arena, total, sizeof *parents);
    sf_pile **owners = sf_arena_zeroed(arena, total, sizeof(sf_pile *));
    uint32_t *room = sf_arena_alloc(arena, total, sizeof *room);
    sf_pile *piles = sf_arena_alloc(arena, total / LEAST_POINTS, sizeof *piles);
    *count = 0;
    if (arena->failed) return NULL;
    link_points(stage, parents);
    for (uint32_t i = 0; i < total; i++) {
        uint32_t root = sf_set_root(parents, i);
        if (sf_set_size(parents, root) < LEAST_POINTS) continue;
        if (!owners[root]) {
            owners[root] = &piles[(*count)++];
            *owners[root] = (sf_pile){room, 0};
            room += sf_set_size(parents, root);
        }
        owners[root]->points[owners[root]->count++] = i;
    }
    qsort(piles, *count, sizeof *piles, largest_first);
    return piles;
}
