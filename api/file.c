#include "api/file.h"

#include <math.h>

#include "api/json.h"

/* What is no number stays a string, so that the message about it can quote it. */
static json_t *number_or_text(const char *value) {
    char *end = NULL;
    double number = strtod(value, &end);
    return *value && !*end && isfinite(number) ? json_real(number) : api_text_json(value);
}

json_t *api_file_request_json(api_text_source *find, const void *context) {
    static const char *const TEXTS[] = {"name", "units"}, *const INTRINSICS[] = {"fx", "fy", "cx", "cy", "depth_scale"};
    json_t *said = json_object(), *intrinsics = json_object();
    for (size_t i = 0; i < sizeof TEXTS / sizeof *TEXTS; i++) {
        const char *value = find(context, TEXTS[i]);
        if (value && *value) said = api_set(said, TEXTS[i], api_text_json(value));
    }
    for (size_t i = 0; i < sizeof INTRINSICS / sizeof *INTRINSICS; i++) {
        const char *value = find(context, INTRINSICS[i]);
        if (value) intrinsics = api_set(intrinsics, INTRINSICS[i], number_or_text(value));
    }
    if (!intrinsics || json_object_size(intrinsics) > 0) return api_set(said, "intrinsics", intrinsics);
    json_decref(intrinsics);
    return said;
}

json_t *api_unread_file_json(const char *id, const json_t *request, int64_t created_at, const api_problem *error) {
    json_t *file = json_pack("{ss sO? ss so}", "id", id, "name", json_object_get(request, "name"), "status",
                             error ? "failed" : "processing", "created_at", api_time_json(created_at));
    return error ? api_set(file, "error", api_problem_json(error)) : file;
}
