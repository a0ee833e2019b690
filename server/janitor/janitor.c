#include "server/janitor/janitor.h"

#include <malloc.h>
#include <uv.h>

#include "server/base/log.h"
#include "server/store/cache.h"
#include "server/store/sweeps.h"
#include "server/uploads/expiry.h"

static void trim_caches(service *shared) {
    int most = shared->settings.cache_mb;
    cache_trim(shared->storage.scratch, most ? (uint64_t)most << 20 : UINT64_MAX);
}

/* Requests of every size leave holes in the heap, which would otherwise stay with the process for good. */
static void trim_heap(service *shared) {
    (void)shared;
    malloc_trim(0);
}

static void drop_deleted_caches(service *shared) {
    cache_drop_deleted(shared->storage.scratch, shared->storage.jobs);
}

static void clear_orphans(service *shared) {
    sweep_orphans(&shared->storage);
}

static void apply_retention(service *shared) {
    if (shared->settings.retention_ms) sweep_old_work(&shared->storage, shared->settings.retention_ms);
}

/* Each runs at the start, and again this many seconds after it ends. It must be safe on many nodes at once. */
static const struct {
    void (*run)(service *shared);
    int seconds;
} CHORES[] = {
    {trim_caches, 2},     {trim_heap, 5},        {drop_deleted_caches, 60},
    {clear_orphans, 300}, {apply_retention, 60}, {uploads_expire, 60},
};

enum { CHORE_COUNT = sizeof CHORES / sizeof *CHORES };

struct janitor {
    service *shared;
    uv_mutex_t lock;
    uv_cond_t stop;
    bool stopping;
    size_t chores_taken, thread_count;
    uv_thread_t threads[CHORE_COUNT];
};

static void repeat_chore(void *context) {
    janitor *self = context;
    uv_mutex_lock(&self->lock);
    size_t chore = self->chores_taken++;
    while (!self->stopping) {
        uv_mutex_unlock(&self->lock);
        CHORES[chore].run(self->shared);
        uv_mutex_lock(&self->lock);
        if (!self->stopping) uv_cond_timedwait(&self->stop, &self->lock, CHORES[chore].seconds * UINT64_C(1000000000));
    }
    uv_mutex_unlock(&self->lock);
}

janitor *janitor_start(service *shared) {
    janitor *self = calloc(1, sizeof *self);
    if (self) {
        self->shared = shared;
        uv_mutex_init(&self->lock);
        uv_cond_init(&self->stop);
        while (self->thread_count < CHORE_COUNT &&
               uv_thread_create(&self->threads[self->thread_count], repeat_chore, self) == 0)
            self->thread_count++;
    }
    if (self && self->thread_count == CHORE_COUNT) return self;
    log_error("cannot start the janitor");
    janitor_stop(self);
    return NULL;
}

void janitor_stop(janitor *self) {
    if (!self) return;
    uv_mutex_lock(&self->lock);
    self->stopping = true;
    uv_cond_broadcast(&self->stop);
    uv_mutex_unlock(&self->lock);
    while (self->thread_count > 0) uv_thread_join(&self->threads[--self->thread_count]);
    uv_cond_destroy(&self->stop);
    uv_mutex_destroy(&self->lock);
    free(self);
}
