/* A tree of boxes around the balls is compared with itself. Each node is halved in space, not in number, so a stray
 * ball far away costs one level. index/balls.h will not do: it is in floats, and keeps to no allowance. */
#include "core/priors/geometry/overlaps.h"

enum {
    LEAF_BALLS = 12, /* testing all pairs of so few costs less than a level more */
    TEST_STEPS = 5,
    VISIT_STEPS = 30,
};

typedef struct {
    sf_vec3 low, high;
} box;

typedef struct {
    box bounds;
    uint32_t first, end; /* in `order` */
    uint32_t children;   /* the first of two, or 0 */
} node;

typedef struct {
    sf_work *work;
    const sf_ball *balls;
    uint32_t *order;
    SF_WORK_LIST(node) nodes;
    sf_pair_visitor visit;
    void *context;
} tree;

/* With a `share` of 0, of the centres. */
static box box_around(const tree *self, uint32_t first, uint32_t end, double share) {
    box all = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    for (uint32_t i = first; i < end; i++) {
        sf_vec3 at = self->balls[self->order[i]].center;
        double reach = share * self->balls[self->order[i]].radius;
        all.low =
            (sf_vec3){fmin(all.low.x, at.x - reach), fmin(all.low.y, at.y - reach), fmin(all.low.z, at.z - reach)};
        all.high =
            (sf_vec3){fmax(all.high.x, at.x + reach), fmax(all.high.y, at.y + reach), fmax(all.high.z, at.z + reach)};
    }
    return all;
}

/* Puts first the balls on the low side of the middle, across the widest way, and returns their end. */
static uint32_t partition(tree *self, uint32_t first, uint32_t end) {
    box centers = box_around(self, first, end, 0);
    sf_vec3 size = sf_sub(centers.high, centers.low);
    sf_vec3 way = SF_NO_MOTION.rotation.axis[size.x >= fmax(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2];
    double middle = sf_dot(sf_add_scaled(centers.low, size, 0.5), way);
    for (uint32_t i = first; i < end; i++) {
        uint32_t ball = self->order[i];
        if (sf_dot(self->balls[ball].center, way) < middle)
            self->order[i] = self->order[first], self->order[first++] = ball;
    }
    return first;
}

static void split(tree *self, uint32_t index, int depth) {
    node whole = self->nodes.items[index];
    uint32_t count = whole.end - whole.first, children = (uint32_t)self->nodes.count;
    if (count <= LEAF_BALLS || depth == SF_MAX_NESTING || !sf_spend(self->work, (uint64_t)TEST_STEPS * count)) return;
    uint32_t middle = partition(self, whole.first, whole.end);
    if (middle == whole.first) return; /* they all have one centre */
    SF_APPEND(self->work, &self->nodes, (node){box_around(self, whole.first, middle, 1), whole.first, middle, 0});
    SF_APPEND(self->work, &self->nodes, (node){box_around(self, middle, whole.end, 1), middle, whole.end, 0});
    if (self->work->stopped) return;
    self->nodes.items[index].children = children;
    split(self, children, depth + 1);
    split(self, children + 1, depth + 1);
}

static void compare_leaves(const tree *self, const node *a, const node *b) {
    for (uint32_t i = a->first; i < a->end && sf_spend(self->work, b->end - b->first); i++)
        for (uint32_t k = a == b ? i + 1 : b->first; k < b->end; k++) {
            uint32_t one = self->order[i], other = self->order[k];
            sf_vec3 gap = sf_sub(self->balls[one].center, self->balls[other].center);
            double reach = self->balls[one].radius + self->balls[other].radius;
            if (sf_dot(gap, gap) <= reach * reach && sf_spend(self->work, VISIT_STEPS))
                self->visit(self->context, one < other ? one : other, one < other ? other : one);
        }
}

static bool starts_before_end(const box *a, const box *b) {
    return a->low.x <= b->high.x && a->low.y <= b->high.y && a->low.z <= b->high.z;
}

static void compare(const tree *self, const node *a, const node *b) {
    if (!starts_before_end(&a->bounds, &b->bounds) || !starts_before_end(&b->bounds, &a->bounds) ||
        !sf_spend(self->work, TEST_STEPS))
        return;
    if (!a->children && !b->children) {
        compare_leaves(self, a, b);
        return;
    }
    bool opens_a = a->children && (!b->children || a->end - a->first >= b->end - b->first);
    const node *halves = &self->nodes.items[(opens_a ? a : b)->children], *other = opens_a ? b : a;
    for (int k = 0; k < 2; k++) compare(self, &halves[k], a == b ? &halves[k] : other);
    if (a == b) compare(self, &halves[0], &halves[1]);
}

void sf_overlapping_pairs(sf_work *work, const sf_ball *balls, size_t count, sf_pair_visitor visit, void *context) {
    tree self = {work, balls, sf_take(work, count, sizeof(uint32_t)), {0}, visit, context};
    uint32_t used = 0;
    for (uint32_t i = 0; self.order && i < count; i++)
        if (balls[i].radius >= 0) self.order[used++] = i;
    if (used < 2) return;
    SF_APPEND(work, &self.nodes, (node){box_around(&self, 0, used, 1), 0, used, 0});
    if (self.nodes.count > 0) split(&self, 0, 0);
    if (!work->stopped) compare(&self, self.nodes.items, self.nodes.items);
}
