/* One connection to PostgreSQL, for one thread at a time. No call waits without a limit. */
#ifndef SERVER_STORE_POSTGRES_CONNECTION_H
#define SERVER_STORE_POSTGRES_CONNECTION_H

#include <stdatomic.h>

#include "server/store/driver.h"
#include "server/store/postgres/libpq.h"

/* What all connections share. */
typedef struct {
    libpq pq;
    char *url;
    _Atomic int64_t away_since; /* on the steady clock; 0 while connecting works */
} pg_server;

typedef struct {
    pg_server *server;
    PGconn *handle;                       /* NULL until it connects, and once it is lost */
    const char *prepared[MAX_STATEMENTS]; /* a statement's name is its index */
} pg_connection;

/* Loads libpq and checks the URL. Logs the cause on failure. Release the server afterwards either way. */
bool pg_server_init(pg_server *self, const char *url);
void pg_server_release(pg_server *self);
/* Whether it takes connections, so that a failure to connect is a refusal, which waiting will not mend. */
bool pg_server_is_up(const pg_server *self);

/* Tries once, unless it is connected. Only the first failure of an outage is logged. */
bool pg_connect(pg_connection *self);
void pg_disconnect(pg_connection *self);

/* Both log a failure, and give STORE_UNAVAILABLE for one that may pass. The first takes several statements without
 * parameters. The second takes one, in the dialect of database.h, and its caller clears the result. */
store_status pg_execute(pg_connection *self, const char *script);
store_status pg_query(pg_connection *self, const char *statement, const sql_value *values, PGresult **result);

#endif
