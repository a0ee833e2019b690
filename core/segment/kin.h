/* Which patches may be pieces of one surface, though they do not touch. */
#ifndef SF_SEGMENT_KIN_H
#define SF_SEGMENT_KIN_H

#include "core/segment/partition.h"

/* In radii of the larger piece. */
#define SF_WIDEST_SHADOW 2

enum { SF_MOST_KIN = 4 }; /* one on each side of a piece of a plane */

/* The nearest larger patches whose surface a patch lies on, the nearest first. */
typedef struct {
    int32_t patches[SF_MOST_KIN];
    double gaps[SF_MOST_KIN];
    int count;
} sf_kin;

typedef struct {
    sf_vec3 centre;
    double radius;
} sf_patch_ball;

typedef struct {
    const sf_partition *partition;
    sf_patch_ball *balls; /* around each patch */
    sf_kin *lists;        /* for each patch */
} sf_kinship;

/* Leaves out the pairs with no `fresh` patch. The arrays belong to the arena. */
sf_status sf_find_kin(const sf_partition *partition, sf_arena *arena, sf_kinship *kin);

#endif
