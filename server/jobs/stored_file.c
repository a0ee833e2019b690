#include "server/jobs/stored_file.h"

#include <string.h>
#include <unistd.h>

#include "server/store/file_bytes.h"

typedef struct {
    text *whole; /* with the content; NULL if that is not wanted */
    json_t *document, *request;
} file_copy;

static void copy_file(void *context, const file_row *file) {
    file_copy *copy = context;
    if (copy->whole) file_add_json(copy->whole, file);
    copy->document = json_loads(file->document, 0, NULL);
    copy->request = json_loads(file->request, 0, NULL);
}

static bool is_ready(const file_kind *kind, const char *id, json_t *document, api_problem *problem) {
    const char *name = json_string_value(json_object_get(document, "name"));
    api_problem cause;
    if (api_read_problem(json_object_get(document, "error"), &cause))
        return api_fail(problem, cause.kind, "%s %.200s: %s", kind->name, name ? name : id, cause.detail);
    return strcmp(json_string_value(json_object_get(document, "status")), "ready") == 0 ||
           api_fail(problem, API_PROCESSING,
                    "the %s %s is still being uploaded or read; wait until its status is ready", kind->name, id);
}

/* A client may delete the file while another of its requests is reading it. */
static bool is_there(store_status status, const file_kind *kind, const char *id, api_problem *problem) {
    if (status != STORE_MISSING) return store_succeeded(status, problem);
    return api_fail(problem, API_NOT_FOUND, "there is no %s with the id %s", kind->name, id);
}

/* The caller releases the copy's request, even after a failure. */
static bool find(service *shared, const file_kind *kind, const char *owner, const char *id, file_copy *copy,
                 api_problem *problem) {
    job_store *jobs = shared->storage.jobs;
    store_status status =
        jobs->find_files(jobs, &(file_query){.owner = owner, .kind = kind->name, .id = id}, copy_file, copy);
    bool found =
        is_there(status, kind, id, problem) &&
        (copy->document && copy->request ? is_ready(kind, id, copy->document, problem) : api_fail_memory(problem));
    json_decref(copy->document);
    return found;
}

bool stored_file_has_not_failed(service *shared, const file_kind *kind, const char *owner, const char *id,
                                api_problem *problem) {
    file_copy copy = {0};
    bool found = find(shared, kind, owner, id, &copy, problem);
    json_decref(copy.request);
    return found || problem->kind == API_PROCESSING;
}

bool stored_file_text(service *shared, const file_kind *kind, const char *owner, const char *id, text *json,
                      api_problem *problem) {
    file_copy copy = {.whole = json};
    bool found = find(shared, kind, owner, id, &copy, problem);
    json_decref(copy.request);
    return found && (!json->failed || api_fail_memory(problem));
}

bool stored_file_open(service *shared, const file_kind *kind, const char *owner, const char *id, file_source *source,
                      api_problem *problem) {
    file_copy copy = {0};
    bool found = find(shared, kind, owner, id, &copy, problem);
    *source = (file_source){.id = id, .fd = -1, .request = copy.request};
    return found && is_there(file_bytes_open(&shared->storage, id, &source->fd), kind, id, problem);
}

void stored_file_close(file_source *source) {
    if (source->fd >= 0) close(source->fd);
    json_decref(source->request);
}
