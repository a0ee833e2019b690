/* Files from independent writers; samples/README.md says how each was made. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/vec.h"
#include "tests/support/import.h"
#include "tests/support/suite.h"

enum { POINTS = 20 };
static const sf_vec3 SURVEY = {500000, 5400000, 100};

static const struct {
    const char *name, *format;
    bool surveyed;
    size_t loose_end; /* bytes that may go unmissed: a last number's digits, or what follows all points */
} SAMPLES[] = {
    {"ascii.ply", "ply", false, 7},      {"binary.ply", "ply", false, 0},  {"lists.ply", "ply", false, 0},
    {"binary.ply.gz", "ply", false, 0},  {"ascii.pcd", "pcd", false, 5},   {"binary.pcd", "pcd", false, 0},
    {"compressed.pcd", "pcd", false, 0}, {"fortran.npy", "npy", false, 0}, {"structured.npy", "npy", false, 0},
    {"scan.ptx", "ptx", false, 9},       {"counted.txt", "pts", false, 1}, {"geokeys.las", "las", true, 0},
    {"extended.las", "las", true, 0},    {"small.laz", "laz", true, 5},    {"layered.laz", "laz", true, 0},
};

/* Without the library, the refusal is what there is to test. CI makes sure that it is there. */
static bool lacks_laszip(const char *name) {
    if (!strstr(name, ".laz") || dlopen("liblaszip.so.8", RTLD_NOW)) return false;
    assert_refused(import_sample(name), SF_BAD_INPUT, "install it with");
    return true;
}

START_TEST(each_sample_gives_its_points_in_order) {
    if (lacks_laszip(SAMPLES[_i].name)) return;
    imported file = import_sample(SAMPLES[_i].name);
    assert_imported(&file, POINTS, 0);
    ck_assert_str_eq(file.info.format, SAMPLES[_i].format);
    for (size_t i = 0; i < POINTS; i++)
        assert_near(file.records[i], sf_add_scaled(sample_point(i), SURVEY, SAMPLES[_i].surveyed), 1e-9);
    imported_free(&file);
}
END_TEST

static void assert_cuts_refused(const char *name, size_t loose_end, size_t step) {
    byte_string bytes = read_sample(name);
    for (size_t size = 0; size < bytes.size; size += step) {
        imported file = import_with(bytes.data, size, (sf_import_options){.intrinsics = {1, 1, 0, 0, 0}}, 1);
        bool whole = file.status == SF_OK && file.info.points == POINTS && size + loose_end >= bytes.size;
        ck_assert_msg(whole || file.status == SF_BAD_INPUT, "%s cut to %zu bytes: %s", name, size, file.message);
        imported_free(&file);
    }
    free(bytes.data);
}

START_TEST(every_cut_of_a_sample_is_refused) {
    assert_cuts_refused(SAMPLES[_i].name, SAMPLES[_i].loose_end, 1);
}
END_TEST

START_TEST(cuts_of_e57_and_png_are_refused) {
    assert_cuts_refused("depth.png", 0, 1);
    assert_cuts_refused("small.e57", 0, 7);
}
END_TEST

START_TEST(laz_chunks_come_back_in_order_at_any_thread_count) {
    if (lacks_laszip("chunks.laz")) return;
    imported file = import_sample("chunks.laz");
    assert_imported(&file, 120000, 0);
    for (int i = 0; i < 120000; i++)
        assert_near(file.records[i], sf_add(SURVEY, (sf_vec3){i / 1000.0, floor(i / 1000.0) / 1000, 0}), 1e-8);

    byte_string bytes = read_sample("chunks.laz");
    imported alone = import_with(bytes.data, bytes.size, (sf_import_options){0}, 1);
    sf_cloud *clouds[] = {load_imported(&file), load_imported(&alone)};
    assert_near(clouds[0]->origin, clouds[1]->origin, 0);
    for (int i = 0; i < 2; i++) sf_cloud_free(clouds[i]);
    free(bytes.data);
    imported_free(&alone);
    imported_free(&file);
}
END_TEST

START_TEST(a_laz_that_declares_a_billion_points_is_refused_unread) {
    byte_string bytes = read_sample("small.laz");
    const uint32_t billion = 1000000000;
    memcpy(bytes.data + 107, &billion, sizeof billion);
    assert_refused(import_with(bytes.data, bytes.size, (sf_import_options){0}, 1), SF_BAD_INPUT, "chunk table");
    memcpy(bytes.data + 227 + 54 + 12, &billion, sizeof billion); /* in one chunk */
    assert_refused(import_with(bytes.data, bytes.size, (sf_import_options){0}, 1), SF_TOO_LARGE, "500 times");
    free(bytes.data);
}
END_TEST

/* Two layers of 2 GiB add up to nothing in LASzip's 32 bits, and it then writes past its buffer. */
START_TEST(a_laz_that_breaks_laszip_is_only_refused) {
    if (lacks_laszip("layered.laz")) return;
    byte_string bytes = read_sample("layered.laz");
    uint32_t points_start, layer_sizes[9] = {0x80000000, 0x80000000};
    memcpy(&points_start, bytes.data + 96, sizeof points_start);
    memcpy(bytes.data + points_start + 8 + 34 + 4, layer_sizes, sizeof layer_sizes);
    assert_refused(import_with(bytes.data, bytes.size, (sf_import_options){0}, 1), SF_BAD_INPUT, "LASzip cannot read");
    free(bytes.data);
}
END_TEST

START_TEST(withheld_points_are_dropped) {
    static const char *const NAMES[] = {"withheld1.las", "withheld6.las", "withheld1.laz", "withheld6.laz"};
    if (lacks_laszip(NAMES[_i])) return;
    imported file = import_sample(NAMES[_i]);
    assert_imported(&file, 15, 5);
    for (size_t i = 0; i < POINTS; i++) ck_assert(!isnan(file.records[i].x) == (i % 4 > 0));
    imported_free(&file);
}
END_TEST

START_TEST(a_las_whose_count_was_never_written_says_so) {
    byte_string bytes = read_sample("withheld1.las");
    memset(bytes.data + 107, 0, 4);
    assert_refused(import_with(bytes.data, bytes.size, (sf_import_options){0}, 1), SF_BAD_INPUT, "not have finished");
    assert_refused(import_with(bytes.data, 227, (sf_import_options){0}, 1), SF_BAD_INPUT, "holds no points");
    free(bytes.data);
}
END_TEST

START_TEST(las_gives_its_units_and_coordinate_system) {
    imported file = import_sample("extended.las");
    ck_assert_int_eq(file.info.units, SF_UNIT_M);
    ck_assert_str_eq(file.info.crs, "ETRS89 / UTM zone 32N (EPSG:25832)");
    ck_assert_uint_eq(file.info.warnings.count, 0);
    imported_free(&file);
}
END_TEST

START_TEST(heights_in_metres_over_a_map_in_feet_are_converted_for_fits) {
    imported file = import_sample("geokeys.las");
    ck_assert_int_eq(file.info.units, SF_UNIT_FT);
    ck_assert_str_eq(file.info.crs, "EPSG:2992");
    sf_cloud *cloud = load_imported(&file);
    assert_near(sf_add(cloud->origin, sf_cloud_point(cloud, 0)), (sf_vec3){500000, 5399999, 102 / 0.3048}, 1e-6);
    ck_assert_ptr_nonnull(strstr(cloud->warnings.text[0], "heights are in m"));
    sf_cloud_free(cloud);
    imported_free(&file);
}
END_TEST

/* A quarter turn about z, a third of a turn about (1, 1, 1), half a turn about x, and no pose. */
static sf_vec3 e57_point(int scan, size_t i) {
    sf_vec3 p = sample_point(i), turned[] = {{-p.y, p.x, p.z}, {p.z, p.x, p.y}, {p.x, -p.y, -p.z}};
    return scan == 3 ? (sf_vec3){p.x, p.y, 2} : sf_add(turned[scan], (sf_vec3){500000 + 10 * scan, 5400000.25, 100});
}

START_TEST(e57_scans_take_their_poses) {
    imported file = import_sample("stations.e57");
    assert_imported(&file, 18058, 2002);
    const sf_vec3 *record = file.records;
    for (int scan = 0; scan < 4; scan++)
        for (size_t i = 0; i < (scan == 0 ? 20000 : POINTS); i++, record++) {
            if (scan < 2 && i % 10 == 9)
                ck_assert(isnan(record->x));
            else
                assert_near(*record, e57_point(scan, i), scan == 2 ? 1e-6 : 1e-8);
        }
    ck_assert_int_eq(file.info.units, SF_UNIT_M);
    ck_assert_str_eq(file.info.crs, "ETRS89 / UTM zone 32N (EPSG:25832)");
    imported_free(&file);
}
END_TEST

START_TEST(e57_gives_each_posed_scan_a_station) {
    imported file = import_sample("stations.e57");
    sf_cloud *cloud = load_imported(&file);
    const size_t ends[] = {0, 18000, 18018, 18038};
    ck_assert_uint_eq(cloud->station_count, 3);
    for (int i = 0; i < 3; i++) {
        assert_near(sf_add(cloud->origin, cloud->stations[i]), (sf_vec3){500000 + 10 * i, 5400000.25, 100}, 1e-8);
        ck_assert(cloud->scans[i].first == ends[i] && cloud->scans[i].end == ends[i + 1]);
    }
    sf_cloud_free(cloud);
    imported_free(&file);
}
END_TEST

START_TEST(a_flipped_bit_in_an_e57_fails_its_checksum) {
    byte_string bytes = read_sample("stations.e57");
    bytes.data[30000] ^= 1;
    assert_refused(import_with(bytes.data, bytes.size, (sf_import_options){0}, 3), SF_BAD_INPUT, "checksum");
    free(bytes.data);
}
END_TEST

START_TEST(a_depth_image_goes_through_its_camera) {
    byte_string bytes = read_sample("depth.png");
    sf_import_options options = {.intrinsics = {.fx = 500, .fy = 400, .cx = 2, .cy = 1.5}};
    imported file = import_with(bytes.data, bytes.size, options, 1);
    assert_imported(&file, 19, 1);
    ck_assert(isnan(file.records[7].x));
    assert_near(file.records[19], (sf_vec3){6.7 * 2 / 500, 6.7 * 1.5 / 400, 6.7}, 1e-12);
    sf_cloud *cloud = load_imported(&file);
    ck_assert(cloud->units == SF_UNIT_M && cloud->station_count == 1);
    sf_cloud_free(cloud);
    imported_free(&file);

    options.units = SF_UNIT_MM;
    file = import_with(bytes.data, bytes.size, options, 1);
    ck_assert_double_eq_tol(file.info.max.z, 6700, 1e-9);
    imported_free(&file);
    options.intrinsics.depth_scale = 5000;
    assert_refused(import_with(bytes.data, bytes.size, options, 1), SF_BAD_INPUT, "give 0.0002");
    assert_refused(import_sample("depth.png"), SF_BAD_INPUT, "fx, fy, cx and cy");
    free(bytes.data);
}
END_TEST

START_TEST(a_utf16_sheet_gives_its_points_and_unit) {
    imported file = import_sample("sheet.txt");
    assert_imported(&file, POINTS, 0);
    assert_near(file.records[19], sample_point(19), 1e-12);
    ck_assert_int_eq(file.info.units, SF_UNIT_M);
    imported_free(&file);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, each_sample_gives_its_points_in_order, 0, sizeof SAMPLES / sizeof *SAMPLES);
    tcase_add_loop_test(tests, every_cut_of_a_sample_is_refused, 0, sizeof SAMPLES / sizeof *SAMPLES);
    tcase_add_test(tests, cuts_of_e57_and_png_are_refused);
    tcase_add_test(tests, laz_chunks_come_back_in_order_at_any_thread_count);
    tcase_add_test(tests, a_laz_that_declares_a_billion_points_is_refused_unread);
    tcase_add_test(tests, a_laz_that_breaks_laszip_is_only_refused);
    tcase_add_loop_test(tests, withheld_points_are_dropped, 0, 4);
    tcase_add_test(tests, a_las_whose_count_was_never_written_says_so);
    tcase_add_test(tests, las_gives_its_units_and_coordinate_system);
    tcase_add_test(tests, heights_in_metres_over_a_map_in_feet_are_converted_for_fits);
    tcase_add_test(tests, e57_scans_take_their_poses);
    tcase_add_test(tests, e57_gives_each_posed_scan_a_station);
    tcase_add_test(tests, a_flipped_bit_in_an_e57_fails_its_checksum);
    tcase_add_test(tests, a_depth_image_goes_through_its_camera);
    tcase_add_test(tests, a_utf16_sheet_gives_its_points_and_unit);
}
