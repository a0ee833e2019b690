#include "api/prior.h"

#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "api/document.h"
#include "api/fields.h"
#include "api/json.h"
#include "api/model.h"
#include "api/shape.h"

bool api_read_prior_request(json_t *object, api_prior_request *request, api_problem *problem) {
    static const api_field FIELDS[] = {
        {"name", api_read_name, offsetof(api_prior_request, name), false},
        {"units", api_read_unit, offsetof(api_prior_request, units), false},
        {0},
    };
    *request = (api_prior_request){0};
    return api_read_object(object, NULL, &(api_table){FIELDS, request}, 1, problem);
}

static bool starts_like_json(gzFile file) {
    char head[256] = "";
    gzread(file, head, sizeof head - 1);
    gzrewind(file);
    char first = head[strspn(head, "\xEF\xBB\xBF \t\r\n")];
    return first == '{' || first == '[';
}

static bool read_file(sf_task *task, gzFile file, sf_model **model, api_problem *problem) {
    char *text = malloc(API_MAX_JSON_PRIOR_BYTES + 1); /* only the pages that are used take memory */
    if (!text) return api_fail_memory(problem);
    int size = gzread(file, text, API_MAX_JSON_PRIOR_BYTES + 1), error = Z_OK;
    bool read = false;
    gzerror(file, &error);
    if (error != Z_OK) {
        api_fail(problem, API_BAD_INPUT, "the prior's gzip data are damaged or cut short");
    } else if (size > API_MAX_JSON_PRIOR_BYTES) {
        api_fail(problem, API_PAST_LIMIT, "a JSON prior may have at most %d MiB", API_MAX_JSON_PRIOR_BYTES >> 20);
    } else {
        text[size] = '\0';
        read = api_design_read(task, text, (size_t)size, model, problem);
    }
    free(text);
    return read;
}

static bool read_json(sf_task *task, gzFile file, sf_unit units, sf_model **model, api_problem *problem) {
    if (!read_file(task, file, model, problem)) return false;
    if (units != SF_UNIT_UNKNOWN) (*model)->units = units;
    if ((*model)->shape_count > 0) return true;
    sf_model_free(*model);
    *model = NULL;
    return api_fail(problem, API_BAD_INPUT, "the prior has no shape; the least that it needs is {\"shapes\": [...]}");
}

/* It reads plain files too. NULL on failure. */
static gzFile open_from_start(int source) {
    int copy = lseek(source, 0, SEEK_SET) == 0 ? dup(source) : -1;
    gzFile file = gzdopen(copy, "rb");
    if (!file && copy >= 0) close(copy);
    return file;
}

/* The length that gzip itself records is wrong in a file that is cut short, or has several members. */
uint64_t api_prior_unpacked_bytes(int source, uint64_t enough) {
    gzFile file = open_from_start(source);
    if (!file) return 0;
    char piece[1 << 14];
    uint64_t bytes = 0;
    for (int got; bytes <= enough && !gzdirect(file) && (got = gzread(file, piece, sizeof piece)) > 0;)
        bytes += (uint64_t)got;
    gzclose(file);
    return bytes;
}

bool api_prior_import(sf_task *task, int source, sf_unit units, sf_model **model, const char **format,
                      api_problem *problem) {
    gzFile file = open_from_start(source);
    if (!file) return api_fail_task(problem, task, SF_IO_ERROR);
    *format = "json";
    bool is_json = starts_like_json(file), read = is_json && read_json(task, file, units, model, problem);
    gzclose(file);
    if (is_json) return read;
    sf_status status = sf_prior_import(task, source, units, model, format);
    return status == SF_OK || api_fail_task(problem, task, status);
}

json_t *api_prior_json(const char *id, const char *name, const char *format, const sf_model *model,
                       int64_t created_at) {
    return json_pack("{ss ss? ss ss? ss s{sI sI sI} so so}", "id", id, "name", name, "format", format, "units",
                     sf_unit_name(model->units), "status", "ready", "counts", "shapes", (json_int_t)model->shape_count,
                     "elements", (json_int_t)model->element_count, "skipped", (json_int_t)model->skipped_count,
                     "warnings", api_warnings_json(&model->warnings), "created_at", api_time_json(created_at));
}

static json_t *shape_json(const sf_model *model, size_t index) {
    const sf_shape *shape = &model->shapes[index];
    return api_set(api_design_shape_json(shape), "element", api_text_json(model->elements[shape->element].id));
}

static json_t *element_json(const sf_model *model, size_t index) {
    const sf_element *element = &model->elements[index];
    return api_set(api_element_json(element, "id"), "pipework", json_boolean(element->pipework));
}

static json_t *skipped_json(const sf_model *model, size_t index) {
    const sf_skipped *skipped = &model->skipped[index];
    json_t *item = api_set(api_element_json(&skipped->element, "id"), "reason", api_text_json(skipped->reason));
    return api_set(item, "physical", json_boolean(skipped->physical));
}

char *api_prior_content(sf_task *task, const sf_model *model, api_problem *problem) {
    const api_list lists[] = {{"shapes", model->shape_count, shape_json},
                              {"connections", model->connection_count, api_connection_json},
                              {"elements", model->element_count, element_json},
                              {"skipped", model->skipped_count, skipped_json}};
    return api_dump_lists(task, model, lists, sizeof lists / sizeof *lists, problem);
}
