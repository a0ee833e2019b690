#include "api/shape.h"

#include <string.h>

#include "api/fields.h"
#include "api/json.h"
#include "core/base/vec.h"
#include "core/shapes/nominal.h"
#include "core/shapes/shapes.h"

static const char *const EDGE_STATUS[] = {
    [SF_EDGE_MEASURED] = "measured", [SF_EDGE_INFERRED] = "inferred", [SF_EDGE_LOWER_BOUND] = "lower_bound", NULL};

/* False for a field that only describes a fit, or follows from the others. */
static bool defines_shape(const sf_field *field) {
    return field->kind != SF_FIELD_VOLUME && field->kind != SF_FIELD_EDGE_STATUS &&
           field->kind != SF_FIELD_FACE_COUNTS && field->kind != SF_FIELD_NOMINAL && !strstr(field->name, "_sigma") &&
           strcmp(field->name, "coverage_deg") != 0;
}

/* ---- Writing ---- */

static json_t *rotation_json(const sf_frame *frame) {
    const sf_vec3 *a = frame->axis;
    return json_pack("[ooo]", api_vec3_json((sf_vec3){a[0].x, a[1].x, a[2].x}),
                     api_vec3_json((sf_vec3){a[0].y, a[1].y, a[2].y}),
                     api_vec3_json((sf_vec3){a[0].z, a[1].z, a[2].z}));
}

static json_t *lengths_json(const double lengths[3]) {
    return api_vec3_json((sf_vec3){lengths[0], lengths[1], lengths[2]});
}

static json_t *edge_status_json(const sf_edge_status status[3]) {
    return json_pack("[sss]", EDGE_STATUS[status[0]], EDGE_STATUS[status[1]], EDGE_STATUS[status[2]]);
}

static json_t *face_counts_json(const uint64_t counts[6]) {
    json_t *list = json_array();
    for (int face = 0; face < 6; face++) list = api_append(list, json_integer((json_int_t)counts[face]));
    return list;
}

static json_t *polygon_json(const sf_polygon *polygon) {
    json_t *list = json_array();
    for (size_t i = 0; i < polygon->count; i++) list = api_append(list, api_vec3_json(polygon->vertices[i]));
    return list;
}

static json_t *polygons_json(const sf_polygons *polygons) {
    json_t *list = json_array();
    for (size_t i = 0; i < polygons->count; i++) list = api_append(list, polygon_json(&polygons->items[i]));
    return list;
}

static json_t *nominal_json(const sf_nominal *nominal) {
    return json_pack("{si ss sf}", "dn", nominal->dn, "nps", nominal->nps, "outer_radius", nominal->outer_radius);
}

static json_t *field_json(sf_field_kind kind, const void *value) {
    switch (kind) {
    case SF_FIELD_POINT:
    case SF_FIELD_DIRECTION: return api_vec3_json(*(const sf_vec3 *)value);
    case SF_FIELD_ROTATION: return rotation_json(value);
    case SF_FIELD_LENGTH:
    case SF_FIELD_VOLUME:
    case SF_FIELD_DEGREES: return api_number_json(*(const double *)value);
    case SF_FIELD_LENGTHS: return lengths_json(value);
    case SF_FIELD_EDGE_STATUS: return edge_status_json(value);
    case SF_FIELD_FACE_COUNTS: return face_counts_json(value);
    case SF_FIELD_POLYGON: return polygon_json(value);
    case SF_FIELD_POLYGONS: return polygons_json(value);
    case SF_FIELD_NOMINAL: return nominal_json(value);
    }
    return NULL;
}

static json_t *parameters_json(const sf_shape *shape, bool all) {
    json_t *object = json_pack("{so ss}", "id", api_text_json(shape->id), "type", sf_shape_name(shape->type));
    for (const sf_field *field = sf_shape_fields(shape->type); field->name; field++) {
        const void *value = (const char *)shape + field->offset;
        bool absent = field->kind == SF_FIELD_NOMINAL && ((const sf_nominal *)value)->dn == 0;
        if (!absent && (all || defines_shape(field)))
            object = api_set(object, field->name, field_json(field->kind, value));
    }
    return object;
}

json_t *api_design_shape_json(const sf_shape *shape) {
    return parameters_json(shape, false);
}

json_t *api_shape_json(const sf_shape *shape) {
    json_t *object = parameters_json(shape, true);
    if (shape->prior_id) object = api_set(object, "prior_id", api_text_json(shape->prior_id));
    object = api_set(object, "points", json_integer((json_int_t)shape->points));
    object = api_set(object, "rms", api_number_json(shape->rms));
    return api_set(object, "p85", api_number_json(shape->p85));
}

/* ---- Reading ---- */

static bool read_place(json_t *value, const char *name, sf_vec3 *point, api_problem *problem) {
    return api_read_point(value, name, point, problem) &&
           (sf_norm(*point) <= API_LARGEST || api_expected(problem, name, "within 1e12 of the origin", value));
}

static bool read_direction(json_t *value, const char *name, sf_vec3 *direction, api_problem *problem) {
    if (!read_place(value, name, direction, problem)) return false;
    if (sf_norm(*direction) == 0) return api_expected(problem, name, "a direction", value);
    *direction = sf_normalize(*direction);
    return true;
}

static bool read_size(json_t *value, const char *name, void *target, api_problem *problem) {
    double size = *(double *)target = json_number_value(value);
    return (json_is_number(value) && size >= 0 && size <= API_LARGEST) ||
           api_expected(problem, name, "a number from 0 to 1e12", value);
}

/* A standard error that has no bound is written as null. */
static bool read_error(json_t *value, const char *name, void *target, api_problem *problem) {
    *(double *)target = json_is_null(value) ? INFINITY : json_number_value(value);
    return json_is_null(value) || api_read_number(value, name, target, problem);
}

static bool read_edge_status(json_t *value, const char *name, void *target, api_problem *problem) {
    int index = 0;
    bool read = api_read_word(value, name, EDGE_STATUS, &index, problem);
    *(sf_edge_status *)target = index;
    return read;
}

static bool read_several(json_t *value, const char *name, size_t count, api_reader *read, size_t size, char *target,
                         api_problem *problem) {
    if (json_array_size(value) != count)
        return api_fail(problem, API_INVALID, "%s must be a list of %zu values", name, count);
    for (size_t i = 0; i < count; i++)
        if (!read(json_array_get(value, i), name, target + i * size, problem)) return false;
    return true;
}

static bool read_polygon(json_t *value, const char *name, sf_polygon *polygon, api_problem *problem) {
    size_t count = json_array_size(value);
    if (count < 3) return api_expected(problem, name, "a list of three or more [x, y, z]", value);
    polygon->vertices = calloc(count, sizeof *polygon->vertices);
    if (!polygon->vertices) return api_fail_memory(problem);
    for (; polygon->count < count; polygon->count++)
        if (!read_place(json_array_get(value, polygon->count), name, &polygon->vertices[polygon->count], problem))
            return false;
    return true;
}

static bool read_polygons(json_t *value, const char *name, sf_polygons *polygons, api_problem *problem) {
    if (!json_is_array(value)) return api_expected(problem, name, "a list of polygons", value);
    polygons->items = calloc(json_array_size(value) + 1, sizeof *polygons->items);
    if (!polygons->items) return api_fail_memory(problem);
    polygons->count = json_array_size(value);
    for (size_t i = 0; i < polygons->count; i++)
        if (!read_polygon(json_array_get(value, i), name, &polygons->items[i], problem)) return false;
    return true;
}

static bool read_field(json_t *value, const char *name, const sf_field *field, sf_unit units, void *target,
                       api_problem *problem) {
    api_reader *read_length = defines_shape(field) ? read_size : read_error;
    switch (field->kind) {
    case SF_FIELD_POINT: return read_place(value, name, target, problem);
    case SF_FIELD_DIRECTION: return read_direction(value, name, target, problem);
    case SF_FIELD_ROTATION: return api_read_rotation(value, name, target, problem);
    case SF_FIELD_LENGTH:
    case SF_FIELD_DEGREES: return read_length(value, name, target, problem);
    case SF_FIELD_VOLUME: return api_read_number(value, name, target, problem);
    case SF_FIELD_LENGTHS: return read_several(value, name, 3, read_length, sizeof(double), target, problem);
    case SF_FIELD_EDGE_STATUS:
        return read_several(value, name, 3, read_edge_status, sizeof(sf_edge_status), target, problem);
    case SF_FIELD_FACE_COUNTS: return read_several(value, name, 6, api_read_whole, sizeof(uint64_t), target, problem);
    case SF_FIELD_POLYGON: return read_polygon(value, name, target, problem);
    case SF_FIELD_POLYGONS: return read_polygons(value, name, target, problem);
    case SF_FIELD_NOMINAL:
        *(sf_nominal *)target = sf_nominal_size(json_number_value(json_object_get(value, "outer_radius")), 0, units);
        return true;
    }
    return false;
}

static bool read_type(json_t *value, const char *name, void *target, api_problem *problem) {
    const char *names[SF_SHAPE_TYPES + 1] = {0};
    for (sf_shape_type type = 0; type < SF_SHAPE_TYPES; type++) names[type] = sf_shape_name(type);
    int index = 0;
    bool read = api_read_word(value, name, names, &index, problem);
    *(sf_shape_type *)target = index;
    return read;
}

static bool read_owned_text(json_t *value, const char *name, void *target, api_problem *problem) {
    const char *text = NULL;
    return api_read_text(value, name, &text, problem) &&
           ((*(char **)target = strdup(text)) || api_fail_memory(problem));
}

bool api_read_shape(json_t *object, const char *name, sf_unit units, sf_shape *shape, api_problem *problem) {
    static const api_field COMMON[] = {
        {"type", read_type, offsetof(sf_shape, type), true},
        {"id", read_owned_text, offsetof(sf_shape, id), false},
        {"prior_id", read_owned_text, offsetof(sf_shape, prior_id), false},
        {"points", api_read_whole, offsetof(sf_shape, points), false},
        {"rms", read_size, offsetof(sf_shape, rms), false},
        {"p85", read_size, offsetof(sf_shape, p85), false},
        {0},
    };
    memset(shape, 0, sizeof *shape);
    if (!api_read_record(object, name, COMMON, shape, problem)) return false;
    if (shape->type == SF_CUBOID) shape->cuboid.rotation = SF_NO_MOTION.rotation;
    for (const sf_field *field = sf_shape_fields(shape->type); field->name; field++) {
        char path[API_PATH_BYTES];
        api_name_member(path, name, field->name);
        json_t *value = json_object_get(object, field->name);
        if (value && !json_is_null(value)) {
            if (!read_field(value, path, field, units, (char *)shape + field->offset, problem)) return false;
        } else if (defines_shape(field) && field->kind != SF_FIELD_POLYGONS && field->kind != SF_FIELD_ROTATION) {
            return api_fail(problem, API_INVALID, "%s is missing", path);
        }
    }
    const char *flaw = sf_shape_flaw(shape);
    return !flaw || api_fail(problem, API_INVALID, "%s.%s", name, flaw);
}
