#include "core/model/tally.h"

#include "core/model/figures.h"

/* As a share of the reach. A bin's distances are taken to be spread evenly over it. */
static double percentile_of(const sf_tally *tally, uint64_t points) {
    double rank = round(SF_PERCENTILE * (double)(points - 1));
    int bin = 0;
    for (; rank >= tally->bins[bin]; bin++) rank -= tally->bins[bin];
    double root = fmin((bin + (rank + 0.5) / tally->bins[bin]) / (SF_TALLY_BINS - 1), 1);
    return root * root;
}

void sf_tally_finish(const sf_tally *tally, double reach, sf_shape *shape) {
    shape->points = 0;
    for (int face = 0; face < 6; face++) {
        shape->points += tally->faces[face];
        if (shape->type == SF_CUBOID) shape->cuboid.face_points[face] = tally->faces[face];
    }
    shape->rms = shape->points ? reach * sqrt((double)tally->squares / SF_TALLY_UNIT / (double)shape->points) : 0;
    shape->p85 = shape->points ? reach * percentile_of(tally, shape->points) : 0;
}
