#include "core/base/parallel.h"
#include "core/base/sets.h"
#include "core/segment/steps.h"

enum {
    SMALLEST_PIECE = 6, /* a smaller one goes back to the clutter */
    SHORTER_LINKS = 6,  /* the first ring of an even sampling */
    SMALLEST_CORE = 10, /* inner points that make a piece in its own right */
};

/* Disjoint sets of the points. */
typedef struct {
    const sf_partition *partition;
    int32_t *parents;
    uint8_t *cored; /* of roots: whether the set holds a core. NULL where necks are not cut */
} forest;

/* Unites a point with its nearest neighbours on the same patch, but never two cores. */
static void link(const forest *sets, uint32_t point, int nearest) {
    const int32_t *labels = sets->partition->labels;
    int32_t *parents = sets->parents;
    uint32_t root = sf_set_root(parents, point);
    for (int k = 0; k < nearest; k++) {
        uint32_t other = sets->partition->graph->neighbours[point][k];
        if (labels[other] != labels[point] || parents[other] == (int32_t)root) continue;
        other = sf_set_root(parents, other);
        if (other == root || (sets->cored && sets->cored[root] && sets->cored[other])) continue;
        bool cored = sets->cored && (sets->cored[root] || sets->cored[other]);
        root = sf_sets_unite(parents, root, other);
        if (cored) sets->cored[root] = true;
    }
}

/* Unites an inner point with the inner neighbours that no nearby face parts it from, as the side of a slit would. */
static void link_inner(const forest *sets, uint32_t point) {
    const sf_partition *partition = sets->partition;
    const sf_patch *beside[SF_NEIGHBOURS];
    int count = sf_patches_beside(partition, point, beside);
    uint32_t root = sf_set_root(sets->parents, point);
    for (int k = 0; k < SF_NEIGHBOURS; k++) {
        uint32_t other = partition->graph->neighbours[point][k];
        if (partition->labels[other] != partition->labels[point] || !sets->cored[other] ||
            sf_set_root(sets->parents, other) == root)
            continue;
        bool parted = false;
        for (int face = 0; face < count && !parted; face++)
            parted = sf_surface_distance(&beside[face]->surface, sf_graph_point(partition->graph, point)) *
                         sf_surface_distance(&beside[face]->surface, sf_graph_point(partition->graph, other)) <
                     0;
        if (!parted) root = sf_sets_unite(sets->parents, root, other);
    }
}

/* Inner points form the cores. The others will then join them. */
static void find_cores(const forest *sets, const uint32_t *members, size_t count) {
    for (size_t m = 0; m < count; m++) sets->cored[members[m]] = sf_point_is_inner(sets->partition, members[m]);
    for (size_t m = 0; m < count; m++)
        if (sets->cored[members[m]]) link_inner(sets, members[m]);
    for (size_t m = 0; m < count; m++) sets->cored[members[m]] = -sets->parents[members[m]] >= SMALLEST_CORE;
}

static sf_status find_pieces(void *context, size_t index, int thread) {
    (void)thread;
    const forest *sets = context;
    const sf_patch *patch = &sets->partition->patches[index];
    const uint32_t *members = sets->partition->members + patch->first;
    for (size_t m = 0; m < patch->count; m++) sets->parents[members[m]] = -1;
    if (sets->cored) find_cores(sets, members, patch->count);
    /* The shorter links join most of a patch. The longer ones matter only to points that are still in a minority. */
    for (size_t m = 0; m < patch->count; m++) link(sets, members[m], SHORTER_LINKS);
    for (size_t m = 0; m < patch->count; m++)
        if (2 * sf_set_size(sets->parents, members[m]) <= patch->count) link(sets, members[m], SF_NEIGHBOURS);
    return SF_OK;
}

/* A piece with most of a patch's points keeps its label. */
static sf_status label_pieces(sf_partition *partition, size_t index, bool *changed) {
    sf_patch patch = partition->patches[index];
    const uint32_t *members = partition->members + patch.first;
    int32_t *parents = partition->spare;
    if (sf_set_size(parents, members[0]) == patch.count) return SF_OK;
    *changed = partition->patches[index].shrunk = true;
    for (size_t m = 0; m < patch.count; m++) {
        int32_t size = -parents[members[m]];
        if (size <= 0 || 2 * (size_t)size > patch.count) continue;
        partition->labels[members[m]] = size < SMALLEST_PIECE ? SF_CLUTTER : (int32_t)partition->count;
        sf_status status = size < SMALLEST_PIECE ? SF_OK : sf_partition_add(partition, &patch.surface, patch.sigma);
        if (status != SF_OK) return status;
    }
    for (size_t m = 0; m < patch.count; m++)
        partition->labels[members[m]] = partition->labels[sf_set_root(parents, members[m])];
    return SF_OK;
}

static sf_status split(sf_partition *partition, uint8_t *cored) {
    size_t count = partition->count;
    bool changed = false;
    sf_status status =
        sf_parallel_for(partition->task, count, find_pieces, &(forest){partition, partition->spare, cored});
    for (size_t p = 0; p < count && status == SF_OK; p++) status = label_pieces(partition, p, &changed);
    return status == SF_OK && changed ? sf_partition_regroup_shrunk(partition) : status;
}

sf_status sf_split(sf_partition *partition) {
    return split(partition, NULL);
}

sf_status sf_cut_necks(sf_partition *partition) {
    sf_arena arena = {0};
    uint8_t *cored = sf_arena_alloc(&arena, partition->graph->count, 1);
    sf_status status = cored ? split(partition, cored) : SF_NO_MEMORY;
    sf_arena_release(&arena);
    return status;
}
