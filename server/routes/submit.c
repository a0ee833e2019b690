/* POST /v1/jobs, as JSON or as a form. */
#include <limits.h>
#include <string.h>

#include "api/json.h"
#include "server/http/gunzip.h"
#include "server/http/header.h"
#include "server/routes/form.h"
#include "server/routes/jobs.h"
#include "server/routes/routes.h"
#include "server/webhooks/courier.h"

enum {
    MAX_KEY_BYTES = 255,
    SMALL_BODY_BYTES = 1 << 20, /* is read sooner than the queue is worth asking about twice */
};

typedef struct {
    const char *key; /* the Idempotency-Key, or NULL */
    gunzip *decoder; /* or NULL */
    text json;
    job_form form;                /* has no reader, and no clouds, if the body is JSON */
    char receiver[RECEIVER_SIZE]; /* of its webhook, if it has one */
} submission;

static bool within_json_limit(request *self, uint64_t bytes) {
    return bytes <= API_MAX_JSON_BYTES ||
           api_fail(&self->problem, API_TOO_LARGE,
                    "the JSON is larger than the limit of %d bytes; a file goes in a form, or to /v1/clouds",
                    API_MAX_JSON_BYTES);
}

static bool refuse_for_queue(request *self) {
    return api_fail(&self->problem, API_QUEUE_FULL,
                    "this owner has %d jobs queued, which is the limit; wait, cancel some, or raise --max-queued",
                    self->shared->settings.max_queued);
}

/* Adding the job decides. This only spares a large upload that would be refused. */
static bool check_queue_early(request *self, const char *key) {
    uint64_t bytes = request_declared_bytes(self);
    if (bytes > 0 && bytes <= SMALL_BODY_BYTES) return true;
    job_store *jobs = self->shared->storage.jobs;
    store_status status = jobs->check_queue(jobs, self->owner, key, self->shared->settings.max_queued);
    return status == STORE_CONFLICT ? refuse_for_queue(self) : store_succeeded(status, &self->problem);
}

bool post_job_begin(request *self) {
    const char *key = request_header(self, "Idempotency-Key");
    if (key && (!*key || strlen(key) > MAX_KEY_BYTES))
        return api_fail(&self->problem, API_INVALID, "Idempotency-Key must have 1 to %d bytes", MAX_KEY_BYTES);
    bool gzipped = false;
    if (!request_read_encoding(self, &gzipped) || !check_queue_early(self, key)) return false;
    submission *sent = self->state = calloc(1, sizeof *sent);
    if (!sent) return api_fail_memory(&self->problem);
    sent->key = key;
    sent->decoder = gzipped ? gunzip_new() : NULL;
    if (gzipped && !sent->decoder) return api_fail_memory(&self->problem);
    if (header_is(request_header(self, MHD_HTTP_HEADER_CONTENT_TYPE), "multipart/form-data"))
        return form_begin(&sent->form, self, key != NULL);
    return within_json_limit(self, request_declared_bytes(self));
}

static bool receive_plain(request *self, const char *bytes, size_t size) {
    submission *sent = self->state;
    if (sent->form.reader) return multipart_read(sent->form.reader, bytes, size, &self->problem);
    if (!within_json_limit(self, sent->json.size + size) || !request_hold_json(self, bytes, size)) return false;
    text_add_bytes(&sent->json, bytes, size);
    return !sent->json.failed || api_fail_memory(&self->problem);
}

bool post_job_receive(request *self, const char *bytes, size_t size) {
    const submission *sent = self->state;
    return sent->decoder ? gunzip_read(sent->decoder, self, bytes, size, receive_plain)
                         : receive_plain(self, bytes, size);
}

void post_job_end(request *self) {
    submission *sent = self->state;
    form_release(&sent->form);
    gunzip_free(sent->decoder);
    free(sent->json.bytes);
    free(sent);
}

static json_t *read_body(submission *sent, api_problem *problem) {
    if (sent->decoder && !gunzip_finish(sent->decoder, problem)) return NULL;
    if (!sent->form.reader) return api_parse(sent->json.bytes, sent->json.size, "the body", problem);
    return form_finish(&sent->form, problem) ? json_incref(sent->form.job) : NULL;
}

/* A short part with no file name is most likely a path or an id. */
static bool ingest_part(request *self, const file_kind *kind, file_upload *part) {
    if (upload_ingest(self->shared, kind, self->owner, part, &self->problem)) return true;
    api_problem cause = self->problem;
    if (cause.kind != API_BAD_INPUT || json_object_get(part->request, "name") || part->content->size > PATH_MAX)
        return false;
    return api_fail(&self->problem, cause.kind, "%s; a form takes the file itself, as with curl -F %s=@FILE",
                    cause.detail, kind->name);
}

static bool ingest_clouds(request *self, job_form *form) {
    for (size_t i = 0; i < form->cloud_count; i++) {
        if (ingest_part(self, &CLOUD_FILES, &form->clouds[i])) continue;
        if (form->cloud_count == 1) return false;
        api_problem cause = self->problem;
        const char *name = json_string_value(json_object_get(form->clouds[i].request, "name"));
        return api_fail(&self->problem, cause.kind, "cloud %zu (%.200s): %s", i + 1, name ? name : "unnamed",
                        cause.detail);
    }
    return true;
}

static bool ingest_prior(request *self, job_form *form) {
    if (!json_object_get(form->job, "prior") || ingest_part(self, &PRIOR_FILES, &form->prior)) return true;
    api_problem cause = self->problem;
    return api_fail(&self->problem, cause.kind, "prior: %s", cause.detail);
}

/* A form's files get new ids each time, so their content stands in for those. */
static char *fingerprint(json_t *stored, const job_form *form) {
    json_t *same = json_copy(stored);
    if (form->reader) same = api_set(same, "cloud", json_pack("[OO]", form->checksums, form->about_files));
    if (form->prior.row.id) same = api_set(same, "prior", json_true());
    char *printed = json_dumps(same, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(same);
    return printed;
}

static bool add_job(request *self, job_form *form, const new_job *job) {
    job_store *jobs = self->shared->storage.jobs;
    added_job added = {0};
    store_status status = jobs->add_job(jobs, job, &added);
    if (status == STORE_MISSING) {
        const job_input *missing = &job->inputs[added.missing_input];
        return api_fail(&self->problem, API_INVALID, "there is no %s with the id %.80s", missing->kind, missing->id);
    }
    if (status == STORE_CONFLICT && added.queue_is_full) return refuse_for_queue(self);
    if (status == STORE_CONFLICT)
        return api_fail(&self->problem, API_KEY_REUSED,
                        "this Idempotency-Key came with a different request before, for job %s; use a new key",
                        added.id);
    if (!store_succeeded(status, &self->problem)) return false;
    for (size_t i = 0; i < form->cloud_count; i++) form->clouds[i].kept = strcmp(added.id, job->id) == 0;
    form->prior.kept = strcmp(added.id, job->id) == 0;
    snprintf(self->id, sizeof self->id, "%s", added.id);
    return true;
}

static bool enqueue(request *self, submission *sent, json_t *body, const api_job *checked) {
    job_input inputs[API_MAX_CLOUDS + 1];
    file_row files[API_MAX_CLOUDS + 1];
    size_t input_count = checked->clouds.count, file_count = sent->form.cloud_count;
    for (size_t i = 0; i < checked->clouds.count; i++) inputs[i] = (job_input){checked->clouds.ids[i], CLOUD_KIND};
    for (size_t i = 0; i < sent->form.cloud_count; i++) files[i] = sent->form.clouds[i].row;
    if (checked->prior) inputs[input_count++] = (job_input){checked->prior, PRIOR_KIND};
    if (sent->form.prior.row.id) files[file_count++] = sent->form.prior.row;
    json_t *stored = api_job_request_json(body);
    char id[ID_SIZE], *print = sent->key ? fingerprint(stored, &sent->form) : NULL, *json = api_dump(stored);
    id_new(id);
    new_job job = {id,
                   self->owner,
                   json,
                   sent->key,
                   print,
                   inputs,
                   input_count,
                   files,
                   file_count,
                   api_job_memory(checked),
                   self->shared->settings.max_queued,
                   checked->webhook ? sent->receiver : NULL};
    bool added = json && (print || !sent->key) ? add_job(self, &sent->form, &job) : api_fail_memory(&self->problem);
    free(print);
    free(json);
    return added;
}

bool post_job(request *self) {
    submission *sent = self->state;
    json_t *body = read_body(sent, &self->problem);
    if (!body) return false;
    api_job checked;
    bool added =
        api_read_job(body, &checked, &self->problem) &&
        (!checked.webhook || courier_admits(self->shared->courier, checked.webhook, sent->receiver, &self->problem)) &&
        ingest_prior(self, &sent->form) && ingest_clouds(self, &sent->form) && enqueue(self, sent, body, &checked);
    api_job_release(&checked);
    json_decref(body);
    request_release(self); /* before a wait that may be long */
    return added && job_reply(self, MHD_HTTP_ACCEPTED, MHD_HTTP_CREATED) && reply_location(self, "/v1/jobs", self->id);
}
