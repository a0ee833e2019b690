/* Turns one request's bytes into parts of an upload, storing them as it goes. */
#ifndef SERVER_UPLOADS_PART_WRITER_H
#define SERVER_UPLOADS_PART_WRITER_H

#include "server/service.h"
#include "server/store/upload_store.h"

typedef struct {
    service *shared;
    upload_writer right;
    upload_state state; /* as of the last part */
    spool *pending;     /* what has come since; or NULL */
    int64_t pending_at; /* steady milliseconds */
    bool is_open;
} part_writer;

/* Each gives STORE_CONFLICT if another request has moved the upload on or taken it over, or it has gone. */

/* Starts at the offset of `state`. It borrows the id. */
store_status part_writer_open(part_writer *self, service *shared, const char *id, const upload_state *state);
/* How many more bytes the upload takes. */
int64_t part_writer_room(const part_writer *self);
store_status part_writer_write(part_writer *self, const void *bytes, size_t size);
/* Forgets what has come since the last part. */
void part_writer_drop(part_writer *self);
/* Stores the rest, and has the file read if it is whole. It does nothing to a writer that is not open. */
store_status part_writer_close(part_writer *self);

#endif
