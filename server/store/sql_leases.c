/* The job store's leases: what a node does with a job that it has claimed, and what happens when it dies. */
#include "server/base/clock.h"
#include "server/store/sql_jobs.h"

_Static_assert(LANE_INTERRUPTED == 0, "recovery names this lane by its number");

#define REQUEUED "status = 'queued', revision = next_revision(), started_at = NULL, fraction = 0, stage = NULL "
#define LEASED "WHERE id = ?1 AND attempt = ?2 AND status = 'running'"

static store_status report_progress(job_store *store, const job_lease *lease, sf_progress progress) {
    transaction *write = database_write(rows_of(store));
    int held = sql_run(write,
                       "UPDATE jobs SET fraction = ?3, stage = ?4, lease_until = now_ms() + ?5, "
                       "revision = CASE WHEN fraction = ?3 AND stage = ?4 THEN revision "
                       "ELSE next_revision() END " LEASED,
                       SQL_VALUES(SQL_TEXT(lease->job), SQL_INTEGER(lease->attempt), SQL_REAL(progress.fraction),
                                  SQL_TEXT(progress.stage), SQL_INTEGER(JOB_LEASE_MS)));
    transaction_announce(write, lease->job, JOB_RUNNING);
    return transaction_end(write, held ? STORE_OK : STORE_CONFLICT);
}

static store_status finish(job_store *store, const job_lease *lease, const job_outcome *outcome) {
    job_status now = outcome->result ? JOB_SUCCEEDED : JOB_FAILED;
    transaction *write = database_write(rows_of(store));
    text endings = {0};
    int held = sql_each(write,
                        "UPDATE jobs SET status = ?3, result = ?4, labels = ?5, error = ?6, "
                        "fraction = CASE WHEN ?4 IS NULL THEN fraction ELSE 1 END, " ENDED LEASED RETURNING_ENDINGS,
                        SQL_VALUES(SQL_TEXT(lease->job), SQL_INTEGER(lease->attempt), SQL_TEXT(job_status_name(now)),
                                   SQL_TEXT(outcome->result), SQL_TEXT(outcome->labels), SQL_TEXT(outcome->error)),
                        sql_keep_ending, &endings);
    transaction_announce(write, lease->job, now);
    return sql_tell_endings(store, &endings,
                            database_end_durably(rows_of(store), write, held ? STORE_OK : STORE_CONFLICT));
}

static store_status release(job_store *store, const job_lease *lease) {
    transaction *write = database_write(rows_of(store));
    int held = sql_run(write, "UPDATE jobs SET " REQUEUED LEASED,
                       SQL_VALUES(SQL_TEXT(lease->job), SQL_INTEGER(lease->attempt)));
    transaction_announce(write, lease->job, JOB_QUEUED);
    return database_end_durably(rows_of(store), write, held ? STORE_OK : STORE_CONFLICT);
}

static store_status must_stop(job_store *store, const job_lease *lease) {
    transaction *read = database_read(rows_of(store));
    int asked = sql_run(read, "SELECT 1 FROM jobs WHERE id = ?1 AND stop_asked = 1", SQL_VALUES(SQL_TEXT(lease->job)));
    return transaction_end(read, asked ? STORE_OK : STORE_MISSING);
}

#define ON_DEAD_NODES(condition)                                                                           \
    "WHERE status = 'running' AND node IN (SELECT node FROM jobs WHERE status = 'running' AND node <> ?1 " \
    "GROUP BY node HAVING max(lease_until) < ?2 " condition ") "

static store_status recover(job_store *store, const char *node, const char *error) {
    const sql_value *values = SQL_VALUES(SQL_TEXT(node), SQL_INTEGER(clock_wall_ms()), SQL_TEXT(error));
    transaction *write = database_write(rows_of(store));
    sql_run(write, "UPDATE jobs SET lone_deaths = lone_deaths + 1 " ON_DEAD_NODES("AND count(*) = 1"), values);
    text endings = {0};
    int found = sql_each(write,
                         "UPDATE jobs SET status = 'failed', error = ?3, " ENDED ON_DEAD_NODES(
                             "") "AND lone_deaths >= 2" RETURNING_ENDINGS,
                         values, sql_keep_ending, &endings);
    found += sql_run(write, "UPDATE jobs SET lane = 0, turn = 0, " REQUEUED ON_DEAD_NODES(""), values);
    if (!found) return transaction_end(write, STORE_OK);
    transaction_announce(write, NULL, JOB_QUEUED);
    return sql_tell_endings(store, &endings, database_end_durably(rows_of(store), write, STORE_OK));
}

store_status sql_leases_void(database *rows) {
    transaction *write = database_write(rows);
    sql_run(write, "UPDATE jobs SET lease_until = 0 WHERE status = 'running'", NULL);
    return transaction_end(write, STORE_OK);
}

void sql_leases_provide(job_store *store) {
    store->progress = report_progress;
    store->finish = finish;
    store->release = release;
    store->must_stop = must_stop;
    store->recover = recover;
}
