#include "server/jobs/file_kind.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

enum {
    LEAST_MEMORY = 1 << 20,
    MEMORY_PER_BYTE = 25,        /* of a file: what a mesh takes, which is the most */
    QUICK_FILE_BYTES = 32 << 20, /* which are read within a second or so */
};

const file_kind *file_kind_named(const char *name) {
    if (strcmp(name, CLOUD_FILES.name) == 0) return &CLOUD_FILES;
    return strcmp(name, PRIOR_FILES.name) == 0 ? &PRIOR_FILES : NULL;
}

bool file_kind_read(const file_kind *kind, service *shared, const char *owner, sf_task *task, const file_source *source,
                    file_reading *reading, api_problem *problem) {
    struct stat file;
    if (fstat(source->fd, &file) != 0) return store_succeeded(store_errno("measure a file"), problem);
    int memory_mb = shared->settings.memory_mb;
    uint64_t size = (uint64_t)file.st_size, largest = ((uint64_t)memory_mb << 20) / MEMORY_PER_BYTE;
    uint64_t unpacked = kind->unpacked_bytes ? kind->unpacked_bytes(source->fd, largest) : 0;
    size = MAX(size, unpacked);
    uint64_t bytes = MIN(LEAST_MEMORY + MEMORY_PER_BYTE * size, kind->most_memory);
    if (bytes > (uint64_t)memory_mb << 20)
        return api_fail(problem, API_PAST_LIMIT,
                        "the service's %d MiB are enough to read a %s of about %.0f MB, unpacked; split this one, or "
                        "raise --memory-mb",
                        memory_mb, kind->name, (double)largest / 1e6);
    quota_hold memory = {0};
    limits_take_parsing(&shared->limits, &memory, owner, bytes, size > QUICK_FILE_BYTES);
    bool read = kind->read(shared, task, source, reading, problem);
    quota_give_back(&memory, 0);
    return read;
}
