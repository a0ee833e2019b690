/* A shape's figures, from distances that are seen once and not kept. All sums are whole numbers, so the order in which
 * threads add to them changes no bit. */
#ifndef SF_MODEL_TALLY_H
#define SF_MODEL_TALLY_H

#include <math.h>

#include "core/scanfit.h"

enum { SF_TALLY_BINS = 512 };

/* It starts as {0}. */
typedef struct {
    uint64_t squares;
    uint32_t bins[SF_TALLY_BINS];
    uint32_t faces[6]; /* of a cuboid */
} sf_tally;

/* What one point adds. It is worked out apart, so that a lock need be held only for the adding. */
typedef struct {
    uint32_t square;
    uint16_t bin, face;
} sf_tally_entry;

/* The square of the shape's reach. The sum of this for every record fits in 64 bits. */
#define SF_TALLY_UNIT 0x1p31F

/* `share` is the distance over the shape's reach, 0 to 1. Bins go by its root, to be narrow where shares are small. */
static inline sf_tally_entry sf_tally_entry_of(float share, int face) {
    return (sf_tally_entry){(uint32_t)(share * share * SF_TALLY_UNIT + 0.5F),
                            (uint16_t)(sqrtf(share) * (SF_TALLY_BINS - 1)), (uint16_t)face};
}

static inline void sf_tally_add(sf_tally *tally, sf_tally_entry entry) {
    tally->squares += entry.square;
    tally->bins[entry.bin]++;
    tally->faces[entry.face]++;
}

/* Sets the shape's `points`, `rms`, `p85` and any `face_points`. `p85` is right to 1/255 of the reach at worst. */
void sf_tally_finish(const sf_tally *tally, double reach, sf_shape *shape);

#endif
