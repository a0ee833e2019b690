/* Points go through in batches, one short loop after another. As one loop the work is longer than a processor can look
 * ahead, so it waits on each exponential in turn and is a third slower. */
#include "core/cuboid/sums.h"

#include <string.h>

#include "core/base/simd.h"

enum {
    LANES = 16,  /* each has its own sums, so that every instruction set adds in the same order */
    BATCH = 128, /* points; their terms stay in the first cache */
};

/* Halvings past which a density counts as zero, which keeps slow subnormal numbers out of the products. */
static const float ACROSS_CUTOFF = 32, ALONG_CUTOFF = 28;

/* A batch against the two sides of an axis. */
typedef struct {
    _Alignas(64) float q[BATCH];            /* the coordinate, about the centre */
    float outside[2][BATCH];                /* the logistic of the distance past each side, in blurs */
    float inside[BATCH];                    /* the soft-edged interval */
    float wide[2][BATCH], narrow[2][BATCH]; /* densities across each face, times its weight over area */
    float across[BATCH];                    /* turns those into responsibilities */
    float along[BATCH];                     /* the responsibility of the other four faces */
} axis_terms;

/* The terms of unseen faces are never written, so it must start cleared. */
typedef struct {
    _Alignas(64) float x[BATCH], y[BATCH], z[BATCH], crowding[BATCH];
    int count; /* the rest is padding */
    axis_terms axis[3];
} batch;

/* 2^x to 3e-7, for |x| below 120. The library's is vectorised only under fast math. */
SF_INLINE float power_of_two(float x) {
    const float rounder = 0x1.8p23F;
    sf_float_bits whole = {x + rounder};
    float f = x - (whole.value - rounder), ff = f * f;
    sf_float_bits power = {1 + f * 0.693147F +
                           ff * (0.24022242F + f * 0.05550733F + ff * (0.009671513F + f * 0.0013264727F))};
    power.bits += (int32_t)((uint32_t)whole.bits << 23);
    return power.value;
}

/* ln x to 1e-7, for a positive normal x: the series of 2 artanh on a mantissa between 0.71 and 1.41. */
SF_INLINE float logarithm(float x) {
    const int32_t root_half = 0x3f3504f3;
    sf_float_bits m = {x};
    int32_t twos = (m.bits - root_half) >> 23;
    m.bits -= twos * (1 << 23);
    float t = (m.value - 1) / (m.value + 1), tt = t * t;
    return (float)twos * 0.69314718F + t * (2 + tt * (2.0F / 3 + tt * (0.4F + tt * (2.0F / 7))));
}

SF_INLINE void load(batch *b, sf_sample points, size_t first) {
    points = sf_sample_prefix(sf_sample_slice(points, first, points.count), BATCH);
    sf_sample_copy((sf_sample){b->x, b->y, b->z, 0}, points);
    b->count = (int)points.count;
}

/* Outwards from side `s` of the axis: 0 is the upper. */
SF_INLINE float distance_past(const sf_box_terms *k, int a, int s, float q) {
    return (s ? -q : q) - k->half[a];
}

/* The odds of lying past the two sides have a constant product, so only the nearer side's need an exponential. */
SF_INLINE void measure_along(const sf_box_terms *restrict k, int a, batch *restrict b) {
    axis_terms *t = &b->axis[a];
    float halvings = (float)M_LOG2E * k->per_blur[a], middle = k->half[a] * halvings, past[BATCH], odds[BATCH];
    float product = middle < ALONG_CUTOFF ? power_of_two(-2 * middle) : 0;
#pragma omp simd
    for (int i = 0; i < BATCH; i++) {
        t->q[i] = (b->x[i] - k->center[0]) * k->axis[a][0] + (b->y[i] - k->center[1]) * k->axis[a][1] +
                  (b->z[i] - k->center[2]) * k->axis[a][2];
        past[i] = (fabsf(t->q[i]) - k->half[a]) * halvings;
    }
#pragma omp simd
    for (int i = 0; i < BATCH; i++) odds[i] = power_of_two(copysignf(sf_lesser(fabsf(past[i]), ALONG_CUTOFF), past[i]));
#pragma omp simd
    for (int i = 0; i < BATCH; i++) {
        float share = 1 / ((1 + odds[i]) * (odds[i] + product)), inside = odds[i] * share;
        float near = past[i] > -ALONG_CUTOFF ? (odds[i] + product) * inside : 0, far = product * (1 + odds[i]) * share;
        t->outside[0][i] = t->q[i] > 0 ? near : far;
        t->outside[1][i] = t->q[i] > 0 ? far : near;
        t->inside[i] = past[i] < ALONG_CUTOFF ? inside : 0;
    }
}

SF_INLINE void measure_across(const sf_box_terms *restrict k, int a, int s, axis_terms *restrict t) {
    _Static_assert(SF_BOX_WIDE == 4, "the narrow Gaussian is the wide one squared four times");
    /* Both are lowered by their value at the cutoff, an exact power of two, and so end at 0. */
    const float least_wide = power_of_two(-ACROSS_CUTOFF), least_narrow = power_of_two(-ACROSS_CUTOFF / 16);
    float wide_peak = k->face[a + 3 * s] * k->wide_peak, narrow_peak = k->face[a + 3 * s] * k->narrow_peak;
    float halvings = (float)(M_LOG2E / 2) * k->wide_precision, bell[BATCH];
#pragma omp simd
    for (int i = 0; i < BATCH; i++) {
        float d = distance_past(k, a, s, t->q[i]);
        bell[i] = power_of_two(-sf_lesser(halvings * (d * d), ACROSS_CUTOFF));
    }
#pragma omp simd
    for (int i = 0; i < BATCH; i++) {
        float narrow = sf_greater(bell[i], least_narrow);
        narrow *= narrow;
        narrow *= narrow;
        narrow *= narrow;
        t->wide[s][i] = wide_peak * (bell[i] - least_wide);
        t->narrow[s][i] = narrow_peak * (narrow * narrow - least_wide);
    }
}

SF_INLINE void measure(const sf_box_terms *k, batch *b) {
    for (int a = 0; a < 3; a++) {
        measure_along(k, a, b);
#pragma GCC unroll 2
        for (int s = 0; s < 2; s++)
            if (k->face[a + 3 * s] > 0) measure_across(k, a, s, &b->axis[a]);
    }
}

/* How far point i lies within the outline of an axis's two faces. */
SF_INLINE float within(const batch *b, int a, int i) {
    return b->axis[(a + 1) % 3].inside[i] * b->axis[(a + 2) % 3].inside[i];
}

/* The density of those two faces. */
SF_INLINE float density_on(const batch *b, int a, int i) {
    const axis_terms *t = &b->axis[a];
    return (t->wide[0][i] + t->narrow[0][i] + t->wide[1][i] + t->narrow[1][i]) * within(b, a, i);
}

/* Shares each point out among the faces and the strays. */
SF_INLINE void share_out(const sf_box_terms *restrict k, batch *restrict b, float *restrict log_density) {
    for (int first = 0; first < BATCH; first += LANES)
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            int i = first + lane;
            float x = density_on(b, 0, i), y = density_on(b, 1, i), z = density_on(b, 2, i), live = i < b->count;
            float density = x + y + z + k->stray * b->crowding[i], share = live / density;
            log_density[lane] += live * logarithm(density);
            b->axis[0].across[i] = within(b, 0, i) * share, b->axis[0].along[i] = (y + z) * share;
            b->axis[1].across[i] = within(b, 1, i) * share, b->axis[1].along[i] = (z + x) * share;
            b->axis[2].across[i] = within(b, 2, i) * share, b->axis[2].along[i] = (x + y) * share;
        }
}

SF_INLINE void add_point(const sf_box_terms *restrict k, int a, const batch *restrict b, int i,
                         float sums[restrict SF_BOX_SUMS][LANES], int lane) {
    const axis_terms *t = &b->axis[a];
    float u = b->axis[(a + 1) % 3].q[i], v = b->axis[(a + 2) % 3].q[i], along = t->along[i];
    /* Adding to a negative zero changes nothing, so the compiler can leave that out. */
    float net_force = -0.0F, both_stiffness = -0.0F, blur_force = -0.0F, blur_stiffness = -0.0F, wide_points = -0.0F,
          squares = -0.0F;
#pragma GCC unroll 2
    for (int s = 0; s < 2; s++) {
        float(*side)[LANES] = sums + (a + 3 * s) * SF_SUMS_PER_SIDE;
        float d = distance_past(k, a, s, t->q[i]), blurs = d * k->per_blur[a];
        float wide = t->wide[s][i] * t->across[i], narrow = t->narrow[s][i] * t->across[i];
        float precision = (wide + SF_BOX_WIDE * SF_BOX_WIDE * narrow) * k->wide_precision;
        float push = along * t->outside[s][i], bend = push * (1 - t->outside[s][i]);
        float force = precision * d + push * k->per_blur[a];
        float stiffness = precision + bend * k->per_blur[a] * k->per_blur[a];
        side[SF_SUM_POINTS][lane] += wide + narrow;
        side[SF_SUM_RIM][lane] += (d < k->rim_outer[a]) & (d > k->rim_inner[a]) ? along : 0;
        side[SF_SUM_FORCE][lane] += force;
        side[SF_SUM_SCATTER][lane] += force * force;
        side[SF_SUM_STIFFNESS][lane] += stiffness;
        side[SF_SUM_STIFFNESS_U][lane] += stiffness * u;
        side[SF_SUM_STIFFNESS_V][lane] += stiffness * v;
        side[SF_SUM_STIFFNESS_BLUR][lane] += bend * blurs + push;
        net_force += s ? -force : force;
        both_stiffness += stiffness;
        blur_force += push * blurs;
        blur_stiffness += bend * blurs * blurs;
        wide_points += wide;
        squares += precision * d * d;
    }
    float(*axis)[LANES] = sums + SF_AXIS_SUMS + a * SF_SUMS_PER_AXIS;
    axis[SF_SUM_FORCE_U][lane] += net_force * u;
    axis[SF_SUM_FORCE_V][lane] += net_force * v;
    axis[SF_SUM_STIFFNESS_UU][lane] += both_stiffness * u * u;
    axis[SF_SUM_STIFFNESS_UV][lane] += both_stiffness * u * v;
    axis[SF_SUM_STIFFNESS_VV][lane] += both_stiffness * v * v;
    axis[SF_SUM_BLUR_FORCE][lane] += blur_force;
    axis[SF_SUM_BLUR_STIFFNESS][lane] += blur_stiffness;
    sums[SF_SUM_WIDE_POINTS][lane] += wide_points;
    sums[SF_SUM_SQUARES][lane] += squares;
}

SF_KERNEL void sf_terms_sum(const sf_box_terms *terms, sf_sample points, const float *crowding,
                            float totals[SF_BOX_SUMS]) {
    const sf_box_terms k = *terms;
    _Alignas(64) float sums[SF_BOX_SUMS][LANES] = {{0}};
    batch b = {0};
    for (int i = 0; i < BATCH; i++) b.crowding[i] = 1;
    for (size_t start = 0; start < points.count; start += BATCH) {
        load(&b, points, start);
        if (crowding) memcpy(b.crowding, crowding + start, (size_t)b.count * sizeof *crowding);
        measure(&k, &b);
        share_out(&k, &b, sums[SF_SUM_LOG_DENSITY]);
#pragma GCC unroll 3
        for (int a = 0; a < 3; a++)
            for (int first = 0; first < BATCH; first += LANES)
#pragma omp simd
                for (int lane = 0; lane < LANES; lane++) add_point(&k, a, &b, first + lane, sums, lane);
    }
    for (int i = 0; i < SF_BOX_SUMS; i++) {
        float total = 0;
        for (int lane = 0; lane < LANES; lane++) total += sums[i][lane];
        totals[i] = total;
    }
}

SF_KERNEL void sf_terms_add_density(const sf_box_terms *terms, sf_sample points, float factor, float *sums) {
    const sf_box_terms k = *terms;
    batch b = {0};
    for (size_t start = 0; start < points.count; start += BATCH) {
        load(&b, points, start);
        measure(&k, &b);
#pragma omp simd
        for (int i = 0; i < b.count; i++)
            sums[start + i] += factor * (density_on(&b, 0, i) + density_on(&b, 1, i) + density_on(&b, 2, i));
    }
}
