/* Sums over points, from which their centroid, spread and plane follow. */
#ifndef SF_INDEX_MOMENTS_H
#define SF_INDEX_MOMENTS_H

#include "core/base/simd.h"
#include "core/base/vec.h"

typedef struct {
    double xx, yy, zz, xy, xz, yz;
} sf_symmetric;

/* Add offsets from a nearby point, not positions, or the spread drowns in rounding. */
typedef struct {
    double count;
    sf_vec3 sum;
    sf_symmetric products;
} sf_moments;

SF_INLINE void sf_moments_add(sf_moments *m, sf_vec3 p) {
    m->count += 1;
    m->sum = sf_add(m->sum, p);
    m->products.xx += p.x * p.x, m->products.yy += p.y * p.y, m->products.zz += p.z * p.z;
    m->products.xy += p.x * p.y, m->products.xz += p.x * p.z, m->products.yz += p.y * p.z;
}

SF_INLINE sf_vec3 sf_moments_mean(const sf_moments *m) {
    return sf_scale(m->sum, 1 / m->count);
}

SF_INLINE sf_symmetric sf_moments_covariance(const sf_moments *m) {
    sf_vec3 c = sf_moments_mean(m);
    sf_symmetric p = m->products;
    double share = 1 / m->count;
    return (sf_symmetric){p.xx * share - c.x * c.x, p.yy * share - c.y * c.y, p.zz * share - c.z * c.z,
                          p.xy * share - c.x * c.y, p.xz * share - c.x * c.z, p.yz * share - c.y * c.z};
}

SF_INLINE sf_vec3 sf_symmetric_times(sf_symmetric a, sf_vec3 v) {
    return (sf_vec3){a.xx * v.x + a.xy * v.y + a.xz * v.z, a.xy * v.x + a.yy * v.y + a.yz * v.z,
                     a.xz * v.x + a.yz * v.y + a.zz * v.z};
}

/* The principal axes of a spread. Axis 0 is the longest and axis 2 the thinnest: a surface's normal. */
typedef struct {
    sf_frame frame;
    double variance[3];
} sf_spread;

/* In closed form, several times faster than sf_eigen3; exact enough for planes down to float32's rounding. */
sf_spread sf_spread_of(sf_symmetric covariance);
/* For a caller that needs no other axis, in half the time. */
sf_vec3 sf_thinnest_axis(sf_symmetric a);
void sf_variances_about(sf_symmetric covariance, sf_vec3 thinnest, double variance[3]);

/* Whether the points are some six times longer than wide, as a single scan line is. */
static inline bool sf_is_line(const double variance[3]) {
    static const double THINNEST = 0.025; /* a ratio of variances */
    return !(variance[1] > THINNEST * variance[0]);
}

#endif
