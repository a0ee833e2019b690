#include "server/uploads/intake.h"

#include <pthread.h>

#include "server/base/log.h"
#include "server/uploads/reading.h"

enum {
    MAX_READERS = 8,  /* enough that a small file rarely waits for large ones; they share the core's threads anyway */
    PATROL_MS = 2000, /* between renewals, and looks for what dead nodes left */
};

typedef struct {
    intake *owner; /* NULL if the place is free */
    pthread_t thread;
    upload_reading reading;
    atomic_bool done;
} reader;

struct intake {
    service *shared;
    uv_async_t wake;
    uv_timer_t patrol;
    reader readers[MAX_READERS];
    bool stopping;
};

static void *run_reader(void *context) {
    reader *self = context;
    reading_run(&self->reading);
    self->done = true;
    intake_wake(self->owner);
    return NULL;
}

/* Files that were being read when a node died go one at a time, so that one which kills it again does not take the
 * others' lives with its own. */
static bool has_suspect(const intake *self) {
    for (const reader *place = self->readers; place < self->readers + MAX_READERS; place++)
        if (place->owner && place->reading.deaths > 0) return true;
    return false;
}

static bool start_reader(intake *self, reader *place) {
    database *rows = self->shared->storage.rows;
    if (reading_claim(&place->reading, self->shared, !has_suspect(self))) {
        place->owner = self;
        place->done = false;
        if (pthread_create(&place->thread, NULL, run_reader, place) == 0) return true;
        log_error("cannot start a thread to read the upload %s", place->reading.lease.id);
        upload_postpone(rows, &place->reading.lease, PATROL_MS);
        place->owner = NULL;
    }
    reading_release(&place->reading);
    return false;
}

static void join_reader(reader *place) {
    pthread_join(place->thread, NULL);
    reading_release(&place->reading);
    place->owner = NULL;
}

static void on_wake(uv_async_t *wake) {
    intake *self = wake->data;
    bool more = !self->stopping && !self->shared->draining;
    for (reader *place = self->readers; place < self->readers + MAX_READERS; place++)
        if (place->owner && place->done) join_reader(place);
    for (reader *place = self->readers; more && place < self->readers + MAX_READERS; place++)
        if (!place->owner) more = start_reader(self, place);
}

/* A renewal is also how a node learns that a file was deleted, or given to another. */
static void on_patrol(uv_timer_t *timer) {
    intake *self = timer->data;
    for (reader *place = self->readers; place < self->readers + MAX_READERS; place++)
        if (place->owner && upload_renew(self->shared->storage.rows, &place->reading.lease) == STORE_CONFLICT)
            reading_abandon(&place->reading);
    on_wake(&self->wake);
}

intake *intake_new(service *shared, uv_loop_t *loop) {
    intake *self = calloc(1, sizeof *self);
    if (!self || uv_async_init(loop, &self->wake, on_wake) != 0) {
        free(self);
        return NULL;
    }
    self->shared = shared;
    uv_timer_init(loop, &self->patrol);
    self->wake.data = self->patrol.data = self;
    uv_timer_start(&self->patrol, on_patrol, 0, PATROL_MS);
    return self;
}

void intake_wake(intake *self) {
    uv_async_send(&self->wake);
}

/* The lease goes first, so that other nodes need not wait for the reading to end. */
void intake_stop(intake *self) {
    self->stopping = true;
    uv_timer_stop(&self->patrol);
    for (reader *place = self->readers; place < self->readers + MAX_READERS; place++) {
        if (!place->owner) continue;
        upload_postpone(self->shared->storage.rows, &place->reading.lease, 0);
        reading_abandon(&place->reading);
    }
}

void intake_free(intake *self) {
    if (!self) return;
    /* The loop joins each reader as it ends, so that one which is stuck holds up no other. */
    for (const reader *place = self->readers; place < self->readers + MAX_READERS; place++)
        while (place->owner) uv_run(self->wake.loop, UV_RUN_ONCE);
    uv_close((uv_handle_t *)&self->wake, NULL);
    uv_close((uv_handle_t *)&self->patrol, NULL);
    uv_run(self->wake.loop, UV_RUN_NOWAIT);
    free(self);
}
