#include "core/cuboids/nearby.h"

#include "core/base/parallel.h"

sf_status sf_index_blocks(sf_task *task, const sf_region *blocks, size_t count, size_t stride, sf_arena *arena,
                          sf_balls *index) {
    sf_tree_point *centers = sf_arena_alloc(arena, count, sizeof *centers);
    float *radii = sf_arena_alloc(arena, count, sizeof *radii);
    if (arena->failed) return SF_NO_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        const sf_region *block = (const sf_region *)((const char *)blocks + i * stride);
        centers[i] = sf_tree_point_at(block->center, i);
        radii[i] = sf_region_diagonal(block) / 2;
    }
    return sf_balls_build(task, centers, radii, count, arena, index);
}

sf_status sf_index_runs(sf_task *task, const sf_graph *sketch, const uint32_t *positions, size_t count, sf_arena *arena,
                        sf_balls *index) {
    size_t runs = sf_chunk_count(count, SF_RUN);
    sf_tree_point *centers = sf_arena_alloc(arena, runs, sizeof *centers);
    float *radii = sf_arena_alloc(arena, runs, sizeof *radii);
    if (arena->failed) return SF_NO_MEMORY;
    for (size_t run = 0; run < runs; run++) {
        size_t first = run * SF_RUN, end = sf_chunk_end(run, count, SF_RUN), middle = (first + end) / 2;
        centers[run] = sketch->points[positions ? positions[middle] : middle];
        centers[run].index = (uint32_t)run;
        double most = 0;
        for (size_t i = first; i < end; i++) {
            sf_vec3 offset =
                sf_sub(sf_graph_point(sketch, positions ? positions[i] : i), sf_tree_position(&centers[run]));
            most = sf_dot(offset, offset) > most ? sf_dot(offset, offset) : most;
        }
        radii[run] = sqrt(most);
    }
    return sf_balls_build(task, centers, radii, runs, arena, index);
}

typedef struct {
    const sf_balls *index;
    const sf_region *block;
    double margin;
    sf_ball_visitor visit;
    void *context;
} query;

static bool visit_if_near(void *context, const sf_tree_point *ball) {
    const query *q = context;
    return sf_region_outside(q->block, sf_tree_position(ball)) >= q->margin + q->index->radii[ball->index] ||
           q->visit(q->context, ball);
}

void sf_visit_nearby(const sf_balls *index, const sf_region *block, double margin, sf_ball_visitor visit,
                     void *context) {
    sf_balls_near(index, block->center, sf_region_diagonal(block) / 2 + sqrt(3) * margin, visit_if_near,
                  &(query){index, block, margin, visit, context});
}

/* Only counts, while the list has no room. */
static bool add_to_list(void *context, const sf_tree_point *ball) {
    sf_indices *list = context;
    if (list->items) list->items[list->count] = ball->index;
    list->count++;
    return true;
}

sf_indices sf_nearby(const sf_balls *index, const sf_region *block, double margin, sf_arena *arena) {
    sf_indices counted = {0};
    sf_visit_nearby(index, block, margin, add_to_list, &counted);
    sf_indices list = {sf_arena_alloc(arena, counted.count, sizeof *list.items), 0};
    if (list.items) sf_visit_nearby(index, block, margin, add_to_list, &list);
    return list;
}
