/* What a driver gives database.c. Its own database, transaction and row each start with the struct below. */
#ifndef SERVER_STORE_DRIVER_H
#define SERVER_STORE_DRIVER_H

#include <pthread.h>
#include <stdatomic.h>

#include "server/store/database.h"

enum { MAX_STATEMENTS = 128 }; /* more than the program has */

typedef struct {
    bool any;
    char id[ID_SIZE]; /* empty for any number of jobs */
    job_status status;
} announcement;

typedef enum { COMMIT_LIGHTLY, COMMIT_PLAINLY, COMMIT_DURABLY } commit_kind;

typedef struct {
    bool is_shared;
    transaction *(*begin)(database *self, bool writes);
    /* Called only while the transaction has no failure, which it sets. */
    int (*run)(transaction *self, const char *statement, const sql_value *values, sql_visitor *visit, void *context);
    /* Commits, with the announcement, or rolls back, and gives up the connection. */
    store_status (*end)(transaction *self, store_status status, commit_kind kind);
    store_status (*sync)(database *self);
    /* A text's size is not set. */
    sql_value (*column)(sql_row *row, int column, sql_type type);
    void (*close)(database *self);
} driver;

struct database {
    const driver *driver;
    _Atomic int64_t in_doubt_until; /* on the steady clock */
    pthread_mutex_t listener_lock;
    job_listener *listener;
    void *listener_context;
};

struct transaction {
    database *database;
    store_status failure;
    announcement news;
};

struct sql_row {
    const driver *driver;
};

void database_init(database *self, const driver *operations);
/* Passes an announcement to this node's listener. */
void database_tell(database *self, const announcement *news);

#endif
