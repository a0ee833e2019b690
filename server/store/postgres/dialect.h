#ifndef SERVER_STORE_POSTGRES_DIALECT_H
#define SERVER_STORE_POSTGRES_DIALECT_H

#include "server/base/text.h"

/* Adds a statement in the dialect of database.h as PostgreSQL takes it: with $1 for ?1, and its side of each
 * SQL_EITHER. Returns the highest parameter's number. */
int pg_translate(const char *statement, text *out);

#endif
