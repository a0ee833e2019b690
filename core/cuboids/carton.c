#include "core/cuboids/carton.h"

#include <string.h>

#include "core/base/parallel.h"
#include "core/cuboid/start.h"

enum {
    CHOOSING_POINTS = 1536, /* a face of 1% of them still shows */
    CHOOSING_PASSES = 14,   /* these two only bound the time; most fits converge in half */
    MOST_POINTS = 1 << 14,  /* with these, an edge's standard error is below a fiftieth of the noise */
    FINAL_PASSES = 8,
};

/* Shares of the points. A guess is close, so most start on its faces and in the narrow Gaussian. */
static const double FIRST_STRAYS = 0.1, FIRST_WIDE_SHARE = 0.1;
/* Tolerances. Noise-free points must still feel a face that is a little off. */
static const double LEAST_FIRST_SIGMA = 0.125;
/* The share of the points that is left to belong to no box. */
static const double LOOSE = 0.02;
/* The first blur, as a share of the error that a guess's side may have. */
static const double FIRST_BLUR = 0.15;
/* The longest step, likewise. A longer one can jump onto a neighbour. */
static const double MOST_SHIFT = 0.25;

/* A warp below this share of the noise may be the sensor's, on a box so many tolerances wide that a round thing would
 * warp more. */
static const double SENSOR_WARP = 0.7, WIDE_ENOUGH = 10;

/* A misfit of so many times the noise, and this share of the middle edge, is that of a ball with too few points to
 * show its warp. */
static const double LUMPY_NOISE = 1.6, LUMPY_SHARE = 0.06;

typedef struct {
    sf_task *task;
    const sf_stage *stage;
    sf_cartons cartons;
    bool final;
} fitting;

static sf_mixture converted(sf_mixture box, sf_sample_space from, sf_sample_space to) {
    double factor = from.scale / to.scale;
    box.center = sf_add_scaled(sf_scale(sf_sub(from.center, to.center), 1 / to.scale), box.center, factor);
    for (int a = 0; a < 3; a++) {
        box.size[a] *= factor;
        box.blur[a] *= factor;
    }
    box.sigma *= factor;
    box.most_shift *= factor;
    return box;
}

static sf_mixture first_mixture(const sf_carton *carton) {
    const sf_guess *guess = &carton->guess;
    sf_region block = guess->block;
    bool lone = sf_guess_faces(guess) == 1;
    if (lone) sf_region_move_side(&block, SF_BEHIND_SEED, guess->noise - block.size[2]);
    sf_mixture box = {.center = block.center,
                      .frame = block.rotation,
                      .sigma = fmax(guess->noise, LEAST_FIRST_SIGMA * guess->tolerance),
                      .wide_share = FIRST_WIDE_SHARE,
                      .stray_weight = FIRST_STRAYS,
                      .stray_volume = 1,
                      .most_shift = MOST_SHIFT * (guess->tolerance + guess->reach / 2),
                      .size_held[2] = lone};
    for (int a = 0; a < 3; a++) {
        box.size[a] = block.size[a];
        box.blur[a] = FIRST_BLUR * (guess->tolerance + guess->reach / 2);
    }
    double points = 0;
    for (int side = 0; side < SF_BOX_SIDES; side++) points += (double)guess->points[side];
    for (int side = 0; side < SF_BOX_SIDES; side++)
        box.weight[side] = (1 - FIRST_STRAYS) * (double)guess->points[side] / points;
    return box;
}

static sf_status draw_points(void *context, size_t index, int thread) {
    (void)thread;
    const fitting *work = context;
    sf_carton *carton = &work->cartons.items[index];
    const sf_region *block = &carton->guess.block;
    sf_arena scratch = {0};
    sf_sample near =
        sf_points_near(&work->stage->scene->tree, block, sf_carton_margin(carton), work->stage->labels, &scratch).at;
    sf_sample room = sf_sample_new(&carton->memory, near.count < MOST_POINTS ? near.count : MOST_POINTS);
    carton->crowding = sf_arena_alloc(&carton->memory, room.count, sizeof(float));
    bool failed = scratch.failed || carton->memory.failed;
    carton->space = (sf_sample_space){block->center, sf_region_diagonal(block) / 2};
    carton->population = (double)near.count;
    carton->fit.box = converted(first_mixture(carton), SF_CLOUD_SPACE, carton->space);
    if (!failed && near.count > 0) carton->points = sf_sample_draw(near, carton->space, NULL, 0, 0, room);
    carton->dropped |= carton->points.count < SF_BOX_LEAST_POINTS;
    sf_arena_release(&scratch);
    return failed ? SF_NO_MEMORY : SF_OK;
}

/* Makes the neighbours' faces part of the strays: the density of both, over the share of the points that they hold. */
static void face_neighbours(const fitting *work, sf_carton *carton, sf_sample points) {
    sf_mixture *box = &carton->fit.box;
    double margin = sf_carton_margin(carton), volume = 1, share = box->stray_weight;
    for (int a = 0; a < 3; a++) volume *= box->size[a] + 2 * margin / carton->space.scale;
    for (size_t i = 0; i < points.count; i++) carton->crowding[i] = (float)(LOOSE / volume);
    for (size_t k = 0; k < carton->neighbours.count; k++) {
        const sf_carton *other = &work->cartons.items[carton->neighbours.items[k]];
        if (other == carton || other->population == 0 ||
            !sf_blocks_are_near(&carton->guess.block, &other->guess.block, margin + other->guess.tolerance))
            continue;
        sf_mixture rival = converted(other->shown, SF_CLOUD_SPACE, carton->space);
        sf_box_add_density(&rival, points, (float)(other->population / carton->population), carton->crowding);
    }
    float total[CHOOSING_POINTS];
    sf_sample few = sf_sample_prefix(points, CHOOSING_POINTS);
    sf_box_add_density(box, few, 1, memcpy(total, carton->crowding, few.count * sizeof *total));
    double others = 0;
    for (size_t i = 0; i < few.count; i++) others += carton->crowding[i] / total[i];
    box->stray_weight = fmin(fmax(others / (double)few.count, LOOSE), 1 - LOOSE);
    for (int side = 0; side < SF_BOX_SIDES; side++) box->weight[side] *= (1 - box->stray_weight) / (1 - share);
    box->stray_volume = box->stray_weight;
    box->crowding = carton->crowding;
}

/* Hides the faces that are only a neighbouring face's last line of points, or that no viewpoint could see. */
static void hide_false_faces(const fitting *work, sf_carton *carton) {
    sf_region block = sf_region_of(&carton->shown);
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        bool turned_away = !sf_viewpoints_face(&work->stage->view, sf_region_face_center(&block, side),
                                               sf_region_normal(&block, side));
        if (carton->guess.covered[side] == 0 && (turned_away || carton->survey.only_rim[side]))
            sf_box_hide(&carton->fit.box, side);
    }
}

static bool still_holds(const sf_carton *carton, bool final) {
    const sf_mixture *box = &carton->fit.box;
    double thinnest = sf_least_of(box->size) * carton->space.scale;
    bool flattened = thinnest < SF_LEAST_WIDTH * carton->guess.tolerance;
    if (!(sf_box_density(box) > 0) || (flattened && sf_guess_faces(&carton->guess) > 1)) return false;
    if (sf_guess_faces(&carton->guess) == 1 && sf_box_spans(box, SF_SEED_SIDE)) return false;
    sf_box_survey survey = carton->survey;
    bool wide = sf_middle_of(carton->guess.block.size) > WIDE_ENOUGH * carton->guess.tolerance;
    if (wide && survey.warp * carton->space.scale < SENSOR_WARP * carton->guess.noise) survey.warp = 0;
    double noise = sf_box_noise(box);
    bool lumpy = noise * carton->space.scale > LUMPY_NOISE * carton->guess.noise &&
                 noise > LUMPY_SHARE * sf_middle_of(box->size);
    return !final || (!lumpy && sf_box_is_flat_faced(box, &survey));
}

static sf_status fit_carton(void *context, size_t index, int thread) {
    (void)thread;
    const fitting *work = context;
    sf_carton *carton = &work->cartons.items[index];
    if (carton->dropped) return SF_OK;
    sf_sample points = work->final ? carton->points : sf_sample_prefix(carton->points, CHOOSING_POINTS);
    if (work->final) hide_false_faces(work, carton);
    face_neighbours(work, carton, points);
    carton->fit.box.sigma_held = !work->final; /* or a box could swallow a neighbour as noise */
    sf_status status = work->final ? sf_box_optimise(work->task, points, FINAL_PASSES, &carton->fit)
                                   : sf_box_choose_faces(work->task, points, CHOOSING_PASSES, &carton->fit);
    const sf_mixture *box = &carton->fit.box;
    carton->survey = sf_box_survey_of(box, sf_sample_prefix(points, CHOOSING_POINTS));
    carton->dropped = !still_holds(carton, work->final);
    return status;
}

void sf_cartons_show(sf_cartons cartons) {
    for (sf_carton *carton = cartons.items; carton < cartons.items + cartons.count; carton++) {
        carton->shown = converted(carton->fit.box, carton->space, SF_CLOUD_SPACE);
        if (carton->dropped) carton->population = 0;
    }
}

sf_status sf_cartons_fit(sf_task *task, const sf_stage *stage, sf_cartons cartons) {
    fitting work = {task, stage, cartons, false};
    sf_status status = sf_parallel_for(task, cartons.count, draw_points, &work);
    for (int round = 0; round < 2 && status == SF_OK; round++) {
        sf_cartons_show(cartons);
        work.final = round == 1;
        status = sf_parallel_for(task, cartons.count, fit_carton, &work);
    }
    if (status == SF_OK) sf_cartons_show(cartons);
    return status;
}
