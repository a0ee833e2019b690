/* A fixed amount of something that threads share for a while, on behalf of owners. One owner may hold three quarters of
 * it, so that the others are never shut out. */
#ifndef SERVER_BASE_QUOTA_H
#define SERVER_BASE_QUOTA_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

typedef struct quota quota;

/* It starts as {0}, and must stay where it is until it has been given back. */
typedef struct quota_hold {
    quota *from;
    const char *owner; /* borrowed */
    uint64_t amount;
    LIST_ENTRY(quota_hold) link;
} quota_hold;

struct quota {
    uint64_t total, share; /* for all, and for one owner */
    _Atomic uint64_t used;
    pthread_mutex_t lock;
    pthread_cond_t freed;
    LIST_HEAD(, quota_hold) holds;
};

void quota_init(quota *self, uint64_t total);
/* Adds to the hold. False if there was no room within the wait. */
bool quota_take(quota *self, quota_hold *hold, const char *owner, uint64_t amount, int wait_seconds);
/* Gives back all but `kept`. */
void quota_give_back(quota_hold *hold, uint64_t kept);

#endif
