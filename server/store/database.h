/* The SQL database, on SQLite or on PostgreSQL. Each statement is written once, in the dialect that both accept:
 *
 * - Parameters are numbered (?1), and each keeps one type. Flags are integers, and are compared (flag = 1).
 * - now_ms() is the database's clock, in milliseconds since 1970.
 * - `revision = next_revision()` gives a job a revision above all that were committed before it. The value can be read
 *   only after the commit.
 *
 * SQLite runs one write at a time. On PostgreSQL transactions overlap, and each statement sees what was committed
 * before it began, so a write that depends on what it has read needs transaction_lock or SQL_FOR_UPDATE. */
#ifndef SERVER_STORE_DATABASE_H
#define SERVER_STORE_DATABASE_H

#include "server/base/text.h"
#include "server/store/job_store.h"

#define DATABASE_NAME "scanfit.db"

/* For the few places where the dialects differ. SQLite takes the marks for comments. */
#define SQL_EITHER(sqlite, postgres) " /*<*/" sqlite "/*|" postgres "*/ "
/* Each ends a SELECT, and holds its rows until the transaction ends. The second passes over rows that others hold. */
#define SQL_FOR_UPDATE SQL_EITHER("", "FOR UPDATE")
#define SQL_SKIP_LOCKED SQL_EITHER("", "FOR UPDATE SKIP LOCKED")

typedef struct database database;
typedef struct transaction transaction;
typedef struct sql_row sql_row;

typedef enum { SQL_TYPE_TEXT, SQL_TYPE_INTEGER, SQL_TYPE_REAL, SQL_TYPE_BLOB } sql_type;

typedef struct {
    sql_type type;
    const void *bytes;
    int64_t integer; /* or a blob's size */
    double real;
} sql_value;

#define SQL_TEXT(string) ((sql_value){SQL_TYPE_TEXT, .bytes = (string)}) /* NULL is SQL's NULL */
#define SQL_INTEGER(number) ((sql_value){SQL_TYPE_INTEGER, .integer = (number)})
#define SQL_REAL(number) ((sql_value){SQL_TYPE_REAL, .real = (number)})
#define SQL_BLOB(start, size) ((sql_value){SQL_TYPE_BLOB, .bytes = (start), .integer = (int64_t)(size)})
#define SQL_VALUES(...) ((const sql_value[]){__VA_ARGS__})

typedef void sql_visitor(void *context, sql_row *row);

/* Opens or creates the database in the folder at `path`. Logs the cause and returns NULL on failure. */
database *database_open_sqlite(const char *path);
/* The same for PostgreSQL, by a URL that no message repeats. */
database *database_open_postgres(const char *url, bool may_create);
void database_close(database *self);
/* Whether other nodes may be using it. */
bool database_is_shared(const database *self);
/* Whether a write that gave STORE_UNAVAILABLE may be invisible now, and commit later. */
bool database_is_in_doubt(const database *self);
/* The listener hears what every node announces. Once this returns, the one before it is no longer called. */
void database_listen(database *self, job_listener *listener, void *context);

/* Each holds a connection until transaction_end, so a thread has one at a time and does nothing slow in it. */
transaction *database_read(database *self);
transaction *database_write(database *self);
/* Waits for every other write that has locked this name. Call it before the transaction's statements. A write that
 * adds or removes an owner's files or jobs locks the owner's name. */
void transaction_lock(transaction *write, const char *name);
/* Runs a statement whose text is a literal, and returns how many rows it gave or changed. After a failure it does
 * nothing and returns 0, so that a run of statements needs only the check at the end. */
int sql_run(transaction *self, const char *statement, const sql_value *values);
int sql_each(transaction *self, const char *statement, const sql_value *values, sql_visitor *visit, void *context);
/* If the write commits, every node's listener is told this. A NULL id stands for any number of jobs. */
void transaction_announce(transaction *write, const char *id, job_status status);

/* Commits if `status` is STORE_OK, and otherwise rolls back. Returns a statement's failure, or else `status`.
 * The commit survives the process, and never without those before it. */
store_status transaction_end(transaction *self, store_status status);
/* The same for a write that matters little: it may also be lost if the database's server crashes. */
store_status transaction_end_lightly(transaction *write, store_status status);
/* Makes every commit so far survive a power loss. */
store_status database_sync(database *self);
/* transaction_end, and a sync if it committed. The announcement waits for the sync. */
store_status transaction_end_durably(transaction *write, store_status status);

/* SQL's NULL gives NULL or 0. Pointers last until the visitor returns or, for a blob, reads another. */
const char *sql_column_text(sql_row *row, int column);
int64_t sql_column_integer(sql_row *row, int column);
double sql_column_real(sql_row *row, int column);
const void *sql_column_blob(sql_row *row, int column, size_t *size);

/* Visitors that keep the first column: in an int64_t, and in a text, each string with its NUL. */
sql_visitor sql_keep_integer, sql_keep_strings;
/* Goes through such a text. After its transaction has ended, the visitor may call the store. */
void sql_visit_strings(const text *strings, name_visitor *visit, void *context);

#endif
