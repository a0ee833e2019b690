#include "api/fields.h"

#include <math.h>
#include <string.h>

#include "core/base/vec.h"

enum { MAX_NAME_BYTES = 1000, MAX_QUOTED_BYTES = 80 };

/* How far a typed rotation may be from orthonormal: entries rounded to three decimals pass. */
static const double ROTATION_TOLERANCE = 3e-3;
/* Doubles hold every whole number up to this. */
static const double MAX_EXACT_WHOLE = 0x1p53;

void api_list_word(char list[SF_MESSAGE_SIZE], const char *word) {
    size_t used = strlen(list);
    snprintf(list + used, SF_MESSAGE_SIZE - used, "%s%s", used ? ", " : "", word);
}

bool api_expected(api_problem *problem, const char *name, const char *wanted, const json_t *value) {
    char *given = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    if (!given) return api_fail_memory(problem);
    api_fail(problem, API_INVALID, "%s must be %s, not %.*s%s", name, wanted, MAX_QUOTED_BYTES, given,
             strlen(given) > MAX_QUOTED_BYTES ? "..." : "");
    free(given);
    return false;
}

static bool refuse_unknown_members(json_t *object, const char *name, const api_table *tables, size_t table_count,
                                   api_problem *problem) {
    for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member)) {
        const char *key = json_object_iter_key(member);
        char names[SF_MESSAGE_SIZE] = "";
        bool known = false;
        for (size_t t = 0; t < table_count; t++)
            for (const api_field *field = tables[t].fields; field->name; field++) {
                known |= strcmp(field->name, key) == 0;
                api_list_word(names, field->name);
            }
        if (!known)
            return api_fail(problem, API_INVALID, "%s has no field \"%.*s\"; it takes %s", name, MAX_QUOTED_BYTES, key,
                            names);
    }
    return true;
}

/* A model has millions of members, and snprintf is slow. */
void api_name_member(char path[API_PATH_BYTES], const char *name, const char *member) {
    char *end = name ? mempcpy(mempcpy(path, name, strnlen(name, API_PATH_BYTES / 2)), ".", 1) : path;
    *(char *)mempcpy(end, member, strnlen(member, API_PATH_BYTES / 2 - 2)) = '\0';
}

static bool read_field(json_t *object, const char *name, const api_field *field, char *target, api_problem *problem) {
    char path[API_PATH_BYTES];
    api_name_member(path, name, field->name);
    json_t *value = json_object_get(object, field->name);
    if (!value) return !field->required || api_fail(problem, API_INVALID, "%s is missing", path);
    return field->read(value, path, target + field->offset, problem);
}

bool api_read_object(json_t *object, const char *name, const api_table *tables, size_t table_count,
                     api_problem *problem) {
    const char *subject = name ? name : "the request";
    if (!json_is_object(object)) return api_expected(problem, subject, "an object", object);
    if (!refuse_unknown_members(object, subject, tables, table_count, problem)) return false;
    for (size_t t = 0; t < table_count; t++)
        for (const api_field *field = tables[t].fields; field->name; field++)
            if (!read_field(object, name, field, tables[t].target, problem)) return false;
    return true;
}

bool api_read_record(json_t *object, const char *name, const api_field *fields, void *target, api_problem *problem) {
    if (!json_is_object(object)) return api_expected(problem, name ? name : "the file", "an object", object);
    for (const api_field *field = fields; field->name; field++) {
        bool left_out = !field->required && json_is_null(json_object_get(object, field->name));
        if (!left_out && !read_field(object, name, field, target, problem)) return false;
    }
    return true;
}

bool api_read_word(json_t *value, const char *name, const char *const *words, int *index, api_problem *problem) {
    char list[SF_MESSAGE_SIZE] = "", wanted[sizeof "one of " + sizeof list];
    for (*index = 0; words[*index] && json_is_string(value); ++*index)
        if (strcmp(json_string_value(value), words[*index]) == 0) return true;
    for (*index = 0; *words; words++) api_list_word(list, *words);
    snprintf(wanted, sizeof wanted, "one of %s", list);
    return api_expected(problem, name, wanted, value);
}

bool api_read_number(json_t *value, const char *name, void *target, api_problem *problem) {
    *(double *)target = json_number_value(value);
    return json_is_number(value) || api_expected(problem, name, "a number", value);
}

bool api_read_positive(json_t *value, const char *name, void *target, api_problem *problem) {
    *(double *)target = json_number_value(value);
    return json_number_value(value) > 0 || api_expected(problem, name, "a number above 0", value);
}

bool api_read_whole(json_t *value, const char *name, void *target, api_problem *problem) {
    double number = json_number_value(value);
    bool whole =
        json_is_integer(value) || (json_is_real(value) && number == floor(number) && number <= MAX_EXACT_WHOLE);
    if (!whole || number < 0) return api_expected(problem, name, "a whole number, 0 or more", value);
    *(uint64_t *)target = json_is_integer(value) ? (uint64_t)json_integer_value(value) : (uint64_t)number;
    return true;
}

bool api_read_point(json_t *value, const char *name, void *target, api_problem *problem) {
    sf_vec3 *point = target;
    return json_unpack(value, "[FFF!]", &point->x, &point->y, &point->z) == 0 ||
           api_expected(problem, name, "[x, y, z]", value);
}

bool api_read_lengths(json_t *value, const char *name, void *target, api_problem *problem) {
    double *size = target;
    bool read = json_unpack(value, "[FFF!]", &size[0], &size[1], &size[2]) == 0;
    return (read && size[0] > 0 && size[1] > 0 && size[2] > 0) ||
           api_expected(problem, name, "three lengths above 0", value);
}

static bool is_rotation(const sf_frame *frame) {
    for (int i = 0; i < 3; i++)
        for (int k = i; k < 3; k++)
            if (!(fabs(sf_dot(frame->axis[i], frame->axis[k]) - (i == k)) <= ROTATION_TOLERANCE)) return false;
    return sf_dot(sf_cross(frame->axis[0], frame->axis[1]), frame->axis[2]) > 0;
}

bool api_read_rotation(json_t *value, const char *name, void *target, api_problem *problem) {
    sf_vec3 *a = ((sf_frame *)target)->axis;
    bool read = json_unpack(value, "[[FFF!][FFF!][FFF!]!]", &a[0].x, &a[1].x, &a[2].x, &a[0].y, &a[1].y, &a[2].y,
                            &a[0].z, &a[1].z, &a[2].z) == 0;
    return (read && is_rotation(target)) ||
           api_expected(problem, name, "the three rows of an orthonormal matrix with determinant +1", value);
}

bool api_read_motion(json_t *value, const char *name, void *target, api_problem *problem) {
    sf_motion *motion = target;
    sf_vec3 *a = motion->rotation.axis, *t = &motion->translation, last;
    double corner = 0;
    bool read =
        json_unpack(value, "[[FFFF!][FFFF!][FFFF!][FFFF!]!]", &a[0].x, &a[1].x, &a[2].x, &t->x, &a[0].y, &a[1].y,
                    &a[2].y, &t->y, &a[0].z, &a[1].z, &a[2].z, &t->z, &last.x, &last.y, &last.z, &corner) == 0;
    return (read && is_rotation(&motion->rotation) && sf_norm(last) == 0 && corner == 1 &&
            sf_norm(*t) <= API_LARGEST) ||
           api_expected(problem, name, "the four rows of a rigid motion, with no scale and [0, 0, 0, 1] last", value);
}

bool api_read_flag(json_t *value, const char *name, void *target, api_problem *problem) {
    *(bool *)target = json_is_true(value);
    return json_is_boolean(value) || api_expected(problem, name, "true or false", value);
}

bool api_read_text(json_t *value, const char *name, void *target, api_problem *problem) {
    *(const char **)target = json_string_value(value);
    return json_is_string(value) || api_expected(problem, name, "a string", value);
}

bool api_read_unit(json_t *value, const char *name, void *target, api_problem *problem) {
    sf_unit unit = json_is_string(value) ? sf_unit_named(json_string_value(value)) : SF_UNIT_UNKNOWN;
    *(sf_unit *)target = unit;
    return unit != SF_UNIT_UNKNOWN || api_expected(problem, name, "m, cm, mm, in, ft or us_ft", value);
}

bool api_read_name(json_t *value, const char *name, void *target, api_problem *problem) {
    if (!json_is_string(value)) return api_expected(problem, name, "a string", value);
    if (json_string_length(value) > MAX_NAME_BYTES)
        return api_fail(problem, API_INVALID, "%s is longer than the limit of %d bytes", name, MAX_NAME_BYTES);
    *(const char **)target = json_string_value(value);
    return true;
}

bool api_borrow_object(json_t *value, const char *name, void *target, api_problem *problem) {
    *(json_t **)target = value;
    return json_is_object(value) || api_expected(problem, name, "an object", value);
}
