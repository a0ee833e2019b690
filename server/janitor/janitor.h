/* Clears up at intervals, on every node. Each chore has a thread, so that a long one delays no other. */
#ifndef SERVER_JANITOR_JANITOR_H
#define SERVER_JANITOR_JANITOR_H

#include "server/service.h"

typedef struct janitor janitor;

/* Logs the cause and returns NULL on failure. */
janitor *janitor_start(service *shared);
/* Waits for the chores that are under way, any of which may also be cut short by an exit. Accepts NULL. */
void janitor_stop(janitor *self);

#endif
