/* Lets requests sleep until a job changes. */
#ifndef SERVER_JOBS_WATCH_H
#define SERVER_JOBS_WATCH_H

#include "server/store/job_store.h"

typedef struct watch watch;
typedef struct watcher watcher;

watch *watch_new(void);
void watch_free(watch *self);
/* Takes what a job_listener is told. */
void watch_notify(watch *self, const char *id, job_status status);
/* Ends every wait, now and later. */
void watch_close(watch *self);
int watch_count(watch *self);

/* Notes changes from now on, so begin before reading the job. A NULL id is every job; otherwise it is borrowed. Returns
 * NULL if memory or descriptors run out. */
watcher *watch_begin(watch *self, const char *id, bool only_the_end);
void watcher_free(watcher *self);

typedef enum {
    WATCH_CHANGED,
    WATCH_TIMED_OUT,
    WATCH_OVER /* the client has left, or the service is stopping */
} watch_event;

watch_event watcher_wait(watcher *self, int client_socket, int milliseconds);

#endif
