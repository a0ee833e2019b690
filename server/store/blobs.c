#include "server/store/blobs.h"

#include <unistd.h>

#include "server/base/log.h"
#include "server/store/local.h"
#include "server/store/s3/blobs.h"

/* An empty blob, which shows that a bucket and prefix are the ones that the database has been using. */
#define MARKER ".scanfit"

typedef struct {
    char id[ID_SIZE]; /* the database's */
    bool in_s3, has_blobs;
} blob_home;

static void keep_home(void *context, sql_row *row) {
    blob_home *home = context;
    snprintf(home->id, ID_SIZE, "%s", sql_column_text(row, 0));
    home->in_s3 = sql_column_integer(row, 1);
}

static bool read_home(database *rows, blob_home *home) {
    id_new(home->id);
    transaction *write = database_write(rows);
    sql_run(write, "INSERT INTO blob_home (one, id) VALUES (1, ?1) ON CONFLICT DO NOTHING",
            SQL_VALUES(SQL_TEXT(home->id)));
    home->has_blobs = sql_run(write, "SELECT 1 FROM files LIMIT 1", NULL) ||
                      sql_run(write, "SELECT 1 FROM jobs WHERE labels IS NOT NULL LIMIT 1", NULL);
    sql_each(write, "SELECT id, in_s3 FROM blob_home", NULL, keep_home, home);
    return transaction_end(write, STORE_OK) == STORE_OK;
}

static bool has_marker(blob_store *blobs, const char *url, const blob_home *home) {
    int marker = -1;
    store_status status = blobs->open(blobs, MARKER, &marker);
    if (status == STORE_OK) close(marker);
    if (status == STORE_MISSING)
        log_error("this database's files are not in %s, which lacks scanfit-%s/" MARKER
                  "; give the --blobs and AWS_ENDPOINT_URL that it was used with",
                  url, home->id);
    return status == STORE_OK;
}

/* At every start, which shows at once a key that may not write. */
static bool mark(blob_store *blobs, database *rows, int scratch) {
    spool *empty = NULL;
    bool marked = spool_new(scratch, &empty) == STORE_OK && blobs->put(blobs, MARKER, empty) == STORE_OK;
    spool_free(empty);
    if (!marked) return false;
    transaction *write = database_write(rows);
    sql_run(write, "UPDATE blob_home SET in_s3 = 1", NULL);
    return transaction_end_durably(write, STORE_OK) == STORE_OK;
}

static bool may_use(const blob_home *home, const char *url) {
    if (home->in_s3 && !url)
        return log_error("this database's files are in S3; give the --blobs that it was used with");
    if (!home->in_s3 && home->has_blobs && url)
        return log_error("this database's files are in a data folder; leave out --blobs, or start with a new database");
    return true;
}

blob_store *blobs_open(database *rows, const char *url, int data_folder, int scratch) {
    blob_home home = {0};
    if (!read_home(rows, &home) || !may_use(&home, url)) return NULL;
    if (!url) return local_blobs_open(rows, data_folder);
    blob_store *blobs = s3_blobs_open(url, home.id, scratch);
    if (!blobs || ((!home.in_s3 || has_marker(blobs, url, &home)) && mark(blobs, rows, scratch))) return blobs;
    blobs->close(blobs);
    return NULL;
}
