#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/rng.h"
#include "tests/support/import.h"
#include "tests/support/suite.h"

enum { POINTS = 30000 };
static const sf_vec3 SURVEY = {500000.123, 5400000.456, 100};
static sf_vec3 points[POINTS];
static char message[SF_MESSAGE_SIZE];

/* A 10 m cube of them, after a stray at the origin, and with every thousandth missing. */
static void scatter_points(void) {
    sf_rng rng = sf_rng_stream(4, 0);
    for (int i = 1; i < POINTS; i++) {
        sf_vec3 local = {sf_rng_uniform(&rng), sf_rng_uniform(&rng), i % 1000 ? sf_rng_uniform(&rng) : NAN};
        points[i] = sf_add_scaled(SURVEY, local, 10);
    }
}

static sf_status load(const int *caches, size_t count, const sf_region *region, sf_cloud **cloud) {
    sf_pool *pool = sf_pool_new(3);
    sf_task *task = sf_task_new(pool);
    sf_status status = sf_cloud_load(task, caches, count, &(sf_load_options){.region = region}, cloud);
    snprintf(message, sizeof message, "%s", sf_task_message(task, status));
    sf_task_free(task);
    sf_pool_free(pool);
    return status;
}

static sf_vec3 world_point(const sf_cloud *cloud, size_t i) {
    return sf_add(cloud->origin, sf_cloud_point(cloud, i));
}

START_TEST(survey_coordinates_keep_their_micrometres_beside_a_stray) {
    scatter_points();
    imported file = import_points(points, POINTS, SF_UNIT_M);
    sf_cloud *clouds[2] = {load_imported(&file)};
    sf_task *task = sf_task_new(NULL);
    ck_assert_int_eq(sf_cloud_from_points(task, points, POINTS, &clouds[1]), SF_OK);
    for (int k = 0; k < 2; k++) {
        ck_assert(clouds[k]->count == POINTS - 29 && clouds[k]->records == POINTS);
        for (size_t i = 1; i < clouds[k]->count; i++)
            assert_near(world_point(clouds[k], i), points[clouds[k]->record[i]], 1e-6);
    }
    assert_near(clouds[0]->origin, clouds[1]->origin, 0);
    for (int k = 0; k < 2; k++) sf_cloud_free(clouds[k]);
    sf_task_free(task);
    imported_free(&file);
}
END_TEST

START_TEST(a_region_keeps_its_points_and_moves_the_origin_to_them) {
    scatter_points();
    for (int i = POINTS / 4; i < POINTS; i++) points[i].x += 300000;
    imported file = import_points(points, POINTS, SF_UNIT_M);
    sf_region region = {
        sf_add(SURVEY, (sf_vec3){5, 5, 5}), {2, 4, 6}, sf_frame_about(sf_normalize((sf_vec3){1, 2, 3}))};
    sf_cloud *cloud = NULL;
    ck_assert_int_eq(load(&file.cache, 1, &region, &cloud), SF_OK);
    size_t kept = 0;
    for (size_t i = 0; i < POINTS; i++) {
        sf_vec3 local = sf_into_frame(&region.rotation, sf_sub(points[i], region.center));
        if (!(fabs(local.x) <= 1 && fabs(local.y) <= 2 && fabs(local.z) <= 3)) continue;
        ck_assert_uint_eq(cloud->record[kept], i);
        assert_near(world_point(cloud, kept++), points[i], 1e-6);
    }
    ck_assert(kept > 100 && cloud->count == kept && cloud->records == POINTS);
    sf_cloud_free(cloud);

    region.center.z += 100;
    ck_assert_int_eq(load(&file.cache, 1, &region, &cloud), SF_BAD_INPUT);
    ck_assert_ptr_nonnull(strstr(message, "`region`"));
    imported_free(&file);
}
END_TEST

START_TEST(several_files_follow_one_another_in_the_first_unit) {
    const sf_vec3 two[] = {{NAN, 0, 0}, {1000, 2000, 3000}};
    imported metres = import_points(two, 2, SF_UNIT_M), millimetres = import_points(two, 2, SF_UNIT_MM);
    imported unknown = import_points(two, 2, SF_UNIT_UNKNOWN);
    sf_cloud *cloud = NULL;
    ck_assert_int_eq(load((int[]){metres.cache, millimetres.cache}, 2, NULL, &cloud), SF_OK);
    ck_assert(cloud->units == SF_UNIT_M && cloud->records == 4 && cloud->record[1] == 3);
    assert_near(world_point(cloud, 0), two[1], 1e-9);
    assert_near(world_point(cloud, 1), (sf_vec3){1, 2, 3}, 1e-9);
    sf_cloud_free(cloud);

    ck_assert_int_eq(load((int[]){unknown.cache, metres.cache}, 2, NULL, &cloud), SF_OK);
    ck_assert_int_eq(cloud->units, SF_UNIT_M);
    sf_cloud_free(cloud);
    ck_assert_int_eq(load((int[]){unknown.cache, millimetres.cache}, 2, NULL, &cloud), SF_BAD_INPUT);
    ck_assert_ptr_nonnull(strstr(message, "cloud 2 is in mm, and cloud 1 has no units"));
    imported_free(&metres);
    imported_free(&millimetres);
    imported_free(&unknown);
}
END_TEST

START_TEST(a_cloud_in_degrees_is_stored_but_not_loaded) {
    imported file = import_text("lat,lon,alt\n48.1,11.5,520.5\n");
    assert_imported(&file, 1, 0);
    sf_cloud *cloud = NULL;
    ck_assert_int_eq(load(&file.cache, 1, NULL, &cloud), SF_BAD_INPUT);
    ck_assert_ptr_nonnull(strstr(message, "degrees"));
    imported_free(&file);
}
END_TEST

START_TEST(any_changed_byte_or_cut_makes_a_cache_stale) {
    imported file = import_sample(_i ? "plain.txt" : "structured.npy");
    sf_task *task = sf_task_new(NULL);
    sf_cloud *cloud = NULL;
    uint64_t size = 0;
    sf_file_size(file.cache, &size);
    for (uint64_t offset = 0; offset < size; offset += 3) {
        unsigned char byte = 0;
        sf_file_read(file.cache, offset, &byte, 1);
        sf_file_write(file.cache, offset, &(unsigned char){byte ^ 1U << offset % 8}, 1);
        ck_assert_int_eq(sf_cloud_load(task, &file.cache, 1, NULL, &cloud), SF_STALE_CACHE);
        sf_file_write(file.cache, offset, &byte, 1);
    }
    sf_cloud_free(load_imported(&file));
    for (off_t left = (off_t)size - 1; left >= 0; left -= left > 100 ? 100 : 1) {
        ck_assert_int_eq(ftruncate(file.cache, left), 0);
        ck_assert_int_eq(sf_cloud_load(task, &file.cache, 1, NULL, &cloud), SF_STALE_CACHE);
    }
    sf_task_free(task);
    imported_free(&file);
}
END_TEST

START_TEST(a_page_that_never_reached_the_disk_makes_a_cache_stale) {
    static const char page[4096];
    scatter_points();
    imported file = import_points(points, POINTS, SF_UNIT_M);
    ck_assert_int_eq(sf_file_write(file.cache, 100 * sizeof page, page, sizeof page), SF_OK);
    sf_cloud *cloud = NULL;
    ck_assert_int_eq(load(&file.cache, 1, NULL, &cloud), SF_STALE_CACHE);
    imported_free(&file);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, survey_coordinates_keep_their_micrometres_beside_a_stray);
    tcase_add_test(tests, a_region_keeps_its_points_and_moves_the_origin_to_them);
    tcase_add_test(tests, several_files_follow_one_another_in_the_first_unit);
    tcase_add_test(tests, a_cloud_in_degrees_is_stored_but_not_loaded);
    tcase_add_loop_test(tests, any_changed_byte_or_cut_makes_a_cache_stale, 0, 2);
    tcase_add_test(tests, a_page_that_never_reached_the_disk_makes_a_cache_stale);
}
