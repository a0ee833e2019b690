#include "core/shapes/elbow.h"

#include "core/base/minimise.h"

/* The sine of 10 degrees: no elbow turns less. */
static const double LEAST_TURN = 0.17;
/* How far the radii may differ, and the axes pass each other, in radii. */
static const double SAME_SIZE = 0.15, MEETING = 0.5;
/* In pipe radii: the bend radius of the widest sweep that is tried between two cylinders. */
static const double WIDEST = 14;
/* The band for that search, in noises; and in radii, since even exact points miss the tori of a grid. */
static const double BAND_PER_NOISE = 3, BAND_PER_RADIUS = 0.05;

enum { MOST_POINTS = SF_PATH_BLOCKS * SF_BLOCK };

/* Points about a corner, in pipe radii. The path is symmetric about the line that halves the corner's angle. */
typedef struct {
    size_t count;
    float inward[MOST_POINTS], aside[MOST_POINTS],
        above[MOST_POINTS];                          /* along that line, from it, and from the plane */
    float along[MOST_POINTS], off_pipe[MOST_POINTS]; /* the nearer pipe, and the distance from it */
    double sine, cosine;                             /* of half that angle */
    float band;
} bend_search;

SF_KERNEL static double path_cost(const bend_search *search, double bend) {
    float centre = (float)(bend / search->sine), setback = (float)(bend * search->cosine / search->sine);
    float major = (float)bend, sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < search->count; i++) {
        float inward = search->inward[i] - centre, off_pipe = search->off_pipe[i];
        float outward = sqrtf(inward * inward + search->aside[i] * search->aside[i]) - major;
        float off_bend = sqrtf(outward * outward + search->above[i] * search->above[i]) - 1;
        sum += sf_path_loss(search->along[i] > setback ? off_pipe : off_bend, search->band);
    }
    return sum;
}

static double bend_cost(const void *context, double bend) {
    return path_cost(context, bend);
}

static void add_point(bend_search *search, sf_vec3 q) {
    size_t i = search->count++;
    double aside = fabs(q.y), across = q.x * search->sine - aside * search->cosine;
    search->inward[i] = (float)q.x, search->aside[i] = (float)aside, search->above[i] = (float)q.z;
    search->along[i] = (float)(q.x * search->cosine + aside * search->sine);
    search->off_pipe[i] = (float)(sqrt(across * across + q.z * q.z) - 1);
}

sf_surface sf_fit_elbow(const sf_corner *corner, double widest, const sf_block *blocks, size_t block_count,
                        double band) {
    sf_vec3 inward = sf_normalize(sf_add(corner->legs[0], corner->legs[1]));
    sf_vec3 axis = sf_normalize(sf_cross(corner->legs[1], corner->legs[0]));
    sf_frame frame = {{inward, sf_cross(axis, inward), axis}};
    double radius = corner->radius;
    bend_search search = {.sine = fabs(sf_dot(corner->legs[0], frame.axis[1])),
                          .cosine = sf_dot(corner->legs[0], inward),
                          .band = (float)(band / radius)};
    for (size_t b = 0; b < block_count; b++)
        for (size_t i = 0; i < blocks[b].count; i++)
            add_point(&search, sf_scale(sf_into_frame(&frame, sf_sub(sf_block_point(&blocks[b], i), corner->point)),
                                        1 / radius));
    double bend = radius * sf_minimise(bend_cost, &search, SF_TIGHTEST_BEND, widest / radius);
    return (sf_surface){SF_TORUS, sf_add_scaled(corner->point, inward, bend / search.sine), axis, {radius, bend}};
}

bool sf_elbow_between(const sf_surface *a, const sf_surface *b, const sf_block *points, double noise,
                      sf_surface *elbow) {
    sf_vec3 across = sf_cross(a->axis, b->axis), between = sf_sub(b->origin, a->origin);
    double radius = (a->size[0] + b->size[0]) / 2, sine = sf_norm(across);
    if (sine < LEAST_TURN || fabs(a->size[0] - b->size[0]) > SAME_SIZE * radius) return false;
    across = sf_scale(across, 1 / sine);
    double miss = sf_dot(between, across);
    if (fabs(miss) > MEETING * radius) return false;
    sf_vec3 corner = sf_add_scaled(sf_add_scaled(a->origin, a->axis, sf_dot(sf_cross(between, b->axis), across) / sine),
                                   across, miss / 2);

    /* A cylinder's origin lies among its points, which tells which way it leaves the corner. */
    sf_vec3 leg_a = sf_scale(a->axis, copysign(1, sf_dot(sf_sub(a->origin, corner), a->axis)));
    sf_vec3 leg_b = sf_scale(b->axis, copysign(1, sf_dot(sf_sub(b->origin, corner), b->axis)));
    *elbow = sf_fit_elbow(&(sf_corner){corner, {leg_a, leg_b}, radius}, WIDEST * radius, points, 1,
                          fmax(BAND_PER_NOISE * noise, BAND_PER_RADIUS * radius));
    return true;
}
