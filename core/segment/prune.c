#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/segment/steps.h"

enum { RIVALS = 8, SMALLEST = 8 };

/* Nats for each point that a patch gains over its neighbours only by having picked the points that suit it. */
static const double PICKING_GAIN = 0.15;

typedef struct {
    sf_partition *partition;
    double *worths;
} pruning;

/* The cheapest other home for a point, among the patch's neighbours and clutter. */
static int32_t second_home(const sf_partition *partition, const sf_patch *patch, uint32_t point, double *cost) {
    int32_t home = SF_CLUTTER;
    *cost = INFINITY;
    for (int k = 0; k < patch->contact_count && k < RIVALS; k++) {
        const sf_patch *rival = &partition->patches[patch->contacts[k].patch];
        double distance = sf_surface_distance(&rival->surface, sf_graph_point(partition->graph, point));
        if (fabs(distance) > SF_WIDEST_BAND * rival->sigma || sf_patch_cost(rival, distance) >= *cost) continue;
        *cost = sf_patch_cost(rival, distance);
        home = patch->contacts[k].patch;
    }
    return home;
}

static sf_status appraise(void *context, size_t index, int thread) {
    (void)thread;
    const pruning *prune = context;
    const sf_partition *partition = prune->partition;
    const sf_graph *graph = partition->graph;
    const sf_patch *patch = &partition->patches[index];
    size_t stride = patch->count / SF_BLOCK + 1, sampled = 0;
    double saved = 0, precision = 0;
    for (size_t m = 0; m < patch->count; m += stride, sampled++) {
        uint32_t point = partition->members[patch->first + m];
        int own = 0, clutter = 0;
        for (int k = 0; k < SF_NEIGHBOURS; k++) {
            own += partition->labels[graph->neighbours[point][k]] == (int32_t)index;
            clutter += partition->labels[graph->neighbours[point][k]] == SF_CLUTTER;
        }
        double elsewhere = 0, as_clutter = sf_clutter_cost(&graph->locales[point]);
        second_home(partition, patch, point, &elsewhere);
        saved += fmin(elsewhere - PICKING_GAIN, as_clutter + sf_membership(own, clutter)) -
                 sf_patch_cost(patch, sf_surface_distance(&patch->surface, sf_graph_point(graph, point)));
        precision += as_clutter - patch->log_sigma;
    }
    double price = sf_patch_price(patch->surface.type, patch->count, precision / (double)sampled);
    prune->worths[index] = patch->count < SMALLEST ? -INFINITY : saved * patch->count / (double)sampled - price;
    return SF_OK;
}

/* Two patches may each be needless only because of the other. The smaller goes first. */
static bool must_wait(const pruning *prune, const sf_patch *patch) {
    for (int k = 0; k < patch->contact_count && k < RIVALS; k++) {
        const sf_patch *rival = &prune->partition->patches[patch->contacts[k].patch];
        if (prune->worths[patch->contacts[k].patch] <= 0 && sf_patch_is_larger(patch, rival)) return true;
    }
    return false;
}

static sf_status dissolve(void *context, size_t index, int thread) {
    (void)thread;
    const pruning *prune = context;
    const sf_partition *partition = prune->partition;
    sf_patch *patch = &partition->patches[index];
    if (prune->worths[index] > 0 || must_wait(prune, patch)) return SF_OK;
    patch->shrunk = true;
    for (size_t m = patch->first; m < patch->first + patch->count; m++) {
        double cost = 0;
        partition->labels[partition->members[m]] = second_home(partition, patch, partition->members[m], &cost);
    }
    return SF_OK;
}

sf_status sf_prune(sf_partition *partition) {
    enum { MAX_ROUNDS = 4 };
    pruning prune = {partition, malloc((partition->count + 1) * sizeof(double))};
    sf_status status = prune.worths ? SF_OK : SF_NO_MEMORY;
    for (int round = 0; round < MAX_ROUNDS && status == SF_OK; round++) {
        status = sf_list_contacts(partition);
        if (status == SF_OK) status = sf_parallel_for(partition->task, partition->count, appraise, &prune);
        size_t needless = 0;
        while (status == SF_OK && needless < partition->count && prune.worths[needless] > 0) needless++;
        if (status != SF_OK || needless == partition->count) break;
        status = sf_parallel_for(partition->task, partition->count, dissolve, &prune);
        if (status == SF_OK) status = sf_partition_regroup_shrunk(partition);
    }
    free(prune.worths);
    return status;
}

static bool is_speck(const sf_partition *partition, const sf_patch *patch) {
    enum { POINTS_PER_PARAMETER = 6 };
    int fewest =
        sf_patch_is_exact(partition, patch) ? SMALLEST : POINTS_PER_PARAMETER * sf_surface_dof(patch->surface.type);
    return (int)patch->count < fewest;
}

/* A line of points fits a tube whose radius is only their scatter: 1.25 standard deviations of the noise. */
static bool is_string(const sf_partition *partition, const sf_patch *patch) {
    static const double THINNEST_SIGMAS = 1.8;
    const sf_surface *surface = &patch->surface;
    if (surface->type == SF_PLANE) return false;
    if (surface->type != SF_CONE) return surface->size[0] < THINNEST_SIGMAS * patch->sigma;
    double radii = 0;
    for (size_t m = patch->first; m < patch->first + patch->count; m++) {
        sf_vec3 offset = sf_sub(sf_graph_point(partition->graph, partition->members[m]), surface->origin);
        radii += sf_norm(sf_reject(offset, surface->axis));
    }
    return radii < THINNEST_SIGMAS * patch->sigma * patch->count;
}

sf_status sf_drop_specks(sf_partition *partition) {
    for (sf_patch *patch = partition->patches; patch < partition->patches + partition->count; patch++)
        if (is_speck(partition, patch) || is_string(partition, patch)) sf_patch_give_away(partition, patch, SF_CLUTTER);
    return sf_partition_regroup_shrunk(partition);
}
