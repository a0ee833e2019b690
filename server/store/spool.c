#include "server/store/spool.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Bytes. Writing back as a large file grows leaves its final sync little to wait for. */
enum { FLUSH_STEP = 2 << 20 };

store_status spool_new(int scratch, spool **made) {
    spool *self = calloc(1, sizeof *self);
    if (!self) return store_errno("make a scratch file");
    id_new(self->name);
    memcpy(self->name + ID_SIZE - 1, SPOOL_SUFFIX, sizeof SPOOL_SUFFIX);
    self->folder = scratch;
    self->fd = openat(scratch, self->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (self->fd < 0) {
        store_status status = store_errno("make a scratch file");
        free(self);
        return status;
    }
    *made = self;
    return STORE_OK;
}

store_status spool_write(spool *self, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(self->fd, (const char *)bytes + done, size - done, (off_t)self->size);
        if (written < 0) return store_errno("write a scratch file");
        done += (size_t)written;
        self->size += (size_t)written;
    }
    uint64_t ready = (self->size - self->flushed) / FLUSH_STEP * FLUSH_STEP;
    if (ready) sync_file_range(self->fd, (off_t)self->flushed, (off_t)ready, SYNC_FILE_RANGE_WRITE);
    self->flushed += ready;
    return STORE_OK;
}

void spool_flush(spool *self) {
    sync_file_range(self->fd, (off_t)self->flushed, 0, SYNC_FILE_RANGE_WRITE);
    self->flushed = self->size;
}

store_status spool_move(spool *self, int folder, const char *name) {
    if (renameat(self->folder, self->name, folder, name) != 0) return store_errno("move a file into place");
    self->name[0] = '\0';
    return STORE_OK;
}

void spool_free(spool *self) {
    if (!self) return;
    if (self->name[0]) unlinkat(self->folder, self->name, 0);
    close(self->fd);
    free(self);
}
