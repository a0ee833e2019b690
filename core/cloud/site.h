/* The caches of one job, as one list of pieces in one unit. */
#ifndef SF_CLOUD_SITE_H
#define SF_CLOUD_SITE_H

#include "core/base/arena.h"
#include "core/cloud/assemble.h"
#include "core/cloud/cache.h"

typedef struct sf_site {
    sf_cache *caches;
    size_t count;
    const sf_region *region; /* records outside it are read as dropped */
    sf_unit units;
    sf_pieces pieces;
    struct sf_site_chunk *chunks;
    sf_arena memory;
} sf_site;

/* The site must stay where it is. Release it even after a failure. */
sf_status sf_site_open(sf_task *task, const int *caches, size_t count, const sf_region *region, sf_site *files);
void sf_site_release(sf_site *files);
/* Releases and frees a site that came from malloc. It accepts NULL. */
void sf_site_free(sf_site *files);

#endif
