#include "core/index/balls.h"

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
    sf_status status = count ? sf_tree_build(task, points, count, SF_BALLS_PER_LEAF, arena, &balls->tree) : SF_OK;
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

/* Tests a run of balls before it visits any, which saves a branch on each that could not be predicted. */
static bool visit_run(const search *query, const sf_tree_point *run, uint32_t count) {
    uint32_t met = 0;
    for (uint32_t i = 0; i < count; i++) {
        sf_vec3 offset = sf_sub(sf_tree_position(&run[i]), query->point);
        double reach = query->reach + query->balls->radii[run[i].index];
        met |= (uint32_t)(sf_dot(offset, offset) <= reach * reach) << i;
    }
    for (; met; met &= met - 1)
        if (!query->visit(query->context, &run[__builtin_ctz(met)])) return false;
    return true;
}

static bool visit_near(const search *query, const sf_box *at, uint32_t index) {
    const sf_balls *balls = query->balls;
    const sf_node *node = &balls->tree.nodes[index];
    double reach = query->reach + balls->widest[index];
    if (sf_boxes_squared_gap(&node->box, at) > reach * reach) return true;
    if (node->children) return visit_near(query, at, node->children) && visit_near(query, at, node->children + 1);
    for (uint32_t done = 0; done < node->count; done += SF_BALLS_PER_LEAF) {
        uint32_t left = node->count - done;
        if (!visit_run(query, &balls->tree.points[node->first + done],
                       left < SF_BALLS_PER_LEAF ? left : SF_BALLS_PER_LEAF))
            return false;
    }
    return true;
}

bool sf_balls_near(const sf_balls *balls, sf_vec3 point, double reach, sf_ball_visitor visit, void *context) {
    float x = (float)point.x, y = (float)point.y, z = (float)point.z;
    return balls->tree.count == 0 ||
           visit_near(&(search){balls, point, {0, 0, 0}, reach, 0, visit, context}, &(sf_box){{x, y, z}, {x, y, z}}, 0);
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
