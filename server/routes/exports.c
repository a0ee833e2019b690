/* Exports and previews. Each is made on its connection's own thread, as fast as the client takes it, and no request
 * waits for that. */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "api/json.h"
#include "api/model.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/jobs/clouds.h"
#include "server/routes/jobs.h"
#include "server/routes/routes.h"

enum {
    CHUNK_BYTES = 512 << 10,
    NAME_BYTES = 120, /* of a job's name that go into its file's */
    USUAL_PREVIEW_POINTS = 1000000,
    MAX_PREVIEW_POINTS = 5000000,
};

/* Bytes of memory for each byte of a result and each point of a preview: at the start, and then while it is sent. */
enum { PARSED_RESULT = 12, KEPT_RESULT = 2, LOADED_POINT = 120, KEPT_POINT = 20 };
/* However few points a preview has, it chooses them from as many as one of this size does. */
enum { LEAST_LOADED_POINTS = 1 << 18 };

typedef struct {
    request *current; /* only until the reply begins */
    const sf_export_format *format;
    bool needs_model;
    /* From the job's row. */
    job_status status;
    char id[ID_SIZE], labels_key[2 * ID_SIZE];
    char *result;
    size_t result_bytes;
    json_t *request;
    uint64_t request_memory;
    /* What the export borrows. */
    api_job job;
    sf_model *model;
    cloud_caches caches;
    sf_export_source source;
    sf_export *file;
} download;

static void free_download(void *context) {
    download *self = context;
    sf_export_free(self->file);
    if (self->source.labels >= 0) close(self->source.labels);
    clouds_close(&self->caches);
    sf_model_free(self->model);
    api_job_release(&self->job);
    json_decref(self->request);
    free(self->result);
    free(self);
}

/* The status line has gone, so all that a failure can do is cut the reply short, which a client notices. */
static ssize_t read_download(void *context, uint64_t position, char *buffer, size_t capacity) {
    (void)position;
    download *self = context;
    size_t size = 0;
    if (sf_export_read(self->file, buffer, capacity, &size) == SF_OK)
        return size ? (ssize_t)size : MHD_CONTENT_READER_END_OF_STREAM;
    log_error("the %s export of job %s broke off", self->format->name, self->id);
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

static bool find_format(request *current, download *self) {
    char names[SF_MESSAGE_SIZE] = "";
    for (size_t i = 0; (self->format = sf_export_format_at(i)); i++) {
        self->needs_model = !self->format->needs_points;
        if (strcmp(self->format->name, current->format) == 0) return true;
        api_list_word(names, self->format->name);
    }
    return api_fail(&current->problem, API_NOT_FOUND, "there is no export format \"%s\"; there are %s", current->format,
                    names);
}

static bool hold_memory(const download *self) {
    size_t points = self->source.preview_points ? MAX(self->source.preview_points, LEAST_LOADED_POINTS) : 0;
    return request_hold_memory(self->current, CHUNK_BYTES + self->request_memory + PARSED_RESULT * self->result_bytes +
                                                  LOADED_POINT * points);
}

/* The store waits for a visitor, so the result is only copied here, and only if there is room. */
static void keep_row(void *context, const job_row *job) {
    download *self = context;
    self->status = job->status;
    self->request_memory = api_json_memory(job->request, strlen(job->request));
    self->result_bytes = job->result ? strlen(job->result) : 0;
    if (job->status != JOB_SUCCEEDED || !hold_memory(self)) return;
    self->source.time = job->finished_at / 1000;
    self->request = json_loads(job->request, 0, NULL);
    self->result = job->result ? strdup(job->result) : NULL;
    snprintf(self->id, sizeof self->id, "%s", job->id);
    if (job->labels) snprintf(self->labels_key, sizeof self->labels_key, "%s", job->labels);
}

static bool find_job(request *current, download *self) {
    if (!(self->needs_model ? job_find_result : job_find)(current, keep_row, self)) return false;
    if (self->status != JOB_SUCCEEDED)
        return api_fail(&current->problem, API_NO_RESULT,
                        "only a job that has succeeded has exports and a preview; this one's status is %s",
                        job_status_name(self->status));
    if (current->memory_wanted) return false; /* so nothing was copied */
    if (!self->request) return api_fail_memory(&current->problem);
    if (!api_read_job(self->request, &self->job, &current->problem)) return false;
    self->source.id = self->id;
    self->source.name = self->job.name && self->job.name[0] ? self->job.name : self->id;
    self->source.region = self->job.region;
    return true;
}

static bool read_result(request *current, download *self) {
    sf_task *task = self->result ? sf_task_new(current->shared->pool) : NULL;
    if (!task) return api_fail_memory(&current->problem);
    bool read = api_result_read(task, self->result, strlen(self->result), &self->model, &current->problem);
    sf_task_free(task);
    free(self->result);
    self->result = NULL;
    self->source.model = self->model;
    return read;
}

static void ignore_file(void *context, const file_row *file) {
    (void)context, (void)file;
}

static store_status find_cloud(const request *current, const char *id) {
    job_store *jobs = current->shared->storage.jobs;
    file_query query = {.owner = current->owner, .kind = CLOUD_KIND, .id = id};
    return jobs->find_files(jobs, &query, ignore_file, NULL);
}

static bool find_points(request *current, download *self) {
    const storage *stores = &current->shared->storage;
    for (size_t i = 0; i < self->job.clouds.count; i++) {
        store_status status = find_cloud(current, self->job.clouds.ids[i]);
        if (status == STORE_MISSING)
            return api_fail(&current->problem, API_NO_RESULT,
                            "the points are gone, as cloud %s was deleted; the labels and the other exports remain",
                            self->job.clouds.ids[i]);
        if (!store_succeeded(status, &current->problem)) return false;
    }
    return request_found(current, stores->blobs->open(stores->blobs, self->labels_key, &self->source.labels), "job");
}

static sf_status try_export(request *current, download *self, sf_task *task, bool stale) {
    clouds_close(&self->caches);
    if (self->format->needs_points &&
        !clouds_open(current->shared, task, current->owner, &self->job, stale, &self->caches, &current->problem))
        return SF_IO_ERROR;
    self->source.caches = self->caches.files;
    self->source.cache_count = self->caches.count;
    sf_status status = sf_export_open(task, self->format, &self->source, &self->file);
    if (status != SF_OK) api_fail_task(&current->problem, task, status);
    return status;
}

static bool hold_files(request *current, const download *self) {
    size_t count = self->format->needs_points ? self->job.clouds.count : 0;
    return count <= 1 || request_hold_files(current, count - 1);
}

static bool open_export(request *current, download *self) {
    if (!hold_memory(self) || !hold_files(current, self)) return false;
    sf_task *task = sf_task_new(current->shared->pool);
    if (!task) return api_fail_memory(&current->problem);
    sf_status status = try_export(current, self, task, false);
    if (status == SF_STALE_CACHE) status = try_export(current, self, task, true);
    sf_task_free(task);
    quota_give_back(&current->memory, CHUNK_BYTES + self->request_memory + KEPT_RESULT * self->result_bytes +
                                          KEPT_POINT * self->source.preview_points);
    return status == SF_OK;
}

/* The name is the user's, so only letters, digits and dashes reach the header. */
static bool name_file(request *current, const download *self) {
    char name[NAME_BYTES], header[2 * NAME_BYTES];
    snprintf(name, sizeof name, "%s", self->source.name);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && (*c != '-' || c == name)) *c = '_';
    snprintf(header, sizeof header, "attachment; filename=\"%s.%s\"", name, self->format->name);
    return reply_header(current, MHD_HTTP_HEADER_CONTENT_DISPOSITION, header);
}

static bool open_from_job(request *current, download *self) {
    return find_job(current, self) && (!self->format->needs_points || find_points(current, self)) &&
           (!self->needs_model || read_result(current, self)) && open_export(current, self);
}

static bool open_job_export(request *current, download *self) {
    return find_format(current, self) && open_from_job(current, self);
}

static bool choose_preview(request *current, download *self) {
    self->format = sf_preview_format();
    const char *given = request_query(current, "points");
    long long points = USUAL_PREVIEW_POINTS;
    if (given && (!text_to_whole(given, &points) || points < 1 || points > MAX_PREVIEW_POINTS))
        return api_fail(&current->problem, API_INVALID, "points must be from 1 to %d, not \"%.40s\"",
                        MAX_PREVIEW_POINTS, given);
    uint64_t room = memory_for_requests(current->shared->settings.memory_mb) / LOADED_POINT;
    self->source.preview_points = (uint64_t)points < room ? (size_t)points : room;
    return true;
}

static bool open_job_preview(request *current, download *self) {
    self->needs_model = true;
    return choose_preview(current, self) && open_from_job(current, self);
}

static bool open_cloud_preview(request *current, download *self) {
    self->job.clouds.ids[self->job.clouds.count++] = self->source.name = current->id;
    return choose_preview(current, self) && request_found(current, find_cloud(current, current->id), CLOUD_KIND) &&
           open_export(current, self);
}

static bool reply_download(request *self, bool (*open)(request *current, download *made)) {
    download *made = calloc(1, sizeof *made);
    if (!made) return api_fail_memory(&self->problem);
    made->current = self;
    made->source.labels = -1;
    if (open(self, made))
        return reply_stream(self, made->format->media_type, CHUNK_BYTES, read_download, made, free_download) &&
               name_file(self, made);
    free_download(made);
    return false;
}

bool get_export(request *self) {
    return reply_download(self, open_job_export);
}

bool get_job_preview(request *self) {
    return reply_download(self, open_job_preview);
}

bool get_cloud_preview(request *self) {
    return reply_download(self, open_cloud_preview);
}
