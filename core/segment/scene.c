#include "core/segment/scene.h"

#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/base/quantile.h"
#include "core/base/task.h"
#include "core/segment/spread.h"
#include "core/segment/steps.h"

/* Shares of the time that is left, on a plant room. */
static const double INDEXING_SHARE = 0.3, GROWING_SHARE = 0.25, SETTLING_SHARE = 0.3, LABELLING_SHARE = 0.4;

/* Starts a stage that takes this share of what is left of the way to `until`. */
static sf_status begin(sf_task *task, const char *name, double share, double until) {
    sf_task_advance(task, 1);
    double now = sf_task_progress(task).fraction;
    return sf_task_stage(task, name, now + share * (until - now));
}

enum { COPY_CHUNK = 1 << 17 }; /* points: one huge page of them */

static sf_status copy_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const sf_scene *scene = context;
    const sf_cloud *cloud = scene->cloud;
    for (size_t i = chunk * COPY_CHUNK; i < sf_chunk_end(chunk, cloud->count, COPY_CHUNK); i++)
        scene->tree.points[i] = (sf_tree_point){{cloud->x[i], cloud->y[i], cloud->z[i]}, (uint32_t)i};
    return SF_OK;
}

static sf_status index_cloud(sf_task *task, sf_scene *scene) {
    size_t count = scene->cloud->count;
    sf_tree_point *points = scene->tree.points = sf_arena_alloc(&scene->memory, count, sizeof *points);
    sf_status status =
        points ? sf_parallel_for(task, sf_chunk_count(count, COPY_CHUNK), copy_chunk, scene) : SF_NO_MEMORY;
    return status == SF_OK ? sf_tree_build(task, points, count, SF_CELL_KEEPS, &scene->memory, &scene->tree) : status;
}

sf_status sf_scene_prepare(sf_task *task, const sf_cloud *cloud, double noise, double until, sf_scene *scene) {
    *scene = (sf_scene){.cloud = cloud, .scales.noise = noise};
    sf_status status = begin(task, "indexing", INDEXING_SHARE, until);
    if (status == SF_OK) status = index_cloud(task, scene);
    if (status == SF_OK && noise <= 0) status = sf_scales_estimate(task, &scene->tree, &scene->scales);
    if (status == SF_OK) status = begin(task, "normals", 1, until);
    if (status == SF_OK && scene->scales.noise > 0)
        status = sf_sketch_build(task, &scene->tree, &scene->scales, &scene->sketch_memory, &scene->sketch);
    if (status == SF_OK)
        status = sf_partition_init(task, &scene->sketch.graph, scene->scales.noise, &scene->memory, &scene->partition);
    scene->partition.noises = scene->sketch.noises;
    return status;
}

typedef sf_status (*step)(sf_partition *partition);

static const step SETTLING[] = {sf_relabel, sf_split, sf_refit, sf_merge, sf_prune, NULL};

/* The passes look for smooth faces, then for those that blends have hidden, and then for rough ones. */
enum { SMOOTH_PASS, BLEND_PASS, ROUGH_PASS, PASSES };

typedef struct {
    int passes;
    const step *joining;
} recipe;

static const recipe RECIPES[] = {
    /* Relabelling may starve more specks. */
    [SF_THOROUGH] = {PASSES, (const step[]){sf_cut_necks, sf_refit, sf_bridge_shadows, sf_drop_specks, sf_relabel,
                                            sf_level, sf_drop_specks, NULL}},
    [SF_QUICK] = {1, (const step[]){sf_drop_specks, sf_bridge_shadows, sf_level, NULL}},
};

static sf_status run_steps(sf_partition *partition, const step *steps) {
    sf_status status = SF_OK;
    for (; *steps && status == SF_OK; steps++) status = (*steps)(partition);
    return status;
}

/* Dissolves the blends, and looks among their points for the simpler faces first. */
static sf_status dissect(sf_partition *partition, uint64_t seed) {
    bool any = false;
    sf_status status = sf_dissolve_blends(partition, &any);
    if (status != SF_OK || !any) return status;
    return sf_sow(partition, &(sf_sowing){.seed = seed, .types = 1 << SF_PLANE | 1 << SF_CYLINDER});
}

static sf_status run_pass(sf_partition *partition, int pass, uint64_t seed, double until) {
    sf_sowing plan = {.seed = PASSES * seed + (uint64_t)pass, .rough = pass == ROUGH_PASS};
    sf_status status = begin(partition->task, "growing", GROWING_SHARE, until);
    if (status == SF_OK && pass == BLEND_PASS) status = dissect(partition, plan.seed);
    if (status == SF_OK) status = sf_sow(partition, &plan);
    if (status == SF_OK) status = begin(partition->task, "settling", SETTLING_SHARE, until);
    return status == SF_OK ? run_steps(partition, SETTLING) : status;
}

sf_status sf_scene_partition(sf_scene *scene, sf_effort effort, uint64_t seed, double until) {
    sf_partition *partition = &scene->partition;
    sf_status status = partition->count ? run_steps(partition, SETTLING) : SF_OK;
    for (int pass = SMOOTH_PASS; pass < RECIPES[effort].passes && status == SF_OK; pass++)
        if (pass == SMOOTH_PASS || !sf_task_must_stop(partition->task)) status = run_pass(partition, pass, seed, until);
    if (status == SF_OK) status = begin(partition->task, "bridging", 1, until);
    return status == SF_OK ? run_steps(partition, RECIPES[effort].joining) : status;
}

sf_draft sf_draft_of(const sf_partition *partition, const sf_patch *patch) {
    static const double SPARSE = 0.9; /* the quantile of reaches that sets the gap: sparse parts count, strays do not */
    float reaches[SF_BLOCK];
    size_t count = patch->count < SF_BLOCK ? patch->count : SF_BLOCK;
    for (size_t k = 0; k < count; k++)
        reaches[k] = partition->graph->locales[partition->members[patch->first + k * patch->count / count]].reach;
    return (sf_draft){.surface = patch->surface,
                      .held = patch->held,
                      .gap = 2 * sf_quantile(reaches, count, SPARSE),
                      .sketched = patch->count};
}

sf_status sf_scene_finish(sf_scene *scene, unsigned types, size_t min_points, sf_fit *fit) {
    const sf_partition *partition = &scene->partition;
    sf_task *task = partition->task;
    size_t count = partition->count;
    sf_draft *drafts = malloc((count + 1) * sizeof *drafts);
    sf_status status = drafts ? begin(task, "labelling", LABELLING_SHARE, SF_FIT_PROGRESS) : SF_NO_MEMORY;
    for (size_t p = 0; p < count && drafts; p++) {
        drafts[p] = sf_draft_of(partition, &partition->patches[p]);
        drafts[p].unwanted = !sf_is_among(types, drafts[p].surface.type);
    }
    fit->noise = scene->scales.noise;
    for (size_t i = 0; i < scene->cloud->count && count == 0; i++) fit->labels[i] = SF_CLUTTER;
    if (status == SF_OK && count > 0)
        status = sf_label_from_sketch(partition, &scene->tree, &scene->sketch, fit->labels);
    sf_scene_release(scene);
    if (status == SF_OK) status = begin(task, "bounding", 1, SF_FIT_PROGRESS);
    if (status == SF_OK) status = sf_finish_shapes(task, scene->cloud, drafts, count, min_points, fit);
    free(drafts);
    return status;
}

void sf_scene_release(sf_scene *scene) {
    free(scene->partition.patches);
    sf_arena_release(&scene->memory);
    sf_arena_release(&scene->sketch_memory);
    *scene = (sf_scene){.cloud = scene->cloud, .scales = scene->scales};
}
