#include "core/index/balls.h"

#include "core/base/simd.h"
#include "core/base/vec.h"

enum { LEAF_SIZE = 16 };

static float measure_node(sf_balls *balls, uint32_t index) {
    const sf_node *node = &balls->tree.nodes[index];
    float widest = 0;
    if (node->children) widest = sf_maxf(measure_node(balls, node->children), measure_node(balls, node->children + 1));
    for (uint32_t i = 0; i < node->count && !node->children; i++)
        widest = sf_maxf(widest, balls->radii[balls->tree.points[node->first + i].index]);
    return balls->widest[index] = widest;
}

sf_status sf_balls_build(sf_task *task, sf_tree_point *points, const float *radii, size_t count, sf_arena *arena,
                         sf_balls *balls) {
    *balls = (sf_balls){.radii = radii, .widest = sf_arena_alloc(arena, 2 * count + 1, sizeof(float))};
    if (arena->failed) return SF_NO_MEMORY;
    sf_status status = count ? sf_tree_build(task, points, count, LEAF_SIZE, arena, &balls->tree) : SF_OK;
    if (status == SF_OK && count) measure_node(balls, 0);
    return status;
}

typedef struct {
    const sf_balls *balls;
    sf_vec3 point, direction;
    double reach, margin;
    sf_ball_visitor visit;
    void *context;
} search;

static bool visit_near(const search *query, uint32_t index) {
    const sf_balls *balls = query->balls;
    const sf_node *node = &balls->tree.nodes[index];
    const float at[3] = {(float)query->point.x, (float)query->point.y, (float)query->point.z};
    double squared = 0, reach = query->reach + balls->widest[index];
    for (int k = 0; k < 3; k++) {
        double gap = sf_maxf(sf_maxf(node->box.min[k] - at[k], at[k] - node->box.max[k]), 0);
        squared += gap * gap;
    }
    if (squared > reach * reach) return true;
    if (node->children) return visit_near(query, node->children) && visit_near(query, node->children + 1);
    for (uint32_t i = 0; i < node->count; i++) {
        const sf_tree_point *ball = &balls->tree.points[node->first + i];
        sf_vec3 offset = sf_sub(sf_tree_position(ball), query->point);
        reach = query->reach + balls->radii[ball->index];
        if (sf_dot(offset, offset) <= reach * reach && !query->visit(query->context, ball)) return false;
    }
    return true;
}

bool sf_balls_near(const sf_balls *balls, sf_vec3 point, double reach, sf_ball_visitor visit, void *context) {
    return balls->tree.count == 0 || visit_near(&(search){balls, point, {0, 0, 0}, reach, 0, visit, context}, 0);
}

static bool ray_meets(const search *query, const sf_box *box, double margin) {
    const double start[3] = {query->point.x, query->point.y, query->point.z},
                 direction[3] = {query->direction.x, query->direction.y, query->direction.z};
    double enter = 0, leave = query->reach;
    for (int k = 0; k < 3; k++) {
        double low = (box->min[k] - margin - start[k]) / direction[k],
               high = (box->max[k] + margin - start[k]) / direction[k];
        if ((low < high ? low : high) > enter) enter = low < high ? low : high;
        if ((low < high ? high : low) < leave) leave = low < high ? high : low;
    }
    return enter <= leave;
}

static bool visit_on_ray(const search *query, uint32_t index) {
    const sf_balls *balls = query->balls;
    const sf_node *node = &balls->tree.nodes[index];
    if (!ray_meets(query, &node->box, balls->widest[index] + query->margin)) return true;
    if (node->children) return visit_on_ray(query, node->children) && visit_on_ray(query, node->children + 1);
    for (uint32_t i = 0; i < node->count; i++) {
        const sf_tree_point *ball = &balls->tree.points[node->first + i];
        sf_vec3 offset = sf_sub(sf_tree_position(ball), query->point);
        double along = sf_dot(offset, query->direction), radius = balls->radii[ball->index] + query->margin;
        bool met = along >= 0 && along <= query->reach && sf_dot(offset, offset) - along * along <= radius * radius;
        if (met && !query->visit(query->context, ball)) return false;
    }
    return true;
}

bool sf_balls_on_ray(const sf_balls *balls, sf_vec3 start, sf_vec3 direction, double length, double margin,
                     sf_ball_visitor visit, void *context) {
    return balls->tree.count == 0 ||
           visit_on_ray(&(search){balls, start, direction, length, margin, visit, context}, 0);
}
