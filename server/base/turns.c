#include "server/base/turns.h"

#include <stdbool.h>
#include <string.h>

static bool is_taken(const turns *self, const char *name) {
    for (const turn *other = LIST_FIRST(&self->taken); other; other = LIST_NEXT(other, link))
        if (strcmp(other->name, name) == 0) return true;
    return false;
}

void turn_take(turns *self, turn *mine, const char *name) {
    mine->name = name;
    pthread_mutex_lock(&self->lock);
    while (is_taken(self, name)) pthread_cond_wait(&self->one_ended, &self->lock);
    LIST_INSERT_HEAD(&self->taken, mine, link);
    pthread_mutex_unlock(&self->lock);
}

void turn_end(turns *self, turn *mine) {
    pthread_mutex_lock(&self->lock);
    LIST_REMOVE(mine, link);
    pthread_cond_broadcast(&self->one_ended);
    pthread_mutex_unlock(&self->lock);
}
