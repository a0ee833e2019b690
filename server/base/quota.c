#include "server/base/quota.h"

#include <string.h>

#include "server/base/clock.h"

void quota_init(quota *self, uint64_t total) {
    *self = (quota){.total = total,
                    .share = total - total / 4,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .freed = PTHREAD_COND_INITIALIZER};
}

static bool has_room(const quota *self, const char *owner, uint64_t amount) {
    if (self->used + amount <= self->share) return true;
    if (self->used + amount > self->total) return false;
    for (const quota_hold *hold = LIST_FIRST(&self->holds); hold; hold = LIST_NEXT(hold, link))
        if (strcmp(hold->owner, owner) == 0) amount += hold->amount;
    return amount <= self->share;
}

/* A small taker passes a large one that waits, so a small request is not held up by large ones. */
bool quota_take(quota *self, quota_hold *hold, const char *owner, uint64_t amount, int wait_seconds) {
    struct timespec deadline = clock_deadline(INT64_C(1000) * wait_seconds);
    pthread_mutex_lock(&self->lock);
    bool taken = has_room(self, owner, amount);
    while (!taken && wait_seconds && pthread_cond_timedwait(&self->freed, &self->lock, &deadline) == 0)
        taken = has_room(self, owner, amount);
    if (taken) {
        if (!hold->from) LIST_INSERT_HEAD(&self->holds, hold, link);
        hold->from = self;
        hold->owner = owner;
        hold->amount += amount;
        self->used += amount;
    }
    pthread_mutex_unlock(&self->lock);
    return taken;
}

void quota_give_back(quota_hold *hold, uint64_t kept) {
    quota *self = hold->from;
    if (!self || kept > hold->amount) return;
    pthread_mutex_lock(&self->lock);
    self->used -= hold->amount - kept;
    hold->amount = kept;
    if (kept == 0) {
        LIST_REMOVE(hold, link);
        hold->from = NULL;
    }
    pthread_cond_broadcast(&self->freed);
    pthread_mutex_unlock(&self->lock);
}
