#include "server/store/sweeps.h"

#include <string.h>

#include "server/base/log.h"
#include "server/base/text.h"
#include "server/store/database.h"

enum {
    HOUR_MS = 3600 * 1000,
    SWEEP_MS = HOUR_MS,
    /* A blob is stored before its row. This is far more than the largest takes to get both. */
    GRACE_MS = 24 * HOUR_MS,
    OVERDUE_MS = 96 * HOUR_MS, /* a webhook's try that is this late has no node to make it */
    ROWS_AT_ONCE = 100,
};

/* ---- Orphans ---- */

typedef struct {
    storage *stores;
    int removed;
} orphan_sweep;

/* The grace runs on the database's clock from when a sweep first saw the blob. An object's own time would not do: S3
 * dates a multipart upload from its start. */
static void check_blob(void *context, const char *name) {
    orphan_sweep *self = context;
    job_store *jobs = self->stores->jobs;
    if (jobs->names_blob(jobs, name) != STORE_MISSING) return;
    int64_t age = 0;
    transaction *write = database_write(self->stores->rows);
    sql_each(write,
             "INSERT INTO orphans VALUES (?1, now_ms(), now_ms()) "
             "ON CONFLICT (name) DO UPDATE SET last_seen = now_ms() RETURNING last_seen - first_seen",
             SQL_VALUES(SQL_TEXT(name)), sql_keep_integer, &age);
    if (transaction_end(write, STORE_OK) != STORE_OK || age < GRACE_MS) return;
    storage_discard(self->stores, name);
    self->removed++;
}

void sweep_orphans(storage *stores) {
    int64_t began = 0;
    transaction *write = database_write(stores->rows);
    sql_each(write, "UPDATE blob_home SET swept_at = now_ms() WHERE swept_at <= now_ms() - ?1 RETURNING swept_at",
             SQL_VALUES(SQL_INTEGER(SWEEP_MS)), sql_keep_integer, &began);
    if (transaction_end(write, STORE_OK) != STORE_OK || !began) return;
    orphan_sweep sweep = {stores, 0};
    store_status status = stores->blobs->each(stores->blobs, check_blob, &sweep);
    if (sweep.removed) log_line("cleared %d orphaned blobs", sweep.removed);
    if (status != STORE_OK) return;
    write = database_write(stores->rows);
    sql_run(write, "DELETE FROM orphans WHERE last_seen < ?1", SQL_VALUES(SQL_INTEGER(began)));
    transaction_end(write, STORE_OK);
}

/* ---- Retention ---- */

typedef store_status remover(storage *stores, const char *owner, const char *id, int64_t age_ms);

static void keep_owner_and_id(void *pairs, sql_row *row) {
    for (int column = 0; column < 2; column++) {
        const char *string = sql_column_text(row, column);
        text_add_bytes(pairs, string, strlen(string) + 1);
    }
}

/* Goes on while each batch is whole and gets somewhere. Returns how many rows went. */
static int remove_all(storage *stores, const char *statement, int64_t age_ms, remover *remove_row) {
    for (int removed = 0;;) {
        text pairs = {0};
        transaction *read = database_read(stores->rows);
        int found = sql_each(read, statement,
                             SQL_VALUES(SQL_INTEGER(age_ms), SQL_INTEGER(ROWS_AT_ONCE), SQL_INTEGER(OVERDUE_MS)),
                             keep_owner_and_id, &pairs);
        if (transaction_end(read, STORE_OK) != STORE_OK || pairs.failed) found = 0;
        int before = removed;
        const char *owner = pairs.bytes;
        for (int i = 0; i < found; i++) {
            const char *id = owner + strlen(owner) + 1;
            removed += remove_row(stores, owner, id, age_ms) == STORE_OK;
            owner = id + strlen(id) + 1;
        }
        free(pairs.bytes);
        if (found < ROWS_AT_ONCE || removed == before) return removed;
    }
}

static store_status remove_job(storage *stores, const char *owner, const char *id, int64_t age_ms) {
    (void)age_ms; /* a job that has ended stays so */
    return stores->jobs->remove_job(stores->jobs, owner, id, storage_discard, stores);
}

#define OLD_JOBS                                                    \
    "SELECT owner, id FROM jobs WHERE finished_at < now_ms() - ?1 " \
    "AND NOT EXISTS (SELECT 1 FROM deliveries WHERE job = jobs.id AND due_at > now_ms() - ?3) LIMIT ?2"
#define IDLE "idle_since < now_ms() - ?1 AND NOT EXISTS (SELECT 1 FROM job_inputs WHERE file = files.id) "

/* A job may have taken it up since it was listed. */
static store_status remove_file(storage *stores, const char *owner, const char *id, int64_t age_ms) {
    transaction *write = database_write(stores->rows);
    transaction_lock(write, owner);
    int gone =
        sql_run(write, "DELETE FROM files WHERE id = ?2 AND " IDLE, SQL_VALUES(SQL_INTEGER(age_ms), SQL_TEXT(id)));
    store_status status = transaction_end_durably(write, gone ? STORE_OK : STORE_MISSING);
    if (status == STORE_OK) storage_discard(stores, id);
    return status;
}

/* A file's idle time starts at the first sweep after it has arrived, and again after each job that is sent for it. */
static void start_idle_times(storage *stores) {
    transaction *write = database_write(stores->rows);
    sql_run(write,
            "UPDATE files SET idle_since = now_ms() WHERE position IN "
            "(SELECT position FROM files WHERE idle_since IS NULL AND status <> 'processing'" SQL_SKIP_LOCKED ")",
            NULL);
    transaction_end(write, STORE_OK);
}

void sweep_old_work(storage *stores, int64_t age_ms) {
    start_idle_times(stores);
    int jobs = remove_all(stores, OLD_JOBS, age_ms, remove_job);
    int files = remove_all(stores, "SELECT owner, id FROM files WHERE " IDLE "LIMIT ?2", age_ms, remove_file);
    if (jobs || files) log_line("--retention removed %d jobs and %d files", jobs, files);
}
