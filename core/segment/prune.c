#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/segment/steps.h"

enum {
    RIVALS = 8, /* contacts that are offered a patch's points; the others hardly touch it */
    /* A patch this many times smaller is no rival. Its fit says little so far from its own points, and the nearest of
     * several such planes would beat a whole warped table by luck. */
    TOO_SMALL = 4,
};

/* Nats for each point that a patch gains over its neighbours only by having picked the points that suit it. */
static const double PICKING_GAIN = 0.15;

typedef struct {
    sf_partition *partition;
    bool *needed; /* for each patch */
} pruning;

/* The cheapest other home for a point, among the patch's neighbours and clutter. */
static int32_t second_home(const sf_partition *partition, const sf_patch *patch, uint32_t point, double *cost) {
    int32_t home = SF_CLUTTER;
    *cost = INFINITY;
    for (int k = 0; k < patch->contact_count && k < RIVALS; k++) {
        const sf_patch *rival = &partition->patches[patch->contacts[k].patch];
        if (rival->count < patch->count / TOO_SMALL) continue;
        double distance = sf_surface_distance(&rival->surface, sf_graph_point(partition->graph, point));
        if (fabs(distance) > SF_WIDEST_BAND * rival->sigma || sf_patch_cost(rival, distance) >= *cost) continue;
        *cost = sf_patch_cost(rival, distance);
        home = patch->contacts[k].patch;
    }
    return home;
}

/* Nats that a patch saves, from an even sample of at most `most` of its points, and its price. */
typedef struct {
    double saved, price;
} account;

static account account_of(const sf_partition *partition, size_t index, size_t most) {
    const sf_graph *graph = partition->graph;
    const sf_patch *patch = &partition->patches[index];
    const uint32_t *members = partition->members + patch->first;
    size_t stride = patch->count / most + 1, sampled = 0;
    double saved = 0, precision = 0;
    for (size_t m = 0; m < patch->count; m += stride) {
        sf_graph_prefetch(graph, members[m]);
        __builtin_prefetch(graph->neighbours[members[m]]);
    }
    for (size_t m = 0; m < patch->count; m += stride, sampled++) {
        uint32_t point = members[m];
        int own = 0, clutter = 0;
        for (int k = 0; k < SF_NEIGHBOURS; k++) {
            own += partition->labels[graph->neighbours[point][k]] == (int32_t)index;
            clutter += partition->labels[graph->neighbours[point][k]] == SF_CLUTTER;
        }
        double elsewhere = 0, as_clutter = sf_clutter_cost(&graph->locales[point]);
        second_home(partition, patch, point, &elsewhere);
        /* A refit that sharpens a patch leaves some points far outside its band. They will go, and must not sink it. */
        double distance = fabs(sf_surface_distance(&patch->surface, sf_graph_point(graph, point)));
        saved += fmin(elsewhere - PICKING_GAIN, as_clutter + sf_membership(own, clutter)) -
                 sf_patch_cost(patch, fmin(distance, SF_WIDEST_BAND * patch->sigma));
        precision += as_clutter - patch->log_sigma;
    }
    return (account){saved * patch->count / (double)sampled,
                     sf_patch_price(patch->surface.type, patch->count, precision / (double)sampled)};
}

/* Most patches are plainly needed, which a glance at a few of their points shows. */
static bool is_needed(const sf_partition *partition, size_t index) {
    enum { GLANCE = 24 };
    static const double PLAIN_MARGIN = 0.8; /* nats for each point: some four standard errors of a glance */
    size_t count = partition->patches[index].count;
    if (count < SF_SMALLEST_PATCH) return false;
    account sum = account_of(partition, index, GLANCE);
    if (count >= GLANCE && sum.saved - sum.price < PLAIN_MARGIN * (double)count)
        sum = account_of(partition, index, SF_BLOCK);
    return sum.saved > sum.price;
}

static sf_status appraise(void *context, size_t index, int thread) {
    (void)thread;
    const pruning *prune = context;
    prune->needed[index] = is_needed(prune->partition, index);
    return SF_OK;
}

/* Two patches may each be needless only because of the other. The smaller goes first. */
static bool must_wait(const pruning *prune, const sf_patch *patch) {
    for (int k = 0; k < patch->contact_count && k < RIVALS; k++) {
        const sf_patch *rival = &prune->partition->patches[patch->contacts[k].patch];
        if (!prune->needed[patch->contacts[k].patch] && sf_patch_is_larger(patch, rival)) return true;
    }
    return false;
}

static sf_status dissolve(void *context, size_t index, int thread) {
    (void)thread;
    const pruning *prune = context;
    const sf_partition *partition = prune->partition;
    sf_patch *patch = &partition->patches[index];
    if (prune->needed[index] || must_wait(prune, patch)) return SF_OK;
    patch->shrunk = true;
    for (size_t m = patch->first; m < patch->first + patch->count; m++) {
        double cost = 0;
        partition->labels[partition->members[m]] = second_home(partition, patch, partition->members[m], &cost);
    }
    return SF_OK;
}

sf_status sf_prune(sf_partition *partition) {
    enum { MAX_ROUNDS = 4 }; /* the longest chain of patches that wait for each other */
    pruning prune = {partition, malloc((partition->count + 1) * sizeof(bool))};
    sf_status status = prune.needed ? SF_OK : SF_NO_MEMORY;
    for (int round = 0; round < MAX_ROUNDS && status == SF_OK; round++) {
        status = sf_list_contacts(partition);
        if (status == SF_OK) status = sf_parallel_for(partition->task, partition->count, appraise, &prune);
        size_t needless = 0;
        while (status == SF_OK && needless < partition->count && prune.needed[needless]) needless++;
        if (status != SF_OK || needless == partition->count) break;
        status = sf_parallel_for(partition->task, partition->count, dissolve, &prune);
        if (status == SF_OK) status = sf_partition_regroup_shrunk(partition);
    }
    free(prune.needed);
    return status;
}

static bool is_speck(const sf_partition *partition, const sf_patch *patch) {
    enum { POINTS_PER_PARAMETER = 6 };
    int fewest = sf_patch_is_exact(partition, patch) ? SF_SMALLEST_PATCH
                                                     : POINTS_PER_PARAMETER * sf_surface_dof(patch->surface.type);
    return (int)patch->count < fewest;
}

/* A line of points fits a tube whose radius is only their scatter: 1.25 standard deviations of the noise. */
static bool is_string(const sf_partition *partition, const sf_patch *patch) {
    static const double THINNEST_SIGMAS = 1.8;
    const sf_surface *surface = &patch->surface;
    if (surface->type == SF_PLANE) return false;
    if (!sf_shape_ops_of(surface->type)->girth) return surface->size[0] < THINNEST_SIGMAS * patch->sigma;
    double radii = 0;
    for (size_t m = patch->first; m < patch->first + patch->count; m++) {
        sf_vec3 offset = sf_sub(sf_graph_point(partition->graph, partition->members[m]), surface->origin);
        radii += sf_norm(sf_reject(offset, surface->axis));
    }
    return radii < THINNEST_SIGMAS * patch->sigma * patch->count;
}

/* Where a scanner's points crowd, as overhead, a curved patch can pick a pattern out of a plane's noise. */
static bool is_ripple(const sf_partition *partition, const sf_patch *patch) {
    enum { FAR_LARGER = 16, STRAYS = 16 }; /* a factor; one point in this many may leave the plane */
    if (patch->surface.type == SF_PLANE || patch->contact_count != 1) return false;
    const sf_patch *plane = &partition->patches[patch->contacts[0].patch];
    if (plane->surface.type != SF_PLANE || plane->count / FAR_LARGER < patch->count) return false;
    size_t off = 0;
    for (size_t m = patch->first; m < patch->first + patch->count; m++)
        off += fabs(sf_surface_distance(&plane->surface, sf_graph_point(partition->graph, partition->members[m]))) >
               SF_WIDEST_BAND * plane->sigma;
    return off * STRAYS <= patch->count;
}

sf_status sf_drop_specks(sf_partition *partition) {
    sf_status status = sf_list_contacts(partition);
    if (status != SF_OK) return status;
    for (sf_patch *patch = partition->patches; patch < partition->patches + partition->count; patch++)
        if (is_speck(partition, patch) || is_string(partition, patch) || is_ripple(partition, patch))
            sf_patch_give_away(partition, patch, SF_CLUTTER);
    return sf_partition_regroup_shrunk(partition);
}
