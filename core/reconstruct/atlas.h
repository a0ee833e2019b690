/* Finding the points on a part, and the parts near a place. */
#ifndef SF_RECONSTRUCT_ATLAS_H
#define SF_RECONSTRUCT_ATLAS_H

#include "core/base/list.h"
#include "core/index/balls.h"
#include "core/reconstruct/part.h"

/* Adds the balls whose centres are within `band` of a part to a list. */
sf_status sf_balls_on_part(const sf_balls *balls, const sf_part *part, double band, sf_indices *found);

/* Parts, each covered by a few balls. */
typedef struct {
    sf_balls balls;
    uint32_t *parts; /* of each ball */
} sf_atlas;

/* Parts may be NULL. All of the atlas belongs to the arena. */
sf_status sf_atlas_build(sf_task *task, const sf_part *const *parts, size_t count, sf_arena *arena, sf_atlas *atlas);
/* Replaces a list by the parts that may come within `reach` of a point, or of a part: each once, in rising order. */
sf_status sf_atlas_near_point(const sf_atlas *atlas, sf_vec3 point, double reach, sf_indices *found);
sf_status sf_atlas_near_part(const sf_atlas *atlas, const sf_part *part, double reach, sf_indices *found);

#endif
