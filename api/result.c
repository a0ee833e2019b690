#include "api/result.h"

#include <math.h>

#include "api/json.h"
#include "api/model.h"
#include "api/shape.h"

static json_t *shape_ids_json(const sf_model *model, const sf_shape_list *list) {
    json_t *ids = json_array();
    for (size_t i = 0; i < list->count; i++) ids = api_append(ids, json_string(model->shapes[list->items[i]].id));
    return ids;
}

static json_t *run_json(const sf_model *model, const sf_run *run) {
    return json_pack("{ss so so}", "id", run->id, "shapes", shape_ids_json(model, &run->shapes), "length",
                     api_number_json(run->length));
}

static json_t *row_json(const sf_model *model, const sf_report_row *row) {
    bool found = row->shapes.count > 0;
    json_t *object = api_element_json(&row->element, "prior_id");
    object = api_set(object, "status", json_string(sf_verdict_name(row->status)));
    object = api_set(object, "shapes", shape_ids_json(model, &row->shapes));
    object = api_set(object, "coverage", api_number_json(row->coverage));
    object = api_set(object, "offset", api_number_json(found ? row->offset : NAN));
    object = api_set(object, "angle_deg", api_number_json(found ? row->angle_deg : NAN));
    object = api_set(object, "radius_change", api_number_json(found ? row->radius_change : NAN));
    return api_set(object, "reason", row->reason ? api_text_json(row->reason) : json_null());
}

static json_t *motion_json(const sf_motion *motion) {
    const sf_vec3 *a = motion->rotation.axis, t = motion->translation;
    return json_pack("[[ffff][ffff][ffff][iiii]]", a[0].x, a[1].x, a[2].x, t.x, a[0].y, a[1].y, a[2].y, t.y, a[0].z,
                     a[1].z, a[2].z, t.z, 0, 0, 0, 1);
}

static json_t *with_reconstruction(json_t *result, const sf_model *model) {
    const sf_energy *energy = &model->energy;
    json_t *connections = json_array(), *runs = json_array(), *report = json_array();
    for (size_t i = 0; i < model->connection_count; i++)
        connections = api_append(connections, api_connection_json(model, i));
    for (size_t i = 0; i < model->run_count; i++) runs = api_append(runs, run_json(model, &model->runs[i]));
    for (size_t i = 0; i < model->report_count; i++) report = api_append(report, row_json(model, &model->report[i]));
    result = api_set(result, "connections", connections);
    result = api_set(result, "runs", runs);
    result = api_set(result, "report", report);
    result = api_set(result, "energy",
                     json_pack("{sf sf sf sf}", "data", energy->data, "prior", energy->prior, "topology",
                               energy->topology, "total", energy->total));
    result = api_set(result, "partial", json_boolean(model->partial));
    if (model->report_count == 0) return result;
    result = api_set(result, "transform", motion_json(&model->transform));
    return api_set(result, "common_shift", api_vec3_json(model->common_shift));
}

static json_t *timing_json(const sf_task *task) {
    size_t count = 0;
    const sf_timing *timings = sf_task_timings(task, &count);
    json_t *stages = json_object();
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        stages = api_set(stages, timings[i].stage, json_real(timings[i].seconds));
        total += timings[i].seconds;
    }
    return api_set(stages, "total", json_real(total));
}

json_t *api_result_json(const sf_model *model, const sf_task *task) {
    json_t *shapes = json_array();
    for (size_t i = 0; i < model->shape_count; i++) shapes = api_append(shapes, api_shape_json(&model->shapes[i]));
    json_t *result = json_pack("{ss? so* ss* so sI sI so so so}", "units", sf_unit_name(model->units), "needs_units",
                               model->needs_units ? json_true() : NULL, "crs", model->crs[0] ? model->crs : NULL,
                               "noise", api_number_json(model->noise), "points", (json_int_t)model->points, "labelled",
                               (json_int_t)model->labelled, "shapes", shapes, "warnings",
                               api_warnings_json(&model->warnings), "timing", timing_json(task));
    if (model->spacing > 0) result = api_set(result, "spacing", api_number_json(model->spacing));
    return model->reconstructed ? with_reconstruction(result, model) : result;
}
