#include "core/cuboid/sample.h"

#include <string.h>

#include "core/base/linalg.h"
#include "core/base/quantile.h"
#include "core/base/rng.h"
#include "core/base/simd.h"

enum {
    SPACE_POINTS = 256, /* enough for a median and a radius */
    RASTER_PAIRS = 64,
    MOST_VISITS = 1 << 21, /* bounds the time that a draw takes when the slabs hold nearly everything */
    RECENT_BITS = 10,      /* the table that catches repeats stays in the first cache */
    BATCH = 256,           /* points that a draw fetches before it looks at any, so that their cache misses overlap */
};

/* The share of the points that a radius holds. */
static const double RADIUS_SHARE = 0.8;
/* In a raster, the next point is nearer than this share of the distance to a random one. */
static const double RASTER_STEP = 0.2;
/* Radii. Beyond the first a point is no part of the core, and beyond the second it is not drawn. */
static const double CORE_RADII = 2.5, FAR_RADII = 1000;

sf_sample sf_sample_new(sf_arena *arena, size_t count) {
    return (sf_sample){sf_arena_alloc(arena, count, sizeof(float)), sf_arena_alloc(arena, count, sizeof(float)),
                       sf_arena_alloc(arena, count, sizeof(float)), count};
}

void sf_sample_copy(sf_sample to, sf_sample from) {
    memcpy(to.x, from.x, from.count * sizeof(float));
    memcpy(to.y, from.y, from.count * sizeof(float));
    memcpy(to.z, from.z, from.count * sizeof(float));
}

/* Visits each index once, in steps of the golden section, which spreads every run of visits evenly. */
typedef struct {
    size_t at, stride, count, left;
} walk;

static bool coprime(size_t a, size_t b) {
    return b == 0 ? a == 1 : coprime(b, a % b);
}

static walk start_walk(size_t count, uint64_t seed) {
    walk w = {.at = sf_hash(seed) % count,
              .stride = (size_t)(0.6180339887498949 * (double)count),
              .count = count,
              .left = count < MOST_VISITS ? count : MOST_VISITS};
    while (!coprime(w.stride, count)) w.stride++;
    return w;
}

typedef struct {
    float x[BATCH], y[BATCH], z[BATCH];
    uint32_t keys[BATCH]; /* odd, and the same for equal points */
    uint32_t wanted[BATCH];
    size_t count;
} batch;

static void fetch(walk *w, sf_sample source, batch *b) {
    size_t at = w->at, count = w->left < BATCH ? w->left : BATCH;
    for (size_t i = 0; i < count; i++) {
        at += w->stride;
        at -= at >= w->count ? w->count : 0;
        b->x[i] = source.x[at], b->y[i] = source.y[at], b->z[i] = source.z[at];
    }
    w->at = at;
    w->left -= count;
    b->count = count;
}

SF_INLINE uint32_t mixed(uint32_t key, float coordinate) {
    key = (key ^ (uint32_t)(sf_float_bits){coordinate}.bits) * 0x9e3779b1U;
    return key ^ key >> 15;
}

/* Brings a batch into the space, and says which of its points are within `most` of the origin and off the slabs. */
SF_KERNEL static void sift(batch *b, sf_sample_space space, double most, const sf_slab *slabs, size_t slab_count) {
    const double shrink = 1 / space.scale;
    const sf_vec3 center = space.center;
#pragma omp simd
    for (size_t i = 0; i < BATCH; i++) {
        b->keys[i] = mixed(mixed(mixed(0, b->x[i]), b->y[i]), b->z[i]) | 1;
        double x = (b->x[i] - center.x) * shrink, y = (b->y[i] - center.y) * shrink, z = (b->z[i] - center.z) * shrink;
        b->x[i] = (float)x, b->y[i] = (float)y, b->z[i] = (float)z;
        b->wanted[i] = (float)(x * x + y * y + z * z) <= (float)(most * most);
    }
    for (size_t s = 0; s < slab_count; s++) {
        const sf_slab *slab = &slabs[s];
        float x = slab->normal.x, y = slab->normal.y, z = slab->normal.z, offset = slab->offset, reach = slab->reach;
#pragma omp simd
        for (size_t i = 0; i < BATCH; i++)
            b->wanted[i] &= fabsf(b->x[i] * x + b->y[i] * y + b->z[i] * z - offset) > reach;
    }
}

static sf_sample draw(sf_sample source, sf_sample_space space, double most, const sf_slab *slabs, size_t slab_count,
                      uint64_t seed, sf_sample room) {
    uint32_t recent[1 << RECENT_BITS] = {0};
    batch b = {0};
    size_t count = 0;
    for (walk w = start_walk(source.count, seed); w.left > 0 && count < room.count;) {
        fetch(&w, source, &b);
        sift(&b, space, most, slabs, slab_count);
        for (size_t i = 0; i < b.count && count < room.count; i++) {
            uint32_t *slot = &recent[b.keys[i] >> (32 - RECENT_BITS)];
            room.x[count] = b.x[i], room.y[count] = b.y[i], room.z[count] = b.z[i];
            count += b.wanted[i] & (*slot != b.keys[i]);
            *slot = b.keys[i];
        }
    }
    return sf_sample_prefix(room, count);
}

static float median(const float *values, size_t count) {
    float copy[SPACE_POINTS];
    return sf_quantile(memcpy(copy, values, count * sizeof *values), count, 0.5);
}

/* Of at most SPACE_POINTS. */
static sf_sample_space median_and_radius(sf_sample points) {
    sf_vec3 center = {median(points.x, points.count), median(points.y, points.count), median(points.z, points.count)};
    float quarters[SPACE_POINTS]; /* a whole distance could overflow */
    for (size_t i = 0; i < points.count; i++) quarters[i] = sf_distance(sf_sample_point(points, i), center) / 4;
    return (sf_sample_space){center, 4.0 * sf_quantile(quarters, points.count, RADIUS_SHARE)};
}

sf_sample_space sf_sample_space_of(sf_sample source) {
    float x[SPACE_POINTS], y[SPACE_POINTS], z[SPACE_POINTS];
    return median_and_radius(draw(source, SF_CLOUD_SPACE, INFINITY, NULL, 0, 0, (sf_sample){x, y, z, SPACE_POINTS}));
}

bool sf_sample_is_raster(sf_sample source) {
    size_t nearer = 0;
    for (size_t pair = 0; pair < RASTER_PAIRS; pair++) {
        size_t i = pair * (source.count - 1) / RASTER_PAIRS;
        sf_vec3 point = sf_sample_point(source, i), any = sf_sample_point(source, sf_hash(pair) % source.count);
        nearer += sf_distance(point, sf_sample_point(source, i + 1)) < RASTER_STEP * sf_distance(point, any);
    }
    return 2 * nearer > RASTER_PAIRS;
}

sf_sample sf_sample_draw(sf_sample source, sf_sample_space space, const sf_slab *slabs, size_t slab_count,
                         uint64_t seed, sf_sample room) {
    return draw(source, space, FAR_RADII, slabs, slab_count, seed, room);
}

/* Sums of 1, each coordinate and each product of two. The weights are Tukey's, on the height along the third axis. */
SF_KERNEL static void sum_moments(sf_sample points, sf_vec3 about, const sf_frame *frame, float per_reach,
                                  float sums[10]) {
    float axis[3][3], ox = about.x, oy = about.y, oz = about.z;
    for (int a = 0; a < 3; a++)
        memcpy(axis[a], (float[]){frame->axis[a].x, frame->axis[a].y, frame->axis[a].z}, sizeof axis[a]);
    float n = 0, su = 0, sv = 0, sh = 0, uu = 0, vu = 0, vv = 0, hu = 0, hv = 0, hh = 0;
#pragma omp simd reduction(+ : n, su, sv, sh, uu, vu, vv, hu, hv, hh)
    for (size_t i = 0; i < points.count; i++) {
        float x = points.x[i] - ox, y = points.y[i] - oy, z = points.z[i] - oz;
        float u = x * axis[0][0] + y * axis[0][1] + z * axis[0][2];
        float v = x * axis[1][0] + y * axis[1][1] + z * axis[1][2];
        float h = x * axis[2][0] + y * axis[2][1] + z * axis[2][2];
        float w = sf_maxf(1 - h * per_reach * h * per_reach, 0);
        w *= w;
        n += w;
        su += w * u, sv += w * v, sh += w * h;
        uu += w * u * u, vu += w * v * u, vv += w * v * v;
        hu += w * h * u, hv += w * h * v, hh += w * h * h;
    }
    memcpy(sums, (float[]){n, su, sv, sh, uu, vu, vv, hu, hv, hh}, 10 * sizeof *sums);
}

sf_sample_spread sf_sample_spread_of(sf_sample points, const sf_slab *slab) {
    /* Summing in the slab's own frame keeps its thickness from being lost in the rounding of its width. */
    sf_frame frame = sf_frame_about(slab ? slab->normal : (sf_vec3){0, 0, 1});
    sf_vec3 about = points.count ? sf_sample_point(points, 0) : (sf_vec3){0};
    if (slab) about = sf_add_scaled(about, slab->normal, -sf_slab_height(slab, about));
    float sums[10];
    sum_moments(points, about, &frame, slab ? 1 / slab->reach : 0, sums);
    double total = sums[0] > 0 ? sums[0] : 1, mean[3] = {sums[1] / total, sums[2] / total, sums[3] / total};
    double covariance[9], values[3];
    for (int i = 0, k = 4; i < 3; i++)
        for (int j = 0; j <= i; j++)
            covariance[3 * i + j] = covariance[3 * j + i] = sums[k++] / total - mean[i] * mean[j];
    sf_sample_spread spread = {.mean = sf_add(about, sf_out_of_frame(&frame, (sf_vec3){mean[0], mean[1], mean[2]})),
                               .axes = sf_eigen3(covariance, values)};
    for (int a = 0; a < 3; a++) {
        spread.axes.axis[a] = sf_out_of_frame(&frame, spread.axes.axis[a]);
        spread.deviation[a] = sqrt(fmax(values[a], 0));
    }
    return spread;
}

sf_sample_spread sf_sample_core_spread(sf_sample points) {
    points = sf_sample_prefix(points, SPACE_POINTS);
    sf_sample_space ball = median_and_radius(points);
    float x[SPACE_POINTS], y[SPACE_POINTS], z[SPACE_POINTS];
    sf_sample core = {x, y, z, 0};
    for (size_t i = 0; i < points.count; i++) {
        sf_vec3 point = sf_sample_point(points, i);
        if (sf_distance(point, ball.center) <= CORE_RADII * ball.scale) sf_sample_set(core, core.count++, point);
    }
    return sf_sample_spread_of(core, NULL);
}
