/* The job store's jobs, as clients use them. */
#include "server/store/sql_jobs.h"

#include <string.h>

#include "server/base/text.h"
#include "server/store/deliveries.h"

typedef struct {
    added_job *added;
    bool same_request;
} earlier_job;

static void keep_earlier_job(void *context, sql_row *row) {
    earlier_job *earlier = context;
    snprintf(earlier->added->id, ID_SIZE, "%s", sql_column_text(row, 0));
    earlier->same_request = sql_column_integer(row, 1);
}

/* A header may hold any bytes, and PostgreSQL's text may not. */
static sql_value key_of(const char *idempotency_key) {
    return SQL_BLOB(idempotency_key, idempotency_key ? strlen(idempotency_key) : 0);
}

static store_status insert_job(transaction *write, const new_job *job, added_job *added) {
    for (size_t i = 0; i < job->file_count; i++) sql_insert_file(write, &job->files[i], true);
    for (size_t i = 0; i < job->input_count; i++) {
        added->missing_input = i;
        if (!sql_run(write,
                     "INSERT INTO job_inputs SELECT ?1, id FROM files WHERE id = ?2 AND owner = ?3 AND kind = ?4",
                     SQL_VALUES(SQL_TEXT(job->id), SQL_TEXT(job->inputs[i].id), SQL_TEXT(job->owner),
                                SQL_TEXT(job->inputs[i].kind))))
            return STORE_MISSING;
    }
    sql_run(write,
            "INSERT INTO jobs (id, owner, request, idempotency_key, fingerprint, status, stage, revision, created_at, "
            "  memory_fixed, memory_per_point, memory_per_prior_shape) "
            "VALUES (?1, ?2, ?3, ?4, ?5, 'queued', " WAITING_STAGE("?1") ", next_revision(), now_ms(), ?6, ?7, ?8)",
            SQL_VALUES(SQL_TEXT(job->id), SQL_TEXT(job->owner), SQL_TEXT(job->request), key_of(job->idempotency_key),
                       SQL_TEXT(job->fingerprint), SQL_INTEGER((int64_t)job->memory.fixed),
                       SQL_INTEGER((int64_t)job->memory.per_point), SQL_INTEGER((int64_t)job->memory.per_prior_shape)));
    sql_run(write,
            "UPDATE files SET idle_since = NULL "
            "WHERE id IN (SELECT file FROM job_inputs WHERE job = ?1) AND idle_since IS NOT NULL",
            SQL_VALUES(SQL_TEXT(job->id)));
    if (job->receiver) delivery_add(write, job->id, job->owner, job->receiver);
    sql_line_up_jobs(write, job->owner);
    snprintf(added->id, ID_SIZE, "%s", job->id);
    return STORE_OK;
}

static bool queue_is_full(transaction *current, const char *owner, int max_queued) {
    return max_queued > 0 &&
           sql_run(current, "SELECT 1 FROM jobs WHERE owner = ?1 AND status = 'queued' LIMIT 1 OFFSET ?2",
                   SQL_VALUES(SQL_TEXT(owner), SQL_INTEGER(max_queued - 1)));
}

static store_status check_queue(job_store *store, const char *owner, const char *idempotency_key, int max_queued) {
    transaction *read = database_read(rows_of(store));
    bool refused = queue_is_full(read, owner, max_queued) &&
                   !sql_run(read, "SELECT 1 FROM jobs WHERE owner = ?1 AND idempotency_key = ?2",
                            SQL_VALUES(SQL_TEXT(owner), key_of(idempotency_key)));
    return transaction_end(read, refused ? STORE_CONFLICT : STORE_OK);
}

static store_status count_unfinished(job_store *store, int64_t *queued, int64_t *running) {
    transaction *read = database_read(rows_of(store));
    sql_each(read, "SELECT count(*) FROM jobs WHERE status = 'queued'", NULL, sql_keep_integer, queued);
    sql_each(read, "SELECT count(*) FROM jobs WHERE status = 'running'", NULL, sql_keep_integer, running);
    return transaction_end(read, STORE_OK);
}

static store_status add_job(job_store *store, const new_job *job, added_job *added) {
    transaction *write = database_write(rows_of(store));
    transaction_lock(write, job->owner);
    earlier_job earlier = {added, false};
    if (job->idempotency_key &&
        sql_each(write, "SELECT id, fingerprint = ?1 FROM jobs WHERE owner = ?2 AND idempotency_key = ?3",
                 SQL_VALUES(SQL_TEXT(job->fingerprint), SQL_TEXT(job->owner), key_of(job->idempotency_key)),
                 keep_earlier_job, &earlier))
        return transaction_end_durably(write, earlier.same_request ? STORE_OK : STORE_CONFLICT);
    added->queue_is_full = queue_is_full(write, job->owner, job->max_queued);
    if (added->queue_is_full) return transaction_end(write, STORE_CONFLICT);
    transaction_announce(write, job->id, JOB_QUEUED);
    /* Only the reply has to wait for the disk, so the job starts first. */
    store_status status = transaction_end(write, insert_job(write, job, added));
    return status == STORE_OK ? database_sync(rows_of(store)) : status;
}

#define JOBS_OF_OWNER(result) "SELECT " JOB_COLUMNS ", " result " FROM jobs WHERE owner = ?1 "

void sql_visit_job(void *context, sql_row *row) {
    const job_call *call = context;
    job_row job = {.id = sql_column_text(row, 0),
                   .owner = sql_column_text(row, 1),
                   .request = sql_column_text(row, 2),
                   .status = job_status_named(sql_column_text(row, 3)),
                   .progress = {sql_column_real(row, 4), sql_column_text(row, 5)},
                   .created_at = sql_column_integer(row, 6),
                   .started_at = sql_column_integer(row, 7),
                   .finished_at = sql_column_integer(row, 8),
                   .position = sql_column_integer(row, 9),
                   .revision = sql_column_integer(row, 10),
                   .attempt = (int)sql_column_integer(row, 11),
                   .memory = (uint64_t)sql_column_integer(row, 12),
                   .labels = sql_column_text(row, 13),
                   .error = sql_column_text(row, 14),
                   .delivery = sql_column_text(row, 15),
                   .result = sql_column_text(row, 16)};
    call->visit(call->context, &job);
}

static const char *job_statement(const job_query *query) {
    if (query->order == JOBS_BY_ID)
        return query->with_result ? JOBS_OF_OWNER("result") "AND id = ?2" : JOBS_OF_OWNER("NULL") "AND id = ?2";
    if (query->order == JOBS_BY_REVISION) return JOBS_OF_OWNER("NULL") "AND revision > ?3 ORDER BY revision LIMIT ?4";
    return query->status ? JOBS_OF_OWNER("NULL") "AND position < ?3 AND status = ?5 ORDER BY position DESC LIMIT ?4"
                         : JOBS_OF_OWNER("NULL") "AND position < ?3 ORDER BY position DESC LIMIT ?4";
}

static store_status find_jobs(job_store *store, const job_query *query, job_visitor *visit, void *context) {
    transaction *read = database_read(rows_of(store));
    int found = sql_each(read, job_statement(query),
                         SQL_VALUES(SQL_TEXT(query->owner), SQL_TEXT(query->id), SQL_INTEGER(query->bound),
                                    SQL_INTEGER(query->limit), SQL_TEXT(query->status)),
                         sql_visit_job, &(job_call){visit, context});
    return transaction_end(read, found || query->order != JOBS_BY_ID ? STORE_OK : STORE_MISSING);
}

static store_status latest_revision(job_store *store, const char *owner, int64_t *revision) {
    transaction *read = database_read(rows_of(store));
    sql_each(read, "SELECT max(revision) FROM jobs WHERE owner = ?1", SQL_VALUES(SQL_TEXT(owner)), sql_keep_integer,
             revision);
    return transaction_end(read, STORE_OK);
}

static text mark_canceled(transaction *write, const char *owner, const char *id) {
    text endings = {0};
    sql_each(write,
             "UPDATE jobs SET status = 'canceled', " ENDED
             "WHERE owner = ?1 AND id = ?2 AND status IN ('queued', 'running')" RETURNING_ENDINGS,
             SQL_VALUES(SQL_TEXT(owner), SQL_TEXT(id)), sql_keep_ending, &endings);
    return endings;
}

static store_status cancel(job_store *store, const char *owner, const char *id) {
    transaction *write = database_write(rows_of(store));
    text endings = mark_canceled(write, owner, id);
    transaction_announce(write, id, JOB_CANCELED);
    store_status status = sql_commit_endings(store, write, &endings);
    free(endings.bytes);
    return status;
}

static store_status ask_to_stop(job_store *store, const char *owner, const char *id) {
    transaction *write = database_write(rows_of(store));
    sql_run(write, "UPDATE jobs SET stop_asked = 1 WHERE owner = ?1 AND id = ?2 AND status IN ('queued', 'running')",
            SQL_VALUES(SQL_TEXT(owner), SQL_TEXT(id)));
    return transaction_end_durably(write, STORE_OK);
}

/* False if there is no such job. `keys` gets the names of the blobs that go with it. */
static bool delete_rows(transaction *write, const char *owner, const char *id, text *keys) {
    if (!sql_each(write, "DELETE FROM jobs WHERE owner = ?1 AND id = ?2 RETURNING labels",
                  SQL_VALUES(SQL_TEXT(owner), SQL_TEXT(id)), sql_keep_strings, keys))
        return false;
    sql_each(write,
             "DELETE FROM files WHERE came_with_job = 1 AND id IN (SELECT file FROM job_inputs WHERE job = ?1) "
             "AND NOT EXISTS (SELECT 1 FROM job_inputs WHERE file = files.id AND job <> ?1) RETURNING id",
             SQL_VALUES(SQL_TEXT(id)), sql_keep_strings, keys);
    sql_run(write, "DELETE FROM job_inputs WHERE job = ?1", SQL_VALUES(SQL_TEXT(id)));
    delivery_remove(write, id);
    transaction_announce(write, id, JOB_CANCELED);
    return true;
}

static store_status remove_job(job_store *store, const char *owner, const char *id, name_visitor *released,
                               void *context) {
    text keys = {0};
    transaction *write = database_write(rows_of(store));
    transaction_lock(write, owner);
    text endings = mark_canceled(write, owner, id);
    store_status status = delete_rows(write, owner, id, &keys) ? sql_commit_endings(store, write, &endings)
                                                               : transaction_end(write, STORE_MISSING);
    free(endings.bytes);
    if (status == STORE_OK) sql_visit_strings(&keys, released, context);
    free(keys.bytes);
    return status;
}

static void listen_to(job_store *store, job_listener *listener, void *context) {
    database_listen(rows_of(store), listener, context);
}

static void close_store(job_store *store) {
    free(store);
}

job_store *sql_jobs_open(database *rows, int lease_ms) {
    static const job_store OPERATIONS = {.listen = listen_to,
                                         .add_job = add_job,
                                         .check_queue = check_queue,
                                         .count_unfinished = count_unfinished,
                                         .find_jobs = find_jobs,
                                         .latest_revision = latest_revision,
                                         .cancel = cancel,
                                         .ask_to_stop = ask_to_stop,
                                         .remove_job = remove_job,
                                         .close = close_store};
    sql_jobs *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (sql_jobs){.interface = OPERATIONS, .rows = rows};
    self->interface.lease_ms = lease_ms;
    sql_files_provide(&self->interface);
    sql_claim_provide(&self->interface);
    sql_leases_provide(&self->interface);
    sql_endings_provide(&self->interface);
    return &self->interface;
}
