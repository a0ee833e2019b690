#include "server/store/file_bytes.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/store/cache.h"
#include "server/store/upload_store.h"

static store_status copy_part(const storage *stores, const upload_part *part, int joined) {
    int source = -1;
    store_status status = stores->blobs->open(stores->blobs, part->key, &source);
    for (off_t done = 0; status == STORE_OK && done < part->size;) {
        ssize_t copied = sendfile(joined, source, &done, (size_t)(part->size - done));
        if (copied < 0) status = store_errno("join an upload's parts");
        if (copied == 0) {
            log_error("the blob %s is shorter than its row says", part->key);
            status = STORE_FAILED;
        }
    }
    if (source < 0) return status;
    /* So that the file is in the page cache once, and the next part's copy reuses these pages. */
    posix_fadvise(source, 0, 0, POSIX_FADV_DONTNEED);
    close(source);
    return status;
}

static store_status join_parts(const storage *stores, const char *id, int64_t length, int joined) {
    store_status status = STORE_OK;
    upload_part part = {0};
    for (int64_t start = 0; status == STORE_OK && start < length; start += part.size) {
        status = upload_find_part(stores->rows, id, start, &part);
        if (status == STORE_OK) status = part.size > 0 ? copy_part(stores, &part, joined) : STORE_MISSING;
    }
    return status;
}

static store_status open_bytes(const storage *stores, const char *id, int *fd) {
    upload_part first;
    store_status status = upload_find_part(stores->rows, id, 0, &first);
    if (status == STORE_MISSING) return stores->blobs->open(stores->blobs, id, fd);
    if (status != STORE_OK) return status;
    if (first.size > 0 && first.size == first.length) return stores->blobs->open(stores->blobs, first.key, fd);
    if (!cache_make_room(stores->scratch, (uint64_t)first.length)) return STORE_FULL;
    spool *joined = NULL;
    status = spool_new(stores->scratch, &joined);
    if (status == STORE_OK) status = join_parts(stores, id, first.length, joined->fd);
    if (status == STORE_OK) *fd = fcntl(joined->fd, F_DUPFD_CLOEXEC, 0);
    if (status == STORE_OK && *fd < 0) status = store_errno("keep a scratch file open");
    spool_free(joined);
    return status;
}

store_status file_bytes_open(const storage *stores, const char *id, int *fd) {
    store_status status = open_bytes(stores, id, fd);
    if (status != STORE_MISSING) return status;
    status = stores->jobs->names_blob(stores->jobs, id);
    if (status != STORE_OK) return status;
    log_error("the bytes of the file %s are missing from the blob store", id);
    return STORE_FAILED;
}
