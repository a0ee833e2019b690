#include "core/base/pipeline.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/base/parallel.h"
#include "core/base/task.h"

typedef struct {
    sf_task *task;
    const sf_pipeline *steps;
    void *context;
    pthread_mutex_t taking, giving;
    pthread_cond_t given_one;
    size_t taken, given;
    atomic_bool ended;
    sf_status status;
} stream;

/* False once there is no item left. */
static bool take(stream *self, int thread, size_t *item, sf_status *status) {
    pthread_mutex_lock(&self->taking);
    bool open = !self->ended, more = true;
    if (open) {
        *item = self->taken++;
        *status = sf_task_canceled(self->task) ? SF_CANCELED : self->steps->take(self->context, thread, &more);
        if (!more || *status != SF_OK) self->ended = true;
    }
    pthread_mutex_unlock(&self->taking);
    return open;
}

/* Every earlier item is in the hands of a running thread, so the wait ends. */
static void give(stream *self, int thread, size_t item, sf_status status) {
    pthread_mutex_lock(&self->giving);
    while (self->given != item) pthread_cond_wait(&self->given_one, &self->giving);
    if (self->status == SF_OK)
        self->status = status == SF_OK && self->steps->give ? self->steps->give(self->context, thread) : status;
    if (self->status != SF_OK) self->ended = true;
    self->given++;
    pthread_cond_broadcast(&self->given_one);
    pthread_mutex_unlock(&self->giving);
}

static sf_status run_lane(void *context, size_t lane, int thread) {
    (void)lane;
    stream *self = context;
    size_t item = 0;
    sf_status status = SF_OK;
    while (take(self, thread, &item, &status))
        give(self, thread, item, status == SF_OK ? self->steps->work(self->context, thread) : status);
    return SF_OK;
}

sf_status sf_pipeline_run(sf_task *task, const sf_pipeline *steps, void *context) {
    stream self = {.task = task,
                   .steps = steps,
                   .context = context,
                   .taking = PTHREAD_MUTEX_INITIALIZER,
                   .giving = PTHREAD_MUTEX_INITIALIZER,
                   .given_one = PTHREAD_COND_INITIALIZER};
    sf_status status = sf_parallel_for(task, (size_t)sf_parallel_threads(task), run_lane, &self);
    pthread_mutex_destroy(&self.taking);
    pthread_mutex_destroy(&self.giving);
    pthread_cond_destroy(&self.given_one);
    return status == SF_OK ? self.status : status;
}
