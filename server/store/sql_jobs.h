/* What the parts of the SQL job store share. */
#ifndef SERVER_STORE_SQL_JOBS_H
#define SERVER_STORE_SQL_JOBS_H

#include "server/base/text.h"
#include "server/store/sql_stores.h"

typedef struct {
    job_store interface;
    database *rows;
    job_end_listener *on_end;
    void *on_end_context;
} sql_jobs;

static inline database *rows_of(job_store *store) {
    return ((sql_jobs *)store)->rows;
}

/* Each fills in its own operations. */
void sql_files_provide(job_store *store);
void sql_claim_provide(job_store *store);
void sql_leases_provide(job_store *store);
void sql_endings_provide(job_store *store);

void sql_insert_file(transaction *write, const file_row *file, bool came_with_job);
/* Gives an estimate, a lane and a turn to the owner's jobs that have none and wait for no file. Call it, under the
 * owner's lock, after adding a job or ending a file's processing. */
void sql_line_up_jobs(transaction *write, const char *owner);

#define JOB_COLUMNS                                                                                                  \
    "id, owner, request, status, fraction, coalesce(stage, status), created_at, started_at, finished_at, position, " \
    "revision, attempt, memory, labels, error, (SELECT state FROM deliveries WHERE deliveries.job = jobs.id)"
#define FILES_OF(job) "FROM job_inputs JOIN files ON files.id = job_inputs.file WHERE job_inputs.job = " job
/* Failed, processing and ready sort in that order. */
#define WORST_STATUS "min(files.status)"
/* The stage of a queued job: NULL, unless one of its files is still processing and none has failed. */
#define WAITING_STAGE(job) \
    "(SELECT CASE " WORST_STATUS " WHEN 'processing' THEN 'waiting for files' END " FILES_OF(job) ")"
/* Assignments that go with a final status. */
#define ENDED "revision = next_revision(), finished_at = now_ms(), stage = NULL "

/* A statement that ends jobs closes with this, and its rows go to sql_keep_ending, whose context is a text. */
#define RETURNING_ENDINGS \
    " RETURNING id, owner, substr(request, 1, 64), status, created_at, started_at, finished_at, attempt, error"
sql_visitor sql_keep_ending;
/* Ends such a write durably. The caller frees the endings. */
store_status sql_commit_endings(job_store *store, transaction *write, const text *endings);

/* Ends a write whose lease was void, with STORE_CONFLICT. That it came at all shows that its node was paused or cut
 * off, and did not die, so `acquittal` strikes off the death. That statement closes with SQL_ACQUITTED. */
store_status sql_refuse_lease(transaction *write, const char *acquittal, const char *id, int attempt);
#define SQL_ACQUITTED "blamed_attempt = NULL WHERE id = ?1 AND blamed_attempt = ?2"

typedef struct {
    job_visitor *visit;
    void *context;
} job_call;

/* Takes JOB_COLUMNS and then the result. Its context is a job_call. */
sql_visitor sql_visit_job;

#endif
