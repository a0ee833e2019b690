#include <stdlib.h>
#include <string.h>

#include "core/cuboids/withdraw.h"
#include "tests/support/depot.h"
#include "tests/support/suite.h"

enum { COLUMNS = 320, SEEDS = 3 };

static const sf_vec3 OVERHEAD = {0, 0, 1.5}, ASLANT = {0.1, -1.2, 1}, MIDDLE = {0, 0, 0.1};

static sf_model *find_with(const depot *scene, sf_cuboids_options options, int threads) {
    sf_pool *pool = sf_pool_new(threads);
    sf_task *task = sf_task_new(pool);
    sf_cloud *cloud = NULL;
    sf_model *model = NULL;
    ck_assert_int_eq(sf_cloud_from_points(task, scene->points, scene->count, &cloud), SF_OK);
    sf_status status = sf_find_cuboids(task, cloud, &options, &model);
    ck_assert_msg(status == SF_OK, "%s", sf_task_message(task, status));
    sf_cloud_free(cloud);
    sf_task_free(task);
    sf_pool_free(pool);
    return model;
}

static sf_model *find(const depot *scene) {
    return find_with(scene, (sf_cuboids_options){0}, 1);
}

static void release(depot *scene, sf_model *model) {
    sf_model_free(model);
    depot_free(scene);
}

static size_t count_boxes(const sf_model *model) {
    size_t count = 0;
    while (count < model->shape_count && model->shapes[count].type == SF_CUBOID) count++;
    return count;
}

/* The box that holds most points of a solid. */
static const sf_cuboid *box_of(const depot *scene, const sf_model *model, int solid) {
    size_t votes[DEPOT_MOST_SOLIDS] = {0}, total = 0, boxes = count_boxes(model);
    ck_assert_uint_le(boxes, DEPOT_MOST_SOLIDS);
    for (size_t i = 0; i < scene->count; i++) {
        total += scene->hits[i] == solid;
        if (scene->hits[i] == solid && (size_t)model->labels[i] < boxes) votes[model->labels[i]]++;
    }
    for (size_t b = 0; b < boxes; b++)
        if ((double)votes[b] > 0.75 * (double)total) return &model->shapes[b].cuboid;
    ck_abort_msg("no box has most of the %zu points of solid %d", total, solid);
}

/* The box's axis that lies along one of a solid's. */
static int axis_along(const depot *scene, const sf_cuboid *box, int solid, int axis) {
    sf_vec3 wanted = sf_rotate(SF_NO_MOTION.rotation.axis[axis], (sf_vec3){0, 0, scene->solids[solid].yaw});
    wanted = sf_into_frame(&scene->to_world.rotation, wanted);
    for (int a = 0; a < 3; a++)
        if (fabs(sf_dot(box->rotation.axis[a], wanted)) > 0.995) return a;
    ck_abort_msg("the box of solid %d is turned", solid);
}

static void assert_matches(const depot *scene, const sf_model *model, int solid, double tolerance) {
    const depot_solid *truth = &scene->solids[solid];
    const sf_cuboid *box = box_of(scene, model, solid);
    const double size[3] = {truth->size.x, truth->size.y, truth->size.z};
    for (int axis = 0; axis < 3; axis++) {
        int a = axis_along(scene, box, solid, axis);
        ck_assert_msg(fabs(box->size[a] - size[axis]) < tolerance, "edge %d of solid %d is %g, not %g", axis, solid,
                      box->size[a], size[axis]);
        ck_assert(box->size_sigma[a] > 0 && box->size_sigma[a] < tolerance);
    }
    ck_assert_double_lt(sf_distance(sf_move(&scene->to_world, box->center), truth->center), tolerance);
}

/* Checks that the scene's boxes are found, and no others, and releases it. */
static void assert_all_found(depot *scene, double tolerance) {
    sf_model *model = find(scene);
    size_t boxes = 0;
    for (int solid = 0; solid < scene->solid_count; solid++) {
        if (scene->solids[solid].kind != DEPOT_BOX) continue;
        assert_matches(scene, model, solid, tolerance);
        boxes++;
    }
    ck_assert_uint_eq(count_boxes(model), boxes);
    release(scene, model);
}

static void scan_all_round(depot *scene, double distance, int columns) {
    for (int k = 0; k < 4; k++) {
        double angle = 0.4 + k * SF_PI / 2;
        depot_scan(scene, (sf_vec3){distance * cos(angle), distance * sin(angle), 0.7 * distance}, (sf_vec3){0, 0, 0.3},
                   columns);
    }
}

/* A stack, with a lower box right beside it. */
static void add_pile(depot *scene, double x, double y) {
    double yaw = depot_between(scene, 0, SF_PI), height = depot_between(scene, 0.45, 0.6);
    depot_add(scene, DEPOT_BOX, (sf_vec3){x, y, 0}, (sf_vec3){0.6, 0.65, height}, yaw);
    depot_add(scene, DEPOT_BOX, (sf_vec3){x, y, height}, (sf_vec3){0.36, 0.42, 0.35},
              yaw + depot_between(scene, -0.3, 0.3));
    depot_add(scene, DEPOT_BOX, (sf_vec3){x + 0.5 * cos(yaw), y + 0.5 * sin(yaw), 0}, (sf_vec3){0.4, 0.4, 0.3}, yaw);
}

static depot pile_scene(uint64_t seed, double noise) {
    depot scene = depot_new(seed, noise, 3.5);
    add_pile(&scene, 0, 0);
    scan_all_round(&scene, 3, COLUMNS / 2);
    return scene;
}

START_TEST(stacked_and_adjacent_boxes_are_each_found) {
    depot scene = pile_scene(_i, 0.003);
    assert_all_found(&scene, 0.015);
}

START_TEST(they_are_found_at_two_centimetres_of_noise) {
    depot scene = pile_scene(_i, 0.02);
    assert_all_found(&scene, 0.05);
}

START_TEST(noise_free_points_will_do) {
    depot scene = pile_scene(_i, 0);
    assert_all_found(&scene, 0.02);
}

START_TEST(two_faces_and_the_floor_give_a_box) {
    depot scene = depot_new(_i, 0.002, 4);
    int solid =
        depot_add(&scene, DEPOT_BOX, (sf_vec3){0}, (sf_vec3){0.4, 0.25, 0.2}, depot_between(&scene, -0.05, 0.1));
    depot_photograph(&scene, ASLANT, MIDDLE, COLUMNS);
    sf_model *model = find(&scene);
    assert_matches(&scene, model, solid, 0.006);
    ck_assert_uint_eq(model->shape_count, 2);
    ck_assert_int_eq(model->shapes[1].type, SF_PLANE);
    const sf_cuboid *box = &model->shapes[0].cuboid;
    uint64_t faces = 0, points = 0;
    for (int side = 0; side < 6; side++) faces += box->face_points[side] > 0, points += box->face_points[side];
    ck_assert_uint_eq(faces, 2);
    ck_assert_uint_eq(points, model->shapes[0].points);
    for (int a = 0; a < 3; a++) ck_assert_int_eq(box->size_status[a], SF_EDGE_INFERRED);
    ck_assert_double_gt((double)model->labelled, 0.98 * (double)scene.count);
    release(&scene, model);
}

START_TEST(a_hidden_foot_reaches_the_floor) {
    depot scene = depot_new(_i, 0.002, 4);
    depot_add(&scene, DEPOT_BOX, (sf_vec3){0, -0.1, 0}, (sf_vec3){0.6, 0.15, 0.3}, 0.1);
    depot_add(&scene, DEPOT_BOX, (sf_vec3){0, 0.2, 0}, (sf_vec3){0.25, 0.2, 0.35}, depot_between(&scene, 0.3, 1.2));
    depot_photograph(&scene, ASLANT, MIDDLE, COLUMNS);
    assert_all_found(&scene, 0.008);
}

START_TEST(a_slit_or_a_step_parts_boxes_in_a_row) {
    depot scene = depot_new(_i, 0.001, 4);
    double yaw = depot_between(&scene, -0.15, 0.15);
    const double places[] = {-0.212, 0, 0.2}, depths[] = {0.25, 0.25, 0.22}, heights[] = {0.2, 0.2, 0.185};
    for (int k = 0; k < 3; k++)
        depot_add(&scene, DEPOT_BOX, (sf_vec3){places[k] * cos(yaw), places[k] * sin(yaw), 0},
                  (sf_vec3){0.2, depths[k], heights[k]}, yaw);
    depot_photograph(&scene, ASLANT, MIDDLE, 2 * COLUMNS);
    assert_all_found(&scene, 0.012);
}

START_TEST(a_step_no_higher_than_the_noise_parts_two_boxes) {
    depot scene = depot_new(_i, 0.02, 3.5);
    depot_add(&scene, DEPOT_BOX, (sf_vec3){-0.25, 0, 0}, (sf_vec3){0.5, 0.42, 0.42}, 0);
    depot_add(&scene, DEPOT_BOX, (sf_vec3){0.2, 0, 0}, (sf_vec3){0.4, 0.42, 0.4}, 0);
    scan_all_round(&scene, 3, COLUMNS / 2);
    assert_all_found(&scene, 0.07);
}

START_TEST(a_guess_that_runs_into_another_ends_on_it) {
    const sf_frame level = SF_NO_MOTION.rotation, turned = {{{0, 0, -1}, {0.96, 0.28, 0}, {0.28, -0.96, 0}}};
    const sf_guess lower = {.block = {{0, 0, 0.2}, {0.6, 0.5, 0.4}, level}, .tolerance = 0.04, .covered = {1, 1}};
    const sf_guess upper = {
        .block = {{0, 0.05, 0.42}, {0.76, 0.4, 0.4}, turned}, .tolerance = 0.04, .covered = {0, 1, 1}};
    sf_guess pair[2];
    pair[_i] = lower, pair[!_i] = upper;
    sf_task *task = sf_task_new(NULL);
    ck_assert_int_eq(sf_guesses_withdraw(task, (sf_guesses){pair, 2}), SF_OK);
    ck_assert_double_eq(pair[_i].block.size[2], 0.4);
    ck_assert_double_eq_tol(pair[!_i].block.size[0], 0.4, 1e-12);
    ck_assert_double_eq_tol(pair[!_i].block.center.z, 0.6, 1e-12);
    sf_task_free(task);
}

START_TEST(the_index_lists_every_block_that_is_near_and_few_others) {
    enum { COUNT = 400 };
    const double margin = 0.3;
    depot dice = depot_new(_i, 0, 0);
    sf_region blocks[COUNT];
    for (int i = 0; i < COUNT; i++)
        blocks[i] =
            (sf_region){{depot_between(&dice, 0, 20), depot_between(&dice, 0, 20), depot_between(&dice, 0, 1)},
                        {depot_between(&dice, 0, i ? 1 : 30), depot_between(&dice, 0, 1), 0.5},
                        sf_frame_about(sf_normalize((sf_vec3){sf_rng_normal(&dice.rng), 1, sf_rng_normal(&dice.rng)}))};
    sf_task *task = sf_task_new(NULL);
    sf_arena arena = {0};
    sf_balls index;
    ck_assert_int_eq(sf_index_blocks(task, blocks, COUNT, sizeof *blocks, &arena, &index), SF_OK);
    size_t total = 0, missed = 0;
    for (int i = 0; i < COUNT; i++) {
        sf_indices near = sf_nearby(&index, &blocks[i], margin, &arena);
        bool listed[COUNT] = {false};
        for (size_t k = 0; k < near.count; k++) listed[near.items[k]] = true;
        for (int k = 0; k < COUNT; k++) missed += !listed[k] && sf_blocks_are_near(&blocks[i], &blocks[k], margin);
        total += near.count;
    }
    ck_assert_uint_eq(missed, 0);
    ck_assert_uint_lt(total, COUNT * 10);
    sf_arena_release(&arena);
    sf_task_free(task);
    depot_free(&dice);
}

/* A belt along x, 0.3 above a floor that shows on both sides. */
static depot belt_scene(uint64_t seed) {
    depot scene = depot_new(seed, 0.002, 6);
    depot_add(&scene, DEPOT_FIXTURE, (sf_vec3){0, 0, 0.28}, (sf_vec3){6, 0.75, 0.02}, 0);
    return scene;
}

START_TEST(the_belt_gives_the_height_of_a_parcel_seen_from_above) {
    depot scene = belt_scene(_i);
    depot_add(&scene, DEPOT_BOX, (sf_vec3){0, 0, 0.3}, (sf_vec3){0.3, 0.2, depot_between(&scene, 0.03, 0.3)},
              depot_between(&scene, 0, 3));
    depot_add(&scene, DEPOT_BOX, (sf_vec3){0.4, 0.1, 0.3}, (sf_vec3){0.15, 0.2, 0.08}, depot_between(&scene, 0, 3));
    if (_i % 2)
        depot_scan(&scene, OVERHEAD, (sf_vec3){0}, COLUMNS);
    else
        depot_photograph(&scene, OVERHEAD, (sf_vec3){0}, COLUMNS);
    assert_all_found(&scene, 0.008);
}

START_TEST(an_edge_cut_by_the_frame_is_a_lower_bound) {
    depot scene = belt_scene(_i);
    int solid = depot_add(&scene, DEPOT_BOX, (sf_vec3){0.6, 0, 0.3}, (sf_vec3){0.6, 0.25, 0.15}, _i < 2 ? 0 : 0.25);
    if (_i % 2)
        depot_scan(&scene, OVERHEAD, (sf_vec3){0}, COLUMNS);
    else
        depot_photograph(&scene, OVERHEAD, (sf_vec3){0}, COLUMNS);
    sf_model *model = find(&scene);
    ck_assert_uint_eq(count_boxes(model), 1);
    const sf_cuboid *box = box_of(&scene, model, solid);
    int length = axis_along(&scene, box, solid, 0), height = axis_along(&scene, box, solid, 2);
    ck_assert_int_eq(box->size_status[length], SF_EDGE_LOWER_BOUND);
    ck_assert_double_lt(box->size[length], 0.6);
    ck_assert_int_eq(box->size_status[height], SF_EDGE_INFERRED);
    ck_assert_double_eq_tol(box->size[height], 0.15, 0.002);
    release(&scene, model);
}

START_TEST(an_empty_belt_has_no_box) {
    depot scene = belt_scene(_i);
    sf_vec3 from = _i < 2 ? OVERHEAD : (sf_vec3){0.3, -0.8, 1.4};
    if (_i % 2)
        depot_scan(&scene, from, (sf_vec3){0}, COLUMNS);
    else
        depot_photograph(&scene, from, (sf_vec3){0}, COLUMNS);
    assert_all_found(&scene, 0);
}

START_TEST(a_room_corner_is_no_box) {
    depot scene = depot_new(_i, 0.003, 5);
    depot_add(&scene, DEPOT_FIXTURE, (sf_vec3){2.5, 0, 0}, (sf_vec3){0, 5, 2.6}, 0);
    depot_add(&scene, DEPOT_FIXTURE, (sf_vec3){0, 2.5, 0}, (sf_vec3){5, 0, 2.6}, 0);
    if (_i >= 2) depot_add(&scene, DEPOT_BOX, (sf_vec3){2.25, 2.3, 0}, (sf_vec3){0.5, 0.4, 0.45}, 0);
    if (_i % 2)
        depot_scan(&scene, (sf_vec3){-1.5, -1, 1.6}, (sf_vec3){2.5, 2.5, 0.8}, COLUMNS);
    else
        depot_photograph(&scene, (sf_vec3){1, 1.2, 1.2}, (sf_vec3){2.5, 2.5, 0.2}, COLUMNS);
    assert_all_found(&scene, 0.015);
}

START_TEST(drums_cans_and_balls_are_no_boxes) {
    depot scene = depot_new(_i, _i < 4 ? 0.002 : 0.02, 4);
    depot_add(&scene, DEPOT_DRUM, (sf_vec3){0, 0.05, 0}, (sf_vec3){0.5, 0.5, 0.6}, 0);
    depot_add(&scene, DEPOT_DRUM, (sf_vec3){0.45, -0.2, 0}, (sf_vec3){0.1, 0.1, 0.15}, 0);
    depot_add(&scene, DEPOT_DRUM, (sf_vec3){0.5, 0.3, 0}, (sf_vec3){0.3, 0.3, 0.05}, 0);
    depot_add(&scene, DEPOT_BALL, (sf_vec3){-0.55, -0.1, 0}, (sf_vec3){0.35, 0.35, 0.35}, 0);
    if (_i < 3)
        depot_photograph(&scene, (sf_vec3){0, -0.8 * _i, 1.8}, MIDDLE, COLUMNS);
    else
        scan_all_round(&scene, 3, COLUMNS / 2);
    assert_all_found(&scene, 0);
}

START_TEST(boxes_need_no_floor) {
    depot scene = depot_new(_i, 0.002, 0);
    for (int k = 0; k <= _i; k++)
        depot_add(&scene, DEPOT_BOX, (sf_vec3){0.8 * k - 0.4 * _i, 0, 0}, (sf_vec3){0.5, 0.3, 0.4},
                  depot_between(&scene, 0, 3));
    scan_all_round(&scene, 2.5, COLUMNS / 2);
    assert_all_found(&scene, 0.012);
}

START_TEST(boxes_do_not_pass_through_each_other) {
    depot scene = pile_scene(10 + _i, 0.01);
    sf_model *model = find(&scene);
    ck_assert_uint_eq(count_boxes(model), 3);
    sf_region blocks[3];
    for (int b = 0; b < 3; b++) {
        const sf_cuboid *box = &model->shapes[b].cuboid;
        blocks[b] = (sf_region){box->center, {box->size[0], box->size[1], box->size[2]}, box->rotation};
        for (int other = 0; other < b; other++) ck_assert_double_gt(sf_region_gap(&blocks[b], &blocks[other]), -0.01);
    }
    release(&scene, model);
}

START_TEST(units_and_survey_coordinates_change_nothing) {
    depot scene = pile_scene(4, 0.003);
    sf_model *plain = find(&scene);
    const double scale = _i ? 1000 : 0.001;
    for (size_t i = 0; i < scene.count; i++)
        scene.points[i] = sf_add_scaled((sf_vec3){5e5, 5e6, 300}, scene.points[i], scale);
    sf_model *moved = find(&scene);
    ck_assert_uint_eq(count_boxes(moved), 3);
    for (int b = 0; b < 3; b++)
        ck_assert_double_eq_tol(moved->shapes[b].cuboid.volume / pow(scale, 3) / plain->shapes[b].cuboid.volume, 1,
                                0.01);
    sf_model_free(plain);
    release(&scene, moved);
}

START_TEST(the_thread_count_changes_no_bit) {
    depot scene = depot_new(5, 0.01, 5);
    add_pile(&scene, -0.8, 0);
    add_pile(&scene, 0.8, 0.3);
    scan_all_round(&scene, 4, 200);
    sf_model *one = find(&scene), *three = find_with(&scene, (sf_cuboids_options){0}, 3);
    ck_assert_uint_ge(count_boxes(one), 5);
    ck_assert_uint_eq(three->shape_count, one->shape_count);
    for (size_t b = 0; b < count_boxes(one); b++)
        ck_assert(one->shapes[b].cuboid.volume == three->shapes[b].cuboid.volume);
    ck_assert(memcmp(one->labels, three->labels, scene.count * sizeof *one->labels) == 0);
    sf_model_free(one);
    release(&scene, three);
}

START_TEST(clouds_with_no_surface_have_no_shape) {
    enum { MOST = 4000 };
    static const size_t COUNTS[] = {1, 5, 300, 300, MOST};
    depot scene = depot_new(_i, 0, 0);
    scene.points = calloc(MOST, sizeof *scene.points);
    for (; scene.count < COUNTS[_i]; scene.count++) {
        sf_vec3 any = {depot_between(&scene, 0, 1), depot_between(&scene, 0, 1), depot_between(&scene, 0, 1)};
        scene.points[scene.count] = _i == 2 ? (sf_vec3){1, 2, 3} : _i == 3 ? (sf_vec3){any.x, any.x, 0} : any;
    }
    sf_model *model = find(&scene);
    ck_assert_uint_eq(model->shape_count, 0);
    for (size_t i = 0; i < scene.count; i++) ck_assert(model->labels[i] == -1);
    release(&scene, model);
}

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, stacked_and_adjacent_boxes_are_each_found, 0, SEEDS);
    tcase_add_loop_test(tests, they_are_found_at_two_centimetres_of_noise, 0, SEEDS);
    tcase_add_loop_test(tests, noise_free_points_will_do, 0, 1);
    tcase_add_loop_test(tests, two_faces_and_the_floor_give_a_box, 0, 2);
    tcase_add_loop_test(tests, a_hidden_foot_reaches_the_floor, 0, 2);
    tcase_add_loop_test(tests, a_slit_or_a_step_parts_boxes_in_a_row, 0, 2);
    tcase_add_loop_test(tests, a_step_no_higher_than_the_noise_parts_two_boxes, 0, SEEDS);
    tcase_add_loop_test(tests, a_guess_that_runs_into_another_ends_on_it, 0, 2);
    tcase_add_test(tests, the_index_lists_every_block_that_is_near_and_few_others);
    tcase_add_loop_test(tests, the_belt_gives_the_height_of_a_parcel_seen_from_above, 0, 4);
    tcase_add_loop_test(tests, an_edge_cut_by_the_frame_is_a_lower_bound, 0, 4);
    tcase_add_loop_test(tests, an_empty_belt_has_no_box, 0, 4);
    tcase_add_loop_test(tests, a_room_corner_is_no_box, 0, 4);
    tcase_add_loop_test(tests, drums_cans_and_balls_are_no_boxes, 0, 5);
    tcase_add_loop_test(tests, boxes_need_no_floor, 0, 2);
    tcase_add_loop_test(tests, boxes_do_not_pass_through_each_other, 0, 2);
    tcase_add_loop_test(tests, units_and_survey_coordinates_change_nothing, 0, 2);
    tcase_add_test(tests, the_thread_count_changes_no_bit);
    tcase_add_loop_test(tests, clouds_with_no_surface_have_no_shape, 0, 5);
}
