#include "server/uploads/reading.h"

#include <sys/param.h>
#include <unistd.h>
#include <uv.h>

#include "api/file.h"
#include "api/json.h"
#include "server/base/log.h"
#include "server/store/file_bytes.h"

enum {
    MAX_DEATHS = 3, /* one or two may be chance, but a file that kills its reader must not do so for ever */
    /* After a fault of the service's own, the pause grows by this much each time, up to a limit. */
    RETRY_MS = 2000,
    MOST_RETRY_STEPS = 300,
    MAX_ATTEMPTS = 45, /* about half an hour's, for a fault that waiting is not known to mend */
    WRITE_AGAIN_MS = 500,
};

static void take(void *context, const upload_row *upload) {
    upload_reading *self = context;
    snprintf(self->lease.id, sizeof self->lease.id, "%s", upload->id);
    snprintf(self->lease.owner, sizeof self->lease.owner, "%s", upload->owner);
    self->lease.attempt = upload->attempt;
    self->kind = file_kind_named(upload->kind);
    self->request = json_loads(upload->request, 0, NULL);
    self->created_at = upload->created_at;
    self->deaths = upload->deaths;
}

bool reading_claim(upload_reading *self, service *shared, bool even_suspects) {
    *self = (upload_reading){.shared = shared, .task = sf_task_new(shared->pool)};
    return self->task && upload_claim(shared->storage.rows, even_suspects, take, self) == STORE_OK;
}

void reading_abandon(upload_reading *self) {
    self->abandoned = true;
    sf_task_cancel(self->task);
}

void reading_release(upload_reading *self) {
    sf_task_free(self->task);
    json_decref(self->request);
}

static bool read_file(upload_reading *self, file_reading *found, api_problem *problem) {
    if (!self->request) return api_fail_memory(problem);
    if (self->deaths >= MAX_DEATHS)
        return api_fail(problem, API_CRASHED,
                        "the service died %d times while it read this file; if it ran out of memory, give it more",
                        MAX_DEATHS);
    file_source source = {self->lease.id, self->request, -1, self->created_at};
    bool read = store_succeeded(file_bytes_open(&self->shared->storage, source.id, &source.fd), problem) &&
                file_kind_read(self->kind, self->shared, self->lease.owner, self->task, &source, found, problem);
    if (source.fd >= 0) close(source.fd);
    return read;
}

/* Whether to write again, after a pause. A lease that was left to run out would count as a death. */
static bool waits_out(const upload_reading *self, store_status status) {
    if ((status != STORE_UNAVAILABLE && status != STORE_FULL) || self->abandoned) return false;
    uv_sleep(WRITE_AGAIN_MS);
    return true;
}

static store_status finish(upload_reading *self, const upload_outcome *outcome) {
    store_status status = STORE_OK;
    do status = upload_finish(self->shared->storage.rows, &self->lease, outcome);
    while (status != STORE_FULL && waits_out(self, status));
    return status;
}

static void postpone(upload_reading *self) {
    int delay_ms = MIN(self->lease.attempt, MOST_RETRY_STEPS) * RETRY_MS;
    while (waits_out(self, upload_postpone(self->shared->storage.rows, &self->lease, delay_ms))) continue;
}

static store_status fail(upload_reading *self, const api_problem *problem) {
    if (self->abandoned) return STORE_CONFLICT;
    bool may_pass = api_problem_status(problem) != 422 && problem->kind != API_CRASHED;
    /* However long a store is full or out of reach, the file must not pay for it. */
    bool will_pass = problem->kind == API_NOT_READY || api_problem_status(problem) == 507;
    if (will_pass || (may_pass && self->lease.attempt < MAX_ATTEMPTS)) {
        log_line("the upload %s will be read later: %s", self->lease.id, problem->detail);
        return STORE_FAILED;
    }
    char *document = api_dump(api_unread_file_json(self->lease.id, self->request, self->created_at, problem));
    if (!document) return STORE_FAILED;
    store_status status = finish(self, &(upload_outcome){.failed = true, .document = document});
    if (status == STORE_OK) log_line("the upload %s failed: %s", self->lease.id, problem->detail);
    free(document);
    return status;
}

void reading_run(upload_reading *self) {
    file_reading found = {0};
    api_problem problem;
    bool read = read_file(self, &found, &problem);
    store_status status = read ? finish(self, &(upload_outcome){false, found.document, found.content, found.points})
                               : fail(self, &problem);
    if (status != STORE_OK) postpone(self);
    /* The parts of a file that failed, or the cache of one that was deleted meanwhile. */
    if (!read || status != STORE_OK) storage_discard(&self->shared->storage, self->lease.id);
    free(found.document);
    free(found.content);
}
