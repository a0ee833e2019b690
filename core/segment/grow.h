/* Growing one patch from a seed, without changing the partition, so that many can grow at once. */
#ifndef SF_SEGMENT_GROW_H
#define SF_SEGMENT_GROW_H

#include "core/segment/evidence.h"

/* What one search of the clutter looks for. */
typedef struct {
    uint64_t seed;
    unsigned types; /* each as 1 << its type; 0 for all */
    bool rough;     /* surfaces well above the noise, such as castings and coarsely rounded CAD, if they are large */
} sf_sowing;

/* The standard deviation that a search expects around a point. */
double sf_roughness_at(const sf_partition *partition, const sf_sowing *plan, uint32_t point);

/* One thread's memory for walking the graph. Each array has a place for every point. */
typedef struct {
    uint8_t *state; /* all zero between walks */
    uint32_t *visited, *members;
    size_t visited_count, count;
} sf_walk;

enum { SF_UNSEEN = 0, SF_SEEN = 1, SF_MEMBER = SF_SEEN | 2 };

void sf_walk_clear(sf_walk *walk);

/* Queues the points that are unseen. The walk is copied, since a store to its bytes could alias its own fields. */
static inline void sf_walk_visit(sf_walk *walk, const uint32_t *points, size_t count) {
    sf_walk own = *walk;
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++) {
        uint32_t point = points[i];
        uint8_t state = own.state[point];
        own.state[point] = state | SF_SEEN;
        own.visited[own.visited_count] = point;
        own.visited_count += ~state & SF_SEEN;
    }
    walk->visited_count = own.visited_count;
}

typedef struct {
    sf_surface surface;
    double sigma;
    double worth; /* nats saved, less its price */
} sf_sprout;

/* Grows from the points `starts`, refitting the sprout as it goes, and leaves its points in the walk's members. */
void sf_grow(const sf_partition *partition, const uint32_t *starts, size_t start_count, const sf_axes *hints,
             const sf_sowing *plan, sf_walk *walk, sf_sprout *sprout);

#endif
