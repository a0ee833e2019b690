/* What a reader works with. It parses the header, says what it learnt, and has workers turn the records into batches.
 */
#ifndef SF_FORMATS_IMPORT_H
#define SF_FORMATS_IMPORT_H

#include <stdatomic.h>

#include "core/base/arena.h"
#include "core/cloud/cache.h"
#include "core/formats/source.h"

#define SF_MAX_FILE_BYTES (UINT64_C(256) << 30) /* before and after decompression */

enum {
    SF_MAX_SCANS = 20000,
    SF_PLAIN_POINT_BYTES = 12,  /* what a point counts as, where a format has no uncompressed form */
    SF_MAX_LINE = 16 << 10,     /* bytes */
    SF_BLOCK_BYTES = 256 << 10, /* what a worker reads at once: it stays in the core's own cache */
    SF_HEAD_BYTES = 512,        /* what formats are told apart by */
};

/* What holds for the records being read, until the reader changes it. */
typedef struct {
    bool zero_is_missing; /* (0, 0, 0) marks a ray that did not return */
    bool posed;           /* the records go through `rotation`, then move to `station` */
    sf_frame rotation;
    sf_vec3 station;
} sf_scan;

typedef struct sf_import sf_import;

/* One thread's share of an import. */
typedef struct {
    sf_batch batch;
    _Alignas(double) unsigned char bytes[SF_BLOCK_BYTES + 2 * SF_MAX_LINE]; /* for the reader's own use */
    sf_import *import;
    sf_task *task;  /* its own, to fail */
    uint64_t order; /* of its next batch */
    size_t item, failed_item;
} sf_worker;

struct sf_import {
    sf_task *task;
    const sf_import_options *options;
    sf_source source;
    sf_copies copies; /* they lie in the cache's file, which is on the volume meant for data, until the import ends */
    sf_cache cache;   /* readers fill in its facts */
    const char *format;
    sf_scan scan;
    size_t scan_count;
    bool single_precision;  /* the file declares its coordinates as float32 */
    bool origin_is_station; /* else poses that all lie at the origin are taken as placeholders */
    _Atomic uint64_t records;
    sf_worker **workers; /* between loops, a reader may borrow the bytes of the first */
    int worker_count;
    uint64_t items; /* run so far */
    sf_arena memory;
};

/* A row of the table of formats. */
typedef struct {
    const char *name;
    /* `head` is the file's first SF_HEAD_BYTES, padded with zeros and followed by one. */
    bool (*recognises)(const char *head);
    sf_status (*read)(sf_import *import);
} sf_format;

/* Release it even after a failure. */
sf_status sf_import_init(sf_import *import, sf_task *task, int source, const sf_import_options *options, int cache);
void sf_import_release(sf_import *import);

/* Runs `body` on each item in parallel. Its records follow those of lower items, and of earlier calls. A body that
 * fails leaves the cause in its worker's task. */
typedef sf_status (*sf_import_body)(void *context, size_t item, sf_worker *worker);
sf_status sf_import_each(sf_import *import, size_t count, sf_import_body body, void *context);
/* The same for items that must be fetched in order, as from a decoder. `fetch` runs on one thread at a time, puts the
 * item in the worker's bytes, and clears `*more` with the last. It leaves a cause in the import's task. */
typedef sf_status (*sf_import_fetch)(void *context, size_t item, sf_worker *worker, bool *more);
sf_status sf_import_stream(sf_import *import, sf_import_fetch fetch, sf_import_body body, void *context);
/* Stores the worker's batch and empties it. The end of a body does this too. */
sf_status sf_worker_flush(sf_worker *worker);

/* Counts the record that was just written at the end of the batch. */
static inline sf_status sf_worker_next(sf_worker *worker) {
    return ++worker->batch.count < SF_BATCH_RECORDS ? SF_OK : sf_worker_flush(worker);
}

/* Starts one of a file's several scans, which declares so many records. */
sf_status sf_import_begin_scan(sf_import *import, sf_scan scan, uint64_t records);
/* Notes the units that the file gives for x and y, and for z. Either may be unknown. */
void sf_import_set_units(sf_import *import, sf_unit across, sf_unit height);
/* Refuses a header that declares more records than the limit. */
sf_status sf_import_expect(sf_import *import, uint64_t records);
sf_status sf_refuse_scans(sf_task *task);

#endif
