#include "server/jobs/attempt.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <uv.h>

#include "api/json.h"
#include "api/result.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/jobs/clouds.h"
#include "server/jobs/priors.h"
#include "server/jobs/stored_file.h"

enum { RETRY_MS = 500, LABELS_KEY_SIZE = ID_SIZE + sizeof "-2147483648.labels" };

bool attempt_init(attempt *self, service *shared, uint64_t memory) {
    *self = (attempt){.shared = shared, .memory = memory, .task = sf_task_new(shared->pool)};
    return self->task;
}

void attempt_take(void *context, const job_row *job) {
    attempt *self = context;
    snprintf(self->lease.job, ID_SIZE, "%s", job->id);
    self->lease.attempt = job->attempt;
    self->owner = strdup(job->owner);
    self->request = strdup(job->request);
}

void attempt_release(attempt *self) {
    sf_task_free(self->task);
    free(self->owner);
    free(self->request);
}

void attempt_abandon(attempt *self) {
    self->abandoned = true;
    sf_task_cancel(self->task);
}

void attempt_heed_stop(attempt *self) {
    job_store *jobs = self->shared->storage.jobs;
    if (jobs->must_stop(jobs, &self->lease) == STORE_OK) sf_task_stop(self->task);
}

/* `stale` has the caches rebuilt first. */
static sf_status fit_caches(attempt *self, const api_job *job, api_job_means means, bool stale, sf_model **model,
                            api_problem *problem) {
    cloud_caches caches;
    sf_status status = SF_IO_ERROR;
    if (clouds_open(self->shared, self->task, self->owner, job, stale, &caches, problem)) {
        means.caches = caches.files;
        means.cache_count = caches.count;
        attempt_heed_stop(self);
        status = api_job_run(self->task, job, &means, model);
        if (status != SF_OK) api_fail_task(problem, self->task, status);
    }
    clouds_close(&caches);
    return status;
}

/* A job starts as soon as one of its files fails, when those that it opens first may still be on their way. */
static bool no_cloud_has_failed(const attempt *self, const api_job *job, api_problem *problem) {
    if (job->clouds.count == 1 && !job->prior) return true;
    for (size_t i = 0; i < job->clouds.count; i++)
        if (!stored_file_has_not_failed(self->shared, &CLOUD_FILES, self->owner, job->clouds.ids[i], problem))
            return false;
    return true;
}

static sf_model *fit(attempt *self, spool *labels, api_problem *problem) {
    json_t *request = self->owner && self->request ? json_loads(self->request, 0, NULL) : NULL;
    if (!request) {
        api_fail_memory(problem);
        return NULL;
    }
    api_job job;
    sf_model *prior = NULL, *model = NULL;
    if (api_read_job(request, &job, problem) && no_cloud_has_failed(self, &job, problem) &&
        (!job.prior || prior_load(self->shared, self->owner, job.prior, &prior, problem))) {
        api_job_means means = {
            .prior = prior, .network = self->shared->network, .memory = self->memory, .labels_file = labels->fd};
        if (fit_caches(self, &job, means, false, &model, problem) == SF_STALE_CACHE)
            fit_caches(self, &job, means, true, &model, problem);
    }
    if (model) labels->size = (uint64_t)lseek(labels->fd, 0, SEEK_END);
    sf_model_free(prior);
    api_job_release(&job);
    json_decref(request);
    return model;
}

/* Whether to try again, after a pause. A store that is out of reach is no fault of the job's. */
static bool waits_out(attempt *self, store_status status) {
    if (status != STORE_UNAVAILABLE || self->abandoned) return false;
    uv_sleep(RETRY_MS);
    return true;
}

static void requeue(attempt *self) {
    job_store *jobs = self->shared->storage.jobs;
    if (!self->abandoned) log_line("the job %s goes back in the queue, as a store is out of reach", self->lease.job);
    int tries = 0;
    for (store_status status = STORE_UNAVAILABLE; waits_out(self, status); tries++)
        status = jobs->release(jobs, &self->lease);
    self->lost_bucket = tries == 1 && self->shared->settings.blobs; /* as the database answered at once */
}

/* A node cannot tell whether others reach the bucket. So it holds a result for as long as that took to make, which
 * wastes at most as much again either way, and for at least a lease. */
static int64_t hold_ms(const attempt *self) {
    if (!self->shared->settings.database) return INT64_MAX;
    return MAX(clock_steady_ms() - self->began_at, self->shared->storage.jobs->lease_ms);
}

static store_status put_labels(attempt *self, const char *key, spool *labels) {
    blob_store *blobs = self->shared->storage.blobs;
    for (int64_t hold = hold_ms(self), reached_at = clock_steady_ms();;) {
        store_status status = blobs->put(blobs, key, labels);
        if (status == STORE_UNAVAILABLE && clock_steady_ms() - reached_at >= hold) return status;
        /* A node cannot see that a bucket is full before it has run a job, so it would fail the whole queue in turn. */
        if (status == STORE_FULL && self->shared->settings.blobs) {
            status = STORE_UNAVAILABLE;
            reached_at = clock_steady_ms();
        }
        if (!waits_out(self, status)) return status;
    }
}

/* Returns whether the job needs no other outcome. */
static bool store_success(attempt *self, const sf_model *model, spool *labels, api_problem *problem) {
    storage *stores = &self->shared->storage;
    char *result = api_dump(api_result_json(model, self->task));
    if (!result) return api_fail_memory(problem);
    char key[LABELS_KEY_SIZE];
    snprintf(key, sizeof key, "%s-%d.labels", self->lease.job, self->lease.attempt);
    store_status status = put_labels(self, key, labels);
    if (status == STORE_OK) {
        do status = stores->jobs->finish(stores->jobs, &self->lease, &(job_outcome){result, key, NULL});
        while (waits_out(self, status));
    }
    if (status != STORE_OK) storage_discard(stores, key);
    free(result);
    return status == STORE_CONFLICT || store_succeeded(status, problem);
}

/* Keeps trying while the store is full or out of reach, as the job would otherwise show as running for ever. */
static void store_failure(attempt *self, const api_problem *problem) {
    job_store *jobs = self->shared->storage.jobs;
    while (!self->abandoned) {
        char *error = api_dump(api_problem_json(problem));
        store_status status = error ? jobs->finish(jobs, &self->lease, &(job_outcome){.error = error}) : STORE_FAILED;
        free(error);
        if (status == STORE_OK || status == STORE_CONFLICT) return;
        uv_sleep(RETRY_MS);
    }
}

void attempt_run(attempt *self) {
    api_problem problem;
    spool *labels = NULL;
    self->began_at = clock_steady_ms();
    bool begun = store_succeeded(spool_new(self->shared->storage.scratch, &labels), &problem);
    sf_model *model = begun ? fit(self, labels, &problem) : NULL;
    bool stored = model && store_success(self, model, labels, &problem);
    spool_free(labels);
    if (!stored && problem.kind == API_NOT_READY) requeue(self);
    if (!stored && problem.kind != API_NOT_READY) store_failure(self, &problem);
    sf_model_free(model);
}
