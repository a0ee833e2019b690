/* Each patch follows its own surface through an index of the others' points, so a bundle of long pipes costs no more
 * than as many short ones. */
#include "core/segment/kin.h"

#include "core/base/list.h"
#include "core/base/parallel.h"
#include "core/index/balls.h"

/* How far a piece may lie from the other's surface and still be tried: sigmas, and a share of the distance between,
 * up to so many sigmas more. */
static const double NEAR_SIGMAS = 3, NEAR_SHARE = 0.03, FAR_SIGMAS = 10;

enum {
    PROBES = 8,        /* points of a piece that are held against a surface */
    INDEXED = 2,       /* of those; a piece is refused once so many are off, so one of these is always on */
    BALL_SAMPLES = 64, /* points that place a patch's ball */
    /* A patch looks at this many leaves of the index, the nearer first, and one more for each leaf's worth of its
     * points. That keeps the cost linear even among thousands of boards in one plane. */
    LEAST_LEAVES = 64,
};

typedef struct {
    sf_kinship *kin;
    sf_tree_point *points; /* INDEXED for each patch */
    float *radii;
    sf_balls index;
    sf_ranking *found; /* for each patch: the smaller ones on its surface, by gap */
} pairing;

static sf_vec3 member_at(const sf_partition *partition, const sf_patch *patch, size_t k, size_t of) {
    return sf_graph_point(partition->graph, partition->members[patch->first + (2 * k + 1) * patch->count / (2 * of)]);
}

static sf_status place_patch(void *context, size_t index, int thread) {
    (void)thread;
    const pairing *pairs = context;
    const sf_partition *partition = pairs->kin->partition;
    const sf_patch *patch = &partition->patches[index];
    sf_vec3 samples[BALL_SAMPLES];
    sf_patch_ball around = {0};
    for (size_t k = 0; k < BALL_SAMPLES; k++) {
        samples[k] = member_at(partition, patch, k, BALL_SAMPLES);
        around.centre = sf_add_scaled(around.centre, samples[k], 1.0 / BALL_SAMPLES);
    }
    for (size_t k = 0; k < BALL_SAMPLES; k++)
        around.radius = fmax(around.radius, sf_distance(around.centre, samples[k]));
    pairs->kin->balls[index] = around;
    for (size_t k = 0, slot = INDEXED * index; k < INDEXED; k++, slot++) {
        pairs->points[slot] = sf_tree_point_at(member_at(partition, patch, k, PROBES), (uint32_t)slot);
        pairs->radii[slot] = (float)(NEAR_SIGMAS * patch->sigma);
    }
    return SF_OK;
}

typedef struct {
    const pairing *pairs;
    const sf_patch *large;
    sf_patch_ball ball;
    sf_ranking *found;
    size_t leaves_left;
} search;

/* Whether a patch lies on the large one's surface, and `probe` is the first of its probes that does. Only that one
 * reports it. */
static bool lies_on(const search *look, const sf_patch *small, size_t probe, double apart) {
    const sf_patch *large = look->large;
    double allowed =
        NEAR_SIGMAS * fmax(large->sigma, small->sigma) + fmin(NEAR_SHARE * apart, FAR_SIGMAS * large->sigma);
    for (size_t k = 0, off = 0; k < PROBES; k++) {
        sf_vec3 point = member_at(look->pairs->kin->partition, small, k, PROBES);
        bool is_off = fabs(sf_surface_distance(&large->surface, point)) > allowed;
        off += is_off;
        if (off == INDEXED || (k <= probe && is_off != (k < probe))) return false;
    }
    return true;
}

static sf_status search_leaf(search *look, const sf_node *leaf) {
    const sf_kinship *kin = look->pairs->kin;
    sf_status status = SF_OK;
    look->leaves_left--;
    for (size_t i = leaf->first; i < leaf->first + leaf->count && status == SF_OK; i++) {
        uint32_t slot = look->pairs->points[i].index, index = slot / INDEXED;
        const sf_patch *small = &kin->partition->patches[index];
        if (!sf_patch_is_larger(look->large, small) || (!look->large->fresh && !small->fresh)) continue;
        double apart = sf_distance(look->ball.centre, kin->balls[index].centre);
        if (lies_on(look, small, slot % INDEXED, apart))
            status = SF_PUSH(look->found, (sf_ranked){apart - look->ball.radius - kin->balls[index].radius, index});
    }
    return status;
}

static sf_status search_below(search *look, uint32_t index) {
    /* In the large patch's radii: its own, the shadow, and the width of a piece that is as large. */
    static const double REACH = 1 + SF_WIDEST_SHADOW + 2;
    const sf_node *nodes = look->pairs->index.tree.nodes, *node = &nodes[index];
    sf_vec3 centre = sf_box_centre(&node->box);
    double radius = sf_box_radius(&node->box);
    double allowed = (NEAR_SIGMAS + FAR_SIGMAS) * look->large->sigma + look->pairs->index.widest[index];
    if (look->leaves_left == 0 || sf_distance(centre, look->ball.centre) > radius + REACH * look->ball.radius ||
        fabs(sf_surface_distance(&look->large->surface, centre)) > radius + allowed)
        return SF_OK;
    if (!node->children) return search_leaf(look, node);
    bool swapped = sf_distance(sf_box_centre(&nodes[node->children].box), look->ball.centre) >
                   sf_distance(sf_box_centre(&nodes[node->children + 1].box), look->ball.centre);
    sf_status status = search_below(look, node->children + swapped);
    return status == SF_OK ? search_below(look, node->children + !swapped) : status;
}

static void add_kin(sf_kin *list, int32_t patch, double gap) {
    int k = list->count < SF_MOST_KIN ? list->count++ : SF_MOST_KIN;
    for (; k > 0 && list->gaps[k - 1] > gap; k--)
        if (k < SF_MOST_KIN) list->patches[k] = list->patches[k - 1], list->gaps[k] = list->gaps[k - 1];
    if (k < SF_MOST_KIN) list->patches[k] = patch, list->gaps[k] = gap;
}

static sf_status find_smaller(void *context, size_t index, int thread) {
    (void)thread;
    const pairing *pairs = context;
    const sf_patch *large = &pairs->kin->partition->patches[index];
    search look = {pairs, large, pairs->kin->balls[index], &pairs->found[index],
                   LEAST_LEAVES + large->count / SF_BALLS_PER_LEAF};
    return search_below(&look, 0);
}

sf_status sf_find_kin(const sf_partition *partition, sf_arena *arena, sf_kinship *kin) {
    sf_task *task = partition->task;
    size_t count = partition->count;
    *kin = (sf_kinship){partition, sf_arena_alloc(arena, count, sizeof(sf_patch_ball)),
                        sf_arena_zeroed(arena, count, sizeof(sf_kin))};
    pairing pairs = {.kin = kin,
                     .points = sf_arena_alloc(arena, INDEXED * count, sizeof(sf_tree_point)),
                     .radii = sf_arena_alloc(arena, INDEXED * count, sizeof(float)),
                     .found = sf_arena_zeroed(arena, count, sizeof(sf_ranking))};
    if (arena->failed) return SF_NO_MEMORY;
    sf_status status = sf_parallel_for(task, count, place_patch, &pairs);
    if (status == SF_OK) status = sf_balls_build(task, pairs.points, pairs.radii, INDEXED * count, arena, &pairs.index);
    if (status == SF_OK) status = sf_parallel_for(task, count, find_smaller, &pairs);
    for (size_t p = 0; p < count; free(pairs.found[p++].items))
        for (size_t k = 0; k < pairs.found[p].count; k++)
            add_kin(&kin->lists[pairs.found[p].items[k].index], (int32_t)p, pairs.found[p].items[k].key);
    return status;
}
