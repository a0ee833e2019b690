/* A point's label weighs its distance from each surface against how many of its neighbours lie there. */
#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/segment/steps.h"

enum { CHUNK_SIZE = 2048 };

/* The power of a label's count among the neighbours in its odds. One would be a plain mixture; more draws a clean line
 * where tangent faces fit equally well. */
static const float CONFORMITY = 1.5F;
/* Neighbours that clutter is credited with even where it has none. */
static const float STRAY_VOTES = 0.05F;

/* Tenths of a vote. The nearer half of the neighbours count for more, and a point's own last label for less, lest it
 * stick. */
enum { WHOLE_VOTE = 10, OWN_VOTE = 5, NEAR_VOTE = 13, FAR_VOTE = 7 };
/* Nats that the line of tangency outweighs: a majority of five to one. */
static const double PULL = 2.5;

typedef struct {
    int32_t labels[SF_NEIGHBOURS + 1]; /* of patches, in the order met */
    float votes[SF_NEIGHBOURS + 1], clutter;
    int count;
} ballot;

/* Takes one label at a time and compares all neighbours with it at once, as there are seldom more than three. */
SF_KERNEL static void count_votes(const int32_t *labels, const uint32_t neighbours[SF_NEIGHBOURS], int32_t own,
                                  ballot *box) {
    enum { EVERYONE = (1 << SF_NEIGHBOURS) - 1 };
    int32_t around[SF_NEIGHBOURS];
    for (int k = 0; k < SF_NEIGHBOURS; k++) around[k] = labels[neighbours[k]];
    box->count = 0;
    box->clutter = STRAY_VOTES;
    for (int32_t label = own, left = EVERYONE;; label = around[__builtin_ctz((unsigned)left)]) {
        int32_t tally = 0; /* the votes, above a bit for each voter */
#pragma omp simd reduction(+ : tally)
        for (int k = 0; k < SF_NEIGHBOURS; k++)
            tally += -(around[k] == label) & ((k < SF_NEIGHBOURS / 2 ? NEAR_VOTE : FAR_VOTE) << SF_NEIGHBOURS | 1 << k);
        float votes = (float)((tally >> SF_NEIGHBOURS) + (label == own ? OWN_VOTE : 0)) / WHOLE_VOTE;
        if (label == SF_CLUTTER)
            box->clutter += votes;
        else
            box->labels[box->count] = label, box->votes[box->count++] = votes;
        if (!(left &= ~tally)) return;
    }
}

static double disagreement(const sf_patch *a, const sf_patch *b, sf_vec3 position) {
    return 1 - fabs(sf_dot(sf_surface_normal(&a->surface, position), sf_surface_normal(&b->surface, position)));
}

/* Beside the line where two faces are tangent, both fit a point. The line is where their normals agree best, so this
 * returns nats in favour of `first` if it lies towards the other's points, and against it if towards its own. */
static double tangent_pull(const sf_partition *partition, int32_t first, int32_t second, sf_vec3 position,
                           uint32_t near) {
    static const double TANGENT = 0.12;       /* one less the cosine of 28 degrees; faces that part more have an edge */
    static const double STEP_PER_REACH = 0.3; /* to either side: less than a point spacing */
    static const double CLEAR_CHANGE = 0.25;  /* a share; on the line itself both sides disagree alike */
    const sf_patch *a = &partition->patches[first], *b = &partition->patches[second];
    if (disagreement(a, b, position) > TANGENT) return 0;
    sf_vec3 towards_first = {0};
    for (int k = 0; k < SF_NEIGHBOURS; k++) {
        uint32_t other = partition->graph->neighbours[near][k];
        int side = (partition->labels[other] == first) - (partition->labels[other] == second);
        towards_first = sf_add_scaled(towards_first, sf_sub(sf_graph_point(partition->graph, other), position), side);
    }
    sf_vec3 step = sf_scale(sf_normalize(towards_first), STEP_PER_REACH * partition->graph->locales[near].reach);
    double ahead = disagreement(a, b, sf_add(position, step)), behind = disagreement(a, b, sf_sub(position, step));
    return fabs(ahead - behind) > CLEAR_CHANGE * (ahead + behind) ? copysign(PULL, ahead - behind) : 0;
}

int32_t sf_best_label(const sf_partition *partition, sf_vec3 position, uint32_t near) {
    ballot box;
    count_votes(partition->labels, partition->graph->neighbours[near], partition->labels[near], &box);
    if (box.count == 0) return SF_CLUTTER;
    int32_t best = SF_CLUTTER, second = SF_CLUTTER;
    double least = sf_clutter_cost(&partition->graph->locales[near]) - CONFORMITY * logf(box.clutter), next = least;
    for (int k = 0; k < box.count; k++) {
        const sf_patch *patch = &partition->patches[box.labels[k]];
        double gap = fabs(sf_surface_distance(&patch->surface, position));
        if (gap > SF_WIDEST_BAND * patch->sigma) continue;
        double cost = sf_patch_cost(patch, gap) - CONFORMITY * logf(box.votes[k]);
        if (cost < least)
            next = least, second = best, least = cost, best = box.labels[k];
        else if (cost < next)
            next = cost, second = box.labels[k];
    }
    if (second == SF_CLUTTER || next - least > PULL) return best;
    if (partition->patches[best].surface.type == SF_PLANE && partition->patches[second].surface.type == SF_PLANE)
        return best;
    return least - tangent_pull(partition, best, second, position, near) > next ? second : best;
}

typedef struct {
    const sf_partition *partition;
    const uint8_t *moved; /* whether each point's label changed in the last sweep; NULL in the first */
    uint8_t *moving;      /* likewise in this one; NULL in the last */
} sweeping;

/* A point inside a patch stays, and so does one around which nothing has changed since it was judged. */
static bool is_in_doubt(const sweeping *sweep, size_t point) {
    const uint32_t *neighbours = sweep->partition->graph->neighbours[point];
    const int32_t *labels = sweep->partition->labels;
    int32_t differing = 0, moved = !sweep->moved || sweep->moved[point];
    for (int k = 0; k < SF_NEIGHBOURS; k++) differing |= labels[neighbours[k]] ^ labels[point];
    if (!differing || moved) return differing;
    for (int k = 0; k < SF_NEIGHBOURS; k++) moved |= sweep->moved[neighbours[k]];
    return moved;
}

static sf_status relabel_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const sweeping *sweep = context;
    const sf_partition *partition = sweep->partition;
    const sf_graph *graph = partition->graph;
    for (size_t i = chunk * CHUNK_SIZE, end = sf_chunk_end(chunk, graph->count, CHUNK_SIZE); i < end; i++) {
        partition->spare[i] = is_in_doubt(sweep, i) ? sf_best_label(partition, sf_graph_point(graph, i), (uint32_t)i)
                                                    : partition->labels[i];
        if (sweep->moving) sweep->moving[i] = partition->spare[i] != partition->labels[i];
    }
    return SF_OK;
}

static sf_status sweep_once(sf_partition *partition, const uint8_t *moved, uint8_t *moving) {
    sf_status status = sf_parallel_for(partition->task, sf_chunk_count(partition->graph->count, CHUNK_SIZE),
                                       relabel_chunk, &(sweeping){partition, moved, moving});
    int32_t *old = partition->labels;
    partition->labels = partition->spare;
    partition->spare = old;
    return status;
}

sf_status sf_relabel(sf_partition *partition) {
    uint8_t *moves = malloc(partition->graph->count + 1);
    sf_status status = moves ? sweep_once(partition, NULL, moves) : SF_NO_MEMORY;
    if (status == SF_OK) status = sweep_once(partition, moves, NULL);
    free(moves);
    return status == SF_OK ? sf_partition_regroup(partition) : status;
}
