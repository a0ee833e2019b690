#include "server/store/cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/text.h"
#include "server/store/disk.h"
#include "server/store/spool.h"

enum {
    MAX_CACHES = 5000, /* so that going through them stays cheap; past this, most are small and quickly made again */
    KEY_SIZE = 64,
    BLOCK_BYTES = 512,           /* of st_blocks */
    ARRIVING_MS = 5 * 60 * 1000, /* an upload is parsed before it is stored and gets its row */
};

typedef struct {
    char key[KEY_SIZE];
    uint64_t bytes;
    int64_t used_at; /* milliseconds since 1970 */
} cache_entry;

typedef struct {
    int scratch;
    text entries; /* of cache_entry */
    uint64_t bytes;
} survey;

int cache_open(int scratch, const char *key) {
    int cache = openat(scratch, key, O_RDONLY | O_CLOEXEC);
    if (cache >= 0) futimens(cache, NULL);
    return cache;
}

static void add_entry(void *context, const char *name) {
    survey *self = context;
    struct stat file;
    if (strstr(name, SPOOL_SUFFIX) || strlen(name) >= KEY_SIZE || fstatat(self->scratch, name, &file, 0) != 0) return;
    cache_entry entry = {.bytes = (uint64_t)file.st_blocks * BLOCK_BYTES,
                         .used_at = (int64_t)file.st_mtim.tv_sec * 1000 + file.st_mtim.tv_nsec / 1000000};
    memcpy(entry.key, name, strlen(name));
    text_add_bytes(&self->entries, (const char *)&entry, sizeof entry);
    self->bytes += entry.bytes;
}

/* The caller frees the entries. */
static cache_entry *list_caches(int scratch, size_t *count, uint64_t *bytes) {
    survey self = {.scratch = scratch};
    folder_each(scratch, add_entry, &self);
    *count = self.entries.size / sizeof(cache_entry);
    *bytes = self.bytes;
    return (cache_entry *)self.entries.bytes;
}

static int by_use(const void *a, const void *b) {
    int64_t first = ((const cache_entry *)a)->used_at, second = ((const cache_entry *)b)->used_at;
    return (first > second) - (first < second);
}

void cache_trim(int scratch, uint64_t most) {
    size_t count = 0;
    uint64_t bytes = 0;
    cache_entry *entries = list_caches(scratch, &count, &bytes);
    if (!entries) return;
    uint64_t share = (disk_space_of(scratch).free + bytes) / 2;
    qsort(entries, count, sizeof *entries, by_use);
    for (size_t i = 0; i < count && (bytes > most || bytes > share || count - i > MAX_CACHES); i++) {
        unlinkat(scratch, entries[i].key, 0);
        bytes -= entries[i].bytes;
    }
    free(entries);
}

bool cache_make_room(int scratch, uint64_t bytes) {
    if (disk_has_room(scratch, bytes)) return true;
    uint64_t cached = 0;
    free(list_caches(scratch, &(size_t){0}, &cached));
    disk_space space = disk_space_of(scratch);
    if (space.free + cached < space.reserve + bytes) return false;
    cache_trim(scratch, space.free + cached - space.reserve - bytes);
    return disk_has_room(scratch, bytes);
}

void cache_drop_deleted(int scratch, job_store *jobs) {
    size_t count = 0;
    cache_entry *entries = list_caches(scratch, &count, &(uint64_t){0});
    store_status named = STORE_OK;
    for (size_t i = 0; i < count && (named == STORE_OK || named == STORE_MISSING); i++) {
        if (clock_wall_ms() - entries[i].used_at < ARRIVING_MS) continue;
        named = jobs->names_blob(jobs, entries[i].key);
        if (named == STORE_MISSING) unlinkat(scratch, entries[i].key, 0);
    }
    free(entries);
}
