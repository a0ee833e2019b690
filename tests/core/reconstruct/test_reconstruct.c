#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/cloud/cloud.h"
#include "core/reconstruct/motion.h"
#include "core/shapes/shapes.h"
#include "tests/support/plant.h"
#include "tests/support/suite.h"

static const double SPACING = 0.012, DN100 = 0.05715, DN80 = 0.04445;
static const sf_vec3 ROUTE[] = {{0, 0, 0}, {1, 0, 0}, {1, 0.8, 0}, {1, 1.3, 0.5}};

static point_set set;
static sf_reconstruct_options options;
static sf_model *built, *design, *model;
static char message[SF_MESSAGE_SIZE];
static bool stopped;
static const sf_region *region;

static void start(void) {
    set = (point_set){.rng = sf_rng_stream(1, 0), .noise = 0.001};
    options = (sf_reconstruct_options){0};
    built = sf_model_new(SF_UNIT_M), design = sf_model_new(SF_UNIT_M), model = NULL;
    stopped = false;
    region = NULL;
}

static void stop(void) {
    free(set.points);
    sf_model_free(built);
    sf_model_free(design);
    sf_model_free(model);
}

static void scan(void) {
    for (size_t i = 0; i < built->shape_count; i++) sample_shape(&set, &built->shapes[i], SPACING);
}

static void erase(sf_vec3 center, double radius) {
    size_t kept = 0;
    for (size_t i = 0; i < set.count; i++)
        if (sf_distance(set.points[i], center) > radius) set.points[kept++] = set.points[i];
    set.count = kept;
}

static sf_status reconstruct_on(int threads, sf_model **result) {
    sf_pool *pool = sf_pool_new(threads);
    sf_task *task = sf_task_new(pool);
    sf_cloud *cloud = NULL;
    if (set.count == 0) scan();
    ck_assert_int_eq(sf_cloud_from_points(task, set.points, set.count, &cloud), SF_OK);
    cloud->region = region;
    if (stopped) sf_task_stop(task);
    options.prior = design->shape_count ? design : NULL;
    sf_status status = sf_reconstruct(task, cloud, &options, result);
    snprintf(message, sizeof message, "%s", sf_task_message(task, status));
    sf_cloud_free(cloud);
    sf_task_free(task);
    sf_pool_free(pool);
    return status;
}

static void reconstruct(void) {
    sf_model_free(model);
    model = NULL;
    ck_assert_msg(reconstruct_on(2, &model) == SF_OK, "%s", message);
}

static const sf_report_row *row(const char *id) {
    for (size_t i = 0; i < model->report_count; i++)
        if (strcmp(model->report[i].element.id, id) == 0) return &model->report[i];
    ck_abort_msg("%s has no row", id);
    return NULL;
}

static const sf_shape *shape_of(const char *id) {
    ck_assert_msg(row(id)->shapes.count > 0, "%s was not found", id);
    return &model->shapes[row(id)->shapes.items[0]];
}

/* Of every element whose id starts so. */
static void expect_status(const char *prefix, sf_verdict status) {
    size_t count = 0;
    for (const sf_report_row *next = model->report; next < model->report + model->report_count; next++) {
        if (strncmp(next->element.id, prefix, strlen(prefix)) != 0) continue;
        ck_assert_msg(next->status == status, "%s is %s", next->element.id, sf_verdict_name(next->status));
        count++;
    }
    ck_assert_uint_gt(count, 0);
}

static size_t count_of(sf_connection_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < model->connection_count; i++) count += model->connections[i].kind == kind;
    return count;
}

static void add_route(sf_model *plant, const char *id, sf_vec3 shift, double radius) {
    sf_vec3 corners[4];
    for (int k = 0; k < 4; k++) corners[k] = sf_add(ROUTE[k], shift);
    plant_add_run(plant, id, corners, 4, radius);
}

static void move_all(sf_model *plant, sf_motion motion) {
    for (size_t i = 0; i < plant->shape_count; i++) sf_shape_move(&plant->shapes[i], &motion);
}

static double from_nearer_end(const sf_cylinder *pipe, sf_vec3 point) {
    return fmin(sf_distance(pipe->start, point), sf_distance(pipe->end, point));
}

START_TEST(a_run_is_in_order_and_its_pipes_end_at_their_fittings) {
    add_route(built, "a", (sf_vec3){0, 0, 0}, DN100);
    move_all(built, sf_motion_about((sf_vec3){0, 0, 0}, (sf_vec3){0.3, -0.5, 0.7 * _i}, (sf_vec3){5e5, 4e6, 30}));
    reconstruct();
    ck_assert_uint_eq(model->shape_count, 5);
    ck_assert_uint_eq(count_of(SF_TANGENT), 4);
    ck_assert_uint_eq(model->run_count, 1);
    const sf_run *run = model->runs;
    ck_assert_uint_eq(run->shapes.count, 5);
    bool backwards =
        from_nearer_end(&model->shapes[run->shapes.items[0]].cylinder, built->shapes[0].cylinder.start) > 0.1;
    double length = 0;
    for (size_t k = 0; k < 5; k++) {
        const sf_shape *truth = &built->shapes[k], *found = &model->shapes[run->shapes.items[backwards ? 4 - k : k]];
        sf_part part = sf_part_of(truth);
        length += sf_part_length(&part);
        ck_assert_int_eq(found->type, truth->type);
        if (found->type == SF_TORUS) {
            ck_assert_double_eq_tol(found->torus.sweep_deg, truth->torus.sweep_deg, 0.5);
            continue;
        }
        ck_assert_double_lt(from_nearer_end(&found->cylinder, truth->cylinder.start), 0.004);
        ck_assert_double_lt(from_nearer_end(&found->cylinder, truth->cylinder.end), 0.004);
        ck_assert_int_eq(found->cylinder.nominal.dn, 100);
    }
    ck_assert_double_eq_tol(run->length, length, 0.005);
    ck_assert_double_lt(model->energy.topology, 0);
    ck_assert_double_eq(model->energy.prior, 0);
}
END_TEST

START_TEST(a_branch_makes_a_tee_and_ends_on_the_centre_line_of_its_main) {
    static const struct {
        double radius, angle;
    } BRANCHES[] = {{0.05715, SF_PI / 2}, {0.03015, SF_PI / 2}, {0.04445, SF_PI / 4}};
    sf_vec3 junction = {0.7, 0, 0}, heading = {cos(BRANCHES[_i].angle), sin(BRANCHES[_i].angle), 0};
    plant_add_pipe(built, "main", (sf_vec3){0, 0, 0}, (sf_vec3){1.8, 0, 0}, DN100);
    plant_add_pipe(built, "branch", junction, sf_add_scaled(junction, heading, 0.8), BRANCHES[_i].radius);
    sample_shape(&set, &built->shapes[0], SPACING);
    size_t on_main = set.count, kept = 0;
    sample_shape(&set, &built->shapes[1], SPACING);
    for (size_t i = 0; i < set.count; i++) {
        sf_vec3 p = set.points[i], offset = sf_sub(p, junction);
        bool inside = i < on_main ? p.y > 0 && sf_norm(sf_reject(offset, heading)) < BRANCHES[_i].radius
                                  : hypot(p.y, p.z) < DN100;
        if (!inside) set.points[kept++] = p;
    }
    set.count = kept;
    reconstruct();
    ck_assert_uint_eq(model->shape_count, 2);
    ck_assert_uint_eq(model->connection_count, 1);
    ck_assert_int_eq(model->connections->kind, SF_TEE);
    const sf_cylinder *branch = &model->shapes[model->connections->a].cylinder,
                      *main = &model->shapes[model->connections->b].cylinder;
    ck_assert_double_lt(from_nearer_end(branch, junction), 0.002);
    ck_assert_double_eq_tol(sf_distance(main->start, main->end), 1.8, 0.01);
    ck_assert_uint_eq(model->run_count, 2);
}
END_TEST

START_TEST(pipes_that_only_pass_each_other_are_not_connected) {
    plant_add_pipe(built, "a", (sf_vec3){0, 0, 0}, (sf_vec3){1.5, 0, 0}, DN100);
    plant_add_pipe(built, "b", (sf_vec3){0.7, 0, 0.13}, (sf_vec3){0.7, 1, 0.13}, DN100);
    plant_add_pipe(built, "c", (sf_vec3){0.3, -0.5, 0}, (sf_vec3){0.3, -1.2, 0}, DN100);
    reconstruct();
    ck_assert_uint_eq(model->shape_count, 3);
    ck_assert_uint_eq(model->connection_count, 0);
}
END_TEST

START_TEST(a_reducer_joins_two_sizes) {
    sf_vec3 wide = {0.7, 0, 0}, narrow = {0.85, 0, _i ? -0.027 : 0}; /* the second is eccentric */
    plant_add_pipe(built, "a", (sf_vec3){0, 0, 0}, wide, DN100);
    plant_add(built, "b", (sf_shape){.type = SF_CONE, .cone = {wide, narrow, DN100, 0.03015}});
    plant_add_pipe(built, "c", narrow, sf_add(narrow, (sf_vec3){0.7, 0, 0}), 0.03015);
    reconstruct();
    ck_assert_uint_eq(model->run_count, 1);
    ck_assert_uint_eq(model->runs->shapes.count, 3);
    const sf_shape *reducer = &model->shapes[model->runs->shapes.items[1]];
    ck_assert_int_eq(reducer->type, SF_CONE);
    ck_assert_double_eq_tol(sf_distance(reducer->cone.start, reducer->cone.end), 0.15, 0.015);
}
END_TEST

START_TEST(the_bore_seen_at_an_open_end_does_not_continue_the_pipe) {
    plant_add_pipe(built, "wall", (sf_vec3){0, 0, 0}, (sf_vec3){1, 0, 0}, 2 * DN100);
    plant_add_pipe(built, "bore", (sf_vec3){0.85, 0, 0}, (sf_vec3){1, 0, 0}, _i ? DN100 : 2 * DN80);
    reconstruct();
    ck_assert_uint_eq(model->shape_count, 2);
    ck_assert_uint_eq(model->connection_count, 0);
    ck_assert_double_eq_tol(sf_distance(model->shapes->cylinder.start, model->shapes->cylinder.end), 1, SPACING);
}
END_TEST

START_TEST(a_pipe_goes_on_through_a_shadow_and_a_valve) {
    plant_add_pipe(built, "pipe", (sf_vec3){0, 0, 0}, (sf_vec3){3, 0, 0}, DN80);
    scan();
    erase((sf_vec3){0.9, 0, 0}, 0.25);
    erase((sf_vec3){2, 0, 0}, 0.1);
    sample_shape(&set, &(sf_shape){.type = SF_SPHERE, .sphere = {{2, 0, 0}, 0.1}}, SPACING);
    reconstruct();
    ck_assert_uint_eq(model->run_count, 1);
    ck_assert_double_eq_tol(model->runs->length, 3, 0.01);
}
END_TEST

START_TEST(each_element_gets_its_status) {
    static const char *const IDS[] = {"same", "moved", "grown", "lagged", "gone"};
    for (int k = 0; k < 5; k++) add_route(design, IDS[k], (sf_vec3){0, 0, k}, DN80);
    add_route(built, "same", (sf_vec3){0.004, 0, 0}, DN80);
    add_route(built, "moved", (sf_vec3){0.06, 0.08, 1.1}, DN80);
    add_route(built, "grown", (sf_vec3){0, 0, 2}, DN100);
    add_route(built, "lagged", (sf_vec3){0, 0, 3}, 0.095);
    plant_add_pipe(built, "new", (sf_vec3){3, 0, 0}, (sf_vec3){3, 1, 0}, DN100);
    ck_assert_int_eq(sf_model_add_skipped(design, (sf_skipped){{.id = "pump"}, "unreadable", true}), SF_OK);
    ck_assert_int_eq(sf_model_add_skipped(design, (sf_skipped){{.id = "room"}, "a space", false}), SF_OK);
    options.only_prior = _i;
    reconstruct();
    expect_status("same", SF_AS_DESIGNED);
    expect_status("moved", SF_MOVED);
    expect_status("grown", SF_RESIZED);
    expect_status("lagged", SF_RESIZED);
    expect_status("gone", SF_NOT_FOUND);
    expect_status("pump", SF_NOT_CHECKED);
    ck_assert_uint_eq(model->report_count, 26);
    ck_assert_double_eq_tol(row("moved2")->offset, sf_norm((sf_vec3){0.06, 0.08, 0.1}), 0.003);
    ck_assert_double_eq_tol(row("grown0")->radius_change, DN100 - DN80, 3e-4);
    ck_assert_ptr_null(row("grown0")->reason);
    ck_assert_str_eq(row("lagged0")->reason, "possibly_insulated");
    ck_assert_str_eq(row("gone0")->reason, "unknown");
    ck_assert_double_gt(row("same0")->coverage, 0.9);
    ck_assert_str_eq(shape_of("moved1")->prior_id, "moved1");
    ck_assert_uint_eq(model->shape_count, options.only_prior ? 20 : 21);
    ck_assert_double_lt(model->energy.prior, 0);
}
END_TEST

START_TEST(a_rack_that_moved_by_its_spacing_is_matched_run_by_run) {
    char id[] = "a";
    for (int k = 0; k < 3; k++, id[0]++) {
        add_route(design, id, (sf_vec3){0.15 * k, -0.15 * k, 0}, DN80);
        add_route(built, id, (sf_vec3){0.15 * k + 0.03, -0.15 * k - 0.15, 0}, DN80);
    }
    for (int k = 0; k < 6; k++) { /* these keep the rack's move from being a common shift */
        id[0]++;
        for (int copy = 0; copy < 2; copy++)
            add_route(copy ? built : design, id, (sf_vec3){0, 0, 1 + 0.7 * k}, 0.03015);
    }
    reconstruct();
    for (size_t i = 0; i < 15; i += 1 + (i % 5 < 4)) {
        const sf_cylinder *found = &shape_of(built->elements[i].id)->cylinder;
        ck_assert_double_lt(from_nearer_end(found, built->shapes[i].cylinder.start), 0.01);
    }
}
END_TEST

START_TEST(spools_in_line_keep_their_own_ids) {
    plant_add_pipe(built, "pipe", (sf_vec3){0, 0.05 * _i, 0}, (sf_vec3){2, 0.05 * _i, 0}, DN80);
    plant_add_pipe(design, "first", (sf_vec3){0, 0, 0}, (sf_vec3){1.3, 0, 0}, DN80);
    plant_add_pipe(design, "second", (sf_vec3){1.3, 0, 0}, (sf_vec3){2, 0, 0}, DN80);
    plant_add_pipe(design, "never built", (sf_vec3){2, 0, 0}, (sf_vec3){3, 0, 0}, DN80);
    reconstruct();
    ck_assert_double_lt(from_nearer_end(&shape_of("second")->cylinder, (sf_vec3){1.3, 0.05 * _i, 0}), 0.01);
    ck_assert_int_eq(row("first")->status, _i ? SF_MOVED : SF_AS_DESIGNED);
    expect_status("never", SF_NOT_FOUND);
    ck_assert_uint_eq(model->run_count, 1);
}
END_TEST

/* One line of spools, with some left out of the design, so that what remains of the line lies all along it. */
START_TEST(a_spool_does_not_grow_over_those_in_line_with_it) {
    static const double ENDS[] = {0, 0.03, 0.9, 0.93, 1.5, 1.9, 1.93};
    plant_add_pipe(built, "line", (sf_vec3){0, 0, 0}, (sf_vec3){1.93, 0, 0}, DN80);
    plant_add_pipe(design, "a", (sf_vec3){ENDS[1], 0, 0}, (sf_vec3){ENDS[2], 0, 0}, DN80);
    plant_add_pipe(design, "b", (sf_vec3){ENDS[3], 0, 0}, (sf_vec3){ENDS[4], 0, 0}, DN80);
    plant_add_pipe(design, "c", (sf_vec3){ENDS[4], 0, 0}, (sf_vec3){ENDS[5], 0, 0}, DN80);
    set.rng = sf_rng_stream(2, _i);
    reconstruct();
    expect_status("", SF_AS_DESIGNED);
    double length = 0;
    for (size_t i = 0; i < model->shape_count; i++)
        length += sf_distance(model->shapes[i].cylinder.start, model->shapes[i].cylinder.end);
    ck_assert_double_eq_tol(length, ENDS[6], 0.01);
    for (size_t i = 0; i < design->shape_count; i++) {
        const sf_cylinder *found = &shape_of(design->elements[i].id)->cylinder;
        ck_assert_double_lt(from_nearer_end(found, design->shapes[i].cylinder.start), 0.035);
        ck_assert_double_lt(from_nearer_end(found, design->shapes[i].cylinder.end), 0.035);
    }
}
END_TEST

START_TEST(the_rims_of_two_spools_do_not_make_the_valve_that_was_left_out_between_them) {
    for (int copy = 0; copy < 2; copy++) {
        plant_add_pipe(copy ? built : design, "a", (sf_vec3){0, 0, 0}, (sf_vec3){0.6 + 0.003 * copy, 0, 0}, DN100);
        plant_add_pipe(copy ? built : design, "b", (sf_vec3){0.8 - 0.003 * copy, 0, 0}, (sf_vec3){1.3, 0, 0}, DN100);
    }
    plant_add_pipe(design, "valve", (sf_vec3){0.6, 0, 0}, (sf_vec3){0.8, 0, 0}, DN80);
    for (size_t i = 0; i < built->shape_count; i++) sample_shape(&set, &built->shapes[i], SPACING / 2);
    reconstruct();
    expect_status("valve", SF_NOT_FOUND);
    ck_assert_uint_eq(model->shape_count, 2);
    ck_assert_double_lt(from_nearer_end(&shape_of("a")->cylinder, (sf_vec3){0.6, 0, 0}), 0.01);
    ck_assert_double_lt(from_nearer_end(&shape_of("b")->cylinder, (sf_vec3){0.8, 0, 0}), 0.01);
}
END_TEST

START_TEST(a_rigid_bent_tube_is_a_run_unless_its_class_says_what_it_is) {
    add_route(built, "a", (sf_vec3){0, 0, 0}, DN80);
    ck_assert_int_eq(sf_model_add_element(design, (sf_element){.id = "tube", .class_name = _i ? "IfcRailing" : NULL}),
                     SF_OK);
    for (size_t i = 0; i < built->shape_count; i++) plant_add(design, "tube", built->shapes[i]);
    reconstruct();
    expect_status("tube", SF_AS_DESIGNED);
    ck_assert_uint_eq(model->run_count, _i ? 0 : 1);
    if (model->run_count) ck_assert_uint_eq(model->runs->shapes.count, 5);
}
END_TEST

START_TEST(a_return_bend_of_two_elbows_keeps_both) {
    for (int copy = 0; copy < 2; copy++) {
        sf_model *plant = copy ? built : design;
        double z = copy * 0.1 * _i;
        plant_add_pipe(plant, "u in", (sf_vec3){-1, -0.2, z}, (sf_vec3){0, -0.2, z}, DN100);
        plant_add(plant, "u first",
                  (sf_shape){.type = SF_TORUS, .torus = {{0, 0, z}, {0, 0, 1}, 0.2, DN100, {0, -1, 0}, 90}});
        plant_add(plant, "u second",
                  (sf_shape){.type = SF_TORUS, .torus = {{0, 0, z}, {0, 0, 1}, 0.2, DN100, {1, 0, 0}, 90}});
        plant_add_pipe(plant, "u out", (sf_vec3){0, 0.2, z}, (sf_vec3){-1, 0.2, z}, DN100);
        add_route(plant, "a", (sf_vec3){0, 0, 1}, DN80);
    }
    reconstruct();
    expect_status("u", _i ? SF_MOVED : SF_AS_DESIGNED);
    ck_assert_double_eq_tol(shape_of("u second")->torus.sweep_deg, 90, 3);
    ck_assert_uint_eq(model->run_count, 2);
}
END_TEST

START_TEST(the_prior_finds_a_pipe_that_is_too_sparse_to_segment_but_invents_none) {
    plant_add_panel(built, "floor", (sf_vec3){-1, -1, 0}, (sf_vec3){2, 0, 0}, (sf_vec3){0, 2, 0});
    scan();
    plant_add_panel(design, "floor", (sf_vec3){-1, -1, 0}, (sf_vec3){2, 0, 0}, (sf_vec3){0, 2, 0});
    plant_add_pipe(design, "thin", (sf_vec3){0, 0, 0.5}, (sf_vec3){0.6, 0, 0.5}, 0.01);
    sample_shape(&set, &design->shapes[1], 0.05);
    plant_add_pipe(design, "x through the floor", (sf_vec3){0.5, 0.5, -0.3}, (sf_vec3){0.5, 0.5, 0.3}, DN100);
    plant_add_pipe(design, "x on the floor", (sf_vec3){-0.8, -0.5, DN100}, (sf_vec3){0.8, -0.5, DN100}, DN100);
    plant_add_pipe(design, "x in clutter", (sf_vec3){-0.7, 0.5, 0.5}, (sf_vec3){-0.3, 0.5, 0.5}, DN100);
    for (int k = 0; k < 3000; k++) {
        double x = sf_rng_uniform(&set.rng), y = sf_rng_uniform(&set.rng);
        add_point(&set, (sf_vec3){-0.7 + 0.4 * x, 0.35 + 0.3 * y, 0.35 + 0.3 * sf_rng_uniform(&set.rng)});
    }
    reconstruct();
    expect_status("thin", SF_AS_DESIGNED);
    expect_status("x", SF_NOT_FOUND);
}
END_TEST

/* A partition and a ramp, each of which has points along its edge that also suit the floor. */
START_TEST(a_plane_that_meets_a_designed_one_is_not_taken_for_its_rim) {
    double slope = _i % 2 ? 0.08 : SF_PI / 2;
    set.rng = sf_rng_stream(3, _i);
    for (int copy = 0; copy < 2; copy++)
        plant_add_panel(copy ? built : design, "floor", (sf_vec3){-1, -1, 0}, (sf_vec3){2, 0, 0}, (sf_vec3){0, 2, 0});
    plant_add_panel(built, "new", (sf_vec3){-0.4, _i % 2, _i % 2 ? 0 : 0.01}, (sf_vec3){0.8, 0, 0},
                    (sf_vec3){0, cos(slope), sin(slope)});
    for (size_t i = 0; i < built->shape_count; i++) sample_shape(&set, &built->shapes[i], 3 * SPACING);
    add_point(&set, (sf_vec3){0, 0, 0.0012});
    reconstruct();
    ck_assert_uint_eq(model->shape_count, 2);
    ck_assert_double_eq_tol(fabs(model->shapes[1].plane.normal.z), cos(slope), 0.001);
}
END_TEST

START_TEST(stations_tell_what_is_absent_from_what_is_hidden) {
    for (int copy = 0; copy < 2; copy++) {
        plant_add_panel(copy ? built : design, "wall", (sf_vec3){-1.2, 3, 0}, (sf_vec3){2.4, 0, 0}, (sf_vec3){0, 0, 1});
        plant_add_panel(copy ? built : design, "screen", (sf_vec3){0.1, 1, 0}, (sf_vec3){0.6, 0, 0},
                        (sf_vec3){0, 0, 1});
    }
    plant_add_pipe(design, "absent", (sf_vec3){-0.4, 2, 0.3}, (sf_vec3){-0.4, 2, 0.7}, DN80);
    plant_add_pipe(design, "occluded", (sf_vec3){0.6, 2, 0.3}, (sf_vec3){0.6, 2, 0.7}, DN80);
    plant_add_pipe(design, "outside_scan", (sf_vec3){0, -2, 0.3}, (sf_vec3){0, -2, 0.7}, DN80);
    options.fit.stations = &(sf_vec3){0, 0, 0.5};
    options.fit.station_count = 1;
    reconstruct();
    for (size_t i = 2; i < 5; i++) ck_assert_str_eq(model->report[i].reason, model->report[i].element.id);
}
END_TEST

START_TEST(a_pipe_that_may_have_moved_out_of_a_region_is_not_absent) {
    for (int copy = 0; copy < 2; copy++) {
        plant_add_panel(copy ? built : design, "wall", (sf_vec3){-1.5, 3, 0}, (sf_vec3){3, 0, 0}, (sf_vec3){0, 0, 1});
        plant_add_panel(copy ? built : design, "post", (sf_vec3){1, 1, 0}, (sf_vec3){0.3, 0, 0}, (sf_vec3){0, 0, 1});
    }
    plant_add_pipe(design, "absent", (sf_vec3){-0.4, 2, 0.3}, (sf_vec3){-0.4, 2, 0.7}, DN80);
    plant_add_pipe(design, "outside_scan", (sf_vec3){-0.2, 1.1, 0.4}, (sf_vec3){-0.2, 1.1, 0.6}, DN80);
    region = &(sf_region){{0, 2, 0.5}, {4, 2.2, 3}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    options.fit.stations = &(sf_vec3){0, 0, 0.5};
    options.fit.station_count = 1;
    reconstruct();
    for (size_t i = 2; i < 4; i++) ck_assert_str_eq(model->report[i].reason, model->report[i].element.id);
}
END_TEST

START_TEST(a_moved_pipe_is_matched_though_the_rest_of_its_run_was_not_scanned) {
    static const sf_vec3 DRAWN[] = {{0, 0, 0.5}, {1.5, 0, 0.5}, {1.5, 0, 4}, {1.5, 2, 4}, {4, 2, 4}};
    plant_add_run(design, "a", DRAWN, 5, DN80);
    plant_add_pipe(built, "a0", (sf_vec3){0, 0.15, 0.5}, (sf_vec3){1.2, 0.15, 0.5}, DN80);
    for (int copy = 0; copy < 2; copy++) /* keeps the move from being a common shift */
        add_route(copy ? built : design, "b", (sf_vec3){-0.5, -3, 0}, DN100);
    reconstruct();
    ck_assert_int_eq(row("a0")->status, SF_MOVED);
    ck_assert_double_eq_tol(row("a0")->offset, 0.15, 0.002);
}
END_TEST

START_TEST(a_reducer_that_has_slid_with_its_run_is_resized_only_if_it_is) {
    static const sf_vec3 SHIFTS[] = {{0.05, 0.06, 0}, {-0.08, 0.06, 0}, {0.05, 0, 0}, {-0.08, 0, 0}};
    bool resized = _i % 2;
    for (int copy = 0; copy < 2; copy++) {
        sf_model *plant = copy ? built : design;
        double x = SHIFTS[_i / 2].x * copy, y = SHIFTS[_i / 2].y * copy, scale = copy && resized ? 1.3 : 1;
        sf_vec3 wide = {x + 0.7, y, 0}, narrow = {x + 0.85, y, 0};
        plant_add_pipe(plant, "a", (sf_vec3){x, y, 0}, wide, scale * DN100);
        plant_add(plant, "b", (sf_shape){.type = SF_CONE, .cone = {wide, narrow, scale * DN100, scale * 0.03015}});
        plant_add_pipe(plant, "c", narrow, (sf_vec3){x + 1.5, y, 0}, scale * 0.03015);
        add_route(plant, "d", (sf_vec3){0, -3, 0}, DN80);
    }
    reconstruct();
    ck_assert_int_eq(row("b")->status, resized ? SF_RESIZED : SF_MOVED);
}
END_TEST

START_TEST(a_hidden_elbow_of_a_run_that_has_moved_is_not_absent) {
    static const sf_vec3 DRAWN[] = {{-0.9, 2, 0.5}, {0, 2, 0.5}, {0, 2, 1.4}},
                         BUILT[] = {{-0.7, 2, 0.3}, {0.2, 2, 0.3}, {0.2, 2, 1.2}};
    plant_add_run(design, "a", DRAWN, 3, 0.03);
    plant_add_run(built, "a", BUILT, 3, 0.03);
    for (int copy = 0; copy < 2; copy++) {
        sf_model *plant = copy ? built : design;
        plant_add_panel(plant, "wall", (sf_vec3){-1, 3, 0}, (sf_vec3){1.6, 0, 0}, (sf_vec3){0, 0, 1.4});
        plant_add_panel(plant, "screen", (sf_vec3){0.07, 1.7, 0.2}, (sf_vec3){0.2, 0, 0}, (sf_vec3){0, 0, 0.24});
        add_route(plant, "b", (sf_vec3){2, -1, 0}, DN80); /* keeps the move from being a common shift */
    }
    for (size_t i = 0; i < built->shape_count; i++)
        if (built->shapes[i].type != SF_TORUS) sample_shape(&set, &built->shapes[i], SPACING);
    options.fit.stations = &(sf_vec3){0, 0, 0.5};
    options.fit.station_count = 1;
    reconstruct();
    expect_status("a0", SF_MOVED);
    ck_assert_str_eq(row("a1")->reason, "occluded");
}
END_TEST

/* One station's grid of rays, in a room with a bush, whose points form no surface. */
START_TEST(what_is_too_sparse_or_rough_to_be_a_shape_still_hides_what_is_behind_it) {
    enum { COLUMNS = 400, ROWS = 150 };
    plant_add_panel(design, "wall", (sf_vec3){-4, 4, -0.4}, (sf_vec3){8, 0, 0}, (sf_vec3){0, 0, 0.8});
    for (int k = 0; k < COLUMNS * ROWS; k++) {
        int level = k / COLUMNS;
        double azimuth = 2 * SF_PI * (k % COLUMNS) / COLUMNS, elevation = 2 * SF_PI * (level - ROWS / 2.0) / COLUMNS;
        sf_vec3 ray = {cos(elevation) * sin(azimuth), cos(elevation) * cos(azimuth), sin(elevation)};
        double range = 1 / fmax(fmax(fabs(ray.x), fabs(ray.y)) / 4, fabs(ray.z) / 0.4);
        bool on_bush = ray.y > 0.99;
        add_point(&set, sf_scale(ray, on_bush ? 2.8 + 0.5 * sf_rng_uniform(&set.rng)
                                              : range + 0.001 * sf_rng_normal(&set.rng)));
    }
    plant_add_pipe(design, "behind", (sf_vec3){0.05, 3.5, -0.2}, (sf_vec3){0.05, 3.5, 0.2}, 0.03);
    plant_add_pipe(design, "beside", (sf_vec3){1.5, 3.5, -0.2}, (sf_vec3){1.5, 3.5, 0.2}, 0.03);
    options.fit.stations = &(sf_vec3){0, 0, 0};
    options.fit.station_count = 1;
    reconstruct();
    ck_assert_str_eq(row("behind")->reason, "occluded");
    ck_assert_str_eq(row("beside")->reason, "absent");
}
END_TEST

START_TEST(a_lid_that_was_seen_at_a_glance_still_hides_what_is_under_it) {
    for (int copy = 0; copy < 2; copy++) {
        plant_add_panel(copy ? built : design, "wall", (sf_vec3){-0.5, 6, -1}, (sf_vec3){1, 0, 0},
                        (sf_vec3){0, 0, 1.5});
        plant_add_panel(copy ? built : design, "post", (sf_vec3){1, 1, -1}, (sf_vec3){0.3, 0, 0}, (sf_vec3){0, 0, 1});
    }
    scan();
    for (int row = 0; row < 20; row++)
        for (int k = -25; k <= 25; k++)
            add_point(&set, (sf_vec3){0.012 * k, 2 + 0.07 * row, 0.001 * sf_rng_normal(&set.rng)});
    plant_add_pipe(design, "under", (sf_vec3){0, 4, -0.2}, (sf_vec3){0, 4, -0.06}, 0.02);
    options.fit.stations = &(sf_vec3){0, 0, 0.3};
    options.fit.station_count = 1;
    reconstruct();
    ck_assert_str_eq(row("under")->reason, "occluded");
}
END_TEST

START_TEST(an_element_of_several_shapes_moves_as_one) {
    for (int copy = 0; copy < 2; copy++) {
        sf_model *plant = copy ? built : design;
        plant_add_pipe(plant, "valve", (sf_vec3){0, 0, 0}, (sf_vec3){0.4, 0, 0}, 0.07);
        plant_add_pipe(plant, "valve", (sf_vec3){0.2, 0, 0.07}, (sf_vec3){0.2, 0, 0.3}, 0.03);
        plant_add(plant, "valve", (sf_shape){.type = SF_SPHERE, .sphere = {{0.2, 0, 0.36}, 0.06}});
        plant_add_panel(plant, "valve", (sf_vec3){0, -0.1, -0.12}, (sf_vec3){0.4, 0, 0}, (sf_vec3){0, 0.2, 0});
    }
    move_all(built, sf_motion_about((sf_vec3){0, 0, 0}, (sf_vec3){0.05, 0.03, 0.08}, (sf_vec3){0.1, -0.07, 0.05}));
    reconstruct();
    expect_status("valve", SF_MOVED);
    ck_assert_uint_eq(row("valve")->shapes.count, 4);
    const sf_shape *body = shape_of("valve"), *knob = &model->shapes[row("valve")->shapes.items[2]];
    ck_assert_double_lt(sf_distance(body->cylinder.start, built->shapes[0].cylinder.start), 0.001);
    ck_assert_double_eq_tol(sf_distance(body->cylinder.start, knob->sphere.center), hypot(0.2, 0.36), 1e-9);
    ck_assert_uint_eq(model->run_count, 0);
}
END_TEST

START_TEST(a_hidden_face_does_not_take_a_parallel_plane_nearby) {
    plant_add(design, "cabinet",
              (sf_shape){.type = SF_CUBOID, .cuboid = {.size = {0.6, 0.4, 0.1}, .rotation = SF_NO_MOTION.rotation}});
    plant_add_panel(built, "top", (sf_vec3){-0.3, -0.2, 0.05}, (sf_vec3){0.6, 0, 0}, (sf_vec3){0, 0.4, 0});
    plant_add_panel(built, "front", (sf_vec3){-0.3, -0.2, -0.05}, (sf_vec3){0.6, 0, 0}, (sf_vec3){0, 0, 0.1});
    plant_add_panel(built, "shelf", (sf_vec3){-0.1, -0.1, -0.07}, (sf_vec3){0.2, 0, 0}, (sf_vec3){0, 0.2, 0});
    reconstruct();
    expect_status("cabinet", SF_AS_DESIGNED);
    ck_assert_uint_eq(model->shape_count, 2);
    ck_assert_double_eq(shape_of("cabinet")->cuboid.size[2], 0.1);
    ck_assert_int_eq(shape_of("cabinet")->cuboid.size_status[2], SF_EDGE_INFERRED);
}
END_TEST

START_TEST(a_face_inside_a_fitting_does_not_take_the_lid_on_its_end) {
    for (int copy = 0; copy < 2; copy++) {
        sf_model *plant = copy ? built : design;
        plant_add_pipe(plant, "tee", (sf_vec3){0, 0, 0}, (sf_vec3){0.4, 0, 0}, 0.1);
        plant_add_pipe(plant, "tee", (sf_vec3){0.2, 0, 0.1}, (sf_vec3){0.2, 0, 0.25}, 0.06);
        plant_add_panel(plant, "tee", (sf_vec3){copy ? 0.4 : 0.37, -0.1, -0.1}, (sf_vec3){0, 0.2, 0},
                        (sf_vec3){0, 0, 0.2});
    }
    reconstruct();
    expect_status("tee", SF_AS_DESIGNED);
}
END_TEST

START_TEST(a_designed_cuboid_comes_back_as_one) {
    static const sf_verdict DUE[] = {SF_AS_DESIGNED, SF_MOVED, SF_RESIZED};
    sf_shape box = {.type = SF_CUBOID,
                    .cuboid = {.size = {0.6, 0.4, 0.5}, .rotation = sf_frame_about((sf_vec3){0, 0.6, 0.8})}};
    plant_add(design, "cabinet", box);
    if (DUE[_i] == SF_MOVED) box.cuboid.center = (sf_vec3){0.08, 0.03, -0.05};
    if (DUE[_i] == SF_RESIZED) box.cuboid.size[0] = 0.7;
    plant_add(built, "cabinet", box);
    reconstruct();
    expect_status("cabinet", DUE[_i]);
    ck_assert_uint_eq(model->shape_count, 1);
    ck_assert_int_eq(model->shapes->type, SF_CUBOID);
    ck_assert_double_lt(sf_distance(model->shapes->cuboid.center, box.cuboid.center), 0.001);
    for (int k = 0; k < 3; k++) ck_assert_double_eq_tol(model->shapes->cuboid.size[k], box.cuboid.size[k], 0.001);
    ck_assert_uint_gt(model->shapes->points, 0.95 * set.count);
}
END_TEST

static void build_as_designed(void) {
    for (int copy = 0; copy < 2; copy++) {
        add_route(copy ? built : design, "a", (sf_vec3){0, 0, 0}, DN100);
        plant_add_pipe(copy ? built : design, "b", (sf_vec3){0, 0.5, -0.4}, (sf_vec3){0, 0.5, 0.6}, DN80);
    }
}

START_TEST(a_prior_in_another_frame_fails_until_it_is_aligned) {
    sf_motion away = sf_motion_about((sf_vec3){0, 0, 0}, (sf_vec3){0.4 * _i, -0.9 * _i, 2}, (sf_vec3){1e5, -40, 7});
    build_as_designed();
    move_all(design, away);
    ck_assert_int_eq(reconstruct_on(2, &model), SF_NO_FIT);
    ck_assert_ptr_nonnull(strstr(message, "different frames"));
    options.align = true;
    reconstruct();
    expect_status("", SF_AS_DESIGNED);
    ck_assert_double_lt(sf_distance(sf_move(&model->transform, sf_move(&away, ROUTE[3])), ROUTE[3]), 0.001);
    sf_motion rough = sf_motion_about(ROUTE[1], (sf_vec3){0.02, 0, 0.04}, (sf_vec3){0.1, 0.05, 0});
    options.transform = sf_compose(&rough, &model->transform);
    reconstruct();
    expect_status("", SF_AS_DESIGNED);
    options.transform = sf_motion_inverse(&away);
    options.align = false;
    reconstruct();
    expect_status("", SF_AS_DESIGNED);
}
END_TEST

START_TEST(a_wrong_datum_shows_as_a_common_shift) {
    sf_vec3 shift = {0.12, -0.2, 0.15};
    build_as_designed();
    move_all(built, sf_translation(shift));
    reconstruct();
    expect_status("", SF_MOVED);
    ck_assert_double_lt(sf_distance(model->common_shift, shift), 0.001);
    ck_assert_double_lt(sf_norm(model->transform.translation), 1e-9);
}
END_TEST

START_TEST(a_prior_is_converted_to_the_units_of_the_cloud) {
    build_as_designed();
    for (size_t i = 0; i < design->shape_count; i++) sf_shape_scale(&design->shapes[i], 1000);
    ck_assert_int_eq(reconstruct_on(2, &model), SF_NO_FIT);
    ck_assert_ptr_nonnull(strstr(message, "Check the `units`"));
    design->units = SF_UNIT_MM;
    reconstruct();
    expect_status("", SF_AS_DESIGNED);
}
END_TEST

START_TEST(a_stopped_job_reports_only_what_it_has_checked) {
    build_as_designed();
    plant_add_pipe(design, "gone", (sf_vec3){3, 0, 0}, (sf_vec3){3, 1, 0}, DN80);
    stopped = _i;
    options.time_limit_s = _i ? 0 : 1e-9;
    reconstruct();
    ck_assert(model->partial);
    expect_status("b", SF_AS_DESIGNED);
    expect_status("gone", SF_NOT_CHECKED);
}
END_TEST

START_TEST(points_that_form_no_surface_give_an_empty_model) {
    for (int k = 0; k < 2 + 8 * _i; k++) add_point(&set, (sf_vec3){0.01 * k, 0, 0});
    reconstruct();
    ck_assert_uint_eq(model->shape_count, 0);
    plant_add_pipe(design, "a", (sf_vec3){0, 0, 0}, (sf_vec3){1, 0, 0}, DN80);
    sf_model *other = NULL;
    ck_assert_int_eq(reconstruct_on(1, &other), SF_NO_FIT);
}
END_TEST

START_TEST(the_thread_count_changes_nothing) {
    build_as_designed();
    add_route(design, "c", (sf_vec3){0, 0, 1}, DN80);
    add_route(built, "c", (sf_vec3){0.1, 0, 1.1}, DN80);
    sf_model *other = NULL;
    ck_assert_int_eq(reconstruct_on(1, &model), SF_OK);
    ck_assert_int_eq(reconstruct_on(5, &other), SF_OK);
    ck_assert_mem_eq(model->labels, other->labels, set.count * sizeof *model->labels);
    ck_assert_double_eq(model->energy.total, other->energy.total);
    for (size_t i = 0; i < model->report_count; i++)
        ck_assert_double_eq(model->report[i].offset, other->report[i].offset);
    expect_status("c", SF_MOVED);
    sf_model_free(other);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, stop);
    tcase_add_loop_test(tests, a_run_is_in_order_and_its_pipes_end_at_their_fittings, 0, 3);
    tcase_add_loop_test(tests, a_branch_makes_a_tee_and_ends_on_the_centre_line_of_its_main, 0, 3);
    tcase_add_test(tests, pipes_that_only_pass_each_other_are_not_connected);
    tcase_add_loop_test(tests, a_reducer_joins_two_sizes, 0, 2);
    tcase_add_loop_test(tests, the_bore_seen_at_an_open_end_does_not_continue_the_pipe, 0, 2);
    tcase_add_test(tests, a_pipe_goes_on_through_a_shadow_and_a_valve);
    tcase_add_loop_test(tests, each_element_gets_its_status, 0, 2);
    tcase_add_test(tests, a_rack_that_moved_by_its_spacing_is_matched_run_by_run);
    tcase_add_loop_test(tests, spools_in_line_keep_their_own_ids, 0, 2);
    tcase_add_loop_test(tests, a_spool_does_not_grow_over_those_in_line_with_it, 0, 2);
    tcase_add_test(tests, the_rims_of_two_spools_do_not_make_the_valve_that_was_left_out_between_them);
    tcase_add_loop_test(tests, a_rigid_bent_tube_is_a_run_unless_its_class_says_what_it_is, 0, 2);
    tcase_add_loop_test(tests, a_return_bend_of_two_elbows_keeps_both, 0, 2);
    tcase_add_test(tests, the_prior_finds_a_pipe_that_is_too_sparse_to_segment_but_invents_none);
    tcase_add_loop_test(tests, a_plane_that_meets_a_designed_one_is_not_taken_for_its_rim, 0, 8);
    tcase_add_test(tests, stations_tell_what_is_absent_from_what_is_hidden);
    tcase_add_test(tests, a_pipe_that_may_have_moved_out_of_a_region_is_not_absent);
    tcase_add_test(tests, a_moved_pipe_is_matched_though_the_rest_of_its_run_was_not_scanned);
    tcase_add_loop_test(tests, a_reducer_that_has_slid_with_its_run_is_resized_only_if_it_is, 0, 8);
    tcase_add_test(tests, a_hidden_elbow_of_a_run_that_has_moved_is_not_absent);
    tcase_add_test(tests, what_is_too_sparse_or_rough_to_be_a_shape_still_hides_what_is_behind_it);
    tcase_add_test(tests, a_lid_that_was_seen_at_a_glance_still_hides_what_is_under_it);
    tcase_add_test(tests, an_element_of_several_shapes_moves_as_one);
    tcase_add_test(tests, a_hidden_face_does_not_take_a_parallel_plane_nearby);
    tcase_add_test(tests, a_face_inside_a_fitting_does_not_take_the_lid_on_its_end);
    tcase_add_loop_test(tests, a_designed_cuboid_comes_back_as_one, 0, 3);
    tcase_add_loop_test(tests, a_prior_in_another_frame_fails_until_it_is_aligned, 0, 2);
    tcase_add_test(tests, a_wrong_datum_shows_as_a_common_shift);
    tcase_add_test(tests, a_prior_is_converted_to_the_units_of_the_cloud);
    tcase_add_loop_test(tests, a_stopped_job_reports_only_what_it_has_checked, 0, 2);
    tcase_add_loop_test(tests, points_that_form_no_surface_give_an_empty_model, 0, 2);
    tcase_add_test(tests, the_thread_count_changes_nothing);
}
