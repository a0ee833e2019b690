/* The points that a box is fitted to: plain arrays, drawn from a cloud so that every prefix is a fair sample. */
#ifndef SF_CUBOID_SAMPLE_H
#define SF_CUBOID_SAMPLE_H

#include "core/base/arena.h"
#include "core/base/vec.h"

/* A view; it owns nothing. */
typedef struct {
    float *x, *y, *z;
    size_t count;
} sf_sample;

/* The points within `reach` of a plane. */
typedef struct {
    sf_vec3 normal;
    double offset, reach;
} sf_slab;

/* Sample coordinates are (point - center) / scale. */
typedef struct {
    sf_vec3 center;
    double scale;
} sf_sample_space;

/* The space that changes nothing. */
#define SF_CLOUD_SPACE ((sf_sample_space){.scale = 1})

typedef struct {
    sf_vec3 mean;
    sf_frame axes;       /* principal, the thinnest first */
    double deviation[3]; /* along those */
} sf_sample_spread;

/* Room for `count` points; the arena says whether that failed. */
sf_sample sf_sample_new(sf_arena *arena, size_t count);
/* Copies all of `from` to the start of `to`. */
void sf_sample_copy(sf_sample to, sf_sample from);

/* A space in which most of the source lies within 1 of the origin, whatever its strays and repeats. Its scale is 0 if
 * the source is one point. */
sf_sample_space sf_sample_space_of(sf_sample source);
/* Whether points that follow one another in the source lie side by side, as a scanner writes them. Needs two. */
bool sf_sample_is_raster(sf_sample source);
/* Fills `room` from the source and returns the part filled. Leaves out the points in the slabs, far strays, and the
 * repeats of a point that is there many times. */
sf_sample sf_sample_draw(sf_sample source, sf_sample_space space, const sf_slab *slabs, size_t slab_count,
                         uint64_t seed, sf_sample room);

/* Of all the points, or of those in a slab, where each counts less the nearer it is to the slab's surface. */
sf_sample_spread sf_sample_spread_of(sf_sample points, const sf_slab *slab);
/* Of the points that are not far from most others. */
sf_sample_spread sf_sample_core_spread(sf_sample points);

static inline sf_vec3 sf_sample_point(sf_sample points, size_t i) {
    return (sf_vec3){points.x[i], points.y[i], points.z[i]};
}

static inline void sf_sample_set(sf_sample points, size_t i, sf_vec3 point) {
    points.x[i] = (float)point.x;
    points.y[i] = (float)point.y;
    points.z[i] = (float)point.z;
}

static inline sf_sample sf_sample_slice(sf_sample points, size_t first, size_t end) {
    return (sf_sample){points.x + first, points.y + first, points.z + first, end - first};
}

static inline sf_sample sf_sample_prefix(sf_sample points, size_t most) {
    return sf_sample_slice(points, 0, points.count < most ? points.count : most);
}

/* Signed. */
static inline double sf_slab_height(const sf_slab *slab, sf_vec3 point) {
    return sf_dot(slab->normal, point) - slab->offset;
}

#endif
