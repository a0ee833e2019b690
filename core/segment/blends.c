#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/segment/steps.h"

/* The correlation between neighbours' distances that marks a pattern, and how many standard errors it must reach. */
static const double PATTERN = 0.06, SIGNIFICANT = 3;

typedef struct {
    const sf_partition *partition;
    bool *blends;
} inspection;

static sf_status inspect(void *context, size_t index, int thread) {
    enum { NEAREST = 4 };
    (void)thread;
    const inspection *check = context;
    const sf_partition *partition = check->partition;
    const sf_graph *graph = partition->graph;
    const sf_patch *patch = &partition->patches[index];
    if (patch->surface.type == SF_PLANE || patch->surface.type == SF_CYLINDER || sf_patch_is_exact(partition, patch))
        return SF_OK;
    double products = 0, squares = 0, pairs = 0;
    for (size_t m = 0; m < patch->count; m += patch->count / (4 * (size_t)SF_BLOCK) + 1) {
        uint32_t point = partition->members[patch->first + m];
        double own = sf_surface_distance(&patch->surface, sf_graph_point(graph, point));
        for (int k = 0; k < NEAREST; k++) {
            uint32_t other = graph->neighbours[point][k];
            if (partition->labels[other] != (int32_t)index) continue;
            products += own * sf_surface_distance(&patch->surface, sf_graph_point(graph, other));
            squares += own * own;
            pairs++;
        }
    }
    check->blends[index] = products > squares * fmax(PATTERN, SIGNIFICANT / sqrt(pairs / 2));
    return SF_OK;
}

sf_status sf_dissolve_blends(sf_partition *partition, bool *any) {
    inspection check = {partition, calloc(partition->count + 1, sizeof(bool))};
    sf_status status =
        check.blends ? sf_parallel_for(partition->task, partition->count, inspect, &check) : SF_NO_MEMORY;
    *any = false;
    for (size_t p = 0; p < partition->count && status == SF_OK; p++) {
        if (check.blends[p]) sf_patch_give_away(partition, &partition->patches[p], SF_CLUTTER);
        *any |= check.blends[p];
    }
    free(check.blends);
    return *any ? sf_partition_regroup_shrunk(partition) : status;
}
