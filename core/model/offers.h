/* Which shapes lie near a point. Each labelled point of a thinned cloud offers its shape to the eight cubes of a grid
 * that are nearest to it. A hash table holds each pair of a cube and a shape once, in no fixed order. */
#ifndef SF_MODEL_OFFERS_H
#define SF_MODEL_OFFERS_H

#include "core/cloud/cubes.h"
#include "core/model/fit.h"

/* An offer has the low bits of its cube's key above these, which hold its shape. Its home tells more of the key. */
enum { SF_OFFER_SHAPE_BITS = 24 };

typedef struct {
    sf_grid grid;            /* in the files' own frame */
    _Atomic uint64_t *slots; /* 0 where free */
    size_t capacity;
} sf_offers;

sf_status sf_offers_make(sf_task *task, const sf_cloud *thinned, const sf_fit *fit, sf_arena *arena, sf_offers *offers);

static inline size_t sf_offers_after(const sf_offers *offers, size_t slot) {
    return slot + 1 < offers->capacity ? slot + 1 : 0;
}

/* Each shape on offer in a cube in turn, then -1. `*slot` starts as the key's home. */
static inline int32_t sf_offers_next(const sf_offers *offers, uint64_t key, size_t *slot) {
    for (uint64_t offer; (offer = offers->slots[*slot]);) {
        *slot = sf_offers_after(offers, *slot);
        offer ^= key << SF_OFFER_SHAPE_BITS;
        if (offer >> SF_OFFER_SHAPE_BITS == 0) return (int32_t)offer;
    }
    return -1;
}

#endif
