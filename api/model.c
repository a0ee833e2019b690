#include "api/model.h"

#include <string.h>

#include "api/document.h"
#include "api/fields.h"
#include "api/json.h"
#include "api/shape.h"
#include "core/base/vec.h"
#include "core/shapes/shapes.h"
#include "core/shapes/tube.h"

json_t *api_connection_json(const sf_model *model, size_t index) {
    const sf_connection *link = &model->connections[index];
    return json_pack("{so so ss}", "a", api_text_json(model->shapes[link->a].id), "b",
                     api_text_json(model->shapes[link->b].id), "kind", sf_connection_name(link->kind));
}

static json_t *text_or_null(const char *text) {
    return text ? api_text_json(text) : json_null();
}

json_t *api_element_json(const sf_element *element, const char *id_name) {
    return json_pack("{so so so}", id_name, api_text_json(element->id), "name", text_or_null(element->name), "class",
                     text_or_null(element->class_name));
}

/* The JSON objects here serve as hash tables, by id. */
typedef struct {
    const api_document *document;
    sf_model *model;
    json_t *described; /* the items of `elements` */
    json_t *elements;  /* indices into the model's */
    json_t *shapes;    /* likewise */
    api_problem *problem;
} reading;

static const api_field ELEMENT[] = {
    {"name", api_read_text, offsetof(sf_element, name), false},
    {"class", api_read_text, offsetof(sf_element, class_name), false},
    {"pipework", api_read_flag, offsetof(sf_element, pipework), false},
    {0},
};

static bool added(const reading *in, sf_status status) {
    return status == SF_OK || api_fail_memory(in->problem);
}

static bool remember(const reading *in, json_t *table, const char *id, json_t *value, const char *name) {
    bool taken = json_object_get(table, id);
    if (json_object_set_new(table, id, value) != 0) return api_fail_memory(in->problem);
    return !taken || api_fail(in->problem, API_INVALID, "%s has the id of an earlier one", name);
}

static bool read_element(const reading *in, json_t *item, const char *name, const char *id_name, sf_element *element) {
    const api_field id[] = {{id_name, api_read_text, offsetof(sf_element, id), true}, {0}};
    return api_read_record(item, name, id, element, in->problem) &&
           api_read_record(item, name, ELEMENT, element, in->problem);
}

static bool describe_element(const reading *in, json_t *item, const char *name) {
    sf_element element = {0};
    return read_element(in, item, name, "id", &element) &&
           remember(in, in->described, element.id, json_incref(item), name);
}

/* Unless it is described otherwise, a lone tube is pipework and several shapes are a rigid body. */
static bool join_element(const reading *in, json_t *item, const char *name, sf_shape *shape) {
    static const api_field OWNER[] = {{"element", api_read_text, offsetof(sf_element, id), false}, {0}};
    sf_element element = {.id = shape->id, .pipework = sf_is_tube(shape)};
    if (!api_read_record(item, name, OWNER, &element, in->problem)) return false;
    json_t *known = json_object_get(in->elements, element.id),
           *description = json_object_get(in->described, element.id);
    shape->element = known ? (size_t)json_integer_value(known) : in->model->element_count;
    if (known) {
        in->model->elements[shape->element].pipework = json_is_true(json_object_get(description, "pipework"));
        return true;
    }
    return api_read_record(description ? description : item, name, ELEMENT, &element, in->problem) &&
           remember(in, in->elements, element.id, json_integer((json_int_t)shape->element), name) &&
           added(in, sf_model_add_element(in->model, element));
}

static bool read_shape(const reading *in, json_t *item, const char *name) {
    sf_model *model = in->model;
    size_t index = model->shape_count;
    sf_shape shape;
    bool read =
        api_read_shape(item, name, model->units, &shape, in->problem) && added(in, sf_model_add_shape(model, &shape));
    sf_shape_release(&shape);
    return read && remember(in, in->shapes, model->shapes[index].id, json_integer((json_int_t)index), name) &&
           join_element(in, item, name, &model->shapes[index]);
}

static bool read_skipped(const reading *in, json_t *item, const char *name) {
    static const api_field FIELDS[] = {
        {"reason", api_read_text, offsetof(sf_skipped, reason), true},
        {"physical", api_read_flag, offsetof(sf_skipped, physical), false},
        {0},
    };
    sf_skipped skipped = {0};
    return read_element(in, item, name, "id", &skipped.element) &&
           api_read_record(item, name, FIELDS, &skipped, in->problem) &&
           added(in, sf_model_add_skipped(in->model, skipped));
}

static bool find_shape(const reading *in, json_t *id, const char *name, size_t *index) {
    json_t *found = json_object_get(in->shapes, json_string_value(id));
    *index = (size_t)json_integer_value(found);
    return found || api_expected(in->problem, name, "about shapes that are in the file", id ? id : json_null());
}

static bool read_connection_kind(json_t *value, const char *name, void *target, api_problem *problem) {
    const char *names[SF_CONNECTION_KINDS + 1] = {0};
    for (int kind = 0; kind < SF_CONNECTION_KINDS; kind++) names[kind] = sf_connection_name(kind);
    return api_read_word(value, name, names, target, problem);
}

static bool read_connection(const reading *in, json_t *item, const char *name) {
    static const api_field FIELDS[] = {{"kind", read_connection_kind, offsetof(sf_connection, kind), false}, {0}};
    sf_connection link = {.kind = SF_CONTACT};
    return api_read_record(item, name, FIELDS, &link, in->problem) &&
           find_shape(in, json_object_get(item, "a"), name, &link.a) &&
           find_shape(in, json_object_get(item, "b"), name, &link.b) &&
           added(in, sf_model_add_connection(in->model, link));
}

/* The caller frees the items. */
static bool read_shape_list(const reading *in, json_t *item, const char *name, sf_shape_list *list) {
    json_t *ids = json_object_get(item, "shapes");
    *list = (sf_shape_list){calloc(json_array_size(ids) + 1, sizeof *list->items), json_array_size(ids)};
    if (!list->items) return api_fail_memory(in->problem);
    for (size_t i = 0; i < list->count; i++)
        if (!find_shape(in, json_array_get(ids, i), name, &list->items[i])) return false;
    return true;
}

static bool read_run(const reading *in, json_t *item, const char *name) {
    static const api_field FIELDS[] = {
        {"id", api_read_text, offsetof(sf_run, id), true},
        {"length", api_read_number, offsetof(sf_run, length), false},
        {0},
    };
    sf_run run = {0};
    bool read = api_read_record(item, name, FIELDS, &run, in->problem) &&
                read_shape_list(in, item, name, &run.shapes) && added(in, sf_model_add_run(in->model, run));
    free(run.shapes.items);
    return read;
}

static bool read_verdict(json_t *value, const char *name, void *target, api_problem *problem) {
    const char *names[SF_VERDICTS + 1] = {0};
    for (int verdict = 0; verdict < SF_VERDICTS; verdict++) names[verdict] = sf_verdict_name(verdict);
    return api_read_word(value, name, names, target, problem);
}

static bool read_row(const reading *in, json_t *item, const char *name) {
    static const api_field FIELDS[] = {
        {"status", read_verdict, offsetof(sf_report_row, status), true},
        {"reason", api_read_text, offsetof(sf_report_row, reason), false},
        {"coverage", api_read_number, offsetof(sf_report_row, coverage), false},
        {"offset", api_read_number, offsetof(sf_report_row, offset), false},
        {"angle_deg", api_read_number, offsetof(sf_report_row, angle_deg), false},
        {"radius_change", api_read_number, offsetof(sf_report_row, radius_change), false},
        {0},
    };
    sf_report_row row = {0};
    bool read = read_element(in, item, name, "prior_id", &row.element) &&
                api_read_record(item, name, FIELDS, &row, in->problem) &&
                read_shape_list(in, item, name, &row.shapes) && added(in, sf_model_add_report_row(in->model, row));
    free(row.shapes.items);
    return read;
}

typedef struct {
    const reading *in;
    const char *member;
    bool (*read)(const reading *in, json_t *item, const char *name);
} listing;

/* Messages name an item by its place and, if it has one, its id. */
static bool read_item(void *context, json_t *item, size_t index) {
    const listing *list = context;
    const char *id = json_string_value(json_object_get(item, "id"));
    char name[API_PATH_BYTES / 2];
    snprintf(name, sizeof name, "%s[%zu]%s%.50s%s", list->member, index, id ? " (\"" : "", id ? id : "",
             id ? "\")" : "");
    return list->read(list->in, item, name);
}

static bool read_list(const reading *in, json_t *object, const char *member,
                      bool (*read)(const reading *in, json_t *item, const char *name)) {
    json_t *list = json_object_get(object, member);
    if (list && !json_is_array(list) && !json_is_null(list)) return api_expected(in->problem, member, "a list", list);
    return api_document_each(in->document, list, read_item, &(listing){in, member, read}, in->problem);
}

static bool read_energy(json_t *value, const char *name, void *target, api_problem *problem) {
    static const api_field FIELDS[] = {
        {"data", api_read_number, offsetof(sf_energy, data), false},
        {"prior", api_read_number, offsetof(sf_energy, prior), false},
        {"topology", api_read_number, offsetof(sf_energy, topology), false},
        {"total", api_read_number, offsetof(sf_energy, total), false},
        {0},
    };
    return api_read_record(value, name, FIELDS, target, problem);
}

static bool read_model(const reading *in, json_t *object, bool whole) {
    static const api_field OF_PRIORS[] = {{"units", api_read_unit, offsetof(sf_model, units), false}, {0}};
    static const api_field OF_RESULTS[] = {
        {"noise", api_read_number, offsetof(sf_model, noise), false},
        {"spacing", api_read_number, offsetof(sf_model, spacing), false},
        {"points", api_read_whole, offsetof(sf_model, points), false},
        {"labelled", api_read_whole, offsetof(sf_model, labelled), false},
        {"needs_units", api_read_flag, offsetof(sf_model, needs_units), false},
        {"partial", api_read_flag, offsetof(sf_model, partial), false},
        {"energy", read_energy, offsetof(sf_model, energy), false},
        {"transform", api_read_motion, offsetof(sf_model, transform), false},
        {"common_shift", api_read_point, offsetof(sf_model, common_shift), false},
        {0},
    };
    if (!api_read_record(object, NULL, OF_PRIORS, in->model, in->problem) ||
        !read_list(in, object, "elements", describe_element) || !read_list(in, object, "shapes", read_shape) ||
        !read_list(in, object, "skipped", read_skipped) || !read_list(in, object, "connections", read_connection))
        return false;
    if (!whole) return true;
    in->model->reconstructed = json_object_get(object, "energy");
    in->model->transform = SF_NO_MOTION;
    const char *crs = json_string_value(json_object_get(object, "crs"));
    snprintf(in->model->crs, sizeof in->model->crs, "%s", crs ? crs : "");
    return api_read_record(object, NULL, OF_RESULTS, in->model, in->problem) &&
           read_list(in, object, "runs", read_run) && read_list(in, object, "report", read_row);
}

/* A saved job stands for its result. */
static bool read_document(const api_document *document, bool whole, sf_model **model, api_problem *problem) {
    json_t *result = json_object_get(document->root, "result");
    reading in = {document, sf_model_new(SF_UNIT_UNKNOWN), json_object(), json_object(), json_object(), problem};
    bool read = in.model && in.described && in.elements && in.shapes
                    ? read_model(&in, result ? result : document->root, whole)
                    : api_fail_memory(problem);
    json_decref(in.described);
    json_decref(in.elements);
    json_decref(in.shapes);
    if (!read) sf_model_free(in.model);
    *model = read ? in.model : NULL;
    return read;
}

static bool read_text(sf_task *task, const char *text, size_t size, bool whole, sf_model **model,
                      api_problem *problem) {
    api_document document;
    bool read = api_document_parse(task, text, size, whole ? "the result" : "the prior", &document, problem) &&
                read_document(&document, whole, model, problem);
    api_document_release(&document);
    return read;
}

bool api_design_read(sf_task *task, const char *text, size_t size, sf_model **model, api_problem *problem) {
    return read_text(task, text, size, false, model, problem);
}

bool api_result_read(sf_task *task, const char *text, size_t size, sf_model **model, api_problem *problem) {
    return read_text(task, text, size, true, model, problem);
}
