/* The data folder's SQLite database: one connection that writes, and one that reads beside it.
 *
 * A commit goes to the write-ahead log, and a sync of the log follows where it is needed. Keeping the two apart means
 * that no lock is held while the disk works, and that one sync serves many commits. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sqlite3.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/store/driver.h"
#include "server/store/schema.h"
#include "server/store/sqlite_room.h"

enum { BUSY_TIMEOUT_MS = 5000 }; /* only another process, such as a backup or scanfit token, makes a connection wait */

typedef struct {
    transaction current;
    pthread_mutex_t lock;
    sqlite3 *handle;
    struct {
        const char *text;
        sqlite3_stmt *prepared;
    } statements[MAX_STATEMENTS];
} sqlite_connection;

typedef struct {
    database base;
    sqlite_connection writer, reader;
    int log;          /* the write-ahead log, on which SQLite holds no lock that closing this could drop */
    int64_t revision; /* under the writer's lock */
    sqlite_room room; /* likewise */
} sqlite_database;

typedef struct {
    sql_row base;
    sqlite3_stmt *statement;
} sqlite_row;

static bool check(sqlite_connection *self, int code) {
    if (code == SQLITE_OK || code == SQLITE_DONE) return true;
    /* SQLite knows a full disk, but not a quota, and it keeps no errno from a commit. */
    int cause = code == SQLITE_IOERR ? errno : 0;
    log_error("database: %s", sqlite3_errmsg(self->handle));
    self->current.failure = code == SQLITE_FULL ? STORE_FULL : store_status_of(cause);
    return false;
}

static bool execute(sqlite_connection *self, const char *script) {
    return check(self, sqlite3_exec(self->handle, script, NULL, NULL, NULL));
}

static sqlite3_stmt *prepare(sqlite_connection *self, const char *statement) {
    size_t i = 0;
    while (self->statements[i].text && self->statements[i].text != statement) i++;
    assert(i + 1 < MAX_STATEMENTS);
    sqlite3_stmt **prepared = &self->statements[i].prepared;
    self->statements[i].text = statement;
    if (!*prepared)
        check(self, sqlite3_prepare_v3(self->handle, statement, -1, SQLITE_PREPARE_PERSISTENT, prepared, NULL));
    return *prepared;
}

static int bind_value(sqlite3_stmt *prepared, int index, const sql_value *value) {
    switch (value->type) {
    case SQL_TYPE_INTEGER: return sqlite3_bind_int64(prepared, index, value->integer);
    case SQL_TYPE_REAL: return sqlite3_bind_double(prepared, index, value->real);
    case SQL_TYPE_BLOB: return sqlite3_bind_blob64(prepared, index, value->bytes, value->integer, SQLITE_STATIC);
    default: return sqlite3_bind_text(prepared, index, value->bytes, -1, SQLITE_STATIC);
    }
}

static int run(transaction *current, const char *statement, const sql_value *values, sql_visitor *visit,
               void *context) {
    sqlite_connection *self = (sqlite_connection *)current;
    sqlite3_stmt *prepared = prepare(self, statement);
    if (!prepared) return 0;
    sqlite_row row = {{current->database->driver}, prepared};
    int code = SQLITE_OK, rows = 0;
    for (int i = 0; values && code == SQLITE_OK && i < sqlite3_bind_parameter_count(prepared); i++)
        code = bind_value(prepared, i + 1, &values[i]);
    if (code == SQLITE_OK)
        for (; (code = sqlite3_step(prepared)) == SQLITE_ROW; rows++)
            if (visit) visit(context, &row.base);
    if (!sqlite3_stmt_readonly(prepared)) rows = sqlite3_changes(self->handle);
    if (!check(self, code)) rows = 0;
    sqlite3_reset(prepared);
    sqlite3_clear_bindings(prepared);
    return rows;
}

static sql_value read_column(sql_row *row, int column, sql_type type) {
    sqlite3_stmt *statement = ((sqlite_row *)row)->statement;
    if (type == SQL_TYPE_TEXT) return SQL_TEXT(sqlite3_column_text(statement, column));
    if (type == SQL_TYPE_INTEGER) return SQL_INTEGER(sqlite3_column_int64(statement, column));
    if (type == SQL_TYPE_REAL) return SQL_REAL(sqlite3_column_double(statement, column));
    const void *bytes = sqlite3_column_blob(statement, column);
    return SQL_BLOB(bytes, sqlite3_column_bytes(statement, column));
}

static transaction *begin(database *base, bool writes) {
    sqlite_database *self = (sqlite_database *)base;
    sqlite_connection *connection = writes ? &self->writer : &self->reader;
    pthread_mutex_lock(&connection->lock);
    connection->current = (transaction){.database = base};
    sql_run(&connection->current, writes ? "BEGIN IMMEDIATE" : "BEGIN", NULL);
    return &connection->current;
}

/* Commits that have left the log are safe already: a checkpoint syncs the database before the log starts over. */
static store_status sync_log(database *base) {
    return fdatasync(((sqlite_database *)base)->log) == 0 ? STORE_OK : store_errno("sync the database");
}

static store_status end(transaction *current, store_status status, commit_kind kind) {
    sqlite_connection *self = (sqlite_connection *)current;
    if (status == STORE_OK) sql_run(current, "COMMIT", NULL);
    transaction ended = *current;
    if (!sqlite3_get_autocommit(self->handle)) run(current, "ROLLBACK", NULL, NULL, NULL);
    pthread_mutex_unlock(&self->lock);
    if (ended.failure != STORE_OK) return ended.failure;
    if (status != STORE_OK) return status;
    if (kind == COMMIT_DURABLY) status = sync_log(ended.database);
    database_tell(ended.database, &ended.news);
    return status;
}

static void now_ms(sqlite3_context *call, int count, sqlite3_value **arguments) {
    (void)count, (void)arguments;
    sqlite3_result_int64(call, clock_wall_ms());
}

static void next_revision(sqlite3_context *call, int count, sqlite3_value **arguments) {
    (void)count, (void)arguments;
    sqlite_database *self = sqlite3_user_data(call);
    sqlite3_result_int64(call, ++self->revision);
}

static bool add_function(sqlite_connection *self, const char *name,
                         void (*function)(sqlite3_context *, int, sqlite3_value **)) {
    return check(self, sqlite3_create_function(self->handle, name, 0, SQLITE_UTF8, self->current.database, function,
                                               NULL, NULL));
}

static bool connect_to(sqlite_connection *connection, const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s/" DATABASE_NAME, folder[0] == '/' ? "" : "./", folder);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    return check(connection, sqlite3_open_v2(path, &connection->handle, flags, NULL)) &&
           check(connection, sqlite3_busy_timeout(connection->handle, BUSY_TIMEOUT_MS)) &&
           execute(connection, "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; "
                               "PRAGMA temp_store = MEMORY") &&
           add_function(connection, "now_ms", now_ms);
}

static bool create_schema(sqlite_connection *writer) {
    char last[64];
    snprintf(last, sizeof last, "PRAGMA user_version = %d; COMMIT", SCHEMA_VERSION);
    bool made = execute(writer, "BEGIN");
    for (const char *const *script = SCHEMA; made && *script; script++) made = execute(writer, *script);
    return made && execute(writer, last);
}

static bool set_up_schema(sqlite_connection *writer) {
    int64_t version = 0;
    if (!sql_each(&writer->current, "SELECT user_version FROM pragma_user_version", NULL, sql_keep_integer, &version))
        return false;
    if (version == 0) return create_schema(writer);
    if (version != SCHEMA_VERSION)
        log_error("the data folder has schema version %lld, and this scanfit reads only version %d", (long long)version,
                  SCHEMA_VERSION);
    return version == SCHEMA_VERSION;
}

/* Revisions start from the time in microseconds, which they cannot outrun, so that a restart does not repeat those of
 * deleted jobs. */
static bool set_up_revisions(sqlite_database *self) {
    return add_function(&self->writer, "next_revision", next_revision) &&
           sql_each(&self->writer.current, "SELECT max(now_ms() * 1000, ifnull(max(revision), 0)) FROM jobs", NULL,
                    sql_keep_integer, &self->revision);
}

static bool open_log(sqlite_database *self, const char *path) {
    self->log = open(sqlite3_filename_wal(sqlite3_db_filename(self->writer.handle, "main")), O_RDWR | O_CLOEXEC);
    int folder = self->log < 0 ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool opened = (folder >= 0 && fsync(folder) == 0) || log_errno("cannot open the database's log");
    if (folder >= 0) close(folder);
    if (self->log >= 0) sqlite_room_open(&self->room, self->writer.handle, self->log, path);
    return opened;
}

static void disconnect(sqlite_connection *connection) {
    for (size_t i = 0; connection->statements[i].text; i++) sqlite3_finalize(connection->statements[i].prepared);
    sqlite3_close(connection->handle);
    pthread_mutex_destroy(&connection->lock);
}

static void close_database(database *base) {
    sqlite_database *self = (sqlite_database *)base;
    disconnect(&self->reader);
    if (self->log >= 0) sqlite_room_close(&self->room, self->writer.handle);
    disconnect(&self->writer);
    if (self->log >= 0) close(self->log);
    free(self);
}

database *database_open_sqlite(const char *path) {
    static const driver SQLITE = {false, begin, run, end, sync_log, read_column, close_database};
    sqlite_database *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    database_init(&self->base, &SQLITE);
    self->log = -1;
    self->writer.current.database = self->reader.current.database = &self->base;
    pthread_mutex_init(&self->writer.lock, NULL);
    pthread_mutex_init(&self->reader.lock, NULL);
    if (connect_to(&self->writer, path) && set_up_schema(&self->writer) && set_up_revisions(self) &&
        connect_to(&self->reader, path) && open_log(self, path))
        return &self->base;
    close_database(&self->base);
    return NULL;
}
