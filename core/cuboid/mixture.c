#include "core/cuboid/mixture.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/cuboid/sums.h"

enum { CHUNK = 2048 }; /* points: some 5 microseconds, and few enough for float sums */

/* The strip that gives a side's rim density starts this many blurs inside it, where the face is 98% whole. It is wide
 * enough to hold RIM_POINTS and to cover RIM_SHARE of the edge. */
static const double RIM_INSET = 4, RIM_POINTS = 60, RIM_SHARE = 0.125;
/* Its count differs from the mean only by what exceeds this many standard errors. The result stays above RIM_FLOOR of
 * the mean, or a side would creep out after strays. */
static const double RIM_CHANCE = 1.25, RIM_FLOOR = 0.1;

/* The most that a side may correlate with its blur, so that the curvature stays positive away from the optimum. */
static const double MOST_COUPLING = 0.5;
/* Blurs. The two sides of a longer edge do not feel each other, to a double's precision. */
static const double SHARP_EDGES = 40;

/* The integral of the soft-edged interval. */
static double soft_length(const sf_mixture *box, int a) {
    return box->size[a] / -expm1(-box->size[a] / box->blur[a]);
}

static double rim_width(const sf_mixture *box, int a, size_t count) {
    double along = 1 - box->stray_weight - box->weight[a] - box->weight[a + 3];
    double share = fmax(RIM_SHARE, RIM_POINTS / fmax(along * (double)count, 1));
    double room = box->size[a] - 2 * RIM_INSET * box->blur[a];
    return fmax(fmin(fmax(share * box->size[a], 2 * RIM_INSET * box->blur[a]), room), 0);
}

static double rim_share(double found, double expected) {
    double excess = found - expected, chance = RIM_CHANCE * RIM_CHANCE * expected;
    if (expected < 1 || excess * excess <= chance) return 1;
    return fmax(1 + (excess - chance / excess) / expected, RIM_FLOOR);
}

static sf_box_terms terms_of(const sf_mixture *box, size_t count) {
    double wide = SF_BOX_WIDE * box->sigma, root_two_pi = sqrt(2 * SF_PI);
    sf_box_terms k = {.center = {box->center.x, box->center.y, box->center.z},
                      .wide_peak = box->wide_share / (root_two_pi * wide),
                      .narrow_peak = (1 - box->wide_share) / (root_two_pi * box->sigma),
                      .wide_precision = 1 / (wide * wide),
                      .stray = box->stray_weight / box->stray_volume};
    double length[3] = {soft_length(box, 0), soft_length(box, 1), soft_length(box, 2)};
    for (int a = 0; a < 3; a++) {
        sf_vec3 axis = box->frame.axis[a];
        memcpy(k.axis[a], (float[]){axis.x, axis.y, axis.z}, sizeof k.axis[a]);
        k.half[a] = box->size[a] / 2;
        k.per_blur[a] = 1 / box->blur[a];
        k.rim_outer[a] = -RIM_INSET * box->blur[a];
        k.rim_inner[a] = k.rim_outer[a] - rim_width(box, a, count);
        for (int side = a; side < SF_BOX_SIDES; side += 3)
            k.face[side] = box->weight[side] / (length[(a + 1) % 3] * length[(a + 2) % 3]);
    }
    return k;
}

static void add_curvature(sf_box_evidence *evidence, int i, int j, double value) {
    evidence->curvature[i][j] += value;
    if (i != j) evidence->curvature[j][i] += value;
}

/* Turning the box about its axis u moves a point's coordinate on axis a by -v, and about v by +u. */
static void assemble_axis(const sf_mixture *box, size_t count, const double sums[SF_BOX_SUMS], int a,
                          sf_box_evidence *evidence) {
    int about_u = SF_BOX_TURN + (a + 1) % 3, about_v = SF_BOX_TURN + (a + 2) % 3, blur = SF_BOX_BLUR + a;
    double along = 0;
    for (int side = 0; side < SF_BOX_SIDES; side++) along += side % 3 == a ? 0 : evidence->points[side];
    /* The derivatives of the soft length's logarithm: by the size, and by the blur's logarithm. */
    double blurs = box->size[a] / box->blur[a], by_blur = blurs / expm1(fmin(blurs, SHARP_EDGES));
    double density = evidence->mean_density[a] = along * (1 - by_blur) / box->size[a];
    double expected = density * rim_width(box, a, count);
    double blur_stiffness = sums[SF_AXIS_SUMS + a * SF_SUMS_PER_AXIS + SF_SUM_BLUR_STIFFNESS];

    for (int side = a; side < SF_BOX_SIDES; side += 3) {
        const double *sum = sums + side * SF_SUMS_PER_SIDE;
        double sign = side < 3 ? 1 : -1;
        evidence->gradient[side] = sum[SF_SUM_FORCE] - density;
        evidence->scatter[side] = sum[SF_SUM_SCATTER];
        evidence->rim_density[side] = density * rim_share(sum[SF_SUM_RIM], expected);
        add_curvature(evidence, side, side, sum[SF_SUM_STIFFNESS]);
        add_curvature(evidence, side, about_u, sign * sum[SF_SUM_STIFFNESS_V]);
        add_curvature(evidence, side, about_v, -sign * sum[SF_SUM_STIFFNESS_U]);
        double most = MOST_COUPLING * sqrt(sum[SF_SUM_STIFFNESS] * blur_stiffness);
        add_curvature(evidence, side, blur, fmax(fmin(sum[SF_SUM_STIFFNESS_BLUR] / box->blur[a], most), -most));
    }
    const double *sum = sums + SF_AXIS_SUMS + a * SF_SUMS_PER_AXIS;
    evidence->gradient[about_u] += sum[SF_SUM_FORCE_V];
    evidence->gradient[about_v] -= sum[SF_SUM_FORCE_U];
    evidence->gradient[blur] = sum[SF_SUM_BLUR_FORCE] - along * by_blur;
    add_curvature(evidence, about_u, about_u, sum[SF_SUM_STIFFNESS_VV]);
    add_curvature(evidence, about_v, about_v, sum[SF_SUM_STIFFNESS_UU]);
    add_curvature(evidence, about_u, about_v, -sum[SF_SUM_STIFFNESS_UV]);
    add_curvature(evidence, blur, blur, blur_stiffness);
}

typedef struct {
    sf_box_terms k;
    sf_sample points;
    const float *crowding;
    float (*totals)[SF_BOX_SUMS]; /* for each chunk */
} pass;

static sf_status sum_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const pass *work = context;
    size_t end = sf_chunk_end(chunk, work->points.count, CHUNK);
    const float *crowding = work->crowding ? work->crowding + chunk * CHUNK : NULL;
    sf_terms_sum(&work->k, sf_sample_slice(work->points, chunk * CHUNK, end), crowding, work->totals[chunk]);
    return SF_OK;
}

sf_status sf_box_weigh(sf_task *task, const sf_mixture *box, sf_sample points, sf_box_evidence *evidence) {
    size_t chunks = sf_chunk_count(points.count, CHUNK);
    pass work = {terms_of(box, points.count), points, box->crowding, malloc(chunks * sizeof *work.totals)};
    if (!work.totals) return SF_NO_MEMORY;
    sf_status status = sf_parallel_for(task, chunks, sum_chunk, &work);
    double sums[SF_BOX_SUMS] = {0};
    for (size_t chunk = 0; chunk < chunks && status == SF_OK; chunk++)
        for (int i = 0; i < SF_BOX_SUMS; i++) sums[i] += work.totals[chunk][i];
    free(work.totals);

    *evidence = (sf_box_evidence){.log_likelihood = sums[SF_SUM_LOG_DENSITY],
                                  .wide_points = sums[SF_SUM_WIDE_POINTS],
                                  .squares = sums[SF_SUM_SQUARES]};
    for (int side = 0; side < SF_BOX_SIDES; side++)
        evidence->points[side] = sums[side * SF_SUMS_PER_SIDE + SF_SUM_POINTS];
    for (int a = 0; a < 3; a++) assemble_axis(box, points.count, sums, a, evidence);
    return status;
}

void sf_box_add_density(const sf_mixture *box, sf_sample points, float factor, float *sums) {
    sf_box_terms terms = terms_of(box, points.count);
    sf_terms_add_density(&terms, points, factor, sums);
}

void sf_box_move_side(sf_mixture *box, int side, double by) {
    box->size[side % 3] += by;
    box->center = sf_add_scaled(box->center, sf_box_normal(box, side), by / 2);
}

sf_mixture sf_box_moved(const sf_mixture *box, const double step[SF_BOX_DOF], double share) {
    sf_mixture moved = *box;
    const double *about = step + SF_BOX_TURN;
    sf_vec3 turn = sf_scale(sf_out_of_frame(&box->frame, (sf_vec3){about[0], about[1], about[2]}), share);
    for (int a = 0; a < 3; a++) {
        moved.frame.axis[a] = sf_rotate(box->frame.axis[a], turn);
        moved.blur[a] *= exp(share * step[SF_BOX_BLUR + a]);
    }
    for (int side = 0; side < SF_BOX_SIDES; side++) sf_box_move_side(&moved, side, share * step[side]);
    return moved;
}
