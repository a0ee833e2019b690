#include "core/cuboids/stage.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/parallel.h"

enum {
    CHUNK = 256,          /* cells */
    MOST_PANELS = 3,      /* in one cell */
    OUTLINE_POINTS = 512, /* they reach within a few per cent of a plane's corners */
    LEAST_CONTENTS = 12,  /* points of the sketch, on surfaces, that show a space to be a room */
};

/* Cosine: within 10 degrees of a right angle. */
static const double PERPENDICULAR = 0.17;
/* A floor or wall is at least this share of the widest plane across. */
static const double LEAST_BACKDROP = 0.25;
/* What stands over a floor spans less than this share of it. */
static const double MOST_SPAN = 0.7;
/* Two faces of a box share this much of their common edge, and neither passes the other by more than a share. */
static const double LEAST_SHARED = 0.6, MOST_PAST = 0.1;
/* Contents lie further than this share of each edge from the sides. */
static const double INTERIOR = 0.04;
/* Metres. With no viewpoint to tell an empty room from a lone box, one that people could stand in is a room. */
static const double ROOM_SIZE = 2;
/* The widest plane shows how a sensor warps what is flat. Past this many times the noise, it is the floor that warps.
 */
static const double ROUGHEST = 1.7;
/* Standard deviations, which leave out one point of a plane in two thousand. */
static const double BAND = 3.5;

/* Completes a panel that has only its patch. */
static sf_status measure_panel(void *context, size_t index, int thread) {
    (void)thread;
    const sf_stage *stage = context;
    const sf_partition *partition = &stage->scene->partition;
    sf_panel *panel = &stage->panels[index];
    const sf_patch *patch = &partition->patches[panel->patch];
    float x[OUTLINE_POINTS], y[OUTLINE_POINTS], z[OUTLINE_POINTS];
    sf_sample points = {x, y, z, patch->count < OUTLINE_POINTS ? patch->count : OUTLINE_POINTS};
    for (size_t k = 0; k < points.count; k++) {
        uint32_t point = partition->members[patch->first + k * patch->count / points.count];
        sf_sample_set(points, k, sf_graph_point(partition->graph, point));
    }
    sf_vec3 first = sf_sample_point(points, 0), normal = patch->surface.axis;
    sf_vec3 foot = sf_add_scaled(first, normal, -sf_dot(sf_sub(first, patch->surface.origin), normal));
    panel->rectangle = sf_rectangle_round(points, foot, normal);
    panel->noise = patch->sigma;
    panel->band = BAND * patch->sigma;
    panel->points = patch->count;
    return SF_OK;
}

static int widest_first(const void *a, const void *b) {
    const sf_panel *first = a, *second = b;
    double wider = sf_region_diagonal(&second->rectangle) - sf_region_diagonal(&first->rectangle);
    return (wider != 0 ? wider > 0 : first->patch > second->patch) ? 1 : -1;
}

static bool stands_over(const sf_region *thing, const sf_region *floor) {
    for (int a = 0; a < 2; a++)
        if (sf_region_beyond(floor, thing->center, a) > 0 ||
            sf_region_span(thing, floor->rotation.axis[a]) > MOST_SPAN * floor->size[a])
            return false;
    return true;
}

/* The block that two rectangles would be faces of, with the first at side 2 and the second at side 0. */
static bool span_block(const sf_region *first, const sf_region *second, sf_region *block) {
    sf_vec3 apart = sf_sub(second->center, first->center), up = first->rotation.axis[2], out = second->rotation.axis[2];
    if (fabs(sf_dot(up, out)) > PERPENDICULAR) return false;
    up = sf_scale(up, sf_dot(up, apart) > 0 ? -1 : 1);
    out = sf_normalize(sf_reject(sf_scale(out, sf_dot(out, apart) < 0 ? -1 : 1), up));
    sf_vec3 along = sf_cross(up, out);
    double width = sf_region_span(first, out), height = sf_region_span(second, up);
    double lengths[2] = {sf_region_span(first, along), sf_region_span(second, along)};
    *block =
        (sf_region){sf_add_scaled(first->center, up, -height / 2), {width, lengths[0], height}, {{out, along, up}}};
    return fmin(lengths[0], lengths[1]) > LEAST_SHARED * fmax(lengths[0], lengths[1]) &&
           sf_dot(apart, out) > (0.5 - MOST_PAST) * width && -sf_dot(apart, up) > (0.5 - MOST_PAST) * height;
}

typedef struct {
    const sf_partition *partition;
    sf_region interior;
    size_t found;
} contents;

static bool count_contents(void *context, const sf_tree_point *run) {
    contents *c = context;
    const sf_graph *graph = c->partition->graph;
    for (size_t i = (size_t)run->index * SF_RUN; i < sf_chunk_end(run->index, graph->count, SF_RUN); i++)
        c->found +=
            c->partition->labels[i] != SF_CLUTTER && sf_region_outside(&c->interior, sf_graph_point(graph, i)) < 0;
    return c->found < LEAST_CONTENTS;
}

static bool has_contents(const sf_stage *stage, const sf_region *block, double band) {
    contents c = {&stage->scene->partition, *block, 0};
    for (int a = 0; a < 3; a++) c.interior.size[a] -= 2 * (INTERIOR * block->size[a] + band);
    sf_visit_nearby(&stage->runs, block, 0, count_contents, &c);
    return c.found >= LEAST_CONTENTS;
}

static bool is_room(const sf_stage *stage, const sf_region *block, double band) {
    const sf_viewpoints *view = &stage->view;
    for (int side = 0; side <= 2; side += 2)
        if (!sf_viewpoints_face(view, sf_region_face_center(block, side), sf_region_normal(block, side))) return true;
    double least = sf_least_of(block->size);
    const sf_cloud *cloud = stage->scene->cloud;
    if (!sf_viewpoints_known(view) && least * sf_unit_metres(cloud->units) > ROOM_SIZE && !sf_cloud_needs_units(cloud))
        return true;
    return has_contents(stage, block, band);
}

static bool is_outer_edge(const sf_stage *stage, const sf_panel *panel, const sf_panel *other) {
    sf_region block;
    double touching = MOST_PAST * fmin(sf_region_diagonal(&other->rectangle), sf_region_diagonal(&panel->rectangle));
    return span_block(&panel->rectangle, &other->rectangle, &block) &&
           sf_region_gap(&panel->rectangle, &other->rectangle) < touching && !is_room(stage, &block, panel->band);
}

/* Only wider panels have been judged so far. `backdrops` lists those that are floor or wall. */
static bool is_backdrop(const sf_stage *stage, const sf_panel *panel, sf_indices backdrops, sf_arena *scratch) {
    for (size_t k = 0; k < backdrops.count; k++)
        if (stands_over(&panel->rectangle, &stage->panels[backdrops.items[k]].rectangle)) return false;
    double margin = MOST_PAST * sf_region_diagonal(&panel->rectangle);
    sf_indices near = sf_nearby(&stage->panel_index, &panel->rectangle, margin, scratch);
    for (size_t k = 0; k < near.count; k++)
        if (!stage->panels[near.items[k]].backdrop && is_outer_edge(stage, panel, &stage->panels[near.items[k]]))
            return false;
    return true;
}

typedef struct {
    sf_stage *stage;
    int32_t panel;
    double margin; /* round its outline, which is that of a sample */
} aside;

static bool set_run_aside(void *context, const sf_tree_point *run) {
    const aside *work = context;
    const sf_graph *graph = work->stage->scene->partition.graph;
    const sf_panel *panel = &work->stage->panels[work->panel];
    for (size_t i = (size_t)run->index * SF_RUN; i < sf_chunk_end(run->index, graph->count, SF_RUN); i++) {
        sf_vec3 point = sf_graph_point(graph, i);
        if (work->stage->ground[i] < 0 && sf_region_beyond(&panel->rectangle, point, 2) < panel->band &&
            sf_region_outside(&panel->rectangle, point) < work->margin)
            work->stage->ground[i] = work->panel;
    }
    return true;
}

void sf_stage_set_aside(sf_stage *stage, size_t index) {
    const sf_partition *partition = &stage->scene->partition;
    sf_panel *panel = &stage->panels[index];
    panel->aside = true;
    const sf_patch *patch = &partition->patches[panel->patch];
    for (size_t m = patch->first; m < patch->first + patch->count; m++)
        if (stage->ground[partition->members[m]] < 0) stage->ground[partition->members[m]] = (int32_t)index;
    aside work = {stage, (int32_t)index, INTERIOR * sf_region_diagonal(&panel->rectangle)};
    sf_region sheet = panel->rectangle;
    for (int a = 0; a < 2; a++) sheet.size[a] += 2 * work.margin;
    sf_visit_nearby(&stage->runs, &sheet, panel->band, set_run_aside, &work);
}

/* The panels of a cell's kept points. If it has none, it may still hold the fringe of its neighbours'. */
static int panels_in(const sf_stage *stage, const sf_cell *cell, int32_t panels[MOST_PANELS]) {
    const sf_sketch *sketch = &stage->scene->sketch;
    int count = 0;
    for (int step = -1; step < SF_NEIGHBOURS / 2 && count == 0; step++)
        for (size_t k = cell->first_kept; k < cell[1].first_kept; k++) {
            uint32_t point = sketch->kept[k];
            int32_t panel = stage->ground[step < 0 ? point : sketch->graph.neighbours[point][step]];
            int known = 0;
            while (known < count && panels[known] != panel) known++;
            if (panel >= 0 && known == count && count < MOST_PANELS) panels[count++] = panel;
        }
    return count;
}

static sf_status label_cells(void *context, size_t chunk, int thread) {
    (void)thread;
    const sf_stage *stage = context;
    const sf_scene *scene = stage->scene;
    for (size_t c = chunk * CHUNK; c < sf_chunk_end(chunk, scene->sketch.cell_count, CHUNK); c++) {
        const sf_cell *cell = &scene->sketch.cells[c];
        int32_t panels[MOST_PANELS];
        int count = panels_in(stage, cell, panels);
        for (const sf_tree_point *point = scene->tree.points + cell->first; point < scene->tree.points + cell[1].first;
             point++) {
            int32_t label = -1;
            double least = INFINITY;
            for (int k = 0; k < count; k++) {
                const sf_panel *panel = &stage->panels[panels[k]];
                double distance = sf_region_beyond(&panel->rectangle, sf_tree_position(point), 2);
                if (distance < panel->band && distance < least) label = panels[k], least = distance;
            }
            stage->labels[point->index] = label;
        }
    }
    return SF_OK;
}

sf_status sf_stage_label(const sf_stage *stage) {
    const sf_scene *scene = stage->scene;
    if (scene->sketch.cell_count == 0) memset(stage->labels, -1, scene->cloud->count * sizeof *stage->labels);
    return sf_parallel_for(scene->partition.task, sf_chunk_count(scene->sketch.cell_count, CHUNK), label_cells,
                           (void *)stage);
}

static sf_status list_panels(sf_stage *stage, sf_arena *arena) {
    const sf_partition *partition = &stage->scene->partition;
    for (size_t p = 0; p < partition->count; p++) {
        stage->panel_of[p] = -1;
        if (partition->patches[p].surface.type == SF_PLANE)
            stage->panels[stage->panel_count++] = (sf_panel){.patch = (int32_t)p};
    }
    sf_status status = sf_parallel_for(partition->task, stage->panel_count, measure_panel, stage);
    if (status != SF_OK) return status;
    qsort(stage->panels, stage->panel_count, sizeof(sf_panel), widest_first);
    for (size_t p = 0; p < stage->panel_count; p++) stage->panel_of[stage->panels[p].patch] = (int32_t)p;
    return sf_index_blocks(partition->task, &stage->panels->rectangle, stage->panel_count, sizeof(sf_panel), arena,
                           &stage->panel_index);
}

static sf_status set_backdrops_aside(sf_stage *stage) {
    sf_indices backdrops = {0};
    sf_status status = SF_OK;
    for (uint32_t p = 0; p < stage->panel_count && status == SF_OK; p++) {
        sf_panel *panel = &stage->panels[p];
        if (sf_region_diagonal(&panel->rectangle) <= LEAST_BACKDROP * sf_region_diagonal(&stage->panels->rectangle))
            break;
        sf_arena scratch = {0};
        panel->backdrop = is_backdrop(stage, panel, backdrops, &scratch);
        status = scratch.failed ? SF_NO_MEMORY : panel->backdrop ? SF_PUSH(&backdrops, p) : SF_OK;
        if (panel->backdrop) sf_stage_set_aside(stage, p);
        sf_arena_release(&scratch);
    }
    free(backdrops.items);
    return status;
}

sf_status sf_stage_build(const sf_scene *scene, int32_t *labels, sf_arena *arena, sf_stage *stage) {
    const sf_partition *partition = &scene->partition;
    *stage = (sf_stage){.scene = scene,
                        .labels = labels,
                        .view = sf_viewpoints_of(scene->cloud, partition->graph),
                        .panels = sf_arena_alloc(arena, partition->count, sizeof(sf_panel)),
                        .panel_of = sf_arena_alloc(arena, partition->count, sizeof(int32_t)),
                        .ground = sf_arena_alloc(arena, partition->graph->count, sizeof(int32_t))};
    if (arena->failed) return SF_NO_MEMORY;
    for (size_t i = 0; i < partition->graph->count; i++) stage->ground[i] = -1;
    sf_status status =
        sf_index_runs(partition->task, partition->graph, NULL, partition->graph->count, arena, &stage->runs);
    if (status == SF_OK) status = list_panels(stage, arena);
    if (status == SF_OK) status = set_backdrops_aside(stage);
    if (status != SF_OK) return status;
    if (stage->panel_count > 0) stage->roughness = fmin(stage->panels->noise, ROUGHEST * partition->noise);
    return sf_stage_label(stage);
}

double sf_gap_to(const sf_region *block, int side, const sf_region *rectangle) {
    double cosine = sf_dot(sf_region_normal(block, side), rectangle->rotation.axis[2]);
    if (fabs(cosine) < SF_PARALLEL) return INFINITY;
    sf_vec3 middle = sf_region_face_center(block, side);
    if (sf_region_beyond(rectangle, middle, 0) > 0 || sf_region_beyond(rectangle, middle, 1) > 0) return INFINITY;
    return sf_dot(sf_sub(rectangle->center, middle), rectangle->rotation.axis[2]) / cosine;
}
