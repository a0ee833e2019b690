#include "core/cuboid/label.h"

#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/base/simd.h"

enum { CHUNK = 8192 }; /* points; their labels are counted while still in the cache */

/* Deviations: of the whole noise, and of its wide part where that holds more than a share of the points. */
static const double REACH = 3.5, WIDE_REACH = 2.5, NOTABLE_WIDE_SHARE = 0.05;
/* A length in sample space that is past any reach, yet has a finite square. */
static const float FAR = 1e15F;

typedef struct {
    float x, y, z, offset;
} linear;

typedef struct {
    float center[3], shrink, scale; /* from the cloud to sample space about the box's centre, and back */
    linear axis[3], plane[SF_MOST_BACKDROPS];
    float half[3], slack[3], reach;
    float hidden[SF_BOX_SIDES]; /* 0 for a seen face, FAR for the others */
} constants;

typedef struct {
    constants k;
    sf_sample cloud;
    sf_fit *fit;
    int (*counts)[SF_BOX_SIDES]; /* for each chunk */
} labelling;

SF_INLINE float apply(linear form, float x, float y, float z) {
    return form.x * x + form.y * y + form.z * z + form.offset;
}

SF_INLINE float shrunk(const constants *k, int a, float coordinate) {
    return sf_maxf(sf_minf((coordinate - k->center[a]) * k->shrink, FAR), -FAR);
}

/* The point's face or -1, and its distance from the box's surface. */
SF_INLINE int face_of(const constants *k, float x, float y, float z, float *distance) {
    x = shrunk(k, 0, x), y = shrunk(k, 1, y), z = shrunk(k, 2, z);
    float nearest = k->reach, outside = 0, deepest = -FAR, overhang = -FAR;
#pragma GCC unroll 3
    for (int i = 0; i < SF_MOST_BACKDROPS; i++) nearest = sf_minf(nearest, apply(k->plane[i], x, y, z));
    int face = -1;
#pragma GCC unroll 3
    for (int a = 0; a < 3; a++) {
        float q = apply(k->axis[a], x, y, z), beyond = fabsf(q) - k->half[a];
        float upper = fabsf(q - k->half[a]) + k->hidden[a], lower = fabsf(q + k->half[a]) + k->hidden[a + 3];
        face = upper < nearest ? a : face;
        nearest = sf_minf(upper, nearest);
        face = lower < nearest ? a + 3 : face;
        nearest = sf_minf(lower, nearest);
        outside += sf_maxf(beyond, 0) * sf_maxf(beyond, 0);
        deepest = sf_maxf(deepest, beyond);
        overhang = sf_maxf(overhang, beyond - k->slack[a]);
    }
    *distance = (sqrtf(outside) - sf_minf(deepest, 0)) * k->scale;
    return overhang <= 0 ? face : -1;
}

SF_KERNEL static void find_faces(const constants *given, sf_sample points, int32_t *faces, float *distances) {
    const constants k = *given;
#pragma omp simd
    for (size_t i = 0; i < points.count; i++)
        faces[i] = face_of(&k, points.x[i], points.y[i], points.z[i], &distances[i]);
}

SF_KERNEL static void label_points(const constants *k, sf_sample points, int32_t *labels, float *distances,
                                   int counts[SF_BOX_SIDES]) {
    find_faces(k, points, labels, distances);
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        int count = 0;
#pragma omp simd reduction(+ : count)
        for (size_t i = 0; i < points.count; i++) count += labels[i] == side;
        counts[side] = count;
    }
#pragma omp simd
    for (size_t i = 0; i < points.count; i++) {
        distances[i] = labels[i] < 0 ? 0 : distances[i];
        labels[i] = labels[i] < 0 ? -1 : 0;
    }
}

static sf_status label_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const labelling *work = context;
    size_t first = chunk * CHUNK, end = sf_chunk_end(chunk, work->cloud.count, CHUNK);
    label_points(&work->k, sf_sample_slice(work->cloud, first, end), work->fit->labels + first,
                 work->fit->distances + first, work->counts[chunk]);
    return SF_OK;
}

/* How far from its face a point may lie. */
static double reach_of(const sf_mixture *box) {
    double wide = box->wide_share > NOTABLE_WIDE_SHARE ? WIDE_REACH * SF_BOX_WIDE * box->sigma : 0;
    return fmax(REACH * sf_box_noise(box), wide);
}

double sf_box_slack(const sf_mixture *box, int axis) {
    return reach_of(box) + REACH * box->blur[axis];
}

static linear linear_of(sf_vec3 direction, double offset) {
    return (linear){direction.x, direction.y, direction.z, offset};
}

static constants constants_of(sf_sample_space space, const sf_mixture *box, const sf_backdrop *backdrop) {
    sf_vec3 center = sf_add_scaled(space.center, box->center, space.scale);
    constants k = {.center = {center.x, center.y, center.z},
                   .shrink = 1 / space.scale,
                   .scale = space.scale,
                   .reach = reach_of(box)};
    for (int a = 0; a < 3; a++) {
        k.axis[a] = linear_of(box->frame.axis[a], 0);
        k.half[a] = box->size[a] / 2;
        k.slack[a] = sf_box_slack(box, a);
    }
    for (int side = 0; side < SF_BOX_SIDES; side++) k.hidden[side] = sf_box_sees(box, side) ? 0 : FAR;
    for (size_t i = 0; i < SF_MOST_BACKDROPS; i++) {
        const sf_slab *slab = &backdrop->slab[i];
        k.plane[i] =
            i < backdrop->count ? linear_of(slab->normal, sf_slab_height(slab, box->center)) : (linear){.offset = FAR};
    }
    return k;
}

void sf_box_find_faces(sf_sample points, sf_sample_space space, const sf_mixture *box, const sf_backdrop *backdrop,
                       int32_t *faces, float *distances) {
    constants k = constants_of(space, box, backdrop);
    find_faces(&k, points, faces, distances);
}

sf_status sf_box_label(sf_task *task, sf_sample cloud, sf_sample_space space, const sf_mixture *box,
                       const sf_backdrop *backdrop, sf_fit *fit, uint64_t face_points[SF_BOX_SIDES]) {
    size_t chunks = sf_chunk_count(cloud.count, CHUNK);
    labelling work = {constants_of(space, box, backdrop), cloud, fit, calloc(chunks, sizeof *work.counts)};
    if (!work.counts) return SF_NO_MEMORY;
    sf_status status = sf_parallel_stage(task, chunks, label_chunk, &work);
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        face_points[side] = 0;
        for (size_t chunk = 0; chunk < chunks; chunk++) face_points[side] += work.counts[chunk][side];
    }
    free(work.counts);
    return status;
}
