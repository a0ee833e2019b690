/* A design's bytes, mapped into memory, because its readers follow references all over the file. */
#ifndef SF_PRIORS_MAPPING_H
#define SF_PRIORS_MAPPING_H

#include "core/scanfit.h"

typedef struct {
    const char *bytes; /* without gzip, UTF-16 or a byte-order mark; followed by a zero */
    size_t size;
    void *mapping;
    size_t mapped;
} sf_mapped_source;

/* Starts from {0}. Close it even after a failure. */
sf_status sf_source_map(sf_task *task, int file, sf_mapped_source *source);
void sf_source_unmap(sf_mapped_source *source);

#endif
