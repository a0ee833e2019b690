#include "core/index/tree.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "core/base/parallel.h"

/* One thread finishes a subtree, depth first, which keeps it in the cache. That is any with so few points, or with so
 * small a part of them all that there is work left for the other threads. */
enum { SMALL_SUBTREE = 1 << 14, SUBTREES = 64 };

typedef struct {
    sf_tree *tree;
    size_t leaf_size, subtree_size;
    atomic_uint node_count;
    const uint32_t *open; /* the nodes of this round */
} builder;

/* Four points fill a vector register; the lanes that hold indices are ignored. */
SF_KERNEL static sf_box bounds_of(const sf_tree_point *points, size_t count) {
    enum { GROUP = 4, LANES = 16 };
    sf_box box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    float low[LANES], high[LANES], lanes[LANES];
    for (int k = 0; k < LANES; k++) low[k] = INFINITY, high[k] = -INFINITY;
    size_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        memcpy(lanes, &points[i], sizeof lanes);
#pragma omp simd
        for (int k = 0; k < LANES; k++) low[k] = sf_minf(lanes[k], low[k]), high[k] = sf_maxf(lanes[k], high[k]);
    }
    for (int axis = 0; axis < 3; axis++) {
        for (int k = axis; k < LANES; k += LANES / GROUP) {
            box.min[axis] = sf_minf(box.min[axis], low[k]);
            box.max[axis] = sf_maxf(box.max[axis], high[k]);
        }
        for (size_t rest = i; rest < count; rest++) {
            box.min[axis] = sf_minf(box.min[axis], points[rest].at[axis]);
            box.max[axis] = sf_maxf(box.max[axis], points[rest].at[axis]);
        }
    }
    return box;
}

static int longest_axis(const sf_box *box) {
    int longest = 0;
    for (int axis = 1; axis < 3; axis++)
        if (box->max[axis] - box->min[axis] > box->max[longest] - box->min[longest]) longest = axis;
    return longest;
}

float sf_box_longest_side(const sf_box *box) {
    int axis = longest_axis(box);
    return box->max[axis] - box->min[axis];
}

/* Without a branch on the comparison, which is unpredictable. */
static uint32_t partition(sf_tree_point *points, uint32_t count, int axis, float cut) {
    uint32_t front = 0;
    for (uint32_t i = 0; i < count; i++) {
        bool below = points[i].at[axis] < cut;
        sf_tree_point point;
        memcpy(&point, &points[i], sizeof point);
        memmove(&points[i], &points[front], sizeof point);
        memcpy(&points[front], &point, sizeof point);
        front += below;
    }
    return front;
}

static void split(builder *build, sf_node *node) {
    int axis = longest_axis(&node->box);
    float low = node->box.min[axis], high = node->box.max[axis], middle = low / 2 + high / 2;
    if (node->count <= build->leaf_size || low == high) return;
    sf_tree_point *points = build->tree->points + node->first;
    uint32_t below = partition(points, node->count, axis, middle > low ? middle : high), above = node->count - below;
    node->children = atomic_fetch_add_explicit(&build->node_count, 2, memory_order_relaxed);
    sf_node *children = &build->tree->nodes[node->children];
    children[0] = (sf_node){bounds_of(points, below), node->first, below, 0};
    children[1] = (sf_node){bounds_of(points + below, above), node->first + below, above, 0};
}

static void split_fully(builder *build, sf_node *node) {
    split(build, node);
    for (int side = 0; side < 2 && node->children; side++)
        split_fully(build, &build->tree->nodes[node->children + side]);
}

static sf_status split_open_node(void *context, size_t item, int thread) {
    (void)thread;
    builder *build = context;
    sf_node *node = &build->tree->nodes[build->open[item]];
    (node->count > build->subtree_size ? split : split_fully)(build, node);
    return SF_OK;
}

sf_status sf_tree_build(sf_task *task, sf_tree_point *points, size_t count, size_t leaf_size, sf_arena *arena,
                        sf_tree *tree) {
    size_t subtree_size = SMALL_SUBTREE + count / SUBTREES, most_open = 2 * (count / subtree_size) + 1, open_count = 1;
    /* Room for a leaf for each point. Only the pages that are used take memory. */
    *tree = (sf_tree){points, count, sf_arena_alloc(arena, 2 * count + 1, sizeof(sf_node))};
    uint32_t *open = sf_arena_zeroed(arena, most_open, sizeof *open);
    uint32_t *next = sf_arena_alloc(arena, most_open, sizeof *next);
    if (arena->failed) return SF_NO_MEMORY;
    tree->nodes[0] = (sf_node){bounds_of(points, count), 0, (uint32_t)count, 0};
    builder build = {.tree = tree, .leaf_size = leaf_size, .subtree_size = subtree_size, .node_count = 1, .open = open};
    while (open_count > 0) {
        sf_status status = sf_parallel_for(task, open_count, split_open_node, &build);
        if (status != SF_OK) return status;
        size_t next_count = 0;
        for (size_t i = 0; i < open_count; i++) {
            const sf_node *node = &tree->nodes[open[i]];
            if (node->count <= subtree_size || !node->children) continue;
            next[next_count++] = node->children;
            next[next_count++] = node->children + 1;
        }
        memcpy(open, next, next_count * sizeof *open);
        open_count = next_count;
    }
    return SF_OK;
}

typedef struct {
    const sf_node *nodes;
    sf_box box;
    float reach_squared;
    sf_leaf_visitor visit;
    void *context;
} search;

static bool visit_below(const search *query, const sf_node *node) {
    if (sf_boxes_squared_gap(&node->box, &query->box) > query->reach_squared) return true;
    if (!node->children) return query->visit(query->context, node);
    return visit_below(query, &query->nodes[node->children]) && visit_below(query, &query->nodes[node->children + 1]);
}

void sf_tree_visit(const sf_tree *tree, const sf_box *box, float reach, sf_leaf_visitor visit, void *context) {
    visit_below(&(search){tree->nodes, *box, reach * reach, visit, context}, tree->nodes);
}

const sf_node *sf_tree_node_at(const sf_tree *tree, size_t point, size_t least) {
    const sf_node *node = tree->nodes;
    while (node->children) {
        const sf_node *child = &tree->nodes[node->children];
        if (point >= child->first + child->count) child++;
        if (child->count < least) break;
        node = child;
    }
    return node;
}
