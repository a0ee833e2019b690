#include "core/cuboid/planes.h"

#include <string.h>

#include "core/base/quantile.h"
#include "core/base/simd.h"

enum {
    NOISE_POINTS = 768, /* few, so that a neighbourhood is far wider than the noise */
    NOISE_PROBES = 16,
    NEIGHBOURS = 14, /* eleven degrees of freedom; with few points, an eighth of them */
    LEAST_NEIGHBOURS = 6,
    SCORED_POINTS = 384, /* a sixth of them still stands well clear of chance */
    TRIPLES = 96,        /* all miss a face with a third of the points under 3% of the time */
    MOST_DRAWS = 8,      /* a triple's points are the nearest of up to this many, so that they tend to share a face */
    REFITS = 3,          /* a triple's tilt is gone by then */
    LEAST_MEMBERS = 4,   /* any three points are a plane */
};

/* Many neighbourhoods hold an edge or strays, so the noise comes from a low quantile. */
static const double FLAT_SHARE = 0.35;
/* Of the sample's length. Noise-free points still need a slab that a rough plane can find. */
static const double LEAST_NOISE = 3e-4;
/* A slab's reach, in deviations. */
static const double REACH = 3;
/* A plane within this cosine and this many reaches of an earlier one holds the tail of its noise. */
static const double PARALLEL = 0.9, TAIL_REACHES = 3;
/* A distinct plane has this many times the points of an equal thickness on its emptier side, and some more. */
static const double LEAST_CONTRAST = 3, LEAST_DISTINCT = 10;
/* The search ends when this share of the points is left. */
static const double LEAST_LEFT = 0.004;

SF_KERNEL static void square_distances(sf_sample points, size_t from, float *squares) {
    float x = points.x[from], y = points.y[from], z = points.z[from];
#pragma omp simd
    for (size_t i = 0; i < points.count; i++) {
        float dx = points.x[i] - x, dy = points.y[i] - y, dz = points.z[i] - z;
        squares[i] = dx * dx + dy * dy + dz * dz;
    }
}

static double local_noise(sf_sample points, size_t probe, size_t neighbours) {
    float squares[NOISE_POINTS], copy[NOISE_POINTS], x[NEIGHBOURS], y[NEIGHBOURS], z[NEIGHBOURS];
    square_distances(points, probe, squares);
    memcpy(copy, squares, points.count * sizeof *copy);
    float most = sf_quantile(copy, points.count, (double)(neighbours - 1) / (double)(points.count - 1));
    sf_sample near = {x, y, z, 0};
    for (size_t i = 0; i < points.count && near.count < neighbours; i++)
        if (squares[i] <= most) sf_sample_set(near, near.count++, sf_sample_point(points, i));
    return sf_sample_spread_of(near, NULL).deviation[0] * sqrt((double)neighbours / (double)(neighbours - 3));
}

double sf_rough_noise(sf_sample points) {
    points = sf_sample_prefix(points, NOISE_POINTS);
    size_t neighbours = (size_t)fmax(fmin((double)points.count / 8, NEIGHBOURS), LEAST_NEIGHBOURS);
    size_t probes = points.count < NOISE_PROBES ? points.count : NOISE_PROBES;
    float found[NOISE_PROBES];
    for (size_t i = 0; i < probes; i++) found[i] = local_noise(points, i, neighbours);
    return fmax(sf_quantile(found, probes, FLAT_SHARE), LEAST_NOISE * sf_sample_core_spread(points).deviation[2]);
}

/* Planes on trial, each as the height over it in reaches. */
typedef struct {
    float x[TRIPLES], y[TRIPLES], z[TRIPLES], offset[TRIPLES];
    float contrast[TRIPLES];
} trials;

/* Points near a plane count for it, and those just beside it against, so that a cut through a body scores nothing. */
SF_KERNEL static void add_contrasts(sf_sample points, trials *restrict t) {
    for (size_t i = 0; i < points.count; i++) {
        float x = points.x[i], y = points.y[i], z = points.z[i];
#pragma omp simd
        for (int k = 0; k < TRIPLES; k++) {
            float height = x * t->x[k] + y * t->y[k] + z * t->z[k] - t->offset[k], square = height * height;
            t->contrast[k] += sf_greater(1 - square, 0) - sf_greater(0.5F - square / 8, 0);
        }
    }
}

/* The way from the seed to the nearest of some random points that are apart from it. */
static sf_vec3 draw_near(sf_sample points, size_t seed, int draws, sf_rng *rng) {
    /* A key is a square's bits, less one so that 0 comes last, and then the point. The least needs no branch. */
    uint64_t least = UINT64_MAX;
    for (int k = 0; k < draws; k++) {
        size_t i = (sf_rng_next(rng) >> 32) * points.count >> 32;
        float x = points.x[i] - points.x[seed], y = points.y[i] - points.y[seed], z = points.z[i] - points.z[seed];
        uint64_t key = (uint64_t)((uint32_t)(sf_float_bits){x * x + y * y + z * z}.bits - 1) << 32 | i;
        least = key < least ? key : least;
    }
    return sf_sub(sf_sample_point(points, (uint32_t)least), sf_sample_point(points, seed));
}

void sf_slab_refit(sf_slab *slab, sf_sample points) {
    sf_sample_spread spread = sf_sample_spread_of(points, slab);
    if (spread.deviation[1] == 0) return;
    slab->normal = sf_scale(spread.axes.axis[0], sf_dot(spread.axes.axis[0], slab->normal) < 0 ? -1 : 1);
    slab->offset = sf_dot(slab->normal, spread.mean);
}

static sf_slab best_plane(sf_sample points, double reach, sf_rng *rng) {
    sf_slab slabs[TRIPLES];
    trials t = {0};
    for (int k = 0; k < TRIPLES; k++) {
        size_t seed = sf_rng_below(rng, points.count);
        int draws = 1 + k * MOST_DRAWS / TRIPLES;
        sf_vec3 first = draw_near(points, seed, draws, rng);
        sf_vec3 normal = sf_normalize(sf_cross(first, draw_near(points, seed, draws, rng)));
        slabs[k] = (sf_slab){normal, sf_dot(normal, sf_sample_point(points, seed)), reach};
        normal = sf_scale(normal, 1 / reach);
        t.x[k] = normal.x, t.y[k] = normal.y, t.z[k] = normal.z, t.offset[k] = slabs[k].offset / reach;
    }
    add_contrasts(points, &t);
    int chosen = 0;
    for (int k = 1; k < TRIPLES; k++) chosen = t.contrast[k] > t.contrast[chosen] ? k : chosen;
    sf_slab best = slabs[chosen];
    for (int i = 0; i < REFITS; i++) sf_slab_refit(&best, points);
    return best;
}

/* Moves the slab's points from `left` to the start of `taken`, keeping the order of both. Returns how many. */
static size_t take_members(const sf_slab *slab, sf_sample *left, sf_sample taken) {
    size_t kept = 0, count = 0;
    for (size_t i = 0; i < left->count; i++) {
        bool member = fabs(sf_slab_height(slab, sf_sample_point(*left, i))) <= slab->reach;
        taken.x[count] = left->x[kept] = left->x[i];
        taken.y[count] = left->y[kept] = left->y[i];
        taken.z[count] = left->z[kept] = left->z[i];
        count += member;
        kept += !member;
    }
    left->count = kept;
    return count;
}

bool sf_rough_plane_is_distinct(const sf_rough_planes *planes, size_t index) {
    const sf_slab *slab = &planes->slab[index];
    sf_sample members = planes->members[index];
    sf_vec3 middle = sf_sample_spread_of(members, NULL).mean;
    for (const sf_slab *earlier = planes->slab; earlier < slab; earlier++)
        if (fabs(sf_dot(earlier->normal, slab->normal)) > PARALLEL &&
            fabs(sf_slab_height(earlier, middle)) < TAIL_REACHES * slab->reach)
            return false;
    sf_sample left =
        sf_sample_slice(planes->points, (size_t)(members.x - planes->points.x) + members.count, planes->points.count);
    size_t beside[2] = {0};
    for (size_t i = 0; i < left.count; i++) {
        double height = sf_slab_height(slab, sf_sample_point(left, i));
        beside[height > 0] += fabs(height) < TAIL_REACHES * slab->reach;
    }
    return (double)members.count > LEAST_CONTRAST * fmin(beside[0], beside[1]) + LEAST_DISTINCT;
}

sf_rough_planes sf_rough_planes_find(sf_sample points, double noise, sf_rng *rng, sf_arena *arena) {
    sf_rough_planes planes = {0};
    sf_sample left = sf_sample_new(arena, points.count), room = sf_sample_new(arena, points.count);
    if (arena->failed) return planes;
    sf_sample_copy(left, points);
    planes.points = room;
    double least_left = fmax(LEAST_MEMBERS, LEAST_LEFT * (double)points.count);
    while (planes.count < SF_MOST_ROUGH_PLANES && (double)left.count >= least_left) {
        sf_slab slab = best_plane(sf_sample_prefix(left, SCORED_POINTS), REACH * noise, rng);
        size_t count = take_members(&slab, &left, room);
        if (count < LEAST_MEMBERS) break;
        planes.slab[planes.count] = slab;
        planes.members[planes.count] = sf_sample_prefix(room, count);
        planes.count++;
        room = sf_sample_slice(room, count, room.count);
    }
    sf_sample_copy(sf_sample_slice(planes.points, points.count - left.count, points.count), left);
    return planes;
}
