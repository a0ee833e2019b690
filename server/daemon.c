#include "server/daemon.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/process.h"
#include "server/http/server.h"
#include "server/janitor/janitor.h"
#include "server/jobs/queue.h"
#include "server/jobs/record.h"
#include "server/routes/routes.h"
#include "server/tokens/tokens.h"
#include "server/uploads/intake.h"
#include "server/webhooks/courier.h"

enum {
    /* Seconds. Stopping first requeues the jobs; whatever still runs after this has nothing left to lose. */
    STOP_DEADLINE = 2,
    DRAIN_CHECK_MS = 50,
};

typedef struct {
    service shared;
    uv_loop_t loop;
    int stop_signals; /* readable once one has come */
    uv_poll_t stop;
    uv_timer_t drain;
    uint64_t drain_until; /* the loop's milliseconds */
    queue *queue;
    janitor *janitor;
    http_server *http;
} daemon_state;

static void on_job_change(void *context, const char *id, job_status status) {
    daemon_state *self = context;
    queue_notify(self->queue, status);
    watch_notify(self->shared.watch, id, status);
    courier_notify(self->shared.courier, status);
}

/* Before any thread starts, so that all inherit the mask and a signal interrupts none of them. */
static int divert_stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void on_drain_check(uv_timer_t *timer) {
    const daemon_state *self = timer->data;
    bool idle = queue_is_idle(self->queue) && !http_is_busy(self->http);
    if (idle || uv_now(timer->loop) >= self->drain_until) uv_stop(timer->loop);
}

/* The first signal starts the drain, and a second cuts it short. */
static void on_stop_signal(uv_poll_t *handle, int status, int events) {
    (void)status, (void)events;
    daemon_state *self = handle->data;
    struct signalfd_siginfo taken;
    if (read(self->stop_signals, &taken, sizeof taken) < 0) return;
    int seconds = atomic_exchange(&self->shared.draining, true) ? 0 : self->shared.settings.drain_seconds;
    if (seconds) log_line("draining for up to %d s", seconds);
    queue_drain(self->queue);
    self->drain_until = uv_now(handle->loop) + UINT64_C(1000) * (uint64_t)seconds;
    uv_timer_start(&self->drain, on_drain_check, 0, DRAIN_CHECK_MS);
}

static void exit_now(int number) {
    (void)number;
    _exit(EXIT_SUCCESS);
}

static bool run(daemon_state *self) {
    job_store *jobs = self->shared.storage.jobs;
    jobs->listen_for_ends(jobs, job_record_end, self->shared.metrics);
    if (uv_poll_init(&self->loop, &self->stop, self->stop_signals) != 0) return log_errno("cannot watch for signals");
    jobs->listen(jobs, on_job_change, self);
    queue_recover(self->queue); /* so that no client is told that a dead run's job is running */
    uv_timer_init(&self->loop, &self->drain);
    self->stop.data = self->drain.data = self;
    uv_poll_start(&self->stop, UV_READABLE, on_stop_signal);
    self->janitor = janitor_start(&self->shared);
    if (self->janitor) self->http = http_start(&self->shared, ROUTES);
    if (self->http) uv_run(&self->loop, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&self->stop, NULL);
    uv_close((uv_handle_t *)&self->drain, NULL);
    queue_stop(self->queue);
    intake_stop(self->shared.intake);
    signal(SIGALRM, exit_now);
    alarm(STOP_DEADLINE);
    watch_close(self->shared.watch);
    bool served = self->http != NULL;
    http_stop(self->http);
    jobs->listen(jobs, NULL, NULL);
    return served;
}

static bool load_network(service *shared) {
    if (!shared->settings.model) return true;
    sf_task *task = sf_task_new(NULL);
    if (!task) return log_errno("cannot start");
    sf_status status = sf_network_load(task, shared->settings.model, &shared->network);
    if (status != SF_OK) log_error("%s", sf_task_message(task, status));
    sf_task_free(task);
    return status == SF_OK;
}

static bool set_up_access(service *shared) {
    const settings *given = &shared->settings;
    token_store *tokens = shared->storage.tokens;
    bool needs_first = given->exposed && given->role != ROLE_WORKER; /* nobody would look for it on a worker */
    if (!tokens_set_up(tokens, given->token, needs_first, shared->storage.folder, given->data_dir)) return false;
    shared->guarded = given->exposed || tokens->any(tokens) != STORE_MISSING;
    if (shared->guarded) log_line("requests need a token");
    return true;
}

bool daemon_serve(const settings *given) {
    process_tune(given->memory_mb);
    daemon_state self = {.shared = {.settings = *given, .rebuilds = TURNS_INITIALIZER},
                         .stop_signals = divert_stop_signals()};
    service *shared = &self.shared;
    limits_init(&shared->limits, given);
    shared->metrics = metrics_new();
    storage_settings stores = {given->data_dir, given->database, given->blobs, given->lease_seconds};
    bool served = false;
    if (load_network(shared) && storage_open(&shared->storage, &stores) && set_up_access(shared) &&
        uv_loop_init(&self.loop) == 0) {
        log_line("data in %s; %d workers share %d threads", given->data_dir, given->workers, given->threads);
        shared->watch = watch_new();
        self.queue = queue_new(shared, &self.loop);
        shared->intake = intake_new(shared, &self.loop);
        shared->pool = sf_pool_new(given->threads);
        bool made = shared->metrics && shared->watch && self.queue && shared->intake && shared->pool;
        served = made ? courier_start(shared) && run(&self) : log_errno("cannot start");
        courier_stop(shared->courier);
        janitor_stop(self.janitor);
        intake_free(shared->intake);
        queue_free(self.queue);
        alarm(0);
        uv_loop_close(&self.loop);
    }
    sf_pool_free(shared->pool);
    sf_network_free(shared->network);
    watch_free(shared->watch);
    storage_close(&shared->storage);
    courier_free(shared->courier);
    metrics_free(shared->metrics);
    close(self.stop_signals);
    return served;
}
