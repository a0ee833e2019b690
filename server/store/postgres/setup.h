#ifndef SERVER_STORE_POSTGRES_SETUP_H
#define SERVER_STORE_POSTGRES_SETUP_H

#include "server/store/postgres/connection.h"

/* A receipt is asked for within a minute of its commit, or never. */
#define DROP_OLD_RECEIPTS "DELETE FROM receipts WHERE at < now() - interval '10 minutes'"

/* Creates the schema in an empty database, once however many nodes start together, or checks its version. Logs the
 * cause on failure, after which the connection is of no use. */
bool pg_set_up(pg_connection *connection, bool may_create);

#endif
