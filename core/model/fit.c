#include "core/model/fit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/task.h"
#include "core/base/vec.h"
#include "core/cloud/width.h"
#include "core/model/figures.h"
#include "core/model/spread.h"
#include "core/shapes/shapes.h"

static sf_status publish(const sf_cloud *cloud, sf_model *model) {
    size_t of_type[SF_SHAPE_TYPES] = {0};
    model->needs_units = sf_cloud_needs_units(cloud);
    for (size_t i = 0; i < model->shape_count; i++) {
        sf_shape *shape = &model->shapes[i];
        char *id = NULL;
        if (asprintf(&id, "%s-%zu", sf_shape_name(shape->type), ++of_type[shape->type]) < 0) return SF_NO_MEMORY;
        shape->id = id;
        if (model->needs_units && shape->type == SF_CYLINDER) shape->cylinder.nominal = (sf_nominal){0};
        sf_shape_translate(shape, cloud->origin);
        model->labelled += shape->points;
    }
    model->label_count = cloud->records;
    model->points = sf_cloud_whole_count(cloud);
    model->spacing = cloud->spacing;
    model->units = cloud->units;
    memcpy(model->crs, cloud->crs, sizeof model->crs);
    return SF_OK;
}

/* A view of the cloud with the options' stations in place of its own. */
static sf_cloud with_stations(const sf_cloud *cloud, const sf_fit_options *common, sf_arena *arena) {
    sf_cloud view = *cloud;
    if (common->station_count == 0) return view;
    view.scans = NULL;
    view.stations = sf_arena_alloc(arena, common->station_count, sizeof(sf_vec3));
    view.station_count = view.stations ? common->station_count : 0;
    for (size_t i = 0; i < view.station_count; i++) view.stations[i] = sf_sub(common->stations[i], cloud->origin);
    return view;
}

static void blame_thinning(sf_task *task, const sf_cloud *cloud, sf_status status) {
    char cause[SF_MESSAGE_SIZE];
    snprintf(cause, sizeof cause, "%s", sf_task_message(task, status));
    sf_fail(task, status, "%s (thinning to a `spacing` of %g left %zu of the %zu points)", cause, cloud->spacing,
            cloud->count, sf_cloud_whole_count(cloud));
}

/* Gives the shapes their figures, and each record its label. */
static sf_status label_records(sf_task *task, const sf_cloud *cloud, sf_fit *fit, const int *file, sf_model *model) {
    if (!file) model->labels = malloc(cloud->records * sizeof *model->labels);
    if (!file && !model->labels) return SF_NO_MEMORY;
    sf_label_sink sink = {.array = model->labels};
    sf_status status = sf_task_stage(task, cloud->whole ? "labelling all points" : "summarising", 1);
    if (status == SF_OK && file) status = sf_labels_begin_file(*file, fit->shape_count, &sink);
    if (status != SF_OK) return status;
    if (cloud->whole) return sf_spread_labels(task, cloud, fit, sink);
    status = sf_fit_figures(task, fit, cloud->count);
    return status == SF_OK ? sf_labels_put_cloud(sink, cloud, fit->labels) : status;
}

sf_status sf_fit_run(sf_task *task, const sf_cloud *cloud, const sf_fit_options *common, sf_fit_method method,
                     const void *options, sf_model **model) {
    sf_model *made = calloc(1, sizeof *made);
    if (!made) return SF_NO_MEMORY;
    sf_arena arena = {0};
    sf_cloud view = with_stations(cloud, common, &arena);
    sf_fit fit = {.labels = sf_arena_alloc(&arena, cloud->count, sizeof(int32_t)),
                  .distances = sf_arena_alloc(&arena, cloud->count, sizeof(float)),
                  .warnings = &made->warnings};
    made->warnings = cloud->warnings;
    sf_status status = arena.failed ? SF_NO_MEMORY : method(task, &view, options, &fit);
    made->shapes = fit.shapes;
    made->shape_count = fit.shape_count;
    made->noise = fit.noise;
    if (cloud->whole && (status == SF_NO_FIT || status == SF_BAD_INPUT)) blame_thinning(task, cloud, status);
    if (status == SF_OK) status = sf_cloud_check_width(task, cloud, fit.noise, &made->warnings);
    if (status == SF_OK) status = label_records(task, cloud, &fit, common->labels_file, made);
    if (status == SF_OK) status = publish(cloud, made);
    if (status == SF_OK) status = sf_task_stage(task, NULL, 1);
    sf_arena_release(&arena);
    if (status == SF_OK)
        *model = made;
    else
        sf_model_free(made);
    return status;
}
