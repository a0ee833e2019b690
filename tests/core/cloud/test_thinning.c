/* Thinning, and the check of a cloud's width, through the runner that all fits share. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/quantile.h"
#include "core/base/rng.h"
#include "core/cloud/site.h"
#include "core/cloud/winnow.h"
#include "core/model/fit.h"
#include "tests/support/import.h"
#include "tests/support/suite.h"

enum { POINTS = 120000, POINT_BYTES = 200 };
static const double NOISE = 0.002;
static sf_vec3 points[POINTS];
static imported file;
static char message[SF_MESSAGE_SIZE];

/* Two tiles of a square metre in the plane z = 0, taking turns, the second `gap` along x. Every hundredth point is
 * clutter above them, and the first is missing. */
static void two_tiles(double gap) {
    sf_rng rng = sf_rng_stream(5, 0);
    for (int i = 0; i < POINTS; i++)
        points[i] = (sf_vec3){sf_rng_uniform(&rng) + (i % 2) * gap, sf_rng_uniform(&rng),
                              NOISE * (i % 100 == 50 ? 8 : sf_rng_normal(&rng))};
    points[0].x = NAN;
}

static void import_tiles(double gap) {
    two_tiles(gap);
    file = import_points(points, POINTS, SF_UNIT_M);
}

static void release_file(void) {
    imported_free(&file);
}

static sf_cloud *load(sf_load_options options) {
    sf_task *task = sf_task_new(NULL);
    sf_cloud *cloud = NULL;
    ck_assert_int_eq(sf_cloud_load(task, &file.cache, 1, &options, &cloud), SF_OK);
    sf_task_free(task);
    return cloud;
}

static sf_load_options room_for(size_t count) {
    return (sf_load_options){.memory = count * POINT_BYTES, .point_bytes = POINT_BYTES};
}

/* A method that knows the answer: each tile is the top of a box that is wide enough to reach under the other. */
static sf_status label_tiles(sf_task *task, const sf_cloud *cloud, const void *options, sf_fit *fit) {
    (void)task, (void)options;
    sf_cuboid box = {.center = sf_sub((sf_vec3){0, 0, -1}, cloud->origin),
                     .size = {20, 20, 2},
                     .rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    fit->shapes = calloc(2, sizeof *fit->shapes);
    fit->shapes[0] = fit->shapes[1] = (sf_shape){.type = SF_CUBOID, .cuboid = box};
    fit->shape_count = 2;
    fit->noise = NOISE;
    for (size_t i = 0; i < cloud->count; i++) {
        sf_vec3 point = sf_add(cloud->origin, sf_cloud_point(cloud, i));
        fit->distances[i] = (float)fabs(point.z);
        fit->labels[i] = fabs(point.z) > 3 * NOISE ? -1 : point.x > 1.05;
        if (fit->labels[i] >= 0) fit->shapes[fit->labels[i]].cuboid.face_points[2]++;
    }
    return SF_OK;
}

static sf_status try_tiles(sf_load_options loading, const int *labels_file, int threads, sf_model **model) {
    sf_pool *pool = sf_pool_new(threads);
    sf_task *task = sf_task_new(pool);
    sf_cloud *cloud = NULL;
    sf_status status = sf_cloud_load(task, &file.cache, 1, &loading, &cloud);
    if (status == SF_OK)
        status = sf_fit_run(task, cloud, &(sf_fit_options){.labels_file = labels_file}, label_tiles, NULL, model);
    snprintf(message, sizeof message, "%s", sf_task_message(task, status));
    sf_cloud_free(cloud);
    sf_task_free(task);
    sf_pool_free(pool);
    return status;
}

static sf_model *fit_tiles(sf_load_options loading, int threads) {
    sf_model *model = NULL;
    ck_assert_int_eq(try_tiles(loading, NULL, threads, &model), SF_OK);
    return model;
}

static void assert_figures_cover_all_points(const sf_model *model, int32_t label) {
    static float distances[POINTS];
    size_t count = 0;
    double squares = 0;
    for (size_t i = 0; i < POINTS; i++)
        if (model->labels[i] == label)
            distances[count++] = (float)fabs(points[i].z), squares += points[i].z * points[i].z;
    const sf_shape *shape = &model->shapes[label];
    ck_assert(shape->points == count && shape->cuboid.face_points[2] == count);
    ck_assert_double_eq_tol(shape->rms, sqrt(squares / (double)count), 1e-5 * NOISE);
    ck_assert_double_eq_tol(shape->p85, sf_quantile(distances, count, 0.85), 1e-3 * NOISE);
}

START_TEST(a_thinned_fit_labels_all_points_as_a_full_one_does) {
    const sf_load_options WAYS[] = {{.spacing = 0.01}, {.spacing = 0.03}, room_for(POINTS / 20), room_for(POINTS - 2)};
    import_tiles(1.1);
    sf_model *full = fit_tiles((sf_load_options){0}, 1), *thinned = fit_tiles(WAYS[_i], 1),
             *threaded = fit_tiles(WAYS[_i], 3);
    ck_assert_mem_eq(thinned->labels, threaded->labels, POINTS * sizeof(int32_t));
    ck_assert(thinned->shapes[1].rms == threaded->shapes[1].rms && thinned->shapes[1].p85 == threaded->shapes[1].p85);
    size_t differences = 0;
    for (size_t i = 0; i < POINTS; i++) differences += full->labels[i] != thinned->labels[i];
    ck_assert_uint_le(differences, POINTS / 1000);
    ck_assert(thinned->points == POINTS - 1 && thinned->labels[0] == -1 && thinned->labels[50] == -1);
    assert_figures_cover_all_points(thinned, 1);
    ck_assert(full->spacing == 0 && (WAYS[_i].memory ? thinned->spacing > 0 : thinned->spacing == WAYS[_i].spacing));
    ck_assert_uint_eq(thinned->warnings.count, WAYS[_i].memory > 0);
    sf_model_free(full);
    sf_model_free(thinned);
    sf_model_free(threaded);
}
END_TEST

/* The second half of the file lies outside the region, so its pieces are never read. */
START_TEST(labels_in_a_file_keep_to_a_region) {
    static int32_t labels[POINTS];
    two_tiles(1.1);
    for (size_t i = POINTS / 2; i < POINTS; i++) points[i].y += 100;
    file = import_points(points, POINTS, SF_UNIT_M);
    sf_region region = {{1, 0.25, 0}, {4, 0.5, 1}, {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    sf_load_options loading = room_for(_i ? POINTS / 20 : POINTS / 3);
    loading.region = &region;
    FILE *output = tmpfile();
    sf_model *model = NULL;
    ck_assert_int_eq(try_tiles(loading, &(int){fileno(output)}, 2, &model), SF_OK);
    ck_assert(!model->labels && model->label_count == POINTS && (model->spacing > 0) == _i);
    ck_assert_int_eq(sf_labels_read(fileno(output), 0, POINTS, labels), SF_OK);
    size_t inside = 0, labelled = 0, strays = 0;
    for (size_t i = 0; i < POINTS; i++) {
        inside += i > 0 && points[i].y <= 0.5;
        labelled += labels[i] >= 0;
        strays += labels[i] != -1 && (points[i].y > 0.5 || labels[i] != (int32_t)(i % 2));
    }
    ck_assert(model->points == inside && model->labelled == labelled && strays == 0);
    ck_assert_uint_gt(labelled, inside * 98 / 100);
    sf_model_free(model);
    fclose(output);
}
END_TEST

/* A face of the grid lies one deviation above the surface. A point from each cube would move it half a deviation. */
START_TEST(thinning_keeps_the_spacing_and_does_not_move_a_surface) {
    const double edge = 0.62 * 0.03, height = edge / 2 - NOISE;
    two_tiles(1);
    for (size_t i = 0; i < POINTS; i++) points[i].z += height;
    file = import_points(points, POINTS, SF_UNIT_M);
    sf_cloud *thinned = load((sf_load_options){.spacing = 0.03});
    ck_assert_double_eq_tol(sqrt(2.0 / (double)thinned->count), 0.03, 0.002);
    double sum = 0, count = 0;
    for (size_t i = 0; i < thinned->count; i++)
        if (points[thinned->record[i]].z < height + 6 * NOISE)
            sum += thinned->origin.z + thinned->z[i] - height, count++;
    ck_assert_double_eq_tol(sum / count, 0, 0.1 * NOISE);
    sf_cloud_free(thinned);
}
END_TEST

/* The tiles' points are 4 mm apart. */
START_TEST(a_cloud_is_thinned_only_where_that_about_halves_it) {
    const double SPACINGS[] = {1e-12, 0.004, 0.01, 1e30};
    import_tiles(1);
    sf_cloud *cloud = load((sf_load_options){.spacing = SPACINGS[_i]});
    ck_assert(_i < 2 ? cloud->count == POINTS - 1 && cloud->spacing == 0 : cloud->count < POINTS / 2);
    sf_cloud_free(cloud);
}
END_TEST

typedef enum { TILES, IN_MILLIMETRES, TINY, FOG, ONE_LINE, DENSE_SPOT, FAR_OUT, REPEATED, LAYOUTS } layout;

static sf_vec3 laid_out(layout kind, size_t i) {
    sf_vec3 point = points[i];
    if (kind == IN_MILLIMETRES || kind == TINY) return sf_scale(point, kind == TINY ? 1e-4 : 1e3);
    if (kind == FOG) point.z *= 200;
    if (kind == ONE_LINE) point.y = point.z = 0;
    if (kind == DENSE_SPOT) return sf_scale(point, i % 10 ? 1e-3 : 1e2);
    if (kind == FAR_OUT) return sf_add(point, (sf_vec3){-32500000, 5400000, 300});
    return kind == REPEATED ? points[i % 100] : point;
}

START_TEST(any_cloud_is_thinned_to_fit_and_not_much_further) {
    enum { ROOM = POINTS / 15 };
    two_tiles(1);
    for (size_t i = 0; i < POINTS; i++) points[i] = laid_out(_i, i);
    file = import_points(points, POINTS, SF_UNIT_M);
    sf_cloud *cloud = load(room_for(ROOM)), *again = load((sf_load_options){.spacing = cloud->spacing});
    ck_assert_uint_le(cloud->count, ROOM);
    ck_assert_uint_ge(cloud->count, _i == REPEATED ? 90 : ROOM / 3);
    ck_assert_uint_eq(again->count, cloud->count);
    sf_cloud_free(again);
    sf_cloud_free(cloud);
}
END_TEST

START_TEST(too_little_memory_is_refused) {
    import_tiles(1);
    sf_model *model = NULL;
    ck_assert_int_eq(try_tiles(room_for(500), NULL, 1, &model), SF_TOO_LARGE);
    ck_assert_ptr_nonnull(strstr(message, "memory"));
}
END_TEST

START_TEST(a_table_that_starts_too_small_gives_the_same_choice) {
    import_tiles(1);
    sf_task *task = sf_task_new(NULL);
    sf_site site;
    sf_chosen chosen[2] = {0};
    ck_assert_int_eq(sf_site_open(task, &file.cache, 1, NULL, &site), SF_OK);
    for (size_t k = 0; k < 2; k++)
        ck_assert_int_eq(sf_winnow(task, &site.pieces, sf_grid_of(0.008), k * POINTS, &chosen[k]), SF_OK);
    ck_assert_mem_eq((void *)chosen[0].bits, (void *)chosen[1].bits, POINTS / 8);
    for (size_t k = 0; k < 2; k++) sf_arena_release(&chosen[k].memory);
    sf_site_release(&site);
    sf_task_free(task);
}
END_TEST

/* In both cases the thinned points are far more than 0.2 apart. */
START_TEST(the_whole_cloud_decides_whether_it_needs_units) {
    double scale = _i ? 1000 : 20;
    two_tiles(1);
    for (size_t i = 0; i < POINTS; i++) points[i] = sf_scale(points[i], scale);
    file = import_points(points, POINTS, SF_UNIT_UNKNOWN);
    sf_cloud *whole = load((sf_load_options){0}), *thinned = load((sf_load_options){.spacing = 0.05 * scale});
    ck_assert(thinned->spacing > 0 && sf_cloud_needs_units(whole) == _i && sf_cloud_needs_units(thinned) == _i);
    sf_cloud_free(thinned);
    sf_cloud_free(whole);
}
END_TEST

START_TEST(thinning_keeps_each_point_with_its_station) {
    file = import_sample("small.e57");
    sf_cloud *cloud = load((sf_load_options){0}), *thinned = load((sf_load_options){.spacing = 0.5});
    ck_assert(thinned->count < cloud->count && thinned->station_count == 3);
    for (size_t k = 0; k < 3; k++)
        for (size_t i = 0; i < thinned->count; i++)
            ck_assert_int_eq(i >= thinned->scans[k].first && i < thinned->scans[k].end,
                             thinned->record[i] >= sf_cloud_record(cloud, cloud->scans[k].first) &&
                                 thinned->record[i] <= sf_cloud_record(cloud, cloud->scans[k].end - 1));
    sf_cloud_free(thinned);
    sf_cloud_free(cloud);
}
END_TEST

START_TEST(a_cloud_too_wide_for_its_noise_is_warned_of_then_refused) {
    const double GAPS[] = {20000, 50000, 5400000}; /* float32 steps of 2 mm, 4 mm and 0.5 m */
    import_tiles(GAPS[_i]);
    sf_model *model = NULL;
    ck_assert_int_eq(try_tiles((sf_load_options){0}, NULL, 1, &model), _i == 2 ? SF_TOO_LARGE : SF_OK);
    if (model) ck_assert_uint_eq(model->warnings.count, _i);
    if (_i > 0) ck_assert_ptr_nonnull(strstr(model ? model->warnings.text[0] : message, "`region`"));
    sf_model_free(model);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, release_file);
    tcase_add_loop_test(tests, a_thinned_fit_labels_all_points_as_a_full_one_does, 0, 4);
    tcase_add_loop_test(tests, labels_in_a_file_keep_to_a_region, 0, 2);
    tcase_add_test(tests, thinning_keeps_the_spacing_and_does_not_move_a_surface);
    tcase_add_loop_test(tests, a_cloud_is_thinned_only_where_that_about_halves_it, 0, 4);
    tcase_add_loop_test(tests, any_cloud_is_thinned_to_fit_and_not_much_further, 0, LAYOUTS);
    tcase_add_test(tests, too_little_memory_is_refused);
    tcase_add_test(tests, a_table_that_starts_too_small_gives_the_same_choice);
    tcase_add_loop_test(tests, the_whole_cloud_decides_whether_it_needs_units, 0, 2);
    tcase_add_test(tests, thinning_keeps_each_point_with_its_station);
    tcase_add_loop_test(tests, a_cloud_too_wide_for_its_noise_is_warned_of_then_refused, 0, 3);
}
