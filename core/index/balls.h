/* An index of things with a size: the k-d tree of their centres, with the largest radius below each node. */
#ifndef SF_INDEX_BALLS_H
#define SF_INDEX_BALLS_H

#include "core/index/tree.h"

enum { SF_BALLS_PER_LEAF = 16 }; /* unless they coincide; testing one costs about as much as testing a node */

typedef struct {
    sf_tree tree; /* a point's index is its ball's */
    const float *radii;
    float *widest; /* for each node */
} sf_balls;

/* Reorders the points, and borrows them and the radii. */
sf_status sf_balls_build(sf_task *task, sf_tree_point *points, const float *radii, size_t count, sf_arena *arena,
                         sf_balls *balls);

/* Calls `visit` on each ball that comes within `reach` of a point, until it returns false. Returns false if it did. */
typedef bool (*sf_ball_visitor)(void *context, const sf_tree_point *ball);
bool sf_balls_near(const sf_balls *balls, sf_vec3 point, double reach, sf_ball_visitor visit, void *context);
/* The same for the balls that come within `margin` of a ray, within `length` of its start. */
bool sf_balls_on_ray(const sf_balls *balls, sf_vec3 start, sf_vec3 direction, double length, double margin,
                     sf_ball_visitor visit, void *context);

#endif
