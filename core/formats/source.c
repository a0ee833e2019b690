#include "core/formats/source.h"

#include "core/base/arena.h"
#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/base/pipeline.h"

/* Scans compress some 10 times, and a PTX that is mostly sky some 100. Deflate itself stops at 1032. */
enum { MAX_EXPANSION = 500, FREE_EXPANSION_BYTES = 64 << 20 };

sf_status sf_source_require(sf_task *task, const sf_source *source, uint64_t offset, uint64_t count, uint64_t size) {
    if (offset <= source->size && (size == 0 || count <= (source->size - offset) / size)) return SF_OK;
    return sf_fail(task, SF_BAD_INPUT, "the file is cut short: it has %" PRIu64 " bytes, and needs at least %.0f",
                   source->size, (double)offset + (double)count * (double)size);
}

sf_status sf_source_read(sf_task *task, const sf_source *source, uint64_t offset, void *bytes, size_t size) {
    sf_status status = sf_source_require(task, source, offset, 1, size);
    return status == SF_OK ? sf_file_read(source->file, source->start + offset, bytes, size) : status;
}

sf_status sf_check_expansion(sf_task *task, const sf_copies *copies, uint64_t bytes) {
    if (bytes <= FREE_EXPANSION_BYTES || bytes / MAX_EXPANSION <= copies->upload_size) return SF_OK;
    return sf_fail(task, SF_TOO_LARGE, "the file expands to more than the limit of %d times its size", MAX_EXPANSION);
}

typedef struct {
    uint64_t offset; /* in the file */
    size_t size;
    unsigned char bytes[SF_COPY_BLOCK];
} block;

typedef struct {
    sf_task *task;
    const sf_copies *copies;
    sf_decoder *decode;
    void *context;
    uint64_t start;
    block **blocks; /* one for each thread that has taken part */
    sf_arena memory;
} copying;

static sf_status decode_block(void *context, int thread, bool *more) {
    copying *self = context;
    const sf_copies *copies = self->copies;
    if (!self->blocks[thread]) self->blocks[thread] = sf_arena_alloc(&self->memory, 1, sizeof(block));
    block *own = self->blocks[thread];
    sf_status status = own ? self->decode(self->context, own->bytes, &own->size, more) : SF_NO_MEMORY;
    if (status != SF_OK) return status;
    own->offset = *copies->end;
    *copies->end += own->size;
    if (*copies->end <= copies->most_bytes) return sf_check_expansion(self->task, copies, *copies->end - self->start);
    return sf_fail(self->task, SF_TOO_LARGE, "the file expands past the limit of %" PRIu64 " GiB",
                   copies->most_bytes >> 30);
}

static sf_status write_block(void *context, int thread) {
    const copying *self = context;
    const block *own = self->blocks[thread];
    return sf_file_write(self->copies->file, own->offset, own->bytes, own->size);
}

sf_status sf_copy_make(sf_task *task, const sf_copies *copies, sf_decoder *decode, void *context, sf_source *copy) {
    static const sf_pipeline STEPS = {decode_block, write_block, NULL};
    copying self = {.task = task, .copies = copies, .decode = decode, .context = context, .start = *copies->end};
    self.blocks = sf_arena_zeroed(&self.memory, (size_t)sf_parallel_threads(task), sizeof(block *));
    sf_status status = self.blocks ? sf_pipeline_run(task, &STEPS, &self) : SF_NO_MEMORY;
    sf_arena_release(&self.memory);
    *copy = (sf_source){copies->file, self.start, *copies->end - self.start};
    return status;
}
