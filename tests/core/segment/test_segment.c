#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/shapes/shapes.h"
#include "tests/support/suite.h"
#include "tests/support/surfaces.h"

static const sf_vec3 ORIGIN = {0, 0, 0}, X = {1, 0, 0}, Y = {0, 1, 0}, Z = {0, 0, 1};

static point_set set;
static sf_segment_options options;
static sf_model *model;

static void start(void) {
    set = (point_set){.rng = sf_rng_stream(1, 0), .noise = 0.001};
    options = (sf_segment_options){0};
    model = NULL;
}

static void stop(void) {
    free(set.points);
    sf_model_free(model);
}

static sf_status segment_on(int threads, bool canceled, sf_model **result) {
    sf_pool *pool = sf_pool_new(threads);
    sf_task *task = sf_task_new(pool);
    sf_cloud *cloud = NULL;
    ck_assert_int_eq(sf_cloud_from_points(task, set.points, set.count, &cloud), SF_OK);
    if (canceled) sf_task_cancel(task);
    sf_status status = sf_segment(task, cloud, &options, result);
    if (status == SF_OK) ck_assert_double_eq(sf_task_progress(task).fraction, 1);
    sf_cloud_free(cloud);
    sf_task_free(task);
    sf_pool_free(pool);
    return status;
}

/* Segments the set, and checks the shapes' types, largest first. */
static void expect(const char *types) {
    char found[400] = "";
    ck_assert_int_eq(segment_on(2, false, &model), SF_OK);
    for (size_t i = 0; i < model->shape_count && i < 30; i++)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s%s", i ? " " : "",
                 sf_shape_name(model->shapes[i].type));
    ck_assert_str_eq(found, types);
}

static double share_labelled(size_t from, size_t to, int32_t label) {
    size_t count = 0;
    for (size_t i = from; i < to; i++) count += model->labels[i] == label;
    return (double)count / (double)(to - from);
}

static void add_tube(sf_vec3 start, sf_vec3 axis, double radius, double slope, double length, size_t count) {
    add_piece(
        &set,
        (surface_piece){{slope ? SF_CONE : SF_CYLINDER, start, axis, {radius, slope}}, {0, 2 * SF_PI}, {0, length}},
        count);
}

/* A straight, an elbow, a straight, a reducer and a narrower straight. */
static void add_run(void) {
    add_tube((sf_vec3){0.15, -1.2, 0}, Y, 0.05, 0, 1.2, 3600);
    add_piece(&set, (surface_piece){{SF_TORUS, ORIGIN, Z, {0.05, 0.15}}, {0, SF_PI / 2}, {0, 2 * SF_PI}}, 700);
    add_tube((sf_vec3){-0.8, 0.15, 0}, X, 0.05, 0, 0.8, 2400);
    add_tube((sf_vec3){-0.95, 0.15, 0}, X, 0.03, 0.02 / 0.15, 0.15, 360);
    add_tube((sf_vec3){-1.55, 0.15, 0}, X, 0.03, 0, 0.6, 1100);
}

START_TEST(each_type_is_one_shape_with_noise_and_without) {
    surface_piece piece = example_piece(_i / 2);
    set.noise = _i % 2 ? 0.002 : 0;
    add_piece(&set, piece, 3000);
    expect(sf_shape_name(_i / 2));
    ck_assert_double_gt(share_labelled(0, set.count, 0), 0.995);
    ck_assert_double_eq_tol(model->shapes[0].rms, set.noise, 1e-4);
    for (int i = 0; i < 50; i++)
        ck_assert_double_lt(sf_shape_distance(&model->shapes[0], point_on(&piece, &set.rng, 0)), 1e-6 + set.noise / 2);
}
END_TEST

START_TEST(a_run_parts_where_its_fittings_begin) {
    set.rng = sf_rng_stream(2, (uint64_t)_i);
    add_run();
    expect("cylinder cylinder cylinder torus cone");
    const sf_cylinder *pipe = &model->shapes[0].cylinder;
    ck_assert_double_eq_tol(pipe->radius, 0.05, 1e-4);
    ck_assert_double_eq_tol(fmax(pipe->start.y, pipe->end.y), 0, 0.015);
    ck_assert_double_eq_tol(fmin(pipe->start.y, pipe->end.y), -1.2, 0.005);
    ck_assert_double_eq(pipe->coverage_deg, 360);
    ck_assert_double_eq_tol(model->shapes[3].torus.major_radius, 0.15, 0.002);
    ck_assert_double_eq_tol(model->shapes[3].torus.sweep_deg, 90, 12);
    const sf_cone *reducer = &model->shapes[4].cone;
    ck_assert_double_eq_tol(fmin(reducer->start_radius, reducer->end_radius), 0.03, 0.003);
}
END_TEST

START_TEST(a_torus_sweeps_from_its_start_over_its_points) {
    surface_piece piece = example_piece(SF_TORUS);
    add_piece(&set, piece, 4000);
    expect("torus");
    const sf_torus *torus = &model->shapes[0].torus;
    ck_assert_double_eq_tol(torus->sweep_deg, 2 / SF_PI * 180, 1.5);
    sf_frame frame = sf_frame_about(piece.surface.axis);
    sf_vec3 middle = sf_rotate(torus->start_direction, sf_scale(torus->axis, 1));
    ck_assert_double_lt(sf_distance(middle, sf_rotate(frame.axis[0], piece.surface.axis)), 0.02);
}
END_TEST

START_TEST(a_half_seen_pipe_has_its_coverage_and_nominal_size) {
    add_piece(&set, (surface_piece){{SF_CYLINDER, ORIGIN, Z, {0.05715}}, {0, SF_PI}, {0, 1}}, 3000);
    expect("cylinder");
    ck_assert_double_eq_tol(model->shapes[0].cylinder.coverage_deg, 180, 8);
    ck_assert_int_eq(model->shapes[0].cylinder.nominal.dn, 100);
}
END_TEST

START_TEST(a_shallow_arc_that_is_plainly_curved_is_a_cylinder) {
    set.noise = 0.0002;
    add_piece(&set, (surface_piece){{SF_CYLINDER, ORIGIN, Z, {0.4}}, {0, 0.3}, {0, 0.2}}, 240);
    expect("cylinder");
}
END_TEST

START_TEST(a_shadow_parts_neither_a_wall_nor_a_pipe) {
    add_panel(&set, ORIGIN, X, Y, 4000);
    add_panel(&set, (sf_vec3){1.4, 0, 0}, X, Y, 3000);
    add_tube((sf_vec3){0, 0.5, 1}, X, 0.05, 0, 1, 2000);
    add_tube((sf_vec3){1.4, 0.5, 1}, X, 0.05, 0, 0.6, 1200);
    expect("plane cylinder");
    ck_assert_double_eq_tol(sf_distance(model->shapes[1].cylinder.start, model->shapes[1].cylinder.end), 2, 0.01);
}
END_TEST

START_TEST(a_slot_parts_the_faces_beside_it) {
    set.noise = _i ? 0.001 : 0;
    add_panel(&set, ORIGIN, X, Y, 4000);
    add_panel(&set, (sf_vec3){1.1, 0, 0}, X, Y, 3600);
    add_panel(&set, X, sf_scale(Z, -0.3), Y, 1200);
    add_panel(&set, (sf_vec3){1.1, 0, 0}, sf_scale(Z, -0.3), Y, 1100);
    expect("plane plane plane plane");
    ck_assert_double_gt(share_labelled(0, 4000, 0), 0.99);
    ck_assert_double_gt(share_labelled(4000, 7600, 1), 0.99);
}
END_TEST

START_TEST(an_exact_chamfer_two_points_wide_is_found) {
    set.noise = 0;
    add_tube(ORIGIN, Z, 0.3, 0, 0.5, 3800);
    add_tube((sf_vec3){0, 0, 0.5}, Z, 0.3, -1, 0.02, 200);
    add_tube((sf_vec3){0, 0, 0.52}, Z, 0.28, 0, 0.3, 2100);
    expect("cylinder cylinder cone");
    ck_assert_double_gt(share_labelled(3800, 4000, 2), 0.95);
}
END_TEST

START_TEST(an_uneven_floor_is_one_plane_with_its_opening) {
    while (set.count < 60000) {
        double x = 4 * sf_rng_uniform(&set.rng), y = 3 * sf_rng_uniform(&set.rng);
        if (fabs(x - 2) > 0.4 || fabs(y - 1.5) > 0.3)
            add_point(&set, (sf_vec3){x, y, 0.004 * sin(2 * x) * cos(1.5 * y) + 0.001 * sf_rng_normal(&set.rng)});
    }
    expect("plane");
    ck_assert_uint_eq(model->shapes[0].plane.holes.count, 1);
    ck_assert_double_gt(share_labelled(0, set.count, 0), 0.99);
}
END_TEST

START_TEST(thinning_a_large_wall_does_not_close_its_small_holes) {
    add_panel(&set, ORIGIN, sf_scale(X, 8), sf_scale(Y, 5), 400000);
    for (sf_vec3 *p = set.points; p < set.points + set.count; p++)
        if (fabs(p->x - 2) < 0.08 && fabs(p->y - 2) < 0.08) p->x = NAN;
    expect("plane");
    ck_assert_uint_eq(model->shapes[0].plane.holes.count, 1);
}
END_TEST

START_TEST(scan_lines_far_apart_are_still_a_wall) {
    for (int line = 0; line < 20; line++) add_panel(&set, (sf_vec3){0.15 * line, 0, 0}, ORIGIN, sf_scale(Y, 2), 500);
    expect("plane");
    ck_assert_double_gt(share_labelled(0, set.count, 0), 0.99);
}
END_TEST

START_TEST(clutter_stays_unlabelled) {
    add_panel(&set, ORIGIN, X, Y, 8000);
    set.noise = 0.1;
    add_panel(&set, (sf_vec3){0.5, 0.5, 0.6}, ORIGIN, ORIGIN, 3000);
    expect("plane");
    ck_assert_double_gt(share_labelled(8000, 11000, -1), 0.99);
}
END_TEST

START_TEST(points_that_form_no_surface_give_no_shape) {
    for (int i = 0; i < (int[]){1, 2, 14, 500, 500}[_i]; i++)
        add_point(&set, sf_scale((sf_vec3){1, 2, 3}, _i == 3 ? 1 : i));
    expect("");
    ck_assert_double_eq(share_labelled(0, set.count, -1), 1);
}
END_TEST

START_TEST(repeating_every_point_changes_no_shape) {
    add_panel(&set, ORIGIN, X, Y, 1500);
    add_tube((sf_vec3){0, 0.5, 1}, X, 0.1, 0, 1, 1000);
    for (size_t i = 0, end = set.count * (size_t[]){2, 20, 70}[_i]; set.count < end; i++)
        add_point(&set, set.points[i]);
    expect("plane cylinder");
    ck_assert_double_eq_tol(model->noise, set.noise, 0.3 * set.noise);
    ck_assert_double_gt((double)model->labelled, 0.99 * (double)set.count);
}
END_TEST

START_TEST(types_and_min_points_choose_what_is_reported) {
    add_run();
    options.types = 1 << SF_CYLINDER | 1 << SF_CONE;
    options.min_points = 2000;
    expect("cylinder cylinder");
    ck_assert_double_gt(share_labelled(3600, 4300, -1), 0.8);
}
END_TEST

START_TEST(the_thread_count_changes_no_bit) {
    add_run();
    add_panel(&set, (sf_vec3){-2, -2, -0.3}, sf_scale(X, 3), sf_scale(Y, 3), 60000);
    sf_model *other = NULL;
    ck_assert_int_eq(segment_on(1, false, &model), SF_OK);
    ck_assert_int_eq(segment_on(5, false, &other), SF_OK);
    ck_assert_uint_eq(other->shape_count, model->shape_count);
    ck_assert_mem_eq(other->labels, model->labels, set.count * sizeof *model->labels);
    for (size_t i = 0; i < model->shape_count; i++) ck_assert_double_eq(other->shapes[i].rms, model->shapes[i].rms);
    sf_model_free(other);
}
END_TEST

START_TEST(a_canceled_task_returns_no_model) {
    add_run();
    ck_assert_int_eq(segment_on(2, true, &model), SF_CANCELED);
    ck_assert_ptr_null(model);
}
END_TEST

START_TEST(a_wall_behind_a_hundred_railings_is_one_plane) {
    for (int strip = 0; strip < 100; strip++)
        add_panel(&set, (sf_vec3){0.15 * strip, 0, 0}, sf_scale(X, 0.1), sf_scale(Y, 0.25), 250);
    expect("plane");
}
END_TEST

START_TEST(each_pipe_of_a_bundle_is_joined_across_its_own_shadow) {
    enum { SIDE = 7, PIPES = SIDE * SIDE, HALF = 400 };
    set.noise = 0.0005;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            for (int half = 0; half < 2; half++)
                add_tube((sf_vec3){0.12 * row, 0.12 * column, 0.6 * half}, Z, 0.03, 0, 0.4, HALF);
    ck_assert_int_eq(segment_on(2, false, &model), SF_OK);
    ck_assert_uint_eq(model->shape_count, PIPES);
    for (size_t i = 0; i < PIPES; i++)
        ck_assert_double_eq_tol(sf_distance(model->shapes[i].cylinder.start, model->shapes[i].cylinder.end), 1, 0.03);
}
END_TEST

START_TEST(a_line_or_ring_of_points_is_no_tube) {
    set.rng = sf_rng_stream(3, (uint64_t)_i);
    add_panel(&set, ORIGIN, X, Y, 4000);
    add_panel(&set, Z, (sf_vec3){0.4, 0.3, 0.1}, ORIGIN, 600);
    add_tube((sf_vec3){0, 0, 2}, Z, 0.1, 0, 0, 600);
    ck_assert_int_eq(segment_on(2, false, &model), SF_OK);
    ck_assert_double_gt(share_labelled(0, 4000, 0), 0.99);
    for (size_t i = 0; i < model->shape_count; i++) ck_assert_int_eq(model->shapes[i].type, SF_PLANE);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, stop);
    tcase_add_loop_test(tests, each_type_is_one_shape_with_noise_and_without, 0, 2 * SF_SURFACE_TYPES);
    tcase_add_loop_test(tests, a_run_parts_where_its_fittings_begin, 0, 4);
    tcase_add_test(tests, a_torus_sweeps_from_its_start_over_its_points);
    tcase_add_test(tests, a_half_seen_pipe_has_its_coverage_and_nominal_size);
    tcase_add_test(tests, a_shallow_arc_that_is_plainly_curved_is_a_cylinder);
    tcase_add_test(tests, a_shadow_parts_neither_a_wall_nor_a_pipe);
    tcase_add_loop_test(tests, a_slot_parts_the_faces_beside_it, 0, 2);
    tcase_add_test(tests, an_exact_chamfer_two_points_wide_is_found);
    tcase_add_test(tests, an_uneven_floor_is_one_plane_with_its_opening);
    tcase_add_test(tests, thinning_a_large_wall_does_not_close_its_small_holes);
    tcase_add_test(tests, scan_lines_far_apart_are_still_a_wall);
    tcase_add_test(tests, clutter_stays_unlabelled);
    tcase_add_loop_test(tests, points_that_form_no_surface_give_no_shape, 0, 5);
    tcase_add_loop_test(tests, repeating_every_point_changes_no_shape, 0, 3);
    tcase_add_test(tests, types_and_min_points_choose_what_is_reported);
    tcase_add_test(tests, the_thread_count_changes_no_bit);
    tcase_add_test(tests, a_canceled_task_returns_no_model);
    tcase_add_test(tests, a_wall_behind_a_hundred_railings_is_one_plane);
    tcase_add_test(tests, each_pipe_of_a_bundle_is_joined_across_its_own_shadow);
    tcase_add_loop_test(tests, a_line_or_ring_of_points_is_no_tube, 0, 4);
}
