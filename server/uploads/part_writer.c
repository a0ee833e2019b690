#include "server/uploads/part_writer.h"

#include "server/base/clock.h"
#include "server/uploads/intake.h"

/* A part is stored when it reaches either. That bounds what a crash loses, and the scratch space of a request. Smaller
 * ones would cost more syncs, and a file of one part is read where it lies. */
enum { PART_BYTES = 256 << 20, PART_MS = 2000 };

store_status part_writer_open(part_writer *self, service *shared, const char *id, const upload_state *state) {
    *self = (part_writer){.shared = shared, .right.upload = id, .state = *state};
    if (state->offset == state->length) return STORE_OK;
    id_new(self->right.id);
    store_status status = upload_take(shared->storage.rows, &self->right, state->offset);
    self->is_open = status == STORE_OK;
    return status;
}

static int64_t pending_bytes(const part_writer *self) {
    return self->pending ? (int64_t)self->pending->size : 0;
}

int64_t part_writer_room(const part_writer *self) {
    return self->state.length - self->state.offset - pending_bytes(self);
}

void part_writer_drop(part_writer *self) {
    spool_free(self->pending);
    self->pending = NULL;
}

static store_status store_part(part_writer *self, bool last) {
    storage *stores = &self->shared->storage;
    int64_t size = pending_bytes(self);
    char key[ID_SIZE];
    id_new(key);
    store_status put = size ? stores->blobs->put(stores->blobs, key, self->pending) : STORE_OK;
    part_writer_drop(self);
    store_status status = upload_append(stores->rows, &self->right, key, put == STORE_OK ? size : 0,
                                        last || put != STORE_OK, &self->state);
    /* A database that did not answer may yet commit the row, so that blob is left to the janitor. */
    if (size && (put != STORE_OK || status == STORE_CONFLICT || status == STORE_FULL)) storage_discard(stores, key);
    if (put != STORE_OK) status = put;
    self->is_open = status == STORE_OK && !last;
    return status;
}

store_status part_writer_write(part_writer *self, const void *bytes, size_t size) {
    store_status status = STORE_OK;
    if (!self->pending) {
        self->pending_at = clock_steady_ms();
        status = spool_new(self->shared->storage.scratch, &self->pending);
    }
    if (status == STORE_OK) status = spool_write(self->pending, bytes, size);
    if (status != STORE_OK) return status;
    /* The file's last part waits for the end of the body, which may yet prove too long. */
    bool due = pending_bytes(self) >= PART_BYTES || clock_steady_ms() - self->pending_at >= PART_MS;
    return due && part_writer_room(self) > 0 ? store_part(self, false) : STORE_OK;
}

store_status part_writer_close(part_writer *self) {
    if (!self->is_open) return STORE_OK;
    store_status status = store_part(self, true);
    if (status == STORE_OK && self->state.offset == self->state.length) intake_wake(self->shared->intake);
    return status;
}
