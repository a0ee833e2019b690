#include "server/jobs/queue.h"

#include <sys/queue.h>

#include "api/json.h"
#include "server/base/memory.h"
#include "server/jobs/admission.h"
#include "server/jobs/attempt.h"
#include "server/store/disk.h"

enum {
    PROGRESS_MS = 100,
    RENEWALS_A_LEASE = 6,
    PATROLS_A_LEASE = 15, /* looks for dead nodes, and for jobs that a failed claim left waiting */
};

typedef struct running_job {
    uv_work_t work;
    queue *owner;
    attempt attempt;
    job_lane lane;
    uint64_t estimate; /* bytes */
    sf_progress reported;
    uint64_t reported_at; /* the loop's milliseconds */
    LIST_ENTRY(running_job) link;
} running_job;

struct queue {
    service *shared;
    char node[ID_SIZE];
    char *crash_error; /* JSON */
    uv_async_t wake;
    uv_timer_t progress, patrol;
    LIST_HEAD(, running_job) running;
    admission load;
    atomic_bool any_canceled;
    bool claiming;
    uint64_t rests_until; /* the loop's milliseconds */
};

/* A report is also how a node learns that a job is no longer its own. */
static void report(queue *self, bool even_if_unchanged) {
    job_store *jobs = self->shared->storage.jobs;
    uint64_t now = uv_now(self->wake.loop);
    for (running_job *job = LIST_FIRST(&self->running); job; job = LIST_NEXT(job, link)) {
        attempt_heed_stop(&job->attempt);
        sf_progress progress = sf_task_progress(job->attempt.task);
        bool changed = progress.fraction != job->reported.fraction || progress.stage != job->reported.stage;
        bool due =
            even_if_unchanged || changed || now - job->reported_at >= (uint64_t)jobs->lease_ms / RENEWALS_A_LEASE;
        if (!due || job->attempt.abandoned) continue;
        job->reported = progress;
        job->reported_at = now;
        if (jobs->progress(jobs, &job->attempt.lease, progress) == STORE_CONFLICT) attempt_abandon(&job->attempt);
    }
}

static void on_progress_timer(uv_timer_t *timer) {
    report(timer->data, false);
}

static void free_job(running_job *job) {
    attempt_release(&job->attempt);
    free(job);
}

static void fill_workers(queue *self);

static void work(uv_work_t *request) {
    running_job *job = request->data;
    attempt_run(&job->attempt);
    memory_give_back(job->attempt.shared->settings.memory_mb, job->estimate);
}

static void after_work(uv_work_t *request, int status) {
    (void)status;
    running_job *job = request->data;
    queue *self = job->owner;
    LIST_REMOVE(job, link);
    admission_end(&self->load, job->lane, job->estimate);
    /* Or else this node would take the job again before one that reaches the stores could. */
    if (job->attempt.lost_bucket && self->shared->settings.database)
        self->rests_until = uv_now(self->wake.loop) + (uint64_t)self->shared->storage.jobs->lease_ms;
    free_job(job);
    if (queue_is_idle(self)) uv_timer_stop(&self->progress);
    fill_workers(self);
}

static void take(void *context, const job_row *row) {
    running_job *job = context;
    job->estimate = row->memory;
    attempt_take(&job->attempt, row);
}

static store_status start(queue *self, const job_claim *claim) {
    job_store *jobs = self->shared->storage.jobs;
    running_job *job = calloc(1, sizeof *job);
    if (!job) return STORE_FAILED;
    /* The same for every job, so that whether one is thinned does not depend on what else runs. */
    bool made = attempt_init(&job->attempt, self->shared, admission_largest_grant(&self->load));
    store_status status = made ? jobs->claim(jobs, claim, take, job) : STORE_FAILED;
    if (status != STORE_OK) {
        free_job(job);
        return status;
    }
    job->owner = self;
    job->lane = claim->lane;
    job->work.data = job;
    if (queue_is_idle(self)) uv_timer_start(&self->progress, on_progress_timer, PROGRESS_MS, PROGRESS_MS);
    LIST_INSERT_HEAD(&self->running, job, link);
    admission_start(&self->load, job->lane, job->estimate);
    uv_queue_work(self->wake.loop, &job->work, work, after_work);
    return STORE_OK;
}

static bool start_next(queue *self) {
    job_store *jobs = self->shared->storage.jobs;
    job_lane_heads waiting;
    if (!admission_has_free_worker(&self->load) || jobs->lane_heads(jobs, &waiting) != STORE_OK) return false;
    /* On a full disk a job could only fail, and the whole queue would be lost in moments. */
    if (!disk_has_room(self->shared->storage.scratch, 0)) return false;
    job_claim claim = {.node = self->node};
    while (admission_choose(&self->load, &waiting, &claim)) {
        store_status status = start(self, &claim);
        if (status != STORE_MISSING) return status == STORE_OK;
        waiting.any[claim.lane] = false; /* another node was quicker */
    }
    return false;
}

static void fill_workers(queue *self) {
    while (self->claiming && uv_now(self->wake.loop) >= self->rests_until && start_next(self)) continue;
}

static void on_wake(uv_async_t *wake) {
    queue *self = wake->data;
    if (atomic_exchange(&self->any_canceled, false)) report(self, true);
    fill_workers(self);
}

void queue_recover(queue *self) {
    job_store *jobs = self->shared->storage.jobs;
    jobs->recover(jobs, self->node, self->crash_error);
}

static void on_patrol(uv_timer_t *timer) {
    queue_recover(timer->data);
    fill_workers(timer->data);
}

void queue_notify(queue *self, job_status status) {
    if (status == JOB_CANCELED) self->any_canceled = true;
    if (status == JOB_CANCELED || status == JOB_QUEUED) uv_async_send(&self->wake);
}

static char *crash_error(int deaths) {
    api_problem problem;
    api_fail(
        &problem, API_CRASHED,
        "the service died %d times while this was its only running job, so the job will not run again. If it ran out "
        "of memory, give it more, or fit fewer points with the option region or spacing",
        deaths);
    return api_dump(api_problem_json(&problem));
}

queue *queue_new(service *shared, uv_loop_t *loop) {
    char workers[16];
    snprintf(workers, sizeof workers, "%d", shared->settings.workers);
    queue *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->shared = shared;
    self->claiming = shared->settings.role != ROLE_API;
    self->load =
        (admission){.workers = shared->settings.workers, .memory = memory_for_jobs(shared->settings.memory_mb)};
    self->crash_error = crash_error(shared->storage.jobs->fatal_deaths);
    /* The variable is libuv's only setting for the size of its pool. */
    if (!self->crash_error || uv_os_setenv("UV_THREADPOOL_SIZE", workers) != 0 ||
        uv_async_init(loop, &self->wake, on_wake) != 0) {
        free(self->crash_error);
        free(self);
        return NULL;
    }
    id_new(self->node);
    uv_timer_init(loop, &self->progress);
    uv_timer_init(loop, &self->patrol);
    self->wake.data = self->progress.data = self->patrol.data = self;
    uv_timer_start(&self->patrol, on_patrol, 0, (uint64_t)shared->storage.jobs->lease_ms / PATROLS_A_LEASE);
    return self;
}

void queue_drain(queue *self) {
    self->claiming = false;
}

bool queue_is_idle(const queue *self) {
    return LIST_EMPTY(&self->running);
}

void queue_stop(queue *self) {
    job_store *jobs = self->shared->storage.jobs;
    queue_drain(self);
    uv_timer_stop(&self->patrol);
    for (running_job *job = LIST_FIRST(&self->running); job; job = LIST_NEXT(job, link)) attempt_abandon(&job->attempt);
    for (running_job *job = LIST_FIRST(&self->running); job; job = LIST_NEXT(job, link))
        jobs->release(jobs, &job->attempt.lease);
}

void queue_free(queue *self) {
    if (!self) return;
    uv_loop_t *loop = self->wake.loop;
    while (!queue_is_idle(self)) uv_run(loop, UV_RUN_ONCE);
    uv_close((uv_handle_t *)&self->wake, NULL);
    uv_close((uv_handle_t *)&self->progress, NULL);
    uv_close((uv_handle_t *)&self->patrol, NULL);
    uv_run(loop, UV_RUN_NOWAIT);
    free(self->crash_error);
    free(self);
}
