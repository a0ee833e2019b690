/* The job store's rows of files. */
#include "server/store/sql_jobs.h"

void sql_insert_file(transaction *write, const file_row *file, bool came_with_job) {
    sql_run(write,
            "INSERT INTO files (id, owner, kind, came_with_job, request, document, content, points) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
            SQL_VALUES(SQL_TEXT(file->id), SQL_TEXT(file->owner), SQL_TEXT(file->kind), SQL_INTEGER(came_with_job),
                       SQL_TEXT(file->request), SQL_TEXT(file->document), SQL_TEXT(file->content),
                       SQL_INTEGER(file->points)));
}

static store_status add_file(job_store *store, const file_row *file) {
    transaction *write = database_write(rows_of(store));
    sql_insert_file(write, file, false);
    return transaction_end_durably(write, STORE_OK);
}

typedef struct {
    file_visitor *visit;
    void *context;
} file_call;

#define FILES_OF_KIND(content)                                              \
    "SELECT id, owner, kind, request, document, position, points, " content \
    " FROM files WHERE owner = ?1 AND kind = ?2 "

static void visit_file(void *context, sql_row *row) {
    const file_call *call = context;
    call->visit(call->context, &(file_row){sql_column_text(row, 0), sql_column_text(row, 1), sql_column_text(row, 2),
                                           sql_column_text(row, 3), sql_column_text(row, 4), sql_column_integer(row, 5),
                                           sql_column_text(row, 7), sql_column_integer(row, 6)});
}

static store_status find_files(job_store *store, const file_query *query, file_visitor *visit, void *context) {
    transaction *read = database_read(rows_of(store));
    int found = sql_each(read,
                         query->id ? FILES_OF_KIND("content") "AND id = ?3"
                                   : FILES_OF_KIND("NULL") "AND position < ?4 ORDER BY position DESC LIMIT ?5",
                         SQL_VALUES(SQL_TEXT(query->owner), SQL_TEXT(query->kind), SQL_TEXT(query->id),
                                    SQL_INTEGER(query->before), SQL_INTEGER(query->limit)),
                         visit_file, &(file_call){visit, context});
    return transaction_end(read, found || !query->id ? STORE_OK : STORE_MISSING);
}

static store_status remove_file(job_store *store, const char *owner, const char *kind, const char *id) {
    transaction *write = database_write(rows_of(store));
    transaction_lock(write, owner);
    if (!sql_run(write, "DELETE FROM files WHERE owner = ?1 AND kind = ?2 AND id = ?3",
                 SQL_VALUES(SQL_TEXT(owner), SQL_TEXT(kind), SQL_TEXT(id))))
        return transaction_end(write, STORE_MISSING);
    int needed = sql_run(write,
                         "SELECT 1 FROM job_inputs JOIN jobs ON id = job "
                         "WHERE file = ?1 AND status IN ('queued', 'running') LIMIT 1",
                         SQL_VALUES(SQL_TEXT(id)));
    return transaction_end_durably(write, needed ? STORE_CONFLICT : STORE_OK);
}

static store_status names_blob(job_store *store, const char *key) {
    transaction *read = database_read(rows_of(store));
    int named = sql_run(read,
                        "SELECT 1 FROM files WHERE id = ?1 UNION ALL SELECT 1 FROM jobs WHERE labels = ?1 "
                        "UNION ALL SELECT 1 FROM upload_parts WHERE key = ?1",
                        SQL_VALUES(SQL_TEXT(key)));
    store_status unnamed = database_is_in_doubt(rows_of(store)) ? STORE_UNAVAILABLE : STORE_MISSING;
    return transaction_end(read, named ? STORE_OK : unnamed);
}

void sql_files_provide(job_store *store) {
    store->add_file = add_file;
    store->find_files = find_files;
    store->remove_file = remove_file;
    store->names_blob = names_blob;
}
