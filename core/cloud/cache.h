/* The cache: a parsed file, without loss, in this machine's byte order.
 *
 *   chunks, in any order | their directory, in file order | footer
 *
 * A chunk is a batch's columns. Nobody syncs a cache, so a chain of checksums leads from the footer to every byte. */
#ifndef SF_CLOUD_CACHE_H
#define SF_CLOUD_CACHE_H

#include <pthread.h>

#include "core/cloud/batch.h"

typedef struct {
    uint64_t order; /* sorts chunks into file order */
    uint64_t offset, checksum;
    uint32_t records;
    uint32_t is_double; /* else float32 holds its coordinates exactly */
    sf_summary summary;
    sf_vec3 station; /* NaN if there is none */
} sf_chunk;

/* What holds for the whole file. */
typedef struct {
    sf_unit units;
    uint32_t in_degrees;
    double height_scale; /* turns z into `units`, where the file measures heights in another unit */
    char crs[SF_CRS_SIZE];
    sf_warnings warnings;
} sf_cache_facts;

typedef struct {
    int file;
    pthread_mutex_t lock; /* guards the rest while chunks are added */
    uint64_t end;         /* where the next chunk goes */
    sf_chunk *chunks;     /* from malloc */
    size_t chunk_count;
    sf_cache_facts facts;
} sf_cache;

void sf_cache_init(sf_cache *cache, int file);
/* Leaves the file open. */
void sf_cache_release(sf_cache *cache);

/* Adds a batch. Safe from any thread. */
sf_status sf_cache_add(sf_cache *cache, sf_batch *batch, uint64_t order, sf_vec3 station);
/* Sorts the chunks, and writes the directory and the facts. */
sf_status sf_cache_finish(sf_cache *cache);

/* Reads the directory and the facts. Both readers give SF_STALE_CACHE for bytes that this version did not write. */
sf_status sf_cache_open(sf_cache *cache);
/* Safe from any thread. */
sf_status sf_cache_read(const sf_cache *cache, const sf_chunk *chunk, sf_batch *batch);

#endif
