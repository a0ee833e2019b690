/* `due_at` is when an upload may next be claimed for reading: NULL until it is whole and after it has been read, and
 * the end of the lease while it is `held`. */
#include "server/store/upload_store.h"

#include "server/base/text.h"
#include "server/store/sql_jobs.h"

#define STATE_COLUMNS "length, received, expires_at, writer, metadata, (SELECT kind FROM files WHERE id = uploads.id)"
#define UNEXPIRED "(expires_at IS NULL OR expires_at > now_ms()) "
#define OF_FILE(column) "(SELECT " column " FROM files WHERE id = uploads.id)"
#define ROW_COLUMNS "id, " OF_FILE("owner") ", " OF_FILE("kind") ", " OF_FILE("request") ", created_at, attempt, deaths"

static void keep_state(void *context, sql_row *row) {
    upload_state *state = context;
    const char *kind = sql_column_text(row, 5); /* NULL if the file is just being removed */
    state->length = sql_column_integer(row, 0);
    state->offset = sql_column_integer(row, 1);
    state->expires_at = sql_column_integer(row, 2);
    state->has_writer = sql_column_text(row, 3) != NULL;
    snprintf(state->metadata, sizeof state->metadata, "%s", sql_column_text(row, 4));
    snprintf(state->kind, sizeof state->kind, "%s", kind ? kind : "");
}

static void note_if_whole(transaction *write, const char *id, upload_state *state) {
    if (state->offset < state->length) return;
    sql_each(write,
             "UPDATE uploads SET due_at = 0, "
             "  expires_at = CASE WHEN " OF_FILE("came_with_job") " = 1 THEN expires_at END "
                                                                  "WHERE id = ?1 RETURNING " STATE_COLUMNS,
             SQL_VALUES(SQL_TEXT(id)), keep_state, state);
}

/* The owner's lock puts a write wholly before or after the adding of another upload, or of a job. */
static transaction *write_as(database *rows, const char *owner) {
    transaction *write = database_write(rows);
    transaction_lock(write, owner);
    return write;
}

static bool has_too_many(transaction *write, const new_upload *upload) {
    return upload->max_unfinished > 0 &&
           sql_run(write, "SELECT 1 FROM files WHERE owner = ?1 AND status = 'processing' LIMIT 1 OFFSET ?2",
                   SQL_VALUES(SQL_TEXT(upload->file.owner), SQL_INTEGER(upload->max_unfinished - 1)));
}

store_status upload_add(database *rows, const new_upload *upload, upload_state *state) {
    const char *id = upload->file.id;
    *state = (upload_state){0};
    transaction *write = write_as(rows, upload->file.owner);
    if (has_too_many(write, upload)) return transaction_end(write, STORE_CONFLICT);
    sql_insert_file(write, &upload->file, upload->temporary);
    sql_run(write, "UPDATE files SET status = 'processing' WHERE id = ?1", SQL_VALUES(SQL_TEXT(id)));
    sql_each(write,
             "INSERT INTO uploads (id, length, created_at, expires_at, metadata) "
             "VALUES (?1, ?2, ?3, now_ms() + ?4, ?5) RETURNING " STATE_COLUMNS,
             SQL_VALUES(SQL_TEXT(id), SQL_INTEGER(upload->length), SQL_INTEGER(upload->created_at),
                        SQL_INTEGER(UPLOAD_LIFE_MS), SQL_TEXT(upload->metadata)),
             keep_state, state);
    note_if_whole(write, id, state);
    return transaction_end_durably(write, STORE_OK);
}

store_status upload_find(database *rows, const char *owner, const char *id, upload_state *state) {
    transaction *read = database_read(rows);
    int found = sql_each(
        read, "SELECT " STATE_COLUMNS " FROM uploads WHERE id = ?1 AND " OF_FILE("owner") " = ?2 AND " UNEXPIRED,
        SQL_VALUES(SQL_TEXT(id), SQL_TEXT(owner)), keep_state, state);
    return transaction_end(read, found ? STORE_OK : STORE_MISSING);
}

store_status upload_take(database *rows, const upload_writer *writer, int64_t offset) {
    transaction *write = database_write(rows);
    int taken = sql_run(write, "UPDATE uploads SET writer = ?2 WHERE id = ?1 AND received = ?3",
                        SQL_VALUES(SQL_TEXT(writer->upload), SQL_TEXT(writer->id), SQL_INTEGER(offset)));
    return transaction_end(write, taken ? STORE_OK : STORE_CONFLICT);
}

store_status upload_append(database *rows, const upload_writer *writer, const char *key, int64_t size, bool last,
                           upload_state *state) {
    transaction *write = database_write(rows);
    if (!sql_each(write,
                  "UPDATE uploads SET received = received + ?3, writer = ?4, "
                  "  expires_at = CASE WHEN ?3 > 0 THEN now_ms() + ?5 ELSE expires_at END "
                  "WHERE id = ?1 AND writer = ?2 AND received + ?3 <= length AND " UNEXPIRED "RETURNING " STATE_COLUMNS,
                  SQL_VALUES(SQL_TEXT(writer->upload), SQL_TEXT(writer->id), SQL_INTEGER(size),
                             SQL_TEXT(last ? NULL : writer->id), SQL_INTEGER(UPLOAD_LIFE_MS)),
                  keep_state, state))
        return transaction_end(write, STORE_CONFLICT);
    if (size > 0) {
        sql_run(
            write, "INSERT INTO upload_parts (key, upload, start, size) VALUES (?1, ?2, ?3, ?4)",
            SQL_VALUES(SQL_TEXT(key), SQL_TEXT(writer->upload), SQL_INTEGER(state->offset - size), SQL_INTEGER(size)));
        note_if_whole(write, writer->upload, state);
    }
    return transaction_end_durably(write, STORE_OK);
}

typedef struct {
    upload_visitor *visit;
    void *context;
} upload_call;

static void visit_upload(void *context, sql_row *row) {
    const upload_call *call = context;
    call->visit(call->context, &(upload_row){sql_column_text(row, 0), sql_column_text(row, 1), sql_column_text(row, 2),
                                             sql_column_text(row, 3), sql_column_integer(row, 4),
                                             (int)sql_column_integer(row, 5), (int)sql_column_integer(row, 6)});
}

#define HAS_FILE "EXISTS (SELECT 1 FROM files WHERE id = uploads.id) "

store_status upload_claim(database *rows, bool even_suspects, upload_visitor *visit, void *context) {
    transaction *write = database_write(rows);
    int found = sql_each(
        write,
        "UPDATE uploads SET attempt = attempt + 1, deaths = deaths + held, held = 1, "
        "  due_at = now_ms() + ?1, blamed_attempt = CASE WHEN held = 1 THEN attempt ELSE blamed_attempt END "
        "WHERE id = (SELECT id FROM uploads WHERE due_at <= now_ms() AND " HAS_FILE
        "  AND (?2 = 1 OR deaths + held = 0) ORDER BY length LIMIT 1" SQL_SKIP_LOCKED ") RETURNING " ROW_COLUMNS,
        SQL_VALUES(SQL_INTEGER(UPLOAD_LEASE_MS), SQL_INTEGER(even_suspects)), visit_upload,
        &(upload_call){visit, context});
    return transaction_end(write, found ? STORE_OK : STORE_MISSING);
}

#define LEASED "WHERE id = ?1 AND attempt = ?2 AND held = 1"

static store_status refuse(transaction *write, const upload_lease *lease) {
    return sql_refuse_lease(write, "UPDATE uploads SET deaths = deaths - 1, " SQL_ACQUITTED, lease->id, lease->attempt);
}

static store_status set_due(database *rows, const upload_lease *lease, int delay_ms, bool held) {
    transaction *write = database_write(rows);
    int leased =
        sql_run(write, "UPDATE uploads SET due_at = now_ms() + ?3, held = ?4 " LEASED,
                SQL_VALUES(SQL_TEXT(lease->id), SQL_INTEGER(lease->attempt), SQL_INTEGER(delay_ms), SQL_INTEGER(held)));
    return leased ? transaction_end(write, STORE_OK) : refuse(write, lease);
}

store_status upload_renew(database *rows, const upload_lease *lease) {
    return set_due(rows, lease, UPLOAD_LEASE_MS, true);
}

store_status upload_postpone(database *rows, const upload_lease *lease, int delay_ms) {
    return set_due(rows, lease, delay_ms, false);
}

#define STAGE_NOW WAITING_STAGE("jobs.id")
#define RESTAGE_WAITING_JOBS                                             \
    "UPDATE jobs SET stage = " STAGE_NOW ", revision = next_revision() " \
    "WHERE status = 'queued' AND id IN (SELECT job FROM job_inputs WHERE file = ?1)"

static store_status end_processing(transaction *write, const char *owner, const char *id,
                                   const upload_outcome *outcome) {
    if (!sql_run(write,
                 "UPDATE files SET status = ?2, document = ?3, content = ?4, points = ?5 "
                 "WHERE id = ?1 AND status = 'processing'",
                 SQL_VALUES(SQL_TEXT(id), SQL_TEXT(outcome->failed ? "failed" : "ready"), SQL_TEXT(outcome->document),
                            SQL_TEXT(outcome->content), SQL_INTEGER(outcome->points))))
        return transaction_end(write, STORE_CONFLICT);
    if (sql_run(write, RESTAGE_WAITING_JOBS, SQL_VALUES(SQL_TEXT(id)))) {
        sql_line_up_jobs(write, owner);
        transaction_announce(write, NULL, JOB_QUEUED);
    }
    return transaction_end_durably(write, STORE_OK);
}

store_status upload_finish(database *rows, const upload_lease *lease, const upload_outcome *outcome) {
    transaction *write = write_as(rows, lease->owner);
    if (!sql_run(write, "UPDATE uploads SET due_at = NULL, held = 0 " LEASED,
                 SQL_VALUES(SQL_TEXT(lease->id), SQL_INTEGER(lease->attempt))))
        return refuse(write, lease);
    return end_processing(write, lease->owner, lease->id, outcome);
}

store_status uploads_void(database *rows) {
    transaction *write = database_write(rows);
    sql_run(write, "UPDATE uploads SET due_at = 0 WHERE due_at IS NOT NULL", NULL);
    sql_run(write, "UPDATE uploads SET writer = NULL WHERE expires_at IS NOT NULL AND writer IS NOT NULL", NULL);
    return transaction_end(write, STORE_OK);
}

static void keep_part(void *context, sql_row *row) {
    upload_part *part = context;
    *part = (upload_part){sql_column_integer(row, 0), sql_column_integer(row, 1), ""};
    if (part->size > 0) snprintf(part->key, sizeof part->key, "%s", sql_column_text(row, 2));
}

store_status upload_find_part(database *rows, const char *id, int64_t start, upload_part *part) {
    transaction *read = database_read(rows);
    int found = sql_each(
        read,
        "SELECT length, size, key FROM uploads LEFT JOIN upload_parts ON upload = id AND start = ?2 WHERE id = ?1",
        SQL_VALUES(SQL_TEXT(id), SQL_INTEGER(start)), keep_part, part);
    return transaction_end(read, found ? STORE_OK : STORE_MISSING);
}

store_status uploads_each_expired(database *rows, upload_visitor *visit, void *context) {
    transaction *write = database_write(rows);
    sql_run(write,
            "UPDATE uploads SET expires_at = NULL WHERE expires_at <= now_ms() AND received = length "
            "AND EXISTS (SELECT 1 FROM job_inputs WHERE file = uploads.id)",
            NULL);
    sql_each(write, "SELECT " ROW_COLUMNS " FROM uploads WHERE expires_at <= now_ms() AND " HAS_FILE, NULL,
             visit_upload, &(upload_call){visit, context});
    return transaction_end(write, STORE_OK);
}

store_status upload_abandon(database *rows, const char *owner, const char *id, const char *document) {
    transaction *write = write_as(rows, owner);
    if (!sql_run(write,
                 "SELECT 1 FROM uploads WHERE id = ?1 AND received < length AND expires_at <= now_ms()" SQL_FOR_UPDATE,
                 SQL_VALUES(SQL_TEXT(id))))
        return transaction_end(write, STORE_CONFLICT);
    return end_processing(write, owner, id, &(upload_outcome){.failed = true, .document = document});
}

static store_status end_and_visit(transaction *self, text *names, name_visitor *visit, void *context) {
    store_status status = transaction_end(self, names->failed ? STORE_FAILED : STORE_OK);
    if (status == STORE_OK) sql_visit_strings(names, visit, context);
    free(names->bytes);
    return status;
}

#define UNNEEDED                                                                                       \
    "SELECT uploads.id FROM uploads LEFT JOIN files ON files.id = uploads.id WHERE (files.id IS NULL " \
    "OR (files.status = 'failed' AND EXISTS (SELECT 1 FROM upload_parts WHERE upload = uploads.id))) "

store_status uploads_each_unneeded(database *rows, name_visitor *visit, void *context) {
    text ids = {0};
    transaction *read = database_read(rows);
    sql_each(read, UNNEEDED, NULL, sql_keep_strings, &ids);
    return end_and_visit(read, &ids, visit, context);
}

/* Most ids that come here were never uploads, so it looks before it writes. What is unneeded stays so. */
store_status upload_forget(database *rows, const char *id, name_visitor *released, void *context) {
    const sql_value *values = SQL_VALUES(SQL_TEXT(id));
    transaction *read = database_read(rows);
    int unneeded = sql_run(read, UNNEEDED "AND uploads.id = ?1", values);
    store_status status = transaction_end(read, STORE_OK);
    if (status != STORE_OK || !unneeded) return status;
    text keys = {0};
    transaction *write = database_write(rows);
    sql_run(write, "DELETE FROM uploads WHERE id = ?1 AND NOT " HAS_FILE, values);
    sql_each(write, "DELETE FROM upload_parts WHERE upload = ?1 RETURNING key", values, sql_keep_strings, &keys);
    return end_and_visit(write, &keys, released, context);
}
