/* The cuboids job: segment the scene, set its floor and walls aside, guess the boxes on the sketch, fit them to all
 * their points, and bound their hidden sides. */
#include "core/base/task.h"
#include "core/cuboids/bounds.h"
#include "core/cuboids/divide.h"
#include "core/cuboids/labels.h"
#include "core/cuboids/overlap.h"
#include "core/cuboids/supports.h"
#include "core/cuboids/withdraw.h"

/* The fraction of the task at which each stage ends. */
static const double PREPARED = 0.35, PARTITIONED = 0.6, SEARCHED = 0.75, REFINED = 0.85;

typedef struct {
    sf_task *task;
    sf_scene scene;
    sf_stage stage;
    sf_cartons cartons;
    sf_arena arena;
} job;

static sf_status guess_boxes(job *j, int32_t *labels) {
    sf_guesses guesses = {0};
    sf_status status = sf_stage_build(&j->scene, labels, &j->arena, &j->stage);
    if (status == SF_OK) status = sf_propose_boxes(j->task, &j->stage, &j->arena, &guesses);
    if (status == SF_OK) status = sf_guesses_divide(j->task, &j->stage, &j->arena, &guesses);
    if (status == SF_OK) status = sf_guesses_withdraw(j->task, guesses);
    if (status != SF_OK) return status;
    j->cartons.items = sf_arena_alloc(&j->arena, guesses.count, sizeof(sf_carton));
    if (!j->cartons.items) return SF_NO_MEMORY;
    for (size_t i = 0; i < guesses.count; i++)
        j->cartons.items[j->cartons.count++] = (sf_carton){.guess = guesses.items[i]};
    return sf_cartons_find_supports(j->task, &j->stage, j->cartons);
}

static void keep_to_sizes(sf_cartons cartons, const sf_cuboids_options *options) {
    for (sf_carton *carton = cartons.items; carton < cartons.items + cartons.count; carton++)
        for (const double *edge = carton->shown.size; edge < carton->shown.size + 3; edge++)
            carton->dropped |= *edge < options->min_size || (options->max_size > 0 && *edge > options->max_size);
}

static sf_status find_cuboids(sf_task *task, const sf_cloud *cloud, const void *argument, sf_fit *fit) {
    const sf_cuboids_options *options = argument;
    job j = {.task = task};
    sf_status status = sf_scene_prepare(task, cloud, options->fit.noise, PREPARED, &j.scene);
    fit->noise = j.scene.scales.noise;
    if (status == SF_OK) status = sf_scene_partition(&j.scene, SF_QUICK, options->fit.seed, PARTITIONED);

    if (status == SF_OK) status = sf_task_stage(task, "searching", SEARCHED);
    if (status == SF_OK) status = guess_boxes(&j, fit->labels);

    if (status == SF_OK) status = sf_task_stage(task, "refining", REFINED);
    if (status == SF_OK) status = sf_cartons_fit(task, &j.stage, j.cartons);
    if (status == SF_OK) status = sf_cartons_bound(task, &j.stage, j.cartons);
    if (status == SF_OK) sf_cartons_part(j.cartons);
    keep_to_sizes(j.cartons, options);

    if (status == SF_OK) status = sf_task_stage(task, "labelling", SF_FIT_PROGRESS);
    if (status == SF_OK) status = sf_cartons_publish(task, &j.stage, j.cartons, fit);
    for (size_t i = 0; i < j.cartons.count; i++) sf_arena_release(&j.cartons.items[i].memory);
    sf_arena_release(&j.arena);
    sf_scene_release(&j.scene);
    return status;
}

sf_status sf_find_cuboids(sf_task *task, const sf_cloud *cloud, const sf_cuboids_options *options, sf_model **model) {
    if (!(options->min_size >= 0 && options->max_size >= 0))
        return sf_fail(task, SF_BAD_INPUT, "min_size and max_size must be lengths above 0");
    if (options->max_size > 0 && options->min_size > options->max_size)
        return sf_fail(task, SF_BAD_INPUT, "min_size, %g, is above max_size, %g", options->min_size, options->max_size);
    return sf_fit_run(task, cloud, &options->fit, find_cuboids, options, model);
}
