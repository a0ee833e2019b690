/* Finds what lies near a block without looking at everything, so that many boxes cost no more each than a few. */
#ifndef SF_CUBOIDS_NEARBY_H
#define SF_CUBOIDS_NEARBY_H

#include "core/base/list.h"
#include "core/cuboids/block.h"
#include "core/index/balls.h"
#include "core/index/graph.h"

/* Points that follow one another in the sketch lie together, and so many share a ball. */
enum { SF_RUN = 64 };

/* A ball round each of `count` blocks, which lie `stride` bytes apart. The index belongs to the arena. */
sf_status sf_index_blocks(sf_task *task, const sf_region *blocks, size_t count, size_t stride, sf_arena *arena,
                          sf_balls *index);
/* A ball round each run of `count` points of the sketch: those at `positions`, or with NULL the first. */
sf_status sf_index_runs(sf_task *task, const sf_graph *sketch, const uint32_t *positions, size_t count, sf_arena *arena,
                        sf_balls *index);

/* Calls `visit` on each ball that may come within `margin` of the block's sides, until it returns false. */
void sf_visit_nearby(const sf_balls *index, const sf_region *block, double margin, sf_ball_visitor visit,
                     void *context);
/* Lists them instead. The list belongs to the arena, and is empty if that fails. */
sf_indices sf_nearby(const sf_balls *index, const sf_region *block, double margin, sf_arena *arena);

#endif
