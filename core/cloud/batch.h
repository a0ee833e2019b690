/* A run of records in double precision: what readers produce, the cache holds and clouds are assembled from. */
#ifndef SF_CLOUD_BATCH_H
#define SF_CLOUD_BATCH_H

#include "core/scanfit.h"

enum { SF_X, SF_Y, SF_Z, SF_COLUMNS };

/* Few enough that a batch stays in a core's own cache from one pass to the next. */
enum { SF_BATCH_RECORDS = 8192 };

/* Batches that a thread takes at once. Fewer are done sooner than a second thread could join in. */
enum { SF_BATCHES_AT_ONCE = 8 };

/* In a file, or in the files of one job. It keeps a record's index within an int32. */
#define SF_MAX_RECORDS 2000000000U

typedef struct {
    /* A record whose x is NaN is dropped. The padding keeps the columns out of each other's cache sets. */
    double column[SF_COLUMNS][SF_BATCH_RECORDS + 8];
    float packed[SF_BATCH_RECORDS * 3]; /* room for the cache's float32 columns */
    size_t count;
} sf_batch;

/* Of the usable records. */
typedef struct {
    uint64_t points;
    sf_vec3 min, max;
    sf_vec3 middle; /* each axis's median, among a few of them */
    sf_vec3 spread; /* half the distance between the quartiles of those few */
} sf_summary;

static inline sf_vec3 sf_batch_point(const sf_batch *batch, size_t i) {
    return (sf_vec3){batch->column[SF_X][i], batch->column[SF_Y][i], batch->column[SF_Z][i]};
}

static inline void sf_batch_set(sf_batch *batch, size_t i, sf_vec3 point) {
    batch->column[SF_X][i] = point.x;
    batch->column[SF_Y][i] = point.y;
    batch->column[SF_Z][i] = point.z;
}

/* Drops the records that are not finite, or too large to be anything but a mark for "no value". Counts the rest. */
size_t sf_batch_drop_unusable(sf_batch *batch);
/* Does that, and sums up the rest. */
sf_summary sf_batch_summarise(sf_batch *batch);

#endif
