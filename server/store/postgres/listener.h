/* Carries announcements between nodes, by NOTIFY and a thread that listens. */
#ifndef SERVER_STORE_POSTGRES_LISTENER_H
#define SERVER_STORE_POSTGRES_LISTENER_H

#include "server/base/text.h"
#include "server/store/postgres/connection.h"

typedef struct pg_listener pg_listener;

/* Adds the statement that sends an announcement, if there is one, when its transaction commits. */
void pg_add_notify(text *script, const announcement *news);

/* Tells `rows` of every announcement from now on. Logs the cause and returns NULL on failure. */
pg_listener *pg_listener_start(pg_server *server, database *rows);
void pg_listener_stop(pg_listener *self);

#endif
