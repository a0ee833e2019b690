/* A lock for each name, so that of the threads which want the same thing made, only the first makes it. */
#ifndef SERVER_BASE_TURNS_H
#define SERVER_BASE_TURNS_H

#include <pthread.h>
#include <sys/queue.h>

typedef struct turn {
    const char *name;
    LIST_ENTRY(turn) link;
} turn;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t one_ended;
    LIST_HEAD(, turn) taken;
} turns;

#define TURNS_INITIALIZER \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .one_ended = PTHREAD_COND_INITIALIZER }

/* Waits until no other turn has this name. It borrows `mine` and the name until turn_end. */
void turn_take(turns *self, turn *mine, const char *name);
void turn_end(turns *self, turn *mine);

#endif
