/* Each point's nearest neighbours, and the normal and spacing that they give. */
#ifndef SF_INDEX_GRAPH_H
#define SF_INDEX_GRAPH_H

#include "core/index/tree.h"

/* Enough to hold a randomly sampled surface together and to average a normal; few enough to stay on a small face. */
enum { SF_NEIGHBOURS = 16 };

typedef struct {
    float normal[3]; /* of either sign */
    float thickness; /* spread along the normal over the narrower spread across it: 0 on a plane, 1 in a ball */
    float reach;     /* to the farthest neighbour: about 2.3 point spacings */
    float log_room;  /* the logarithm of the reach, or of the width where the neighbours lie in a string */
} sf_locale;

/* The thickness of a neighbourhood that is one line, and has no normal. */
#define SF_LINE 1.001F

typedef struct {
    sf_tree_point *points;
    size_t count;
    /* Positions in `points`, nearest first; the point itself if there are too few. */
    uint32_t (*neighbours)[SF_NEIGHBOURS];
    sf_locale *locales;
} sf_graph;

/* Reorders `points`, which must all differ and which the graph borrows. Its arrays belong to the arena. */
sf_status sf_graph_build(sf_task *task, sf_tree_point *points, size_t count, sf_arena *arena, sf_graph *graph);

static inline sf_vec3 sf_graph_point(const sf_graph *graph, size_t i) {
    return sf_tree_position(&graph->points[i]);
}

/* A sample's points lie far apart in memory, so it pays to ask for all of them before using the first. */
static inline void sf_graph_prefetch(const sf_graph *graph, size_t i) {
    __builtin_prefetch(&graph->points[i]);
    __builtin_prefetch(&graph->locales[i]);
}

static inline sf_vec3 sf_graph_normal(const sf_graph *graph, size_t i) {
    const float *normal = graph->locales[i].normal;
    return (sf_vec3){normal[0], normal[1], normal[2]};
}

#endif
