/* The bytes being read: an upload, or a decompressed copy of it. */
#ifndef SF_FORMATS_SOURCE_H
#define SF_FORMATS_SOURCE_H

#include <inttypes.h>

#include "core/base/task.h"

typedef struct {
    int file;
    uint64_t start, size;
} sf_source;

static inline size_t sf_at_most(uint64_t size, size_t most) {
    return size < most ? size : most;
}

/* Reads bytes that the file should have, and fails `task` if it ends before them. */
sf_status sf_source_read(sf_task *task, const sf_source *source, uint64_t offset, void *bytes, size_t size);
/* Fails unless the file holds `count` things of `size` bytes from `offset` on. */
sf_status sf_source_require(sf_task *task, const sf_source *source, uint64_t offset, uint64_t count, uint64_t size);

/* Where copies go, one after another. */
typedef struct {
    int file;
    uint64_t *end;        /* of what the file holds */
    uint64_t upload_size; /* bytes; the limit on expansion counts from it */
    uint64_t most_bytes;  /* whole GiB */
} sf_copies;

/* Refuses to expand the upload to so many bytes, if that is out of all proportion. */
sf_status sf_check_expansion(sf_task *task, const sf_copies *copies, uint64_t bytes);

enum { SF_COPY_BLOCK = 256 << 10 }; /* bytes: few enough for a core's own cache, enough to wake a thread for */

/* Puts a copy's next bytes, at most SF_COPY_BLOCK, in `block`. It clears `*more` with the last. */
typedef sf_status sf_decoder(void *context, unsigned char *block, size_t *size, bool *more);
/* Decodes a block at a time, while other threads write the earlier ones. */
sf_status sf_copy_make(sf_task *task, const sf_copies *copies, sf_decoder *decode, void *context, sf_source *copy);

#endif
