/* The job store's leases: what a node does with a job that it has claimed, and what happens when it dies. */
#include "server/store/sql_jobs.h"

/* Deaths that fail a job. The nodes of a cluster are also evicted and scaled down, whatever they are running. */
enum { FATAL_DEATHS = 2, FATAL_DEATHS_IN_CLUSTER = 4 };

#define REQUEUED "status = 'queued', revision = next_revision(), started_at = NULL, fraction = 0, stage = NULL "
#define LEASED "WHERE id = ?1 AND attempt = ?2 AND status = 'running'"

store_status sql_refuse_lease(transaction *write, const char *acquittal, const char *id, int attempt) {
    sql_run(write, acquittal, SQL_VALUES(SQL_TEXT(id), SQL_INTEGER(attempt)));
    store_status status = transaction_end_lightly(write, STORE_OK);
    return status == STORE_OK ? STORE_CONFLICT : status;
}

static store_status refuse(transaction *write, const job_lease *lease) {
    return sql_refuse_lease(write, "UPDATE jobs SET lone_deaths = lone_deaths - 1, " SQL_ACQUITTED, lease->job,
                            lease->attempt);
}

static store_status report_progress(job_store *store, const job_lease *lease, sf_progress progress) {
    transaction *write = database_write(rows_of(store));
    int held = sql_run(write,
                       "UPDATE jobs SET fraction = ?3, stage = ?4, lease_until = now_ms() + ?5, "
                       "revision = CASE WHEN fraction = ?3 AND stage = ?4 THEN revision "
                       "ELSE next_revision() END " LEASED,
                       SQL_VALUES(SQL_TEXT(lease->job), SQL_INTEGER(lease->attempt), SQL_REAL(progress.fraction),
                                  SQL_TEXT(progress.stage), SQL_INTEGER(store->lease_ms)));
    if (!held) return refuse(write, lease);
    transaction_announce(write, lease->job, JOB_RUNNING);
    return transaction_end_lightly(write, STORE_OK);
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
    if (held) transaction_announce(write, lease->job, now);
    store_status status = held ? sql_commit_endings(store, write, &endings) : refuse(write, lease);
    free(endings.bytes);
    return status;
}

static store_status release(job_store *store, const job_lease *lease) {
    transaction *write = database_write(rows_of(store));
    int held = sql_run(write, "UPDATE jobs SET " REQUEUED LEASED,
                       SQL_VALUES(SQL_TEXT(lease->job), SQL_INTEGER(lease->attempt)));
    if (!held) return refuse(write, lease);
    transaction_announce(write, lease->job, JOB_QUEUED);
    return transaction_end_durably(write, STORE_OK);
}

static store_status must_stop(job_store *store, const job_lease *lease) {
    transaction *read = database_read(rows_of(store));
    int asked = sql_run(read, "SELECT 1 FROM jobs WHERE id = ?1 AND stop_asked = 1", SQL_VALUES(SQL_TEXT(lease->job)));
    return transaction_end(read, asked ? STORE_OK : STORE_MISSING);
}

_Static_assert(LANE_INTERRUPTED == 0, "recovery names this lane by its number");
#define INTERRUPTED "lane = 0, turn = 0, " REQUEUED
#define BESIDE_IT "SELECT 1 FROM jobs AS other WHERE other.status = 'running' AND other.node = jobs.node "
/* Of a job of another node than ?1, at the time ?2. */
#define NODE_IS_DEAD "node <> ?1 AND NOT EXISTS (" BESIDE_IT "AND other.lease_until >= ?2) "
#define IS_ALONE "NOT EXISTS (" BESIDE_IT "AND other.id <> jobs.id) "
/* A row that someone holds waits for the next round, since its holder may be frozen. */
#define RUNNING_AND(condition) \
    "WHERE position IN (SELECT position FROM jobs WHERE status = 'running' AND " condition SQL_SKIP_LOCKED ") "

typedef struct {
    int64_t now, last;
} patrol_times;

static void keep_times(void *times, sql_row *row) {
    *(patrol_times *)times = (patrol_times){sql_column_integer(row, 0), sql_column_integer(row, 1)};
}

/* Notes the patrol, and gives its time, or 0 if another node is on one. After a long gap the database was out of reach
 * or everything was paused, and nobody could renew a lease, so each starts afresh. */
static int64_t begin_patrol(transaction *write, int lease_ms) {
    patrol_times times = {0};
    if (!sql_each(write, "SELECT now_ms(), at FROM patrol" SQL_SKIP_LOCKED, NULL, keep_times, &times)) return 0;
    sql_run(write, "UPDATE patrol SET at = ?1", SQL_VALUES(SQL_INTEGER(times.now)));
    if (times.now - times.last > lease_ms / 2)
        sql_run(write, "UPDATE jobs SET lease_until = ?1 " RUNNING_AND("lease_until BETWEEN 1 AND ?1"),
                SQL_VALUES(SQL_INTEGER(times.now + lease_ms)));
    return times.now;
}

#define DIED RUNNING_AND(NODE_IS_DEAD)
#define DIED_ALONE RUNNING_AND(NODE_IS_DEAD "AND " IS_ALONE)
#define DIED_TOO_OFTEN RUNNING_AND(NODE_IS_DEAD "AND " IS_ALONE "AND lone_deaths + 1 >= ?3")
/* By this node, which never got the reply and so does not renew the lease. */
#define CLAIMED_UNAWARES RUNNING_AND("node = ?1 AND lease_until < ?2")
#define BLAMED "lone_deaths = lone_deaths + 1, blamed_attempt = attempt, "

static store_status recover(job_store *store, const char *node, const char *error) {
    transaction *write = database_write(rows_of(store));
    bool any = sql_run(write, "SELECT 1 FROM jobs WHERE status = 'running' LIMIT 1", NULL);
    int64_t now = any ? begin_patrol(write, store->lease_ms) : 0;
    if (!now) return transaction_end_lightly(write, STORE_OK);
    const sql_value *values =
        SQL_VALUES(SQL_TEXT(node), SQL_INTEGER(now), SQL_INTEGER(store->fatal_deaths), SQL_TEXT(error));
    text endings = {0};
    int found =
        sql_each(write, "UPDATE jobs SET status = 'failed', error = ?4, " ENDED DIED_TOO_OFTEN RETURNING_ENDINGS,
                 values, sql_keep_ending, &endings);
    found += sql_run(write, "UPDATE jobs SET " BLAMED INTERRUPTED DIED_ALONE, values);
    found += sql_run(write, "UPDATE jobs SET " INTERRUPTED DIED, values);
    found += sql_run(write, "UPDATE jobs SET " REQUEUED CLAIMED_UNAWARES, values);
    if (found) transaction_announce(write, NULL, JOB_QUEUED);
    store_status status = found ? sql_commit_endings(store, write, &endings) : transaction_end_lightly(write, STORE_OK);
    free(endings.bytes);
    return status;
}

store_status sql_leases_void(database *rows) {
    transaction *write = database_write(rows);
    sql_run(write, "UPDATE jobs SET lease_until = 0 WHERE status = 'running'", NULL);
    return transaction_end(write, STORE_OK);
}

void sql_leases_provide(job_store *store) {
    store->fatal_deaths = database_is_shared(rows_of(store)) ? FATAL_DEATHS_IN_CLUSTER : FATAL_DEATHS;
    store->progress = report_progress;
    store->finish = finish;
    store->release = release;
    store->must_stop = must_stop;
    store->recover = recover;
}
