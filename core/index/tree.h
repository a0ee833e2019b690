/* The spatial index: a k-d tree that halves the longest side of each node's tight box, so that cells stay about as wide
 * as long however the density varies. Equal points always share a leaf. */
#ifndef SF_INDEX_TREE_H
#define SF_INDEX_TREE_H

#include "core/base/arena.h"
#include "core/base/simd.h"
#include "core/base/vec.h"

typedef struct {
    float at[3];
    uint32_t index; /* the caller's own */
} sf_tree_point;

typedef struct {
    float min[3], max[3];
} sf_box;

typedef struct {
    sf_box box;
    uint32_t first, count; /* its points */
    uint32_t children;     /* the first of two adjacent nodes; 0 in a leaf. The numbering depends on thread timing */
} sf_node;

typedef struct {
    sf_tree_point *points;
    size_t count;
    sf_node *nodes; /* the root is first */
} sf_tree;

/* Reorders `points`, which the tree then borrows; the nodes belong to the arena. Only a leaf of equal points has more
 * than `leaf_size`. */
sf_status sf_tree_build(sf_task *task, sf_tree_point *points, size_t count, size_t leaf_size, sf_arena *arena,
                        sf_tree *tree);

/* Calls `visit` on each leaf within `reach` of `box`, in the order of their points, until it returns false. */
typedef bool (*sf_leaf_visitor)(void *context, const sf_node *leaf);
void sf_tree_visit(const sf_tree *tree, const sf_box *box, float reach, sf_leaf_visitor visit, void *context);

/* The smallest node that holds the point at position `point` and at least `least` points in all; else the root. */
const sf_node *sf_tree_node_at(const sf_tree *tree, size_t point, size_t least);

float sf_box_longest_side(const sf_box *box);

static inline sf_vec3 sf_box_centre(const sf_box *box) {
    return sf_scale(
        sf_add((sf_vec3){box->min[0], box->min[1], box->min[2]}, (sf_vec3){box->max[0], box->max[1], box->max[2]}),
        0.5);
}

/* Without a branch: gcc would make one of a maximum with zero. */
static inline float sf_boxes_squared_gap(const sf_box *a, const sf_box *b) {
    float squared = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        float gap = sf_maxf(a->min[axis] - b->max[axis], b->min[axis] - a->max[axis]);
        gap = (gap + fabsf(gap)) / 2;
        squared += gap * gap;
    }
    return squared;
}

/* Half the diagonal. */
static inline double sf_box_radius(const sf_box *box) {
    return sf_distance(sf_box_centre(box), (sf_vec3){box->min[0], box->min[1], box->min[2]});
}

static inline sf_tree_point sf_tree_point_at(sf_vec3 position, uint32_t index) {
    return (sf_tree_point){{(float)position.x, (float)position.y, (float)position.z}, index};
}

static inline sf_vec3 sf_tree_position(const sf_tree_point *point) {
    return (sf_vec3){point->at[0], point->at[1], point->at[2]};
}

#endif
