/* What goes with a job's end, whatever ended it. Its webhook falls due in the same write, and it is told of exactly
 * once: on the node whose write ended it, after that has been committed. */
#include <string.h>

#include "server/store/deliveries.h"
#include "server/store/sql_jobs.h"

void sql_keep_ending(void *endings, sql_row *row) {
    job_ending ending = {.status = job_status_named(sql_column_text(row, 3)),
                         .created_at = sql_column_integer(row, 4),
                         .started_at = sql_column_integer(row, 5),
                         .finished_at = sql_column_integer(row, 6),
                         .attempts = (int)sql_column_integer(row, 7)};
    snprintf(ending.id, sizeof ending.id, "%s", sql_column_text(row, 0));
    snprintf(ending.owner, sizeof ending.owner, "%s", sql_column_text(row, 1));
    job_request_type(sql_column_text(row, 2), ending.type);
    const char *error = sql_column_text(row, 8);
    json_t *problem = error ? json_loads(error, 0, NULL) : NULL;
    if (problem) api_read_problem(problem, &ending.error);
    json_decref(problem);
    text_add_bytes(endings, (const char *)&ending, sizeof ending);
}

store_status sql_commit_endings(job_store *store, transaction *write, const text *endings) {
    const sql_jobs *self = (sql_jobs *)store;
    const job_ending *ended = (const job_ending *)endings->bytes;
    size_t count = endings->size / sizeof *ended;
    for (size_t i = 0; i < count; i++) delivery_fall_due(write, ended[i].id);
    store_status status = transaction_end_durably(write, endings->failed ? store_errno("end a job") : STORE_OK);
    for (size_t i = 0; status == STORE_OK && self->on_end && i < count; i++)
        self->on_end(self->on_end_context, &ended[i]);
    return status;
}

static void listen_for_ends(job_store *store, job_end_listener *listener, void *context) {
    sql_jobs *self = (sql_jobs *)store;
    self->on_end = listener;
    self->on_end_context = context;
}

void sql_endings_provide(job_store *store) {
    store->listen_for_ends = listen_for_ends;
}
