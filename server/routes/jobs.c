#include "server/routes/jobs.h"

#include <math.h>
#include <string.h>

#include "api/job.h"
#include "api/json.h"
#include "server/base/clock.h"
#include "server/http/header.h"
#include "server/http/links.h"
#include "server/routes/page.h"
#include "server/routes/routes.h"

enum { MAX_WAIT_SECONDS = 3600 };

static bool is_reconstruction(const job_row *job) {
    char name[JOB_TYPE_SIZE];
    job_request_type(job->request, name);
    const api_job_type *type = api_job_type_named(name);
    return type && type->reconstructs;
}

static json_t *export_links(const job_row *job) {
    json_t *links = json_object();
    const sf_export_format *format = NULL;
    for (size_t i = 0; (format = sf_export_format_at(i)); i++)
        if (!format->needs_runs || is_reconstruction(job))
            links = api_set(links, format->name, json_sprintf("/v1/jobs/%s/export/%s", job->id, format->name));
    return links;
}

static json_t *state_json(const job_row *job, const caller *who) {
    json_t *links = json_pack("{ss+ ss++ ss++ ss++ so}", "self", "/v1/jobs/", job->id, "events", "/v1/jobs/", job->id,
                              "/events", "labels", "/v1/jobs/", job->id, "/labels", "preview", "/v1/jobs/", job->id,
                              "/preview", "exports", export_links(job));
    return json_pack("{ss s{sf ss} so so so so}", "status", job_status_name(job->status), "progress", "fraction",
                     job->progress.fraction, "stage", job->progress.stage, "created_at", api_time_json(job->created_at),
                     "started_at", api_time_json(job->started_at), "finished_at", api_time_json(job->finished_at),
                     "links", links_from_paths(who, links));
}

static void add_members(text *body, const char *object) {
    text_add(body, object ? "," : NULL);
    if (object) text_add_bytes(body, object + 1, strlen(object) - 2);
}

/* The stored JSON is spliced in as text, since a result may be megabytes. */
void job_add_json(text *body, const job_row *job, const caller *who) {
    char *state = api_dump(state_json(job, who));
    text_add(body, "{\"id\":\"");
    text_add(body, job->id);
    text_add(body, "\"");
    add_members(body, job->request);
    add_members(body, state);
    if (job->delivery) {
        text_add(body, ",\"delivery\":");
        text_add(body, job->delivery);
    }
    if (job->result || job->error) {
        text_add(body, job->result ? ",\"result\":" : ",\"error\":");
        text_add(body, job->result ? job->result : job->error);
    }
    text_add(body, "}");
    free(state);
}

bool job_find(request *self, job_visitor *visit, void *context) {
    job_store *jobs = self->shared->storage.jobs;
    job_query query = {.owner = self->owner, .id = self->id};
    return request_found(self, jobs->find_jobs(jobs, &query, visit, context), "job");
}

bool job_find_result(request *self, job_visitor *visit, void *context) {
    job_store *jobs = self->shared->storage.jobs;
    job_query query = {.owner = self->owner, .id = self->id, .with_result = true};
    return request_found(self, jobs->find_jobs(jobs, &query, visit, context), "job");
}

typedef struct {
    const caller *who;
    text body;
    bool ended;
} job_view;

static void view_job(void *context, const job_row *job) {
    job_view *view = context;
    view->ended = job_has_ended(job->status);
    view->body.size = 0;
    job_add_json(&view->body, job, view->who);
}

/* RFC 7240 has a server ignore a preference that it cannot read. */
static int preferred_wait_ms(const request *self) {
    char seconds[32];
    if (!header_parameter(request_header(self, "Prefer"), "wait", seconds, sizeof seconds)) return 0;
    return (int)(1000 * fmin(fmax(strtod(seconds, NULL), 0), MAX_WAIT_SECONDS));
}

bool job_reply(request *self, unsigned status, unsigned status_if_waited_out) {
    int wait = preferred_wait_ms(self);
    int64_t deadline = clock_steady_ms() + wait;
    watcher *changes = wait ? watch_begin(self->shared->watch, self->id, true) : NULL;
    job_view view = {.who = &self->caller};
    bool found = job_find_result(self, view_job, &view);
    for (bool waiting = changes; waiting && found && !view.ended;) {
        int64_t left = deadline - clock_steady_ms();
        waiting = left > 0 && watcher_wait(changes, request_socket(self), (int)left) == WATCH_CHANGED;
        /* If the database has gone away, the job as it was is a truer reply than an error. */
        found = job_find_result(self, view_job, &view) || self->problem.kind == API_NOT_READY;
    }
    watcher_free(changes);
    return reply_text(self, wait && view.ended ? status_if_waited_out : status, JSON_TYPE, &view.body) && found;
}

bool get_job(request *self) {
    return job_reply(self, MHD_HTTP_OK, MHD_HTTP_OK);
}

typedef struct {
    page *list;
    const caller *who;
} job_listing;

static void add_item(void *context, const job_row *job) {
    const job_listing *listing = context;
    text *body = page_item(listing->list, job->position);
    if (body) job_add_json(body, job, listing->who);
}

bool list_jobs(request *self) {
    job_store *jobs = self->shared->storage.jobs;
    const char *status = request_query(self, "status");
    if (status && job_status_named(status) == JOB_STATUSES)
        return api_fail(&self->problem, API_INVALID,
                        "status must be queued, running, succeeded, failed or canceled, not \"%.40s\"", status);
    page list;
    if (!page_begin(self, &list)) return false;
    job_query query = {.owner = self->owner,
                       .order = JOBS_NEWEST_FIRST,
                       .status = status,
                       .bound = list.before,
                       .limit = list.to_fetch};
    return page_reply(self, &list, jobs->find_jobs(jobs, &query, add_item, &(job_listing){&list, &self->caller}));
}

bool cancel_job(request *self) {
    job_store *jobs = self->shared->storage.jobs;
    return store_succeeded(jobs->cancel(jobs, self->owner, self->id), &self->problem) && get_job(self);
}

static void note_stoppable(void *stoppable, const job_row *job) {
    *(bool *)stoppable = is_reconstruction(job);
}

bool stop_job(request *self) {
    job_store *jobs = self->shared->storage.jobs;
    bool stoppable = false;
    if (!job_find(self, note_stoppable, &stoppable)) return false;
    if (!stoppable)
        return api_fail(&self->problem, API_INVALID, "only a reconstruct job has a model to stop at; cancel this one");
    return store_succeeded(jobs->ask_to_stop(jobs, self->owner, self->id), &self->problem) && get_job(self);
}

bool delete_job(request *self) {
    storage *stores = &self->shared->storage;
    store_status status = stores->jobs->remove_job(stores->jobs, self->owner, self->id, storage_discard, stores);
    return request_found(self, status, "job") && reply_empty(self);
}
