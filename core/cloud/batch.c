#include "core/cloud/batch.h"

#include <math.h>

#include "core/base/simd.h"

/* Beyond any survey in any unit, and small enough that float32 holds its square. */
static const double MAX_COORDINATE = 1e15;

/* Odd, and enough that a few stray points cannot be their median. */
enum { MIDDLE_SAMPLES = 15 };

SF_KERNEL size_t sf_batch_drop_unusable(sf_batch *batch) {
    double *x = batch->column[SF_X], *y = batch->column[SF_Y], *z = batch->column[SF_Z];
    size_t count = batch->count, usable = 0;
#pragma omp simd reduction(+ : usable)
    for (size_t i = 0; i < count; i++) {
        bool good = (fabs(x[i]) < MAX_COORDINATE) & (fabs(y[i]) < MAX_COORDINATE) & (fabs(z[i]) < MAX_COORDINATE);
        x[i] = good ? x[i] : NAN;
        y[i] = good ? y[i] : NAN;
        z[i] = good ? z[i] : NAN;
        usable += good;
    }
    return usable;
}

/* Lane by lane, because a reduction would not promise to pass over NaN. */
SF_KERNEL static void find_range(const double *values, size_t count, double *min, double *max) {
    enum { LANES = 16 };
    double low[LANES], high[LANES];
    for (int lane = 0; lane < LANES; lane++) low[lane] = INFINITY, high[lane] = -INFINITY;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            low[lane] = values[i + lane] < low[lane] ? values[i + lane] : low[lane];
            high[lane] = values[i + lane] > high[lane] ? values[i + lane] : high[lane];
        }
    }
    *min = INFINITY, *max = -INFINITY;
    for (; i < count; i++) *min = fmin(*min, values[i]), *max = fmax(*max, values[i]);
    for (int lane = 0; lane < LANES; lane++) *min = fmin(*min, low[lane]), *max = fmax(*max, high[lane]);
}

/* From the first usable value in each of a few equal stretches. */
static void find_middle(const double *values, size_t count, double *median, double *spread) {
    double sorted[MIDDLE_SAMPLES] = {0};
    size_t taken = 0;
    for (size_t stretch = 0; stretch < MIDDLE_SAMPLES; stretch++) {
        size_t i = stretch * count / MIDDLE_SAMPLES, end = (stretch + 1) * count / MIDDLE_SAMPLES;
        while (i < end && isnan(values[i])) i++;
        if (i == end) continue;
        size_t place = taken++;
        for (; place > 0 && sorted[place - 1] > values[i]; place--) sorted[place] = sorted[place - 1];
        sorted[place] = values[i];
    }
    *median = sorted[taken / 2];
    *spread = (sorted[3 * taken / 4] - sorted[taken / 4]) / 2;
}

sf_summary sf_batch_summarise(sf_batch *batch) {
    double *x = batch->column[SF_X], *y = batch->column[SF_Y], *z = batch->column[SF_Z];
    size_t count = batch->count;
    sf_summary summary = {.points = sf_batch_drop_unusable(batch)};
    find_range(x, count, &summary.min.x, &summary.max.x);
    find_range(y, count, &summary.min.y, &summary.max.y);
    find_range(z, count, &summary.min.z, &summary.max.z);
    find_middle(x, count, &summary.middle.x, &summary.spread.x);
    find_middle(y, count, &summary.middle.y, &summary.spread.y);
    find_middle(z, count, &summary.middle.z, &summary.spread.z);
    return summary;
}
