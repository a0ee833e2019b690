/* Clouds and priors, which differ only in how they are read. */
#include "server/routes/files.h"

#include "api/file.h"
#include "server/http/header.h"
#include "server/jobs/clouds.h"
#include "server/jobs/priors.h"
#include "server/jobs/upload.h"
#include "server/routes/page.h"
#include "server/routes/routes.h"

static const char *query_value(const void *self, const char *name) {
    return request_query(self, name);
}

/* The readers recognise gzip by its content, so an encoded body is stored as it comes. */
static bool begin_file(request *self, const file_kind *kind) {
    bool gzipped = false;
    if (!request_read_encoding(self, &gzipped)) return false;
    file_upload *upload = self->state = malloc(sizeof *upload);
    if (!upload) return api_fail_memory(&self->problem);
    return upload_begin(self->shared, api_file_request_json(query_value, self), upload, &self->problem) &&
           kind->check(upload->request, &self->problem);
}

bool post_cloud_begin(request *self) {
    return begin_file(self, &CLOUD_FILES);
}

bool post_prior_begin(request *self) {
    return begin_file(self, &PRIOR_FILES);
}

bool post_file_receive(request *self, const char *bytes, size_t size) {
    const file_upload *upload = self->state;
    return store_succeeded(spool_write(upload->content, bytes, size), &self->problem);
}

static bool explain_refusal(request *self) {
    if (self->problem.kind != API_BAD_INPUT ||
        !header_is(request_header(self, MHD_HTTP_HEADER_CONTENT_TYPE), "multipart/form-data"))
        return false;
    return api_fail(&self->problem, API_BAD_INPUT,
                    "the body is a form; send the file itself, as with curl --data-binary @FILE, or post the form to "
                    "/v1/jobs");
}

static bool post_file(request *self, const file_kind *kind) {
    file_upload *upload = self->state;
    job_store *jobs = self->shared->storage.jobs;
    if (!upload_ingest(self->shared, kind, self->owner, upload, &self->problem)) return explain_refusal(self);
    upload->kept = store_succeeded(jobs->add_file(jobs, &upload->row), &self->problem);
    if (!upload->kept) return false;
    text body = {0};
    file_add_json(&body, &upload->row);
    return reply_text(self, MHD_HTTP_CREATED, JSON_TYPE, &body) && reply_location(self, kind->collection, upload->id);
}

bool post_cloud(request *self) {
    return post_file(self, &CLOUD_FILES);
}

bool post_prior(request *self) {
    return post_file(self, &PRIOR_FILES);
}

void post_file_end(request *self) {
    upload_release(self->shared, self->state);
    free(self->state);
}

static void add_item(void *list, const file_row *file) {
    text *body = page_item(list, file->position);
    if (body) file_add_json(body, file);
}

static bool list_files(request *self, const char *kind) {
    job_store *jobs = self->shared->storage.jobs;
    page list;
    if (!page_begin(self, &list)) return false;
    file_query query = {.owner = self->owner, .kind = kind, .before = list.before, .limit = list.to_fetch};
    return page_reply(self, &list, jobs->find_files(jobs, &query, add_item, &list));
}

static bool get_file(request *self, const char *kind) {
    job_store *jobs = self->shared->storage.jobs;
    text body = {0};
    file_query query = {.owner = self->owner, .kind = kind, .id = self->id};
    store_status status = jobs->find_files(jobs, &query, file_add_json, &body);
    return reply_text(self, MHD_HTTP_OK, JSON_TYPE, &body) && request_found(self, status, kind);
}

bool file_delete(request *self, const char *kind) {
    storage *stores = &self->shared->storage;
    store_status status = stores->jobs->remove_file(stores->jobs, self->owner, kind, self->id);
    if (status == STORE_CONFLICT)
        return api_fail(&self->problem, API_IN_USE, "an unfinished job needs this %s; wait for it, or cancel it", kind);
    if (!request_found(self, status, kind)) return false;
    storage_discard(stores, self->id);
    return reply_empty(self);
}

bool list_clouds(request *self) {
    return list_files(self, CLOUD_KIND);
}

bool get_cloud(request *self) {
    return get_file(self, CLOUD_KIND);
}

bool delete_cloud(request *self) {
    return file_delete(self, CLOUD_KIND);
}

bool list_priors(request *self) {
    return list_files(self, PRIOR_KIND);
}

bool get_prior(request *self) {
    return get_file(self, PRIOR_KIND);
}

bool delete_prior(request *self) {
    return file_delete(self, PRIOR_KIND);
}
