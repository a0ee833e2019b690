#include "core/formats/unwrap.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "core/formats/gunzip.h"

enum { LONGEST_SIGNATURE = 3 };

typedef struct {
    sf_task *task;
    sf_source source;
    iconv_t converter;
    uint64_t offset;
} conversion;

static sf_status convert_block(void *context, unsigned char *block, size_t *size, bool *more) {
    conversion *self = context;
    char input[SF_COPY_BLOCK / 4], *next = input, *end = (char *)block; /* UTF-8 takes at most 3 bytes for 2 */
    size_t held = sf_at_most(self->source.size - self->offset, sizeof input), left = held, room = SF_COPY_BLOCK;
    sf_status status = sf_source_read(self->task, &self->source, self->offset, input, held);
    if (status != SF_OK) return status;
    bool stopped = iconv(self->converter, &next, &left, &end, &room) == (size_t)-1;
    self->offset += held - left;
    *size = SF_COPY_BLOCK - room;
    *more = self->offset < self->source.size;
    if (!stopped || (errno == EINVAL && left < held)) return SF_OK;
    return sf_fail(self->task, SF_BAD_INPUT, "the UTF-16 text is damaged or cut at byte %" PRIu64, self->offset);
}

static sf_status convert_utf16(sf_task *task, const sf_copies *copies, sf_source *source) {
    conversion self = {task, *source, iconv_open("UTF-8", "UTF-16"), 0};
    if ((intptr_t)self.converter == -1) return SF_NO_MEMORY;
    sf_status status = sf_copy_make(task, copies, convert_block, &self, source);
    iconv_close(self.converter);
    return status;
}

static sf_status skip_utf8_mark(sf_task *task, const sf_copies *copies, sf_source *source) {
    (void)task, (void)copies;
    source->start += 3;
    source->size -= 3;
    return SF_OK;
}

sf_status sf_unwrap(sf_task *task, const sf_copies *copies, sf_source *source) {
    /* gzip comes twice, for a .gz file that is sent with Content-Encoding: gzip. */
    static const struct {
        const char *signature;
        sf_status (*remove)(sf_task *task, const sf_copies *copies, sf_source *source);
    } WRAPPERS[] = {{"\x1f\x8b", sf_gunzip},
                    {"\x1f\x8b", sf_gunzip},
                    {"\xff\xfe", convert_utf16},
                    {"\xfe\xff", convert_utf16},
                    {"\xef\xbb\xbf", skip_utf8_mark}};
    sf_status status = SF_OK;
    for (size_t i = 0; i < sizeof WRAPPERS / sizeof *WRAPPERS && status == SF_OK; i++) {
        char head[LONGEST_SIGNATURE] = {0};
        status = sf_source_read(task, source, 0, head, sf_at_most(source->size, sizeof head));
        if (status == SF_OK && memcmp(head, WRAPPERS[i].signature, strlen(WRAPPERS[i].signature)) == 0)
            status = WRAPPERS[i].remove(task, copies, source);
    }
    return status;
}
