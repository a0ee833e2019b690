/* Runs jobs on a service: a submission for each, then long polls, which pass through any proxy. */
#include <unistd.h>
#include <uv.h>

#include "server/client/files.h"
#include "server/client/submission.h"

enum {
    JOB_PATH_SIZE = sizeof "/v1/jobs/" + REMOTE_ID_SIZE,
    PAUSE_MS = 20, /* between polls, in case they come back at once */
};

typedef struct {
    runner interface;
    const order *given;
    connection service;
    char id[REMOTE_ID_SIZE], path[JOB_PATH_SIZE]; /* of the present job */
    bool ended;
} remote_runner;

static bool can_read(const char *path, api_problem *problem) {
    int file = input_open(path, problem);
    return file >= 0 && close(file) == 0;
}

static bool submit(remote_runner *self, cloud_group clouds, const char *name, api_problem *problem) {
    for (size_t i = 0; i < clouds.count; i++)
        if (!can_read(clouds.paths[i], problem)) return clouds.count > 1 && blame_file(clouds.paths[i], problem);
    if (!submission_send(&self->service, self->given, clouds, name, self->id, problem)) {
        self->interface.stuck = !blames_input(problem);
        return false;
    }
    snprintf(self->path, sizeof self->path, "/v1/jobs/%s", self->id);
    self->interface.job_id = self->id;
    return true;
}

static json_t *get_job(remote_runner *self, api_problem *problem) {
    http_call call = {"GET", self->path,
                      .headers = {self->service.bar->enabled ? "Prefer: wait=0.1" : "Prefer: wait=20"}};
    if (connection_insist(&self->service, &call, problem) && !call.reply)
        connection_fail_foreign(&self->service, problem);
    self->interface.stuck = self->service.is_away;
    return call.reply;
}

/* Returns the job once it has ended. */
static json_t *await_job(remote_runner *self, api_problem *problem) {
    for (json_t *job; (job = get_job(self, problem)); uv_sleep(PAUSE_MS)) {
        sf_progress progress;
        self->ended = json_unpack(job, "{sn s{sF ss}}", "finished_at", "progress", "fraction", &progress.fraction,
                                  "stage", &progress.stage) != 0;
        if (self->ended) return job;
        bar_show(self->service.bar, progress);
        json_decref(job);
    }
    return NULL;
}

static json_t *run(runner *base, cloud_group clouds, const char *name, api_problem *problem) {
    remote_runner *self = (remote_runner *)base;
    base->job_id = NULL;
    self->ended = false;
    json_t *job = submit(self, clouds, name, problem) ? await_job(self, problem) : NULL;
    json_t *result = json_incref(json_object_get(job, "result"));
    if (job && !result && !api_read_problem(json_object_get(job, "error"), problem))
        api_fail(problem, API_INTERNAL, "job %s was canceled on the service", self->id);
    json_decref(job);
    return result;
}

static bool export(runner *base, const sf_export_format *format, FILE *file, api_problem *problem) {
    remote_runner *self = (remote_runner *)base;
    char path[2 * JOB_PATH_SIZE];
    snprintf(path, sizeof path, "%s/export/%s", self->path, format->name);
    return connection_insist(&self->service, &(http_call){"GET", path, .download = file, .stage = "fetching"}, problem);
}

/* Deleting a job also cancels it. A result stays on the service unless it is safely here. */
static bool end_job(runner *base, bool saved, api_problem *problem) {
    remote_runner *self = (remote_runner *)base;
    bool unwanted = self->ended ? self->given->deletes && saved : interruption() != 0;
    if (!base->job_id || !unwanted) return true;
    if (connection_send(&self->service, &(http_call){"DELETE", self->path, .despite_interruption = true}, problem))
        return true;
    api_problem cause = *problem;
    return api_fail(problem, API_INTERNAL, "cannot delete job %s: %s", self->id, cause.detail);
}

static void close_runner(runner *base) {
    connection_close(&((remote_runner *)base)->service);
    free(base);
}

runner *remote_runner_open(const order *given, progress_bar *bar, api_problem *problem) {
    remote_runner *self = calloc(1, sizeof *self);
    if (!self) {
        api_fail_memory(problem);
        return NULL;
    }
    self->interface = (runner){run, export, end_job, .close = close_runner};
    self->given = given;
    if (connection_open(&self->service, given->server, bar, problem) &&
        (!given->prior || can_read(given->prior, problem) || blame_file(given->prior, problem)))
        return &self->interface;
    close_runner(&self->interface);
    return NULL;
}
