#include "server/jobs/file_kind.h"

#include <string.h>

const file_kind *file_kind_named(const char *name) {
    if (strcmp(name, CLOUD_FILES.name) == 0) return &CLOUD_FILES;
    return strcmp(name, PRIOR_FILES.name) == 0 ? &PRIOR_FILES : NULL;
}
