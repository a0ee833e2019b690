/* Reads the files of uploads that are whole, whichever node took their bytes. Each has a thread of its own, as a plain
 * upload has, and so takes no worker from the jobs. */
#ifndef SERVER_UPLOADS_INTAKE_H
#define SERVER_UPLOADS_INTAKE_H

#include <uv.h>

#include "server/service.h"

typedef struct intake intake;

/* Returns NULL on failure. */
intake *intake_new(service *shared, uv_loop_t *loop);
/* Says that an upload has become whole. Unlike the others, it is safe from any thread. */
void intake_wake(intake *self);
/* Starts no more, and leaves those that it is reading to other nodes or the next start. */
void intake_stop(intake *self);
/* Waits for its threads. */
void intake_free(intake *self);

#endif
