#include "core/cuboid/optimise.h"
#include "tests/support/box_scene.h"
#include "tests/support/suite.h"

enum { POINTS = 3001 }; /* more than a chunk, and no whole number of vectors */

static float x[POINTS], y[POINTS], z[POINTS];
static const sf_sample SAMPLE = {x, y, z, POINTS};

/* Fills the sample, and returns a box that is off in every parameter, so that no derivative is zero. */
static sf_mixture nearly_right_box(void) {
    box_scene scene = box_scene_new(1, (sf_vec3){0.9, 0.6, 0.4}, 0.02);
    box_scene_add_faces(&scene, NO_BOTTOM, POINTS - 100);
    scene.noise = 0.3;
    box_scene_add_faces(&scene, NO_BOTTOM, 100);
    for (size_t i = 0; i < POINTS; i++) sf_sample_set(SAMPLE, i, scene.points[i]);
    sf_mixture box = {.center = scene.truth.center,
                      .frame = scene.truth.rotation,
                      .size = {0.9, 0.6, 0.4},
                      .blur = {0.02, 0.015, 0.03},
                      .sigma = 0.012,
                      .wide_share = 0.3,
                      .weight = {0.1, 0.2, 0.25, 0.15, 0.2, 0.05},
                      .stray_weight = 0.05,
                      .stray_volume = 3};
    box_scene_free(&scene);
    return sf_box_moved(&box, (double[SF_BOX_DOF]){0.01, -0.02, 0.015, -0.01, 0.01, 0.03, 0.05, -0.03, 0.04}, 1);
}

static sf_box_evidence weigh(const sf_mixture *box) {
    sf_task *task = sf_task_new(NULL);
    sf_box_evidence evidence;
    ck_assert_int_eq(sf_box_weigh(task, box, SAMPLE, &evidence), SF_OK);
    sf_task_free(task);
    return evidence;
}

static double gaussian(double distance, double sigma) {
    return exp(-distance * distance / (2 * sigma * sigma)) / (sqrt(2 * SF_PI) * sigma);
}

/* The model as the documentation states it, in doubles. */
static double plain_log_likelihood(const sf_mixture *box) {
    double total = 0;
    for (size_t i = 0; i < POINTS; i++) {
        double q[3], along[3], density = box->stray_weight / box->stray_volume;
        if (box->crowding) density *= box->crowding[i];
        sf_box_local(box, sf_sample_point(SAMPLE, i), q);
        for (int a = 0; a < 3; a++) {
            double half = box->size[a] / 2, blur = box->blur[a];
            along[a] = (1 / (1 + exp((q[a] - half) / blur)) - 1 / (1 + exp((q[a] + half) / blur))) / box->size[a];
        }
        for (int side = 0; side < SF_BOX_SIDES; side++) {
            double distance = q[side % 3] - box->size[side % 3] * (side < 3 ? 0.5 : -0.5);
            double across = (1 - box->wide_share) * gaussian(distance, box->sigma) +
                            box->wide_share * gaussian(distance, SF_BOX_WIDE * box->sigma);
            density += box->weight[side] * across * along[(side + 1) % 3] * along[(side + 2) % 3];
        }
        total += log(density);
    }
    return total;
}

START_TEST(the_kernel_computes_the_stated_likelihood) {
    sf_mixture box = nearly_right_box();
    ck_assert_double_eq_tol(weigh(&box).log_likelihood, plain_log_likelihood(&box), 0.02);
}
END_TEST

START_TEST(it_does_so_with_unseen_faces_and_with_sharp_or_merging_sides) {
    sf_mixture box = nearly_right_box();
    sf_box_hide(&box, _i);
    box.blur[_i % 3] = 1e-4;
    box.blur[(_i + 1) % 3] = 0.5;
    ck_assert_double_eq_tol(weigh(&box).log_likelihood, plain_log_likelihood(&box), 0.02);
}
END_TEST

START_TEST(neighbours_crowd_the_strays_by_their_own_density) {
    static float crowding[POINTS];
    sf_mixture box = nearly_right_box();
    for (size_t i = 0; i < POINTS; i++) crowding[i] = (float)(box.stray_weight / box.stray_volume);
    sf_box_add_density(&box, SAMPLE, 1, crowding);
    double total = 0;
    for (size_t i = 0; i < POINTS; i++) total += log((double)crowding[i]);
    ck_assert_double_eq_tol(total, plain_log_likelihood(&box), 0.02);
    box.crowding = crowding;
    ck_assert_double_eq_tol(weigh(&box).log_likelihood, plain_log_likelihood(&box), 0.02);
}
END_TEST

START_TEST(gradient_matches_central_differences) {
    const double h = 1e-6;
    sf_mixture box = nearly_right_box();
    double step[SF_BOX_DOF] = {0};
    step[_i] = 1;
    sf_mixture ahead = sf_box_moved(&box, step, h), behind = sf_box_moved(&box, step, -h);
    double expected = (plain_log_likelihood(&ahead) - plain_log_likelihood(&behind)) / (2 * h);
    ck_assert_double_gt(fabs(expected), 1);
    ck_assert_double_eq_tol(weigh(&box).gradient[_i], expected, 1e-3 * fabs(expected));
}
END_TEST

/* Holding the responsibilities loses some curvature and Gauss-Newton a little more, but no sign may be wrong. */
START_TEST(curvature_is_near_the_change_of_the_gradient_at_the_optimum) {
    sf_box_fit fit = {.box = nearly_right_box()};
    sf_task *task = sf_task_new(NULL);
    ck_assert_int_eq(sf_box_choose_faces(task, SAMPLE, 50, &fit), SF_OK);
    sf_task_free(task);
    sf_box_evidence at = weigh(&fit.box);
    double step[SF_BOX_DOF] = {0}, h = 0.5 / sqrt(at.curvature[_i][_i]);
    step[_i] = 1;
    sf_mixture ahead = sf_box_moved(&fit.box, step, h), behind = sf_box_moved(&fit.box, step, -h);
    sf_box_evidence after = weigh(&ahead), before = weigh(&behind);
    for (int j = 0; j < SF_BOX_DOF; j++) {
        double change = (before.gradient[j] - after.gradient[j]) / (2 * h);
        ck_assert_double_eq_tol(at.curvature[_i][j], change, 0.5 * sqrt(at.curvature[_i][_i] * at.curvature[j][j]));
    }
}
END_TEST

START_TEST(a_rough_box_converges_and_loses_its_unseen_face) {
    sf_box_fit fit = {.box = nearly_right_box()};
    sf_task *task = sf_task_new(NULL);
    ck_assert_int_eq(sf_box_choose_faces(task, SAMPLE, 50, &fit), SF_OK);
    sf_task_free(task);
    const double size[3] = {0.9, 0.6, 0.4};
    for (int a = 0; a < 3; a++) ck_assert_double_eq_tol(fit.box.size[a], size[a], 0.008);
    for (int side = 0; side < SF_BOX_SIDES; side++) ck_assert(sf_box_sees(&fit.box, side) == (side != 5));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, the_kernel_computes_the_stated_likelihood);
    tcase_add_loop_test(tests, it_does_so_with_unseen_faces_and_with_sharp_or_merging_sides, 0, SF_BOX_SIDES);
    tcase_add_test(tests, neighbours_crowd_the_strays_by_their_own_density);
    tcase_add_loop_test(tests, gradient_matches_central_differences, 0, SF_BOX_DOF);
    tcase_add_loop_test(tests, curvature_is_near_the_change_of_the_gradient_at_the_optimum, 0, SF_BOX_DOF);
    tcase_add_test(tests, a_rough_box_converges_and_loses_its_unseen_face);
}
