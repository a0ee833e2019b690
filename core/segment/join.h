/* Joining pairs of patches, whatever picks the pairs. */
#ifndef SF_SEGMENT_JOIN_H
#define SF_SEGMENT_JOIN_H

#include "core/segment/contacts.h"
#include "core/segment/evidence.h"

typedef struct {
    int32_t patch, partner;
    double merit; /* above zero to join; the highest go first */
    sf_choice joint;
} sf_proposal;

/* Sets a patch's best proposal, if it has one. Called in parallel. Pairs with no `fresh` patch were tried before. */
typedef void (*sf_proposer)(const sf_partition *partition, const void *context, sf_proposal *best);

/* One round: joins what the proposals allow, regroups and refits. `joined` says whether anything changed. */
sf_status sf_join_round(sf_partition *partition, sf_proposer propose, const void *context, bool *joined);

/* Nats saved by putting two patches on one surface, which is returned. */
double sf_join_saving(const sf_partition *partition, const sf_patch *a, const sf_patch *b, sf_choice *joint);

#endif
