/* The order of the queue. Each lane runs in order of turn. An owner's next job comes two turns after its last, and one
 * from an owner with none waiting comes one turn after the lane's first, so owners alternate whatever their backlogs.
 */
#include "server/store/sql_jobs.h"

/* A job with a failed file only has to say so, which should not wait behind large ones. */
#define ESTIMATE                                                                                                      \
    "(SELECT CASE " WORST_STATUS " WHEN 'failed' THEN 0 ELSE memory_fixed + CAST(sum(files.points * CASE files.kind " \
    "  WHEN 'prior' THEN memory_per_prior_shape ELSE memory_per_point END) AS BIGINT) END " FILES_OF("jobs.id") ")"
#define QUEUED_IN(lane) "FROM jobs WHERE status = 'queued' AND lane = " lane
#define FIRST " ORDER BY turn, position LIMIT 1"
/* Both in the lane ?3: for a job of the owner ?4, and within ?4 bytes. */
#define IN_LANE QUEUED_IN("?3")
#define NEXT_TURN "coalesce((SELECT max(turn) + 2 " IN_LANE " AND owner = ?4), (SELECT min(turn) + 1 " IN_LANE "), 0)"
#define FIRST_THAT_FITS "SELECT position " IN_LANE " AND memory <= ?4" FIRST SQL_SKIP_LOCKED

typedef struct {
    int64_t position, memory;
} sized_job;

static void keep_sized_job(void *context, sql_row *row) {
    *(sized_job *)context = (sized_job){sql_column_integer(row, 0), sql_column_integer(row, 1)};
}

void sql_line_up_jobs(transaction *write, const char *owner) {
    sized_job job;
    while (sql_each(write,
                    "SELECT position, " ESTIMATE " FROM jobs WHERE status = 'queued' AND owner = ?1 AND lane IS NULL "
                    "AND stage IS NULL ORDER BY position LIMIT 1",
                    SQL_VALUES(SQL_TEXT(owner)), keep_sized_job, &job))
        sql_run(write, "UPDATE jobs SET memory = ?2, lane = ?3, turn = " NEXT_TURN " WHERE position = ?1",
                SQL_VALUES(SQL_INTEGER(job.position), SQL_INTEGER(job.memory),
                           SQL_INTEGER(job.memory <= SMALL_JOB_BYTES ? LANE_SMALL : LANE_LARGE), SQL_TEXT(owner)));
}

static store_status lane_heads(job_store *store, job_lane_heads *heads) {
    transaction *read = database_read(rows_of(store));
    for (int lane = 0; lane < JOB_LANES; lane++) {
        int64_t memory = 0;
        heads->any[lane] = sql_each(read, "SELECT memory " QUEUED_IN("?1") FIRST, SQL_VALUES(SQL_INTEGER(lane)),
                                    sql_keep_integer, &memory);
        heads->memory[lane] = (uint64_t)memory;
    }
    return transaction_end(read, STORE_OK);
}

typedef struct {
    job_call call;
    char id[ID_SIZE];
} claim_call;

static void visit_claimed(void *context, sql_row *row) {
    claim_call *claimed = context;
    snprintf(claimed->id, ID_SIZE, "%s", sql_column_text(row, 0));
    sql_visit_job(&claimed->call, row);
}

static store_status claim(job_store *store, const job_claim *wanted, job_visitor *visit, void *context) {
    claim_call claimed = {{visit, context}, ""};
    transaction *write = database_write(rows_of(store));
    int found = sql_each(write,
                         "UPDATE jobs SET status = 'running', revision = next_revision(), started_at = now_ms(), "
                         "  attempt = attempt + 1, node = ?1, lease_until = now_ms() + ?2 "
                         "WHERE position = (" FIRST_THAT_FITS ") RETURNING " JOB_COLUMNS ", NULL",
                         SQL_VALUES(SQL_TEXT(wanted->node), SQL_INTEGER(store->lease_ms), SQL_INTEGER(wanted->lane),
                                    SQL_INTEGER((int64_t)wanted->most_memory)),
                         visit_claimed, &claimed);
    transaction_announce(write, claimed.id, JOB_RUNNING);
    return transaction_end(write, found ? STORE_OK : STORE_MISSING);
}

void sql_claim_provide(job_store *store) {
    store->lane_heads = lane_heads;
    store->claim = claim;
}
