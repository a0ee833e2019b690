/* Fitting surfaces to a partition's points. */
#ifndef SF_SEGMENT_EVIDENCE_H
#define SF_SEGMENT_EVIDENCE_H

#include "core/segment/partition.h"

/* Adds an even sample of at most `most` of the points to the evidence. */
void sf_evidence_add(sf_evidence *evidence, const sf_graph *graph, const uint32_t *points, size_t count, size_t most);
/* Adds the axes of the patches that a patch touches to the hints, and the elbow between two of them to the starts. Its
 * contacts must be known. */
void sf_evidence_hint(sf_evidence *evidence, const sf_partition *partition, const sf_patch *patch);

static inline void sf_evidence_reset(sf_evidence *evidence, double noise) {
    evidence->points.count = evidence->population = 0;
    evidence->hints.count = evidence->start_count = 0;
    evidence->types = 0;
    evidence->elbow = false;
    evidence->noise = noise;
}

/* Deals an even sample of the points into at most `most` blocks for the solver, and returns their number. */
size_t sf_graph_sample(const sf_graph *graph, const uint32_t *points, size_t count, size_t most, sf_block *blocks);

#endif
