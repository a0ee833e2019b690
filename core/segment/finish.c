#include "core/segment/finish.h"

#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/base/ranked.h"
#include "core/index/members.h"
#include "core/shapes/choose.h"

enum {
    MOST_BLOCKS = 128,    /* some 25,000 points fix a surface to a hundredth of their noise */
    FINAL_STEPS = 4,      /* of the solver, which starts from the sketch's fit */
    CHUNK_SIZE = 1 << 15, /* points for each parallel item */
};

typedef struct {
    const sf_cloud *cloud;
    const sf_draft *drafts;
    sf_fit *fit;
    uint32_t *starts, *members; /* the points of each draft */
    sf_ranked *order;           /* each shape's draft */
    int32_t *shapes;            /* each draft's shape, or -1 */
    sf_surface *surfaces;       /* each shape's */
} finishing;

/* Returns the number of shapes. */
static size_t choose_shapes(const finishing *finish, size_t draft_count, size_t min_points) {
    size_t count = 0;
    for (uint32_t d = 0; d < draft_count; d++) {
        size_t points = finish->starts[d + 1] - finish->starts[d];
        if (!finish->drafts[d].unwanted && points >= min_points && points > 0)
            finish->order[count++] = (sf_ranked){-(double)points, d};
        finish->shapes[d] = -1;
    }
    qsort(finish->order, count, sizeof *finish->order, sf_lowest_first);
    for (size_t s = 0; s < count; s++) finish->shapes[finish->order[s].index] = (int32_t)s;
    return count;
}

/* A plane is thinned evenly, so all of its points lie closer by the root of their number. Some margin is kept for where
 * they lie in lines. */
static double gap_among(const sf_draft *draft, size_t count) {
    static const double MARGIN = 1.5;
    if (draft->surface.type != SF_PLANE || draft->sketched == 0) return draft->gap;
    return draft->gap * fmin(MARGIN * sqrt((double)draft->sketched / (double)count), 1);
}

static sf_vec3 support_point(const void *context, size_t i) {
    const sf_support *support = context;
    return (sf_vec3){support->x[i], support->y[i], support->z[i]};
}

static sf_status fit_and_bound(const finishing *finish, size_t index, const sf_support *support) {
    const sf_draft *draft = &finish->drafts[finish->order[index].index];
    const sf_shape_ops *ops = sf_shape_ops_of(draft->surface.type);
    size_t block_count = support->count / SF_BLOCK + 1;
    sf_block *blocks = malloc((block_count < MOST_BLOCKS ? block_count : MOST_BLOCKS) * sizeof *blocks);
    if (!blocks) return SF_NO_MEMORY;
    block_count = sf_deal_sample(support_point, support, support->count, MOST_BLOCKS, blocks);
    sf_surface *surface = &finish->surfaces[index];
    sf_shape *shape = &finish->fit->shapes[index];
    double least = sf_least_sigma(finish->fit->noise);
    *surface = draft->surface;
    if (!draft->held) sf_surface_refine(surface, blocks, block_count, least, FINAL_STEPS);
    shape->type = surface->type;
    shape->points = support->count;
    if (ops->gauge)
        ops->gauge(surface, sf_surface_radius_sigma(surface, blocks, block_count, least), finish->cloud->units, shape);
    free(blocks);
    return ops->bound(surface, support, shape);
}

static sf_status finish_shape(void *context, size_t index, int thread) {
    (void)thread;
    const finishing *finish = context;
    const sf_cloud *cloud = finish->cloud;
    uint32_t draft = finish->order[index].index;
    const uint32_t *members = finish->members + finish->starts[draft];
    size_t count = finish->starts[draft + 1] - finish->starts[draft];
    sf_arena arena = {0};
    float *x = sf_arena_alloc(&arena, 3 * count, sizeof *x);
    if (!x) return SF_NO_MEMORY;
    float *y = x + count, *z = y + count;
    for (size_t m = 0; m < count; m++)
        x[m] = cloud->x[members[m]], y[m] = cloud->y[members[m]], z[m] = cloud->z[members[m]];
    if (finish->fit->drafts) finish->fit->drafts[index] = draft;
    sf_status status =
        fit_and_bound(finish, index, &(sf_support){x, y, z, count, gap_among(&finish->drafts[draft], count)});
    sf_arena_release(&arena);
    return status;
}

/* Turns drafts' labels into shapes', and fills the distances. */
static sf_status measure_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const finishing *finish = context;
    int32_t *labels = finish->fit->labels;
    for (size_t i = chunk * CHUNK_SIZE, end = sf_chunk_end(chunk, finish->cloud->count, CHUNK_SIZE); i < end; i++) {
        if (labels[i] >= 0) labels[i] = finish->shapes[labels[i]];
        if (labels[i] >= 0)
            finish->fit->distances[i] =
                (float)fabs(sf_surface_distance(&finish->surfaces[labels[i]], sf_cloud_point(finish->cloud, i)));
    }
    return SF_OK;
}

sf_status sf_finish_shapes(sf_task *task, const sf_cloud *cloud, const sf_draft *drafts, size_t count,
                           size_t min_points, sf_fit *fit) {
    sf_arena arena = {0};
    finishing finish = {.cloud = cloud,
                        .drafts = drafts,
                        .fit = fit,
                        .starts = sf_arena_alloc(&arena, count + 1, sizeof(uint32_t)),
                        .members = sf_arena_alloc(&arena, cloud->count, sizeof(uint32_t)),
                        .order = sf_arena_alloc(&arena, count, sizeof(sf_ranked)),
                        .shapes = sf_arena_alloc(&arena, count, sizeof(int32_t)),
                        .surfaces = sf_arena_alloc(&arena, count, sizeof(sf_surface))};
    fit->shapes = calloc(count + 1, sizeof(sf_shape));
    sf_status status = arena.failed || !fit->shapes
                           ? SF_NO_MEMORY
                           : sf_list_members(task, fit->labels, cloud->count, count, finish.starts, finish.members);
    if (status == SF_OK) fit->shape_count = choose_shapes(&finish, count, min_points);
    if (status == SF_OK) status = sf_parallel_stage(task, fit->shape_count, finish_shape, &finish);
    if (status == SF_OK)
        status = sf_parallel_for(task, sf_chunk_count(cloud->count, CHUNK_SIZE), measure_chunk, &finish);
    sf_arena_release(&arena);
    return status;
}
