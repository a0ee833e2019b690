/* Runs jobs in this process, with no data folder. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "api/cloud.h"
#include "api/prior.h"
#include "api/result.h"
#include "server/base/clock.h"
#include "server/base/cores.h"
#include "server/base/id.h"
#include "server/base/memory.h"
#include "server/client/files.h"
#include "server/client/options.h"

enum { TICK_MS = 50, CHUNK_BYTES = 512 << 10 };

typedef struct {
    runner interface;
    const order *given;
    progress_bar *bar;
    sf_pool *pool;
    sf_network *network;
    sf_model *prior;
    api_job job;
    api_cloud_request reading;
    /* Of the present job. */
    char id[ID_SIZE];
    int caches[API_MAX_CLOUDS];
    sf_export_source source;
    sf_model *model;
} local_runner;

/* A task, and a thread that shows its progress and passes an interruption on to it. */
typedef struct {
    sf_task *task;
    progress_bar *bar;
    const char *stage; /* to show in place of the task's own; or NULL */
    sem_t done;
    pthread_t thread;
} watched_task;

static void *watch_task(void *context) {
    watched_task *self = context;
    for (;;) {
        struct timespec next = clock_deadline(TICK_MS);
        if (sem_timedwait(&self->done, &next) == 0) return NULL;
        if (interruption()) sf_task_cancel(self->task);
        sf_progress progress = sf_task_progress(self->task);
        if (self->stage) progress.stage = self->stage;
        if (progress.stage) bar_show(self->bar, progress);
    }
}

static bool task_begin(watched_task *self, local_runner *owner, const char *stage, api_problem *problem) {
    *self = (watched_task){.task = sf_task_new(owner->pool), .bar = owner->bar, .stage = stage};
    sem_init(&self->done, 0, 0);
    if (self->task && pthread_create(&self->thread, NULL, watch_task, self) == 0) return true;
    sf_task_free(self->task);
    api_fail_memory(problem);
    return false;
}

/* Returns whether the status is SF_OK, and fills the problem if not. */
static bool task_end(watched_task *self, sf_status status, api_problem *problem) {
    sem_post(&self->done);
    pthread_join(self->thread, NULL);
    sem_destroy(&self->done);
    if (status != SF_OK) api_fail_task(problem, self->task, status);
    sf_task_free(self->task);
    return status == SF_OK;
}

/* It has no name, so nothing is left however the process ends. Returns -1 with a problem. */
static int open_temporary(api_problem *problem) {
    char folder[PATH_MAX] = "", path[PATH_MAX + 16];
    uv_os_tmpdir(folder, &(size_t){sizeof folder});
    snprintf(path, sizeof path, "%s/scanfit-XXXXXX", folder);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        api_fail(problem, API_INTERNAL, "cannot make a file in %.300s: %s; set TMPDIR", folder, strerror(errno));
    else
        unlink(path);
    return file;
}

static bool import(local_runner *self, const char *path, api_problem *problem) {
    int cache = open_temporary(problem);
    if (cache < 0) return false;
    self->caches[self->source.cache_count++] = cache;
    int file = input_open(path, problem);
    if (file < 0) return false;
    watched_task work;
    sf_cloud_info info;
    bool imported = task_begin(&work, self, "reading", problem) &&
                    task_end(&work, sf_cloud_import(work.task, file, &self->reading.import, cache, &info), problem);
    close(file);
    return imported;
}

static json_t *fit(local_runner *self, api_problem *problem) {
    watched_task work;
    self->source.labels = open_temporary(problem);
    if (self->source.labels < 0 || !task_begin(&work, self, NULL, problem)) return NULL;
    api_job_means means = {.caches = self->caches,
                           .cache_count = self->source.cache_count,
                           .prior = self->prior,
                           .network = self->network,
                           .memory = memory_for_jobs(self->given->memory_mb),
                           .labels_file = self->source.labels};
    sf_status status = api_job_run(work.task, &self->job, &means, &self->model);
    json_t *result = status == SF_OK ? api_result_json(self->model, work.task) : NULL;
    task_end(&work, status == SF_OK && !result ? SF_NO_MEMORY : status, problem);
    return result;
}

static json_t *run(runner *base, cloud_group clouds, const char *name, api_problem *problem) {
    local_runner *self = (local_runner *)base;
    id_new(self->id);
    self->source = (sf_export_source){.id = self->id,
                                      .name = name,
                                      .time = time(NULL),
                                      .caches = self->caches,
                                      .region = self->job.region,
                                      .labels = -1};
    for (size_t i = 0; i < clouds.count; i++) {
        if (import(self, clouds.paths[i], problem)) continue;
        if (clouds.count > 1) blame_file(clouds.paths[i], problem);
        return NULL;
    }
    return fit(self, problem);
}

static sf_status copy_export(sf_export *made, FILE *file) {
    char *chunk = malloc(CHUNK_BYTES);
    sf_status status = chunk ? SF_OK : SF_NO_MEMORY;
    for (size_t size = 1; status == SF_OK && size > 0;) {
        status = interruption() ? SF_CANCELED : sf_export_read(made, chunk, CHUNK_BYTES, &size);
        if (status == SF_OK && fwrite(chunk, 1, size, file) != size) status = SF_IO_ERROR;
    }
    free(chunk);
    return status;
}

static bool export(runner *base, const sf_export_format *format, FILE *file, api_problem *problem) {
    local_runner *self = (local_runner *)base;
    self->source.model = self->model;
    watched_task work;
    if (!task_begin(&work, self, "writing", problem)) return false;
    sf_export *made = NULL;
    sf_status status = sf_export_open(work.task, format, &self->source, &made);
    if (status == SF_OK) status = copy_export(made, file);
    sf_export_free(made);
    return task_end(&work, status, problem);
}

static bool end_job(runner *base, bool saved, api_problem *problem) {
    (void)saved, (void)problem;
    local_runner *self = (local_runner *)base;
    while (self->source.cache_count > 0) close(self->caches[--self->source.cache_count]);
    if (self->source.labels >= 0) close(self->source.labels);
    sf_model_free(self->model);
    self->model = NULL;
    return true;
}

static void close_runner(runner *base) {
    local_runner *self = (local_runner *)base;
    api_job_release(&self->job);
    sf_model_free(self->prior);
    sf_network_free(self->network);
    sf_pool_free(self->pool);
    free(self);
}

static bool load_prior(local_runner *self, api_problem *problem) {
    const char *format = NULL;
    watched_task work;
    int file = input_open(self->given->prior, problem);
    if (file < 0) return false;
    bar_start_job(self->bar, 0, self->given->prior);
    bool begun = task_begin(&work, self, "reading", problem);
    bool loaded = begun && api_prior_import(work.task, file, SF_UNIT_UNKNOWN, &self->prior, &format, problem);
    if (begun) task_end(&work, SF_OK, problem);
    close(file);
    return loaded;
}

static bool load_network(local_runner *self, api_problem *problem) {
    watched_task work;
    return task_begin(&work, self, NULL, problem) &&
           task_end(&work, sf_network_load(work.task, self->given->model, &self->network), problem);
}

runner *local_runner_open(const order *given, progress_bar *bar, api_problem *problem) {
    local_runner *self = calloc(1, sizeof *self);
    if (!self) {
        api_fail_memory(problem);
        return NULL;
    }
    self->interface = (runner){run, export, end_job, .close = close_runner};
    self->given = given;
    self->bar = bar;
    self->pool = sf_pool_new(given->threads ? given->threads : cores_available());
    if ((self->pool || api_fail_memory(problem)) && options_read(given->type, given->options, &self->job, problem) &&
        api_read_cloud_request(given->about_clouds, &self->reading, problem) &&
        (!given->model || load_network(self, problem)) &&
        (!given->prior || load_prior(self, problem) || blame_file(given->prior, problem)))
        return &self->interface;
    close_runner(&self->interface);
    return NULL;
}
