#include "server/jobs/stored_file.h"

#include <string.h>
#include <unistd.h>

#include "server/base/text.h"
#include "server/store/file_bytes.h"

typedef struct {
    text document;
    json_t *request;
} file_copy;

static void copy_file(void *context, const file_row *file) {
    file_copy *copy = context;
    file_add_json(&copy->document, file);
    copy->request = json_loads(file->request, 0, NULL);
}

static bool is_ready(const file_kind *kind, const char *id, json_t *document, api_problem *problem) {
    if (api_read_problem(json_object_get(document, "error"), problem)) return false;
    return strcmp(json_string_value(json_object_get(document, "status")), "ready") == 0 ||
           api_fail(problem, API_PROCESSING,
                    "the %s %s is still being uploaded or read; wait until its status is ready", kind->name, id);
}

/* The caller releases both, even after a failure. */
static bool find(service *shared, const file_kind *kind, const char *owner, const char *id, json_t **document,
                 json_t **request, api_problem *problem) {
    job_store *jobs = shared->storage.jobs;
    file_copy copy = {0};
    store_status status =
        jobs->find_files(jobs, &(file_query){.owner = owner, .kind = kind->name, .id = id}, copy_file, &copy);
    *document = status == STORE_OK && !copy.document.failed
                    ? json_loadb(copy.document.bytes, copy.document.size, 0, NULL)
                    : NULL;
    *request = copy.request;
    free(copy.document.bytes);
    if (!store_succeeded(status, problem)) return false;
    return *document && *request ? is_ready(kind, id, *document, problem) : api_fail_memory(problem);
}

json_t *stored_file_json(service *shared, const file_kind *kind, const char *owner, const char *id,
                         api_problem *problem) {
    json_t *document = NULL, *request = NULL;
    bool found = find(shared, kind, owner, id, &document, &request, problem);
    json_decref(request);
    if (found) return document;
    json_decref(document);
    return NULL;
}

bool stored_file_open(service *shared, const file_kind *kind, const char *owner, const char *id, file_source *source,
                      api_problem *problem) {
    json_t *document = NULL;
    *source = (file_source){.id = id, .fd = -1};
    bool found = find(shared, kind, owner, id, &document, &source->request, problem);
    json_decref(document);
    return found && store_succeeded(file_bytes_open(&shared->storage, id, &source->fd), problem);
}

void stored_file_close(file_source *source) {
    if (source->fd >= 0) close(source->fd);
    json_decref(source->request);
}
