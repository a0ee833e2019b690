/* The stores that keep rows in a database. Each borrows it, and is NULL on failure. */
#ifndef SERVER_STORE_SQL_STORES_H
#define SERVER_STORE_SQL_STORES_H

#include "server/store/database.h"
#include "server/store/job_store.h"
#include "server/store/token_store.h"

job_store *sql_jobs_open(database *rows, int lease_ms);
token_store *sql_tokens_open(database *rows);

/* Ends every lease, for a node that knows it has the database to itself. */
store_status sql_leases_void(database *rows);

#endif
