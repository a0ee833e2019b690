/* The tables, written once for both drivers. */
#ifndef SERVER_STORE_SCHEMA_H
#define SERVER_STORE_SCHEMA_H

enum { SCHEMA_VERSION = 1 };

/* A script for each table, then NULL. */
extern const char *const SCHEMA[];

#endif
