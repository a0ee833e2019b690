#include "core/priors/work.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/formats/number.h"

#if defined(__SANITIZE_ADDRESS__) || defined(__clang__) /* which builds the fuzzers */
enum { CHECKS_ADDRESSES = true };
#else
enum { CHECKS_ADDRESSES = false };
#endif

sf_status sf_work_renew(sf_work *work) {
    sf_allowance *allowance = work->allowance;
    uint64_t spent = atomic_fetch_add(&allowance->spent, work->steps) + work->steps;
    if (spent > allowance->all_steps && work->status == SF_OK) work->status = SF_TOO_LARGE;
    if (sf_task_canceled(allowance->task)) work->status = SF_CANCELED;
    work->steps = 0;
    work->problem[0] = '\0';
    work->misread = false;
    work->stopped = work->status != SF_OK;
    return work->status;
}

sf_status sf_work_end(sf_work *work) {
    sf_arena_release(&work->memory);
    work->slab_left = 0;
    return sf_work_renew(work);
}

void sf_problem(sf_work *work, const char *format, ...) {
    if (work->problem[0]) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(work->problem, sizeof work->problem, format, arguments);
    va_end(arguments);
}

void sf_misread(sf_work *work, const char *why) {
    if (!work->misread && !work->stopped) snprintf(work->problem, sizeof work->problem, "%s", why);
    work->misread = true;
}

static void give_up(sf_work *work, const char *why) {
    if (!work->stopped) snprintf(work->problem, sizeof work->problem, "%s", why);
    work->stopped = true;
}

bool sf_spend(sf_work *work, uint64_t steps) {
    enum { CANCEL_BITS = 22 }; /* looks for a cancel every few milliseconds */
    if (work->stopped) return false;
    uint64_t before = work->steps;
    work->steps += steps;
    if (work->steps > work->allowance->job_steps) give_up(work, "it takes more work than the limit for one element");
    if (before >> CANCEL_BITS != work->steps >> CANCEL_BITS && sf_task_canceled(work->allowance->task))
        give_up(work, "canceled");
    return !work->stopped;
}

bool sf_enter(sf_work *work) {
    enum { CALL_STEPS = 50 };
    if (work->depth == SF_MAX_NESTING) give_up(work, "its references form a cycle, or nest more than 100 deep");
    if (!sf_spend(work, CALL_STEPS)) return false;
    work->depth++;
    return true;
}

void sf_leave(sf_work *work) {
    work->depth--;
}

/* An element makes hundreds of small requests, so they share slabs: but not where a sanitizer looks for their ends. */
static void *carve(sf_work *work, size_t bytes) {
    enum { SLAB_BYTES = 64 << 10, SMALL = SLAB_BYTES / 8, ALIGNMENT = _Alignof(max_align_t) };
    if (bytes > SMALL || CHECKS_ADDRESSES) return sf_arena_alloc(&work->memory, bytes, 1);
    bytes = (bytes / ALIGNMENT + 1) * ALIGNMENT;
    if (bytes > work->slab_left) {
        work->slab = sf_arena_alloc(&work->memory, SLAB_BYTES, 1);
        work->slab_left = work->slab ? SLAB_BYTES : 0;
        if (!work->slab) return NULL;
    }
    work->slab_left -= bytes;
    return work->slab + work->slab_left;
}

static void *allocate(sf_work *work, size_t count, size_t size) {
    if (work->stopped) return NULL;
    if (count > (work->allowance->job_bytes - work->bytes) / size) {
        give_up(work, "it takes more memory than the limit for one element");
        return NULL;
    }
    work->bytes += count * size;
    void *memory = sf_spend(work, count * size / 4) ? carve(work, count * size) : NULL;
    if (work->memory.failed) work->status = SF_NO_MEMORY, work->stopped = true;
    return memory;
}

void *sf_take(sf_work *work, size_t count, size_t size) {
    void *memory = allocate(work, count, size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void *sf_enlarge(sf_work *work, void *items, size_t *capacity, size_t wanted, size_t size) {
    enum { FIRST_CAPACITY = 8 };
    size_t least = *capacity ? 2 * *capacity : FIRST_CAPACITY;
    if (wanted < least) wanted = least;
    void *larger = allocate(work, wanted, size);
    if (!larger) return items;
    if (items) memcpy(larger, items, *capacity * size);
    *capacity = wanted;
    return larger;
}

void sf_rank(sf_work *work, sf_work_ranking *ranking) {
    enum { SORT_STEPS = 50 };
    sf_spend(work, SORT_STEPS * ranking->count);
    if (ranking->count > 1) qsort(ranking->items, ranking->count, sizeof *ranking->items, sf_lowest_first);
}

size_t sf_rank_find(const sf_work_ranking *ranking, double key) {
    return sf_count_below(ranking->items, ranking->count, key);
}

uint32_t sf_rank_lookup(const sf_work_ranking *ranking, double key) {
    size_t at = sf_rank_find(ranking, key);
    return at < ranking->count && ranking->items[at].key == key ? ranking->items[at].index : SF_NONE;
}

static bool is_scalar_value(uint32_t code) {
    return code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

char *sf_put_utf8(char *text, uint32_t code) {
    static const unsigned char LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    if (!is_scalar_value(code)) code = 0xfffd;
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *text++ = (char)(LEADS[more] | code >> 6 * more);
    while (more-- > 0) *text++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return text;
}

static uint32_t next_code(const unsigned char *bytes, size_t length, size_t *at) {
    static const uint32_t LEAST[] = {0, 0x80, 0x800, 0x10000};
    uint32_t lead = bytes[(*at)++];
    size_t more = (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
    if (more == 0 || lead > 0xf4 || more > length - *at) return lead;
    uint32_t code = lead & 0x3fU >> more;
    for (size_t i = 0; i < more; i++) {
        if (bytes[*at + i] >> 6 != 2) return lead;
        code = code << 6 | (bytes[*at + i] & 0x3f);
    }
    if (code < LEAST[more] || !is_scalar_value(code)) return lead;
    *at += more;
    return code;
}

const char *sf_text(sf_work *work, const char *bytes, size_t length) {
    char text[SF_MAX_TEXT + 4], *end = text;
    for (size_t at = 0; at < length && end < text + SF_MAX_TEXT;) {
        uint32_t code = next_code((const unsigned char *)bytes, length, &at);
        if (code > ' ' || end > text) end = sf_put_utf8(end, code < ' ' || code == 0x7f ? ' ' : code);
    }
    while (end > text && end[-1] == ' ') end--;
    char *kept = end > text ? sf_take(work, (size_t)(end - text) + 1, 1) : NULL;
    return kept ? memcpy(kept, text, (size_t)(end - text)) : NULL;
}

const char *sf_read_number(const char *text, double *value) {
    const char *end = sf_parse_decimal(text, '.', value);
    if (!end) {
        end = text + strspn(text, "0123456789+-.eE");
        if (!sf_parse_cell(text, end, '.', value)) return NULL;
    }
    return fabs(*value) <= SF_MAX_COORDINATE ? end : NULL;
}
