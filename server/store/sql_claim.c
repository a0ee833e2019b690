/* Which job a node runs next. */
#include "server/store/sql_jobs.h"

typedef struct {
    job_call call;
    char id[ID_SIZE];
} claim_call;

static void visit_claimed(void *context, sql_row *row) {
    claim_call *claimed = context;
    snprintf(claimed->id, ID_SIZE, "%s", sql_column_text(row, 0));
    sql_visit_job(&claimed->call, row);
}

static store_status claim(job_store *store, const char *node, job_visitor *visit, void *context) {
    claim_call claimed = {{visit, context}, ""};
    transaction *write = database_write(rows_of(store));
    int found = sql_each(write,
                         "UPDATE jobs SET status = 'running', revision = next_revision(), started_at = now_ms(), "
                         "  attempt = attempt + 1, node = ?1, lease_until = now_ms() + ?2 "
                         "WHERE position = (SELECT position FROM jobs WHERE status = 'queued' "
                         "                  ORDER BY interrupted DESC, position LIMIT 1" SQL_SKIP_LOCKED ") "
                         "AND NOT EXISTS (SELECT 1 FROM jobs AS other WHERE other.status = 'running' "
                         "                AND other.node = ?1 AND (other.interrupted = 1 OR jobs.interrupted = 1)) "
                         "RETURNING " JOB_COLUMNS ", NULL",
                         SQL_VALUES(SQL_TEXT(node), SQL_INTEGER(JOB_LEASE_MS)), visit_claimed, &claimed);
    transaction_announce(write, claimed.id, JOB_RUNNING);
    return transaction_end(write, found ? STORE_OK : STORE_MISSING);
}

void sql_claim_provide(job_store *store) {
    store->claim = claim;
}
