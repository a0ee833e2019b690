/* A blob in a file costs two syncs, its own and its folder's. One in the database costs none, as the sync of the row
 * that names it covers it too. That decides the latency of small jobs. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "server/base/text.h"
#include "server/store/local.h"

typedef struct {
    blob_store interface;
    database *rows;
    int folder;
} local_blobs;

static store_status put_row(local_blobs *self, const char *key, const spool *content) {
    char *bytes = malloc(content->size + 1);
    store_status status = STORE_OK;
    if (bytes && pread(content->fd, bytes, content->size, 0) == (ssize_t)content->size) {
        transaction *write = database_write(self->rows);
        sql_run(write, "INSERT INTO blobs VALUES (?1, ?2)", SQL_VALUES(SQL_TEXT(key), SQL_BLOB(bytes, content->size)));
        status = transaction_end(write, STORE_OK);
    } else {
        status = store_errno("read a scratch file");
    }
    free(bytes);
    return status;
}

static store_status put_file(local_blobs *self, const char *key, spool *content) {
    if (fdatasync(content->fd) != 0) return store_errno("sync a blob");
    store_status status = spool_move(content, self->folder, key);
    if (status == STORE_OK && fsync(self->folder) != 0) return store_errno("sync the folder of blobs");
    return status;
}

static store_status put(blob_store *store, const char *key, spool *content) {
    return (content->size <= LOCAL_SMALL_BLOB ? put_row((local_blobs *)store, key, content)
                                              : put_file((local_blobs *)store, key, content));
}

static void copy_to_memory_file(void *context, sql_row *row) {
    size_t size = 0;
    const void *bytes = sql_column_blob(row, 0, &size);
    int fd = memfd_create("blob", MFD_CLOEXEC);
    if (fd >= 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size) {
        *(int *)context = fd;
        return;
    }
    store_errno("copy a blob");
    if (fd >= 0) close(fd);
}

static store_status open_blob(blob_store *store, const char *key, int *fd) {
    local_blobs *self = (local_blobs *)store;
    *fd = openat(self->folder, key, O_RDONLY | O_CLOEXEC);
    if (*fd >= 0) return STORE_OK;
    if (errno != ENOENT) return store_errno("open a blob");
    transaction *read = database_read(self->rows);
    int found =
        sql_each(read, "SELECT bytes FROM blobs WHERE key = ?1", SQL_VALUES(SQL_TEXT(key)), copy_to_memory_file, fd);
    store_status status = transaction_end(read, found ? STORE_FAILED : STORE_MISSING);
    return *fd >= 0 ? STORE_OK : status;
}

static store_status remove_blob(blob_store *store, const char *key) {
    local_blobs *self = (local_blobs *)store;
    if (unlinkat(self->folder, key, 0) == 0) return STORE_OK;
    if (errno != ENOENT) return store_errno("remove a blob");
    transaction *write = database_write(self->rows);
    sql_run(write, "DELETE FROM blobs WHERE key = ?1", SQL_VALUES(SQL_TEXT(key)));
    return transaction_end(write, STORE_OK);
}

static store_status each(blob_store *store, name_visitor *visit, void *context) {
    local_blobs *self = (local_blobs *)store;
    text keys = {0};
    transaction *read = database_read(self->rows);
    sql_each(read, "SELECT key FROM blobs", NULL, sql_keep_strings, &keys);
    store_status status = transaction_end(read, STORE_OK);
    sql_visit_strings(&keys, visit, context);
    free(keys.bytes);
    return folder_each(self->folder, visit, context) ? status : STORE_FAILED;
}

static void close_store(blob_store *store) {
    close(((local_blobs *)store)->folder);
    free(store);
}

blob_store *local_blobs_open(database *rows, int data_folder) {
    local_blobs *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (local_blobs){{put, open_blob, remove_blob, each, close_store}, rows, folder_open(data_folder, "blobs")};
    if (self->folder >= 0) return &self->interface;
    free(self);
    return NULL;
}
