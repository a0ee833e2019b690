#include "core/formats/e57_pages.h"

#include <isa-l/crc.h>
#include <string.h>

uint32_t sf_e57_checksum(const unsigned char *page) {
    return __builtin_bswap32(~crc32_iscsi((unsigned char *)page, SF_E57_PAYLOAD, UINT32_MAX));
}

sf_status sf_e57_read(const sf_e57_reader *reader, uint64_t offset, void *bytes, size_t size) {
    const sf_source *source = reader->source;
    if (size == 0) return SF_OK;
    if (offset > source->size) return sf_source_require(reader->task, source, offset, 1, size);
    uint64_t first_page = offset / SF_E57_PAYLOAD;
    size_t skipped = offset % SF_E57_PAYLOAD, count = (skipped + size - 1) / SF_E57_PAYLOAD + 1;
    sf_status status =
        sf_source_read(reader->task, source, first_page * SF_E57_PAGE, reader->scratch, count * SF_E57_PAGE);
    if (status != SF_OK) return status;
    for (size_t i = 0; i < count; i++, skipped = 0) {
        const unsigned char *page = reader->scratch + i * SF_E57_PAGE;
        uint32_t checksum = sf_e57_checksum(page);
        if (memcmp(&checksum, page + SF_E57_PAYLOAD, sizeof checksum) != 0)
            return sf_fail(reader->task, SF_BAD_INPUT,
                           "the E57 file is damaged: the page at byte %" PRIu64 " fails its checksum",
                           (first_page + i) * SF_E57_PAGE);
        size_t part = sf_at_most(size, SF_E57_PAYLOAD - skipped);
        bytes = mempcpy(bytes, page + skipped, part);
        size -= part;
    }
    return SF_OK;
}
