#include <stdlib.h>
#include <string.h>

#include "core/segment/scene.h"
#include "core/segment/steps.h"
#include "tests/support/suite.h"
#include "tests/support/surfaces.h"

static const double NOISE = 0.001;

static point_set set;
static sf_task *task;
static sf_cloud *cloud;
static sf_scene scene;
static sf_partition *const partition = &scene.partition;

/* A scene of one square metre of the plane z = 0, all clutter. */
static void start(void) {
    set = (point_set){.rng = sf_rng_stream(1, 0), .noise = NOISE};
    add_panel(&set, (sf_vec3){0, 0, 0}, (sf_vec3){1, 0, 0}, (sf_vec3){0, 1, 0}, 9000);
    task = sf_task_new(NULL);
    ck_assert_int_eq(sf_cloud_from_points(task, set.points, set.count, &cloud), SF_OK);
    ck_assert_int_eq(sf_scene_prepare(task, cloud, NOISE, 1, &scene), SF_OK);
}

static void stop(void) {
    sf_scene_release(&scene);
    sf_cloud_free(cloud);
    sf_task_free(task);
    free(set.points);
}

static sf_vec3 position_of(size_t point) {
    return sf_add(sf_graph_point(partition->graph, point), cloud->origin);
}

static void add_surface(sf_shape_type type, sf_vec3 origin, double radius) {
    sf_surface surface = {type, sf_sub(origin, cloud->origin), {0, 0, 1}, {radius}};
    ck_assert_int_eq(sf_partition_add(partition, &surface, NOISE), SF_OK);
}

START_TEST(contacts_that_are_kept_are_those_that_listing_afresh_gives) {
    enum { SIDE = 8, TILES = SIDE * SIDE };
    for (int tile = 0; tile < TILES; tile++) add_surface(SF_PLANE, (sf_vec3){0, 0, 0}, 0);
    for (size_t i = 0; i < partition->graph->count; i++)
        partition->labels[i] = SIDE * (int)(0.99 * SIDE * position_of(i).x) + (int)(0.99 * SIDE * position_of(i).y);
    ck_assert_int_eq(sf_partition_regroup(partition), SF_OK);
    ck_assert_int_eq(sf_list_contacts(partition), SF_OK);

    sf_rng rng = sf_rng_stream(2, (uint64_t)_i);
    sf_patch *giver = &partition->patches[sf_rng_below(&rng, TILES)];
    sf_patch_give_away(partition, giver, _i % 2 ? giver->contacts[0].patch : SF_CLUTTER);
    ck_assert_int_eq(sf_partition_regroup_shrunk(partition), SF_OK);
    ck_assert_uint_eq(partition->count, TILES - 1);
    size_t known = 0;
    for (size_t p = 0; p < partition->count; p++) known += partition->patches[p].contacts_known;
    ck_assert_uint_gt(known, TILES / 2);
    ck_assert_int_eq(sf_list_contacts(partition), SF_OK);

    sf_patch *kept = memcpy(malloc(TILES * sizeof *kept), partition->patches, partition->count * sizeof *kept);
    ck_assert_int_eq(sf_partition_regroup(partition), SF_OK);
    ck_assert_int_eq(sf_list_contacts(partition), SF_OK);
    for (size_t p = 0; p < partition->count; p++) {
        ck_assert_int_eq(kept[p].contact_count, partition->patches[p].contact_count);
        ck_assert_mem_eq(kept[p].contacts, partition->patches[p].contacts,
                         (size_t)kept[p].contact_count * sizeof(sf_contact));
    }
    free(kept);
}
END_TEST

START_TEST(a_curved_patch_is_dropped_only_if_it_lies_within_the_noise_of_its_plane) {
    sf_vec3 middle = {0.5, 0.5, 0};
    add_surface(SF_PLANE, (sf_vec3){0, 0, _i ? 10 * NOISE : 0}, 0);
    add_surface(SF_SPHERE, (sf_vec3){0.5, 0.5, 2}, 2);
    for (size_t i = 0; i < partition->graph->count; i++)
        partition->labels[i] = sf_distance(position_of(i), middle) < 0.08;
    ck_assert_int_eq(sf_partition_regroup(partition), SF_OK);
    ck_assert_int_eq(sf_drop_specks(partition), SF_OK);
    ck_assert_uint_eq(partition->count, _i ? 2 : 1);
}
END_TEST

/* Among planes that are spread through the noise, every point finds one nearer than the true one. */
START_TEST(a_large_plane_is_not_shared_out_among_scraps) {
    enum { SCRAPS = 5 };
    add_surface(SF_PLANE, (sf_vec3){0, 0, 0}, 0);
    for (size_t i = 0; i < partition->graph->count; i++) partition->labels[i] = 0;
    for (int scrap = 1; scrap <= SCRAPS; scrap++) {
        sf_vec3 middle = {scrap / (SCRAPS + 1.0), 0.5, (scrap - (SCRAPS + 1) / 2.0) * NOISE};
        add_surface(SF_PLANE, middle, 0);
        for (size_t i = 0; i < partition->graph->count; i++) {
            sf_vec3 at = position_of(i);
            if (sf_distance(at, middle) > 0.07) continue;
            partition->labels[i] = scrap;
            partition->graph->points[i].at[2] = (float)(middle.z - cloud->origin.z);
        }
    }
    ck_assert_int_eq(sf_partition_regroup(partition), SF_OK);
    uint32_t points = partition->patches[0].count;
    ck_assert_int_eq(sf_prune(partition), SF_OK);
    ck_assert_double_eq_tol(partition->patches[0].surface.origin.z + cloud->origin.z, 0, NOISE / 10);
    ck_assert_uint_ge(partition->patches[0].count, points);
}
END_TEST

START_TEST(a_large_plane_takes_a_scrap_that_lies_in_it) {
    for (int patch = 0; patch < 2; patch++) add_surface(SF_PLANE, (sf_vec3){0, 0, 0}, 0);
    for (size_t i = 0; i < partition->graph->count; i++) partition->labels[i] = position_of(i).x < 0.1;
    ck_assert_int_eq(sf_partition_regroup(partition), SF_OK);
    ck_assert_int_eq(sf_prune(partition), SF_OK);
    ck_assert_uint_eq(partition->count, 1);
}
END_TEST

/* As a fillet's points are, once a robust refit has found the face beside it. */
START_TEST(a_few_points_far_outside_its_band_do_not_sink_a_patch) {
    add_surface(SF_PLANE, (sf_vec3){0, 0, 0}, 0);
    for (size_t i = 0; i < partition->graph->count; i++) {
        partition->labels[i] = 0;
        if (position_of(i).x < 0.1) partition->graph->points[i].at[2] += (float)(50 * NOISE);
    }
    ck_assert_int_eq(sf_partition_regroup(partition), SF_OK);
    ck_assert_int_eq(sf_prune(partition), SF_OK);
    ck_assert_uint_eq(partition->count, 1);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, stop);
    tcase_add_loop_test(tests, contacts_that_are_kept_are_those_that_listing_afresh_gives, 0, 8);
    tcase_add_loop_test(tests, a_curved_patch_is_dropped_only_if_it_lies_within_the_noise_of_its_plane, 0, 2);
    tcase_add_test(tests, a_large_plane_is_not_shared_out_among_scraps);
    tcase_add_test(tests, a_few_points_far_outside_its_band_do_not_sink_a_patch);
    tcase_add_test(tests, a_large_plane_takes_a_scrap_that_lies_in_it);
}
