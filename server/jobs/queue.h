/* Claims jobs from the store, runs them on libuv's pool, and reports their progress. All but queue_notify belongs to
 * the loop's thread. */
#ifndef SERVER_JOBS_QUEUE_H
#define SERVER_JOBS_QUEUE_H

#include <uv.h>

#include "server/service.h"

typedef struct queue queue;

/* Jobs start once the loop runs. Returns NULL on failure. */
queue *queue_new(service *shared, uv_loop_t *loop);
/* Takes back the jobs of dead nodes, as the loop also does at intervals. */
void queue_recover(queue *self);
/* Takes the status that a job_listener is told. Safe from any thread. */
void queue_notify(queue *self, job_status status);
/* Claims no more jobs, and lets the running ones go on. */
void queue_drain(queue *self);
bool queue_is_idle(const queue *self);
/* Puts the running jobs back in the queue, and claims no more. */
void queue_stop(queue *self);
/* Runs the loop until the workers have returned, so stop the queue first. */
void queue_free(queue *self);

#endif
