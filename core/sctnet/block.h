/* The piece of a cloud that the network sees at once. Each point has two rings of partners: its nearest neighbours, and
 * the nearest of the centres, a sample of about one point in five, which reach twice as far. */
#ifndef SF_SCTNET_BLOCK_H
#define SF_SCTNET_BLOCK_H

#include "core/segment/sketch.h"

enum { SF_NEAR, SF_WIDE, SF_RINGS };

enum {
    SF_PARTNERS = SF_RINGS * SF_NEIGHBOURS,
    SF_TILE = 16, /* points whose pairs fit the first-level cache together */
};

/* A partner that is missing, because it lies outside the block, is the point itself. */
typedef struct {
    size_t count;        /* whole tiles: the last is filled with points that have no partners */
    size_t centre_count; /* they come first; rounded up to whole tiles */
    uint32_t *source;    /* each point's position in the graph */
    float (*at)[3];
    sf_locale *locales;
    float *noises;
    uint32_t (*partners)[SF_PARTNERS]; /* ring by ring */
    bool *inner;                       /* chosen, rather than added as margin */
} sf_net_block;

/* Takes `count` chosen points of a sketch, and those around them: `hops` links deep, or until it has `most` in all.
 * `places` has an entry for each point of the graph, all zero before and after. The arrays belong to the arena. */
typedef struct {
    const sf_sketch *sketch;
    const uint32_t *chosen;
    size_t count, most;
    int hops;
    uint32_t *places;
    sf_pool *pool; /* to help; may be NULL */
} sf_cut;

sf_status sf_net_block_cut(const sf_cut *cut, sf_arena *arena, sf_net_block *block);

#endif
