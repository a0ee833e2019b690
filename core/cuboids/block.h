/* Oriented boxes and rectangles as plain geometry. Sides are numbered as in the mixture. */
#ifndef SF_CUBOIDS_BLOCK_H
#define SF_CUBOIDS_BLOCK_H

#include "core/cuboid/mixture.h"
#include "core/index/tree.h"

static inline sf_vec3 sf_region_normal(const sf_region *block, int side) {
    return sf_scale(block->rotation.axis[side % 3], side < 3 ? 1 : -1);
}

static inline sf_vec3 sf_region_face_center(const sf_region *block, int side) {
    return sf_add_scaled(block->center, sf_region_normal(block, side), block->size[side % 3] / 2);
}

static inline double sf_region_face_area(const sf_region *block, int side) {
    return block->size[(side + 1) % 3] * block->size[(side + 2) % 3];
}

static inline double sf_region_diagonal(const sf_region *block) {
    return sf_norm((sf_vec3){block->size[0], block->size[1], block->size[2]});
}

/* How far a point lies outside the two sides of an axis; negative between them. */
static inline double sf_region_beyond(const sf_region *block, sf_vec3 point, int axis) {
    return fabs(sf_dot(sf_sub(point, block->center), block->rotation.axis[axis])) - block->size[axis] / 2;
}

/* The most of that over the axes. */
static inline double sf_region_outside(const sf_region *block, sf_vec3 point) {
    double x = sf_region_beyond(block, point, 0), y = sf_region_beyond(block, point, 1),
           z = sf_region_beyond(block, point, 2);
    double most = x > y ? x : y;
    return z > most ? z : most;
}

/* The length of its shadow on a unit direction. */
static inline double sf_region_span(const sf_region *block, sf_vec3 direction) {
    sf_vec3 along = sf_into_frame(&block->rotation, direction);
    return fabs(along.x) * block->size[0] + fabs(along.y) * block->size[1] + fabs(along.z) * block->size[2];
}

/* How far a block reaches past a side of another; negative if it stops short. */
static inline double sf_region_past(const sf_region *block, const sf_region *other, int side) {
    sf_vec3 normal = sf_region_normal(other, side);
    return sf_dot(sf_sub(block->center, sf_region_face_center(other, side)), normal) +
           sf_region_span(block, normal) / 2;
}

/* Moves one side outwards, and leaves the others. */
static inline void sf_region_move_side(sf_region *block, int side, double by) {
    block->size[side % 3] += by;
    block->center = sf_add_scaled(block->center, sf_region_normal(block, side), by / 2);
}

static inline sf_region sf_region_of(const sf_mixture *box) {
    return (sf_region){box->center, {box->size[0], box->size[1], box->size[2]}, box->frame};
}

/* The widest gap between two blocks along any of their axes; negative where they overlap. */
double sf_region_gap(const sf_region *a, const sf_region *b);

static inline bool sf_blocks_are_near(const sf_region *a, const sf_region *b, double margin) {
    return sf_distance(a->center, b->center) < (sf_region_diagonal(a) + sf_region_diagonal(b)) / 2 + margin &&
           sf_region_gap(a, b) < margin;
}

/* Calls `visit` on the leaves that may hold points within `margin` of the block. */
void sf_region_visit(const sf_region *block, double margin, const sf_tree *tree, sf_leaf_visitor visit, void *context);

/* The smallest rectangle round some points, seen along `normal`, which becomes its third axis. */
sf_region sf_rectangle_round(sf_sample points, sf_vec3 on_plane, sf_vec3 normal);

#endif
