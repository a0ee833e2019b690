#include <string.h>

#include "server/base/clock.h"
#include "server/store/driver.h"

void database_init(database *self, const driver *operations) {
    *self = (database){.driver = operations, .listener_lock = PTHREAD_MUTEX_INITIALIZER};
}

void database_close(database *self) {
    if (self) self->driver->close(self);
}

bool database_is_shared(const database *self) {
    return self->driver->is_shared;
}

bool database_is_in_doubt(const database *self) {
    return clock_steady_ms() < self->in_doubt_until;
}

void database_listen(database *self, job_listener *listener, void *context) {
    pthread_mutex_lock(&self->listener_lock);
    self->listener = listener;
    self->listener_context = context;
    pthread_mutex_unlock(&self->listener_lock);
}

void database_tell(database *self, const announcement *news) {
    if (!news->any) return;
    pthread_mutex_lock(&self->listener_lock);
    if (self->listener) self->listener(self->listener_context, news->id[0] ? news->id : NULL, news->status);
    pthread_mutex_unlock(&self->listener_lock);
}

transaction *database_read(database *self) {
    return self->driver->begin(self, false);
}

transaction *database_write(database *self) {
    return self->driver->begin(self, true);
}

void transaction_lock(transaction *write, const char *name) {
    sql_run(write, SQL_EITHER("SELECT ?1", "SELECT pg_advisory_xact_lock(hashtextextended(?1, 0))"),
            SQL_VALUES(SQL_TEXT(name)));
}

int sql_each(transaction *self, const char *statement, const sql_value *values, sql_visitor *visit, void *context) {
    return self->failure == STORE_OK ? self->database->driver->run(self, statement, values, visit, context) : 0;
}

int sql_run(transaction *self, const char *statement, const sql_value *values) {
    return sql_each(self, statement, values, NULL, NULL);
}

void transaction_announce(transaction *write, const char *id, job_status status) {
    if (write->failure != STORE_OK) return;
    bool several = write->news.any;
    write->news = (announcement){.any = true, .status = several ? JOB_ANY_CHANGE : status};
    if (id && !several) snprintf(write->news.id, ID_SIZE, "%s", id);
}

store_status transaction_end(transaction *self, store_status status) {
    return self->database->driver->end(self, status, COMMIT_PLAINLY);
}

store_status transaction_end_lightly(transaction *write, store_status status) {
    return write->database->driver->end(write, status, COMMIT_LIGHTLY);
}

store_status database_sync(database *self) {
    return self->driver->sync(self);
}

store_status transaction_end_durably(transaction *write, store_status status) {
    return write->database->driver->end(write, status, COMMIT_DURABLY);
}

const char *sql_column_text(sql_row *row, int column) {
    return row->driver->column(row, column, SQL_TYPE_TEXT).bytes;
}

int64_t sql_column_integer(sql_row *row, int column) {
    return row->driver->column(row, column, SQL_TYPE_INTEGER).integer;
}

double sql_column_real(sql_row *row, int column) {
    return row->driver->column(row, column, SQL_TYPE_REAL).real;
}

const void *sql_column_blob(sql_row *row, int column, size_t *size) {
    sql_value blob = row->driver->column(row, column, SQL_TYPE_BLOB);
    *size = (size_t)blob.integer;
    return blob.bytes;
}

void sql_keep_integer(void *context, sql_row *row) {
    *(int64_t *)context = sql_column_integer(row, 0);
}

void sql_keep_strings(void *context, sql_row *row) {
    const char *string = sql_column_text(row, 0);
    if (string) text_add_bytes(context, string, strlen(string) + 1);
}

void sql_visit_strings(const text *strings, name_visitor *visit, void *context) {
    for (size_t at = 0; at < strings->size; at += strlen(strings->bytes + at) + 1) visit(context, strings->bytes + at);
}
