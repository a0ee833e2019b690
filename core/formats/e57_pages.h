/* An E57 file is a run of 1024-byte pages, each ending with the CRC-32C of the rest. "Logical" offsets leave the
 * checksums out; the file itself gives physical ones. */
#ifndef SF_FORMATS_E57_PAGES_H
#define SF_FORMATS_E57_PAGES_H

#include "core/formats/import.h"

enum {
    SF_E57_PAGE = 1024,
    SF_E57_PAYLOAD = SF_E57_PAGE - 4,
    SF_E57_MAX_READ = 64 << 10, /* a whole packet */
    SF_E57_SCRATCH = (SF_E57_MAX_READ / SF_E57_PAYLOAD + 2) * SF_E57_PAGE,
};

/* One thread's way to the pages. */
typedef struct {
    const sf_source *source;
    sf_task *task;
    unsigned char *scratch; /* SF_E57_SCRATCH bytes */
} sf_e57_reader;

/* With its bytes in the order that the page stores them. */
uint32_t sf_e57_checksum(const unsigned char *page);

static inline uint64_t sf_e57_logical(uint64_t physical) {
    return physical / SF_E57_PAGE * SF_E57_PAYLOAD + physical % SF_E57_PAGE;
}

/* Reads up to SF_E57_MAX_READ bytes at a logical offset, and checks the pages that they lie in. */
sf_status sf_e57_read(const sf_e57_reader *reader, uint64_t offset, void *bytes, size_t size);

#endif
