#include "server/jobs/attempt.h"

#include <string.h>
#include <uv.h>

#include "api/json.h"
#include "api/result.h"
#include "server/base/log.h"
#include "server/base/memory.h"
#include "server/jobs/clouds.h"
#include "server/jobs/priors.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "labels are stored and served as they lie in memory");

enum { RETRY_MS = 500, LABELS_KEY_SIZE = ID_SIZE + sizeof "-2147483648.labels" };

bool attempt_init(attempt *self, service *shared) {
    *self = (attempt){
        .shared = shared, .memory = memory_for_jobs(shared->settings.memory_mb), .task = sf_task_new(shared->pool)};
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

static sf_model *fit(attempt *self, api_problem *problem) {
    json_t *request = self->owner && self->request ? json_loads(self->request, 0, NULL) : NULL;
    if (!request) {
        api_fail_memory(problem);
        return NULL;
    }
    api_job job;
    sf_cloud *cloud = NULL;
    sf_model *prior = NULL, *model = NULL;
    if (api_read_job(request, &job, problem) &&
        (!job.prior || prior_load(self->shared, self->owner, job.prior, &prior, problem)) &&
        clouds_load(self->shared, self->task, self->owner, &job, &cloud, problem)) {
        ((sf_fit_options *)job.options)->network = self->shared->network;
        if (prior) job.type->set_prior(job.options, prior);
        attempt_heed_stop(self);
        sf_status status = job.type->run(self->task, cloud, job.options, &model);
        if (status != SF_OK) api_fail_task(problem, self->task, status);
    }
    sf_cloud_free(cloud);
    sf_model_free(prior);
    api_job_release(&job);
    json_decref(request);
    return model;
}

/* Returns whether the job needs no other outcome. */
static bool store_success(attempt *self, const sf_model *model, api_problem *problem) {
    storage *stores = &self->shared->storage;
    char *result = api_dump(api_result_json(model, self->task));
    if (!result) return api_fail_memory(problem);
    char key[LABELS_KEY_SIZE];
    snprintf(key, sizeof key, "%s-%d.labels", self->lease.job, self->lease.attempt);
    spool *labels = NULL;
    store_status status = spool_new(stores->scratch, &labels);
    if (status == STORE_OK) status = spool_write(labels, model->labels, model->label_count * sizeof *model->labels);
    if (status == STORE_OK) status = stores->blobs->put(stores->blobs, key, labels);
    if (status == STORE_OK)
        status = stores->jobs->finish(stores->jobs, &self->lease, &(job_outcome){result, key, NULL});
    if (status != STORE_OK) storage_discard(stores, key);
    spool_free(labels);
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
        if (status == STORE_OK) log_line("job %s failed: %s", self->lease.job, problem->detail);
        if (status == STORE_OK || status == STORE_CONFLICT) return;
        uv_sleep(RETRY_MS);
    }
}

void attempt_run(attempt *self) {
    api_problem problem;
    sf_model *model = fit(self, &problem);
    if (!model || !store_success(self, model, &problem)) store_failure(self, &problem);
    sf_model_free(model);
}
