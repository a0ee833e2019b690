/* Reconstruction, after Bey and others (2012): segmentation gives the first pieces, and candidates from the topology
 * and from the prior then improve them by birth and death. docs/reconstruct.md describes the method. */
#include "core/base/task.h"
#include "core/reconstruct/align.h"
#include "core/reconstruct/birth.h"
#include "core/reconstruct/guided.h"
#include "core/reconstruct/pipework.h"
#include "core/reconstruct/publish.h"
#include "core/reconstruct/report.h"
#include "core/reconstruct/rigid.h"

/* The options' defaults. */
static const double TOLERANCE_METRES = 0.025, MAX_SHIFT_METRES = 0.5, MAX_ANGLE_DEG = 10;

/* The fraction of the task at which each stage ends: about its share of the time on a plant room. */
static const double PREPARED = 0.3, SEGMENTED = 0.62, JOINED = 0.7, ALIGNED = 0.72, MATCHED = 0.82, REJOINED = 0.84,
                    SURVEYED = 0.86;

typedef struct {
    const sf_reconstruct_options *options;
    sf_model *findings; /* all that a fit has no place for */
} request;

typedef struct {
    const sf_reconstruct_options *options;
    sf_scene scene;
    sf_assembly assembly;
    sf_design design; /* all zero without a prior */
} site;

static bool is_given(const sf_motion *motion) {
    return sf_norm(motion->rotation.axis[0]) > 0;
}

static sf_status place_design(site *work) {
    const sf_reconstruct_options *options = work->options;
    double metre = 1 / sf_unit_metres(work->scene.cloud->units);
    sf_limits limits = {options->tolerance > 0 ? options->tolerance : TOLERANCE_METRES * metre,
                        options->max_shift > 0 ? options->max_shift : MAX_SHIFT_METRES * metre,
                        (options->max_angle_deg > 0 ? options->max_angle_deg : MAX_ANGLE_DEG) * SF_PI / 180};
    sf_motion transform = is_given(&options->transform) ? options->transform : SF_NO_MOTION;
    sf_vec3 *axes = transform.rotation.axis; /* as typed, they may be rounded */
    axes[0] = sf_normalize(axes[0]), axes[1] = sf_normalize(sf_reject(axes[1], axes[0])),
    axes[2] = sf_cross(axes[0], axes[1]);
    sf_alignment alignment = !options->align                 ? SF_ALIGN_SHIFT
                             : is_given(&options->transform) ? SF_ALIGN_NEARBY
                                                             : SF_ALIGN_ANYWHERE;
    sf_status status = sf_design_init(&work->assembly, options->prior, &limits, &transform, &work->design);
    return status == SF_OK ? sf_align_design(&work->design, &work->assembly, alignment) : status;
}

static sf_status join_pipes(sf_assembly *assembly) {
    sf_status status = sf_extend_pipes(assembly);
    return status == SF_OK ? sf_add_fittings(assembly) : status;
}

static sf_status follow_design(site *work) {
    sf_design *design = &work->design;
    sf_assembly *assembly = &work->assembly;
    sf_status status = sf_task_stage(assembly->task, "aligning", ALIGNED);
    if (status == SF_OK) status = place_design(work);
    if (status == SF_OK) status = sf_task_stage(assembly->task, "matching", MATCHED);
    if (status == SF_OK) status = sf_seed_in_place(design, assembly);
    if (status == SF_OK) status = sf_match_pieces(design, assembly);
    if (status == SF_OK) status = sf_follow_neighbours(design, assembly);
    if (status == SF_OK) status = join_pipes(assembly);
    if (status == SF_OK) status = sf_follow_neighbours(design, assembly);
    return status == SF_OK ? sf_stiffen_elements(design, assembly) : status;
}

static sf_status optimise(site *work) {
    sf_assembly *assembly = &work->assembly;
    sf_status status = sf_task_stage(work->scene.partition.task, "joining", JOINED);
    if (status == SF_OK) status = sf_assembly_init(&work->scene, assembly);
    if (status == SF_OK) status = join_pipes(assembly);
    if (status == SF_OK) status = work->options->prior ? follow_design(work) : join_pipes(assembly);
    if (status == SF_OK) status = sf_task_stage(assembly->task, "joining", REJOINED);
    if (status == SF_OK) status = sf_hand_back(assembly, &work->scene);
    if (status != SF_OK) return status;
    sf_try_deaths(assembly);
    for (size_t p = 0; work->options->only_prior && p < assembly->pieces.count; p++)
        assembly->pieces.items[p].dead |= assembly->pieces.items[p].design == SF_NONE;
    return sf_hand_back(assembly, &work->scene);
}

/* The longest side of the box around the design's parts, and its centre. */
static double extent_of(const sf_design *design, sf_vec3 *center) {
    sf_vec3 low = sf_part_center(&design->parts[0].part), high = low;
    for (size_t i = 0; i < design->count; i++) {
        sf_vec3 marks[4];
        for (int k = sf_spine_marks(&design->parts[i].part, marks); k-- > 0;) {
            low = (sf_vec3){fmin(low.x, marks[k].x), fmin(low.y, marks[k].y), fmin(low.z, marks[k].z)};
            high = (sf_vec3){fmax(high.x, marks[k].x), fmax(high.y, marks[k].y), fmax(high.z, marks[k].z)};
        }
    }
    *center = sf_scale(sf_add(low, high), 0.5);
    return fmax(fmax(high.x - low.x, high.y - low.y), fmax(high.z - low.z, 2 * sf_part_radius(&design->parts[0].part)));
}

/* A few chance matches, such as the floor, are all that a design in the wrong frame gets. */
static sf_status check_matches(site *work, sf_warnings *warnings) {
    static const double OTHER_UNITS = 8, FEW = 0.2; /* a ratio of sizes; a share of the elements */
    const sf_assembly *assembly = &work->assembly;
    const sf_design *design = &work->design;
    size_t found = 0, elements = design->prior->element_count;
    for (size_t i = 0, last = SIZE_MAX; i < design->count; i++)
        if (design->parts[i].piece != SF_NONE && design->parts[i].element != last)
            found++, last = design->parts[i].element;
    if (found > 0 && (double)found < FEW * (double)elements)
        sf_warn(warnings,
                "only %zu of the prior's %zu elements were found; unless the scan shows only a part of it, check its "
                "frame, or set `align`",
                found, elements);
    if (found > 0) return SF_OK;
    if (assembly->points.tree.count == 0)
        return sf_fail(assembly->task, SF_NO_FIT, "the prior matches nothing, as the points form no surface");
    const sf_box *box = &assembly->points.tree.nodes->box;
    sf_vec3 center, middle = sf_box_centre(box);
    double size = extent_of(design, &center), scanned = sf_box_longest_side(box);
    const char *advice = size > OTHER_UNITS * scanned || scanned > OTHER_UNITS * size
                             ? "Check the `units` of both files, then their frames"
                         : work->options->align
                             ? "No frame was found in which they agree: give a rough `transform`, and check the `units`"
                             : "They are likely in different frames: set `align`, or give a `transform`";
    return sf_fail(assembly->task, SF_NO_FIT,
                   "the prior matches nothing in the cloud: it is %.4g across and the cloud %.4g, and their centres "
                   "are %.4g apart. %s",
                   size, scanned, sf_distance(center, middle), advice);
}

static sf_status conclude(site *work, sf_fit *fit, sf_model *findings) {
    sf_assembly *assembly = &work->assembly;
    sf_design *design = &work->design;
    const sf_model *prior = work->options->prior;
    sf_arena arena = {0};
    sf_survey *surveys = sf_arena_alloc(&arena, prior ? prior->element_count : 0, sizeof *surveys);
    int32_t *shapes = sf_arena_alloc(&arena, assembly->pieces.count, sizeof *shapes);
    sf_status status = arena.failed ? SF_NO_MEMORY : sf_task_stage(assembly->task, "reporting", SURVEYED);
    sf_design_refresh(design, assembly);
    if (status == SF_OK && prior && !findings->partial) status = check_matches(work, fit->warnings);
    if (status == SF_OK && prior) status = sf_survey_elements(design, assembly, surveys);
    if (status == SF_OK) status = sf_publish(assembly, &work->scene, design, fit, shapes, findings);
    if (status == SF_OK && prior) status = sf_report(design, assembly, surveys, shapes, findings);
    findings->transform = design->placement;
    findings->transform.translation =
        sf_add(design->placement.translation, sf_sub(assembly->cloud->origin, design->shift));
    sf_arena_release(&arena);
    return status;
}

static sf_status reconstruct(sf_task *task, const sf_cloud *cloud, const void *argument, sf_fit *fit) {
    const request *asked = argument;
    site work = {.options = asked->options};
    sf_status status = sf_scene_prepare(task, cloud, work.options->fit.noise, PREPARED, &work.scene);
    if (status == SF_OK) status = sf_scene_partition(&work.scene, SF_THOROUGH, work.options->fit.seed, SEGMENTED);
    if (status == SF_OK) status = optimise(&work);
    asked->findings->partial = sf_task_must_stop(task);
    if (status == SF_OK) status = conclude(&work, fit, asked->findings);
    sf_arena_release(&work.design.memory);
    sf_assembly_release(&work.assembly);
    sf_scene_release(&work.scene);
    return status;
}

/* Hands the findings' lists over to the model. */
static void adopt(sf_model *model, sf_model *findings) {
    model->reconstructed = true;
    model->partial = findings->partial;
    model->energy = findings->energy;
    model->transform = findings->transform;
    model->common_shift = findings->common_shift;
    model->connections = findings->connections, model->connection_count = findings->connection_count;
    model->runs = findings->runs, model->run_count = findings->run_count;
    model->report = findings->report, model->report_count = findings->report_count;
    *findings = (sf_model){0};
}

sf_status sf_reconstruct(sf_task *task, const sf_cloud *cloud, const sf_reconstruct_options *options,
                         sf_model **model) {
    if (sf_cloud_needs_units(cloud))
        return sf_fail(task, SF_BAD_INPUT,
                       "the cloud has no unit, and its points are too far apart to be in metres; give its `units`");
    if (options->prior && options->prior->shape_count == 0)
        return sf_fail(task, SF_BAD_INPUT, "the prior has no shape");
    if (!options->prior && (options->only_prior || options->align || is_given(&options->transform)))
        return sf_fail(task, SF_BAD_INPUT, "`only_prior`, `align` and `transform` need a prior");
    if (options->time_limit_s > 0) sf_task_stop_after(task, options->time_limit_s);
    request asked = {options, sf_model_new(cloud->units)};
    sf_status status =
        asked.findings ? sf_fit_run(task, cloud, &options->fit, reconstruct, &asked, model) : SF_NO_MEMORY;
    if (status == SF_OK) adopt(*model, asked.findings);
    sf_model_free(asked.findings);
    return status;
}
