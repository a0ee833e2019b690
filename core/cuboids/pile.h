/* The points of the sketch that are neither floor nor wall, in groups that do not touch each other. */
#ifndef SF_CUBOIDS_PILE_H
#define SF_CUBOIDS_PILE_H

#include "core/cuboids/stage.h"

/* In the sketch's order, which keeps neighbours together. */
typedef struct {
    uint32_t *points; /* positions in the sketch's graph */
    size_t count;
} sf_pile;

typedef SF_LIST(sf_pile) sf_piles;

/* The largest first. They belong to the arena. */
sf_status sf_piles_find(sf_task *task, const sf_stage *stage, sf_arena *arena, sf_piles *piles);

#endif
