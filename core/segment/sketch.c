#include "core/segment/sketch.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/index/moments.h"

enum {
    CHUNK_SIZE = 1 << 14, /* points for each parallel item */
    FLAT_KEEPS = 10,      /* points that stand for a flat cell */
    FLAT_PROBES = 40,     /* points that show whether it is flat */
    POINTS_A_PROBE = 40,  /* a large cell has more probes, so that a small thing on a wall is still met */
    AFFORDABLE = 40000,   /* points: a cloud this small is not thinned for speed */
    MOST_THINNING = 480,  /* more would leave too few points beside a wall's edges */
    KEPT = 1,
    STARTS_CELL = 2,
};

/* In standard deviations of the noise. Closer points have neighbourhoods too thick to give a normal. */
static const double CLOSEST_SPACING = 3.2;
/* A cell is flat if its points leave their plane by no more than these shares of the noise, or of its side. */
static const double FLAT_PER_NOISE = 1.25, FLAT_PER_SIDE = 0.004;

typedef struct {
    const sf_tree *tree;
    const sf_scales *scales;
    size_t largest_flat; /* points */
    uint8_t *marks;      /* for each point of the tree */
} thinning;

static bool is_flat(const thinning *thin, const sf_node *node, double noise) {
    const sf_tree_point *points = thin->tree->points + node->first;
    size_t probes = (size_t)fmax(fmin(node->count, FLAT_PROBES), (double)node->count / POINTS_A_PROBE);
    size_t stride = ((size_t)node->count << 16) / probes;
    sf_moments moments = {0};
    for (size_t k = 0; k < probes; k++)
        sf_moments_add(&moments, sf_sub(sf_tree_position(&points[k * stride >> 16]), sf_tree_position(points)));
    double allowed = fmax(FLAT_PER_NOISE * noise, FLAT_PER_SIDE * sf_box_longest_side(&node->box));
    sf_symmetric covariance = sf_moments_covariance(&moments);
    sf_vec3 normal = sf_thinnest_axis(covariance);
    return sf_dot(normal, sf_symmetric_times(covariance, normal)) <= allowed * allowed;
}

/* How many points fit on a sheet through the box, at the closest useful spacing. */
static double room_in(const sf_box *box, double noise) {
    double spacing = CLOSEST_SPACING * noise, sides[3];
    for (int axis = 0; axis < 3; axis++) sides[axis] = fmax((box->max[axis] - box->min[axis]) / spacing, 1);
    return fmax(sides[0] * sides[1], sides[2] * fmax(sides[0], sides[1]));
}

/* The tree's order spreads an even stride over the cell. */
static void keep_evenly(const thinning *thin, const sf_node *node, size_t wanted) {
    const sf_tree_point *points = thin->tree->points + node->first, *chosen[SF_CELL_KEEPS];
    uint8_t *marks = thin->marks + node->first;
    size_t count = 0, stride = ((size_t)node->count << 16) / wanted;
    memset(marks, 0, node->count);
    for (size_t k = 0; k < wanted; k++) {
        size_t i = (k * stride + stride / 2) >> 16, same = 0;
        const float *at = points[i].at;
        while (same < count &&
               (chosen[same]->at[0] != at[0] || chosen[same]->at[1] != at[1] || chosen[same]->at[2] != at[2]))
            same++;
        if (same < count) continue;
        chosen[count++] = &points[i];
        marks[i] = KEPT;
    }
    marks[0] |= STARTS_CELL;
}

/* Marks the cells that start at positions from `begin` to `end`. */
static void mark_cells(const thinning *thin, const sf_node *node, size_t begin, size_t end) {
    if (node->first >= end || node->first + node->count <= begin) return;
    double noise = sf_noise_at(thin->scales, thin->tree, node->first + node->count / 2),
           room = room_in(&node->box, noise);
    size_t wanted = 0;
    if (node->count > FLAT_KEEPS && node->count <= thin->largest_flat && is_flat(thin, node, noise))
        wanted = (size_t)fmin(room, FLAT_KEEPS);
    else if (room <= SF_CELL_KEEPS || !node->children)
        wanted = (size_t)fmin(room, node->count);
    if (wanted == 0)
        for (int side = 0; side < 2; side++) mark_cells(thin, &thin->tree->nodes[node->children + side], begin, end);
    else if (node->first >= begin)
        keep_evenly(thin, node, wanted);
}

static sf_status mark_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const thinning *thin = context;
    mark_cells(thin, thin->tree->nodes, chunk * CHUNK_SIZE, (chunk + 1) * CHUNK_SIZE);
    return SF_OK;
}

typedef struct {
    uint32_t kept, cells;
} tally;

typedef struct {
    const thinning *thin;
    tally *tallies; /* for each chunk: first its own, then those of all before it */
    sf_sketch *sketch;
    sf_tree_point *points;
} collection;

static sf_status count_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const collection *work = context;
    const uint8_t *marks = work->thin->marks;
    size_t end = sf_chunk_end(chunk, work->thin->tree->count, CHUNK_SIZE);
    uint32_t kept = 0, cells = 0;
#pragma omp simd reduction(+ : kept, cells)
    for (size_t i = chunk * CHUNK_SIZE; i < end; i++) kept += marks[i] & KEPT, cells += marks[i] / STARTS_CELL;
    work->tallies[chunk] = (tally){kept, cells};
    return SF_OK;
}

static sf_status collect_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const collection *work = context;
    const sf_tree *tree = work->thin->tree;
    const uint8_t *marks = work->thin->marks;
    tally next = work->tallies[chunk];
    for (size_t i = chunk * CHUNK_SIZE, end = sf_chunk_end(chunk, tree->count, CHUNK_SIZE); i < end; i++) {
        if (marks[i] & STARTS_CELL) work->sketch->cells[next.cells++] = (sf_cell){(uint32_t)i, next.kept};
        if (!(marks[i] & KEPT)) continue;
        work->points[next.kept] = tree->points[i];
        work->points[next.kept].index = next.kept;
        work->sketch->kept[next.kept++] = (uint32_t)i;
    }
    return SF_OK;
}

/* Lists the cells and the marked points, each of which holds its place in `kept`. */
static sf_status collect(sf_task *task, const thinning *thin, sf_arena *arena, sf_sketch *sketch) {
    size_t chunks = sf_chunk_count(thin->tree->count, CHUNK_SIZE);
    collection work = {thin, sf_arena_alloc(arena, chunks, sizeof(tally)), sketch, NULL};
    sf_status status = work.tallies ? sf_parallel_for(task, chunks, count_chunk, &work) : SF_NO_MEMORY;
    if (status != SF_OK) return status;
    tally total = {0};
    for (size_t c = 0; c < chunks; c++) {
        tally own = work.tallies[c];
        work.tallies[c] = total;
        total.kept += own.kept, total.cells += own.cells;
    }
    work.points = sf_arena_alloc(arena, total.kept, sizeof *work.points);
    *sketch = (sf_sketch){.graph = {.points = work.points, .count = total.kept},
                          .cells = sf_arena_alloc(arena, total.cells + 1, sizeof(sf_cell)),
                          .cell_count = total.cells,
                          .kept = sf_arena_alloc(arena, total.kept, sizeof(uint32_t)),
                          .noises = sf_arena_alloc(arena, total.kept, sizeof(float))};
    if (arena->failed) return SF_NO_MEMORY;
    sketch->cells[total.cells] = (sf_cell){(uint32_t)thin->tree->count, total.kept};
    return sf_parallel_for(task, chunks, collect_chunk, &work);
}

/* Builds the sketch of the marked points. The graph's points hold their positions in the tree for now. */
static sf_status link_marked(sf_task *task, const thinning *thin, sf_arena *arena, sf_sketch *sketch) {
    sf_status status = collect(task, thin, arena, sketch);
    if (status != SF_OK) return status;
    sf_tree_point *points = sketch->graph.points;
    size_t count = sketch->graph.count;
    status = sf_graph_build(task, points, count, arena, &sketch->graph);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *kept_as = &sketch->kept[points[i].index];
        points[i].index = *kept_as;
        *kept_as = i;
    }
    return status;
}

/* Where scan lines lie far apart, a point's neighbours are all on its own line. If that is common, this keeps a third
 * of such points, so that the next graph reaches across, and returns true. */
static bool thin_scan_lines(const thinning *thin, const sf_sketch *sketch) {
    enum { COMMON = 16, STRIDE = 3 }; /* one point in this many */
    const sf_graph *graph = &sketch->graph;
    size_t lines = 0;
    for (size_t i = 0; i < graph->count; i++) lines += graph->locales[i].thickness == SF_LINE;
    if (COMMON * lines < graph->count) return false;
    for (const sf_cell *cell = sketch->cells; cell < sketch->cells + sketch->cell_count; cell++)
        for (size_t k = cell->first_kept; k < cell[1].first_kept; k++) {
            uint32_t point = sketch->kept[k];
            if ((k - cell->first_kept) % STRIDE && graph->locales[point].thickness == SF_LINE)
                thin->marks[graph->points[point].index] &= ~KEPT;
        }
    return true;
}

sf_status sf_sketch_build(sf_task *task, const sf_tree *tree, const sf_scales *scales, sf_arena *arena,
                          sf_sketch *sketch) {
    enum { MAX_GRAPHS = 3 };
    sf_arena scratch = {0};
    double factor = fmin((double)tree->count / AFFORDABLE, MOST_THINNING);
    thinning thin = {tree, scales, (size_t)(FLAT_KEEPS * factor), sf_arena_alloc(&scratch, tree->count, 1)};
    sf_status status =
        thin.marks ? sf_parallel_for(task, sf_chunk_count(tree->count, CHUNK_SIZE), mark_chunk, &thin) : SF_NO_MEMORY;
    if (status == SF_OK) status = link_marked(task, &thin, arena, sketch);
    for (int graphs = 1; graphs < MAX_GRAPHS && status == SF_OK && thin_scan_lines(&thin, sketch); graphs++) {
        sf_arena_release(arena);
        status = link_marked(task, &thin, arena, sketch);
    }
    sf_arena_release(&scratch);
    for (size_t i = 0; status == SF_OK && i < sketch->graph.count; i++) {
        sf_tree_point *point = &sketch->graph.points[i];
        sketch->noises[i] = (float)sf_noise_at(scales, tree, point->index);
        point->index = tree->points[point->index].index;
    }
    return status;
}
