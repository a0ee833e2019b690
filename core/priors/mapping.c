#include "core/priors/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/formats/unwrap.h"
#include "core/priors/design.h"

/* The file lies over cleared memory that is longer, which supplies the zero. */
static sf_status map(const sf_source *content, sf_mapped_source *source) {
    size_t end = content->start + content->size;
    char *memory = mmap(NULL, end + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return SF_NO_MEMORY;
    *source = (sf_mapped_source){memory + content->start, content->size, memory, end + 1};
    return mmap(memory, end, PROT_READ, MAP_PRIVATE | MAP_FIXED, content->file, 0) == memory ? SF_OK : SF_IO_ERROR;
}

/* Unwrapped copies go to a file in memory. */
sf_status sf_source_map(sf_task *task, int file, sf_mapped_source *source) {
    sf_source content = {.file = file};
    sf_status status = sf_file_size(file, &content.size);
    if (status != SF_OK) return status;
    if (content.size > SF_MAX_DESIGN_BYTES)
        return sf_fail(task, SF_TOO_LARGE, "the design is larger than the limit of %" PRIu64 " GiB",
                       SF_MAX_DESIGN_BYTES >> 30);
    sf_copies copies = {memfd_create("design", MFD_CLOEXEC), &(uint64_t){0}, content.size, SF_MAX_DESIGN_BYTES};
    if (copies.file < 0) return SF_IO_ERROR;
    status = sf_unwrap(task, &copies, &content);
    if (status == SF_OK && content.size == 0) status = sf_fail(task, SF_BAD_INPUT, "the file is empty");
    if (status == SF_OK) status = map(&content, source);
    close(copies.file);
    return status;
}

void sf_source_unmap(sf_mapped_source *source) {
    if (source->mapping) munmap(source->mapping, source->mapped);
    *source = (sf_mapped_source){0};
}
