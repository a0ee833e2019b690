#include "server/jobs/file_kind.h"

#include <string.h>
#include <sys/stat.h>

enum {
    LEAST_MEMORY = 1 << 20,
    MEMORY_PER_BYTE = 25, /* of a file: what a mesh takes, which is the most */
};

const file_kind *file_kind_named(const char *name) {
    if (strcmp(name, CLOUD_FILES.name) == 0) return &CLOUD_FILES;
    return strcmp(name, PRIOR_FILES.name) == 0 ? &PRIOR_FILES : NULL;
}

bool file_kind_read(const file_kind *kind, service *shared, const char *owner, sf_task *task, const file_source *source,
                    file_reading *reading, api_problem *problem) {
    struct stat file;
    if (fstat(source->fd, &file) != 0) return store_succeeded(store_errno("measure a file"), problem);
    uint64_t bytes = LEAST_MEMORY + MEMORY_PER_BYTE * (uint64_t)file.st_size;
    quota_hold memory = {0};
    limits_take_parsing(&shared->limits, &memory, owner, bytes < kind->most_memory ? bytes : kind->most_memory);
    bool read = kind->read(shared, task, source, reading, problem);
    quota_give_back(&memory, 0);
    return read;
}
