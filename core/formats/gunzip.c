/* ISA-L inflates two to three times as fast as zlib. */
#include "core/formats/gunzip.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

enum {
    /* ISA-L must see a member's header in one piece, and its extra field alone may have 64 KiB. */
    HEADER_BYTES = 80 << 10,
    INPUT_BYTES = 4 * HEADER_BYTES,
};

typedef struct {
    sf_task *task;
    sf_source packed;
    uint64_t read; /* bytes of `packed`, up to the end of the input */
    struct inflate_state stream;
    unsigned char input[INPUT_BYTES];
} inflation;

static sf_status refill(inflation *self) {
    struct inflate_state *stream = &self->stream;
    if (stream->avail_in >= HEADER_BYTES || self->read == self->packed.size) return SF_OK;
    if (sf_task_canceled(self->task)) return SF_CANCELED;
    uint64_t from = self->read - stream->avail_in;
    stream->next_in = self->input;
    stream->avail_in = (uint32_t)sf_at_most(self->packed.size - from, INPUT_BYTES);
    self->read = from + stream->avail_in;
    return sf_source_read(self->task, &self->packed, from, self->input, stream->avail_in);
}

static sf_status inflate_some(inflation *self, bool *more) {
    struct inflate_state *stream = &self->stream;
    sf_status status = refill(self);
    if (status != SF_OK) return status;
    if (stream->block_state == ISAL_BLOCK_FINISH) isal_inflate_reset(stream);
    int result = isal_inflate(stream);
    if (result != ISAL_DECOMP_OK)
        return sf_fail(self->task, SF_BAD_INPUT, "the gzip stream is damaged: %s",
                       result == ISAL_INCORRECT_CHECKSUM ? "it fails its checksum" : "it cannot be decoded");
    bool used_up = stream->avail_in == 0 && self->read == self->packed.size;
    *more = !used_up || stream->block_state != ISAL_BLOCK_FINISH;
    if (used_up && *more && stream->avail_out > 0)
        return sf_fail(self->task, SF_BAD_INPUT, "the gzip stream is cut short");
    return SF_OK;
}

static sf_status inflate_block(void *context, unsigned char *block, size_t *size, bool *more) {
    inflation *self = context;
    sf_status status = SF_OK;
    self->stream.next_out = block;
    self->stream.avail_out = SF_COPY_BLOCK;
    while (status == SF_OK && *more && self->stream.avail_out > 0) status = inflate_some(self, more);
    *size = SF_COPY_BLOCK - self->stream.avail_out;
    return status;
}

sf_status sf_gunzip(sf_task *task, const sf_copies *copies, sf_source *source) {
    inflation *self = calloc(1, sizeof *self);
    if (!self) return SF_NO_MEMORY;
    self->task = task;
    self->packed = *source;
    isal_inflate_init(&self->stream);
    self->stream.crc_flag = ISAL_GZIP;
    sf_status status = sf_copy_make(task, copies, inflate_block, self, source);
    free(self);
    return status;
}
