/* Each probe fits a quadric height field to its nearest points, and votes for the residual if they form a sheet. Where
 * noise is wider than the spacing they do not, and all probes take more points. Probes on edges and clutter scatter
 * their votes upwards, while those on smooth surfaces agree: the lowest clear cluster wins. */
#include "core/index/noise.h"

#include <float.h>
#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/base/quantile.h"
#include "core/base/simd.h"
#include "core/base/vec.h"
#include "core/index/plateau.h"
#include "core/index/rounding.h"
#include "core/index/sheet.h"

enum {
    PROBES = 512,         /* enough for the smooth few of a cluttered cloud to form a cluster */
    FIRST_SIZE = 15,      /* points in a neighbourhood: few enough for a small face, and over two for each term */
    LAST_SIZE = 15 << 10, /* some 140 spacings across */
};

/* A neighbourhood's residual over its narrower spread. Past THICK it has cut off the noise's tails, and has no vote.
 * The size is right once a good share is THIN, or a few are so CLEAR that they cannot be luck. */
static const double THICK = 0.36, THIN = 0.24, CLEAR = 0.1, THIN_SHARE = 0.25, FEW = 0.04;
/* A neighbourhood that is thicker than wide gains more than this factor in residual each time that it doubles. */
static const double STEADY = 1.12;
/* Votes within this factor of each other agree: the scatter of a standard deviation from FIRST_SIZE points. */
static const float AGREEMENT = 2;
/* The least noise, in spacings. It admits the rounding of exported CAD samples, and still tells tangent faces apart. */
static const double NOISE_FLOOR = 4e-4;

typedef struct {
    const sf_tree *tree;
    sf_vec3 centre;
    double radius;
    size_t count, capacity;
    uint32_t *points;
    float *squared; /* distances */
} ball;

typedef struct {
    const sf_tree *tree;
    size_t size;   /* of the neighbourhoods */
    size_t probes; /* fewer for larger neighbourhoods */
    float residuals[PROBES], thicknesses[PROBES], spacings[PROBES];
} poll;

static bool is_repeat(const ball *near, size_t first, const sf_tree_point *point, float squared) {
    for (size_t k = first; k < near->count; k++) {
        const float *other = near->tree->points[near->points[k]].at;
        if (near->squared[k] == squared && other[0] == point->at[0] && other[1] == point->at[1] &&
            other[2] == point->at[2])
            return true;
    }
    return false;
}

static bool add_leaf(void *context, const sf_node *leaf) {
    ball *near = context;
    size_t first = near->count, end = leaf->first + (sf_box_longest_side(&leaf->box) > 0 ? leaf->count : 1);
    for (size_t i = leaf->first; i < end && near->count < near->capacity; i++) {
        sf_vec3 offset = sf_sub(sf_tree_position(&near->tree->points[i]), near->centre);
        double squared = sf_dot(offset, offset);
        if (squared > near->radius * near->radius || is_repeat(near, first, &near->tree->points[i], (float)squared))
            continue;
        near->points[near->count] = (uint32_t)i;
        near->squared[near->count++] = (float)squared;
    }
    return near->count < near->capacity;
}

/* Finds a radius that takes in at least `size` points and does not fill the ball. */
static bool fill_ball(ball *near, size_t point, size_t size) {
    enum { MAX_TRIES = 24 };
    /* A disc as large as a square has a radius of 0.56 sides. The two steps are not inverses, so that they cannot
     * cycle. */
    static const double RADIUS_PER_SIDE = 0.6, WIDER = 1.4, NARROWER = 0.6;
    const float *at = near->tree->points[point].at;
    const sf_node *cell = sf_tree_node_at(near->tree, point, size);
    /* Repeats of one point have no extent to start from. */
    if (sf_box_longest_side(&cell->box) == 0) cell = sf_tree_node_at(near->tree, point, cell->count + 1);
    near->centre = sf_tree_position(&near->tree->points[point]);
    near->radius = RADIUS_PER_SIDE * sf_box_longest_side(&cell->box) * sqrt((double)size / cell->count);
    for (int i = 0; i < MAX_TRIES && near->radius > 0; i++) {
        near->count = 0;
        sf_tree_visit(near->tree, &(sf_box){{at[0], at[1], at[2]}, {at[0], at[1], at[2]}}, (float)near->radius,
                      add_leaf, near);
        if (near->count >= size && near->count < near->capacity) return true;
        near->radius *= near->count < size ? WIDER : NARROWER;
    }
    return false;
}

/* `spare` has room for the ball's points. */
static void vote(poll *votes, size_t index, const ball *near, float *spare) {
    for (size_t i = 0; i < near->count; i++) spare[i] = near->squared[i];
    float limit = sf_quantile(spare, near->count, (double)(votes->size - 1) / (double)(near->count - 1));
    votes->spacings[index] = sqrtf(limit * (float)SF_PI / (float)votes->size);
    sf_vec3 points[SF_SHEET_POINTS];
    size_t count = 0;
    for (size_t i = 0, inside = 0; i < near->count && count < SF_SHEET_POINTS; i++) {
        if (near->squared[i] > limit || inside++ * SF_SHEET_POINTS < count * votes->size) continue;
        points[count++] = sf_sub(sf_tree_position(&near->tree->points[near->points[i]]), near->centre);
    }
    sf_sheet_fit sheet = sf_fit_sheet(points, count);
    votes->residuals[index] = sheet.residual;
    votes->thicknesses[index] = sheet.thickness;
}

static size_t place_of(const poll *votes, size_t index) {
    return (2 * index + 1) * votes->tree->count / (2 * votes->probes);
}

static sf_status probe(void *context, size_t index, int thread) {
    (void)thread;
    poll *votes = context;
    size_t capacity = 8 * votes->size;
    ball near = {.tree = votes->tree,
                 .capacity = capacity,
                 .points = malloc(capacity * sizeof(uint32_t)),
                 .squared = malloc(2 * capacity * sizeof(float))};
    bool allocated = near.points && near.squared;
    votes->thicknesses[index] = votes->spacings[index] = INFINITY;
    if (allocated && fill_ball(&near, place_of(votes, index), votes->size))
        vote(votes, index, &near, near.squared + capacity);
    free(near.points);
    free(near.squared);
    return allocated ? SF_OK : SF_NO_MEMORY;
}

static size_t count_below(const float *values, size_t count, double limit) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) below += values[i] < limit;
    return below;
}

/* The middle of the lowest window of votes that is well filled, and fuller than any window that overlaps it. */
static double lowest_cluster(float *votes, size_t count) {
    static const double WELL_FILLED = 0.2; /* of the fullest */
    size_t sizes[PROBES], fullest = 0, peak = 0;
    sf_sort(votes, count);
    for (size_t i = 0, end = 0; i < count; i++) {
        while (end < count && votes[end] <= AGREEMENT * votes[i]) end++;
        sizes[i] = end - i;
        if (sizes[i] > fullest) fullest = sizes[i];
    }
    while (peak + 1 < count && (double)sizes[peak] < WELL_FILLED * (double)fullest) peak++;
    for (size_t i = peak; i < peak + sizes[peak]; i++)
        if (sizes[i] > sizes[peak]) peak = i;
    return votes[peak + sizes[peak] / 2];
}

static double count_votes(poll *votes, double spacing) {
    static const double FAR_OUT = 0.9; /* the quantile of the rounding that counts; strays lie beyond it */
    float rounding[PROBES];
    for (size_t i = 0; i < votes->probes; i++)
        rounding[i] = (float)(FLT_EPSILON * sf_norm(sf_tree_position(&votes->tree->points[place_of(votes, i)])));
    float least = sf_maxf((float)(NOISE_FLOOR * spacing), sf_quantile(rounding, votes->probes, FAR_OUT));
    size_t count = 0;
    for (size_t i = 0; i < votes->probes; i++)
        if (votes->thicknesses[i] < THICK) votes->residuals[count++] = sf_maxf(votes->residuals[i], least);
    return count ? lowest_cluster(votes->residuals, count) : 0;
}

/* Widens the neighbourhoods until they are sheets, or until their estimate stands still. If neither happens, as on a
 * small and very noisy part, the size with the most sheets is the best there is. */
static sf_status poll_sizes(sf_task *task, const sf_tree *tree, sf_scales *scales) {
    poll votes = {.tree = tree, .size = FIRST_SIZE, .probes = PROBES};
    double previous = 0, best_share = 0;
    for (; votes.size <= LAST_SIZE && votes.size <= tree->count; votes.size *= 2) {
        sf_status status = sf_parallel_for(task, votes.probes, probe, &votes);
        size_t placed = count_below(votes.spacings, votes.probes, INFINITY);
        if (status != SF_OK || placed == 0) return status;
        if (votes.size == FIRST_SIZE)
            scales->spacing = sf_quantile(votes.spacings, PROBES, 0.5 * (double)(placed - 1) / PROBES);
        double thin = (double)count_below(votes.thicknesses, votes.probes, THIN) / (double)placed;
        double clear = (double)count_below(votes.thicknesses, votes.probes, CLEAR) / (double)placed;
        double noise = thin >= FEW ? count_votes(&votes, scales->spacing) : 0;
        bool settled = thin >= THIN_SHARE || clear >= FEW || (noise > 0 && noise < STEADY * previous);
        if (noise > 0 && (settled || thin > best_share)) scales->noise = noise, best_share = thin;
        if (settled) break;
        previous = noise;
        if (votes.size > SF_SHEET_POINTS && votes.probes > PROBES / 8) votes.probes /= 2;
    }
    return SF_OK;
}

sf_status sf_scales_estimate(sf_task *task, const sf_tree *tree, sf_scales *scales) {
    *scales = (sf_scales){0};
    sf_status status = poll_sizes(task, tree, scales);
    if (status != SF_OK || scales->noise == 0) return status;
    scales->noise = fmax(scales->noise, sf_rounding_step(tree, scales->spacing) / sqrt(12));
    return sf_scales_raise_to_plateaus(task, tree, scales);
}
