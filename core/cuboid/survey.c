#include "core/cuboid/survey.h"

#include <float.h>

#include "core/base/task.h"
#include "core/cuboid/label.h"

enum {
    CELLS = 6,   /* along each side of a face */
    SLICES = 16, /* along each axis */
    BATCH = 512, /* points */
};

/* Deviations, plus a share of its edge, from a face's rim within which its neighbours' points would pass for a bend. */
static const double RIM = 2.5, RIM_SHARE = 0.01;
/* A real face has this share of the points expected away from its rim, where there should be at least so many. */
static const double LEAST_INTERIOR = 0.15, LEAST_EXPECTED = 2;
/* One scan line holds less than this share of the points. */
static const double MOST_LINE = 0.08;
/* Standard errors by which the cells' means must differ. */
static const double SIGNIFICANT = 4;

/* A slice with less than this share of the mean is empty, if the mean is at least so many points. */
static const double EMPTY_SLICE = 0.02, LEAST_SLICE_POINTS = 8;
/* A longer break in all its faces is the space between two boxes, not a shadow. */
static const double MOST_BREAK = 0.24;
/* Any scene has a large plane, so one face, or a box thinner than some deviations, must hold more of the points. */
static const double SHEET = 8, SHEET_SHARE = 0.8;
/* A box is not full of points. */
static const double MOST_INSIDE = 0.15;
/* A curved thing warps by this share of its middle edge, which is most of its misfit. Cartons stay under 1%. */
static const double MOST_WARP = 0.015, MOST_WARP_SHARE = 0.3;
/* With more noise than this share of the middle edge, any blob would pass for a box. */
static const double MOST_NOISE = 0.12;

typedef struct {
    double count, sum, squares;
} tally;

/* Half the width of the part of a face that is clear of its rims. */
static double half_interior(const sf_mixture *box, int axis) {
    return fmax((0.5 - RIM_SHARE) * box->size[axis] - RIM * sf_box_noise(box), 0);
}

/* An analysis of variance of the distances from each face, between the cells of a grid and within them. */
static void measure_warp(tally cells[SF_BOX_SIDES][CELLS * CELLS], sf_box_survey *survey) {
    double count = 0, filled = 0, faces = 0, within = 0, between = 0;
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        tally face = {0};
        for (const tally *cell = cells[side]; cell < cells[side] + CELLS * CELLS; cell++) {
            if (cell->count == 0) continue;
            double explained = cell->sum * cell->sum / cell->count;
            within += cell->squares - explained;
            between += explained;
            filled++;
            face.count += cell->count;
            face.sum += cell->sum;
        }
        if (face.count == 0) continue;
        between -= face.sum * face.sum / face.count;
        count += face.count;
        faces++;
    }
    if (count <= filled || filled <= faces) return;
    double noise = fmax(within, 0) / (count - filled), freedom = filled - faces, excess = between - freedom * noise;
    if (excess <= SIGNIFICANT * noise * freedom * sqrt(2 / freedom + 2 / (count - filled))) return;
    survey->warp = sqrt(excess / count);
    survey->warp_share = excess / (excess + count * noise);
}

static bool is_only_rim(const sf_mixture *box, int side, const tally *cells, size_t count) {
    double expected = box->weight[side] * (double)count, found = 0;
    for (int a = 0; a < 3; a++)
        if (a != side % 3) expected *= 2 * half_interior(box, a) / box->size[a];
    for (int cell = 0; cell < CELLS * CELLS; cell++) found += cells[cell].count;
    return box->weight[side] < MOST_LINE && expected > LEAST_EXPECTED && found < LEAST_INTERIOR * expected;
}

/* The longest run of empty slices between two that are not, as a share of them all. */
static double longest_break(const int slices[SLICES]) {
    double mean = 0;
    for (int i = 0; i < SLICES; i++) mean += (double)slices[i] / SLICES;
    int longest = 0;
    for (int i = 0, last = -1; i < SLICES && mean >= LEAST_SLICE_POINTS; i++) {
        if (slices[i] <= EMPTY_SLICE * mean) continue;
        if (last >= 0 && i - last - 1 > longest) longest = i - last - 1;
        last = i;
    }
    return (double)longest / SLICES;
}

/* Where points lie on the faces, away from the rims. */
typedef struct {
    double outer[3], per_interior[3];
    size_t on_faces, inside;
    tally cells[SF_BOX_SIDES][CELLS * CELLS];
    int slices[3][SLICES];
} census;

/* `side` is the face that the point lies on, or -1. */
static void count_point(const sf_mixture *box, sf_vec3 point, int side, census *c) {
    double local[3];
    sf_box_local(box, point, local);
    if (side < 0) {
        c->inside += fabs(local[0]) <= c->outer[0] && fabs(local[1]) <= c->outer[1] && fabs(local[2]) <= c->outer[2];
        return;
    }
    double height = sf_box_height(box, local, side);
    c->on_faces++;
    int a = (side + 1) % 3, b = (side + 2) % 3;
    double u = local[a] * c->per_interior[a] + 0.5, v = local[b] * c->per_interior[b] + 0.5;
    bool clear_u = fabs(u - 0.5) < 0.5, clear_v = fabs(v - 0.5) < 0.5;
    if (clear_u) c->slices[a][(int)(u * SLICES)]++;
    if (clear_v) c->slices[b][(int)(v * SLICES)]++;
    if (!clear_u || !clear_v) return;
    tally *cell = &c->cells[side][(int)(u * CELLS) * CELLS + (int)(v * CELLS)];
    *cell = (tally){cell->count + 1, cell->sum + height, cell->squares + height * height};
}

sf_box_survey sf_box_survey_of(const sf_mixture *box, sf_sample points) {
    census c = {0};
    for (int a = 0; a < 3; a++) {
        c.outer[a] = box->size[a] / 2 + sf_box_slack(box, a);
        c.per_interior[a] = 0.5 / fmax(half_interior(box, a), DBL_MIN);
    }
    for (size_t first = 0; first < points.count; first += BATCH) {
        sf_sample batch = sf_sample_prefix(sf_sample_slice(points, first, points.count), BATCH);
        int32_t faces[BATCH];
        float distances[BATCH];
        sf_box_find_faces(batch, SF_CLOUD_SPACE, box, &(sf_backdrop){0}, faces, distances);
        for (size_t i = 0; i < batch.count; i++) count_point(box, sf_sample_point(batch, i), faces[i], &c);
    }

    sf_box_survey survey = {.on_faces = (double)c.on_faces / (double)points.count,
                            .inside = (double)c.inside / (double)points.count};
    measure_warp(c.cells, &survey);
    for (int a = 0; a < 3; a++) survey.longest_break = fmax(survey.longest_break, longest_break(c.slices[a]));
    for (int side = 0; side < SF_BOX_SIDES; side++)
        survey.only_rim[side] = is_only_rim(box, side, c.cells[side], points.count);
    return survey;
}

bool sf_box_is_flat_faced(const sf_mixture *box, const sf_box_survey *survey) {
    double middle = sf_middle_of(box->size);
    return (survey->warp <= MOST_WARP * middle || survey->warp_share <= MOST_WARP_SHARE) &&
           sf_box_noise(box) <= MOST_NOISE * middle;
}

sf_status sf_box_judge(sf_task *task, const sf_mixture *box, const sf_box_survey *survey) {
    static const char advice[] = "For a scene with several objects use the cuboids job, or give a region round one box";
    const double *size = box->size;
    int seen = 0;
    for (int side = 0; side < SF_BOX_SIDES; side++) seen += sf_box_sees(box, side);
    bool sheet = seen < 2 || sf_least_of(size) < SHEET * sf_box_noise(box);
    if (survey->on_faces < (sheet ? SHEET_SHARE : SF_BOX_LEAST_SHARE))
        return sf_fail(task, SF_NO_FIT, "no one box explains the cloud: only %.0f%% of the points lie on the best. %s",
                       100 * survey->on_faces, advice);
    if (survey->inside > MOST_INSIDE)
        return sf_fail(task, SF_NO_FIT, "no one box explains the cloud: %.0f%% of the points lie inside the best. %s",
                       100 * survey->inside, advice);
    if (survey->longest_break > MOST_BREAK)
        return sf_fail(task, SF_NO_FIT, "no one box explains the cloud: the best has a gap right across it. %s",
                       advice);
    if (!sf_box_is_flat_faced(box, survey))
        return sf_fail(task, SF_NO_FIT, "no one box explains the cloud: its surface is not made of flat faces. %s",
                       advice);
    return SF_OK;
}
