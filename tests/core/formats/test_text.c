#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/rng.h"
#include "core/formats/import.h"
#include "core/formats/number.h"
#include "tests/support/import.h"
#include "tests/support/suite.h"

/* Each holds the points (1234.5, -2.25, 3) and (4.5, 5.75, -6.5). */
static const char *const SPELLINGS[] = {
    "1234.5 -2.25 3\n4.5 5.75 -6.5",
    "  1234.5 \t -2.25   3  \r\n\r\n     4.5    5.75  -6.5\r\n\x1a",
    "1234.5\t-2.25\t3\r4.5\t5.75\t-6.5\r",
    "1234.5, -2.25, 3,\n,,\n4.5, 5.75, -6.5,\n",
    "1234.5|-2.25|3\n4.5|5.75|-6.5\n",
    "1.2345E+03 -225e-2 +3.\n.45e1 5.750000000000000000000000 -6.5\n",
    "\xef\xbb\xbfX,Y,Z\n1234.5,-2.25,3\n4.5,5.75,-6.5\n",
    "Hall 2, scan 3\n2027-01-02\n\nx,y,z\n1234.5,-2.25,3\n4.5,5.75,-6.5\n",
    "Site 1 2 3\n1234.5 -2.25 3\n4.5 5.75 -6.5\n",
    "//X Y Z R G B Scalar field\n1234.5 -2.25 3 1 2 3 0.5\n4.5 5.75 -6.5 1 2 3 0.5\n",
    "# columns: z y x\n3 -2.25 1234.5 # first\n# between\n-6.5 5.75 4.5\n",
    "# z y x\n3,-2.25,1234.5\n-6.5,5.75,4.5\n",
    "sep=;\nX;Y;Z\n1234,5;-2,25;3\n4,5;5,75;-6,5\n",
    "1234,5 -2,25 3\n4,5 5,75 -6,5\n",
    "\"1234,5\",\"-2,25\",\"3\"\n\"4,5\",\"5,75\",\"-6,5\"\n",
    "\"1,234.5\",\xe2\x88\x92\x32.25,3\n4.5,5.75,-6.5\n",
    "\"1234,5\",\"-2,25\",3,7,8\n\"4,5\",\"5,75\",\"-6,5\",7,8\n",
    "1.234,5;-2,25;3\n4,5;5,75;-6,5\n",
    "Point,Northing,Easting,Elevation,Code\n1,-2.25,1234.5,3,\"6\"\" pipe, steel\"\n2,5.75,4.5,-6.5\n",
    "Height,Position X,Position Y,Position Z\n9,1234.5,-2.25,3\n9,4.5,5.75,-6.5\n",
    "Z [m] Y [m] X [m]\n3 -2.25 1234.5\n-6.5 5.75 4.5\n",
    ",x,y,z\n0,1234.5,-2.25,3\n1,4.5,5.75,-6.5\n",
    "gps_time,x_utm,y_utm,z_utm\n9.5,1234.5,-2.25,3\n9.5,4.5,5.75,-6.5\n",
    "Intensity;X1;Y1;Z1\n0,5;1234,5;-2,25;3\n0,5;4,5;5,75;-6,5\n",
    "Sigma X,Sigma Y,Sigma Z,E,N,H\n1,1,1,1234.5,-2.25,3\n1,1,1,4.5,5.75,-6.5\n",
    "Normal X,Normal Y,Normal Z,x_utm,y_utm,z_utm\n0,0,1,1234.5,-2.25,3\n0,0,1,4.5,5.75,-6.5\n",
    "x,y,z,nx,ny,nz\n1234.5,-2.25,3,0,0,1\n4.5,5.75,-6.5,none,,\n",
    "# Origin X=1.5 Y=2 Z=3\n1234.5 -2.25 3 7\n4.5 5.75 -6.5 7\n",
    "z;y;x\n3,-2.25,1234.5\n-6.5,5.75,4.5\n",
    "id,x,y,z\n,mm,mm,mm\n# 2 points\n1,1234.5,-2.25,3\n2,4.5,5.75,-6.5\n",
    "0,1,2\n1234.5,-2.25,3\n4.5,5.75,-6.5\n",
    "\"x\" \"y\" \"z\"\n\"a\" 1234.5 -2.25 3\n\"b\" 4.5 5.75 -6.5\n",
    "P1 1234.5 -2.25 3 steel pipe\nP2 4.5 5.75 -6.5 wall\n",
    "1\n1234.5 -2.25 3 -1203\n1\n4.5 5.75 -6.5 -1203\n",
    "//X,Y,Z\n2\n1234.5,-2.25,3\n4.5,5.75,-6.5\n",
    ("ply\r\nformat ascii 1.0\r\nelement camera 1\r\nproperty float x\r\nelement vertex 2\r\n"
     "property list uchar int faces\r\nproperty int z\r\nproperty float y\r\nproperty float x\r\nend_header\r\n"
     "7\r\n2 8 9 3 -2.25 1234.5\r\n \r\n0 -6.5 5.75 4.5\r\n"),
    ("FIELDS _ x y z\nSIZE 1 4 4 4\nTYPE U F F F\nCOUNT 2 1 1 1\nPOINTS 2\nDATA ascii\n"
     "0 0 1234.5 -2.25 3\n0 0 4.5 5.75 -6.5\n"),
};

START_TEST(every_spelling_gives_the_same_points) {
    imported file = import_text(SPELLINGS[_i]);
    assert_imported(&file, 2, 0);
    assert_near(file.records[0], (sf_vec3){1234.5, -2.25, 3}, 0);
    assert_near(file.records[1], (sf_vec3){4.5, 5.75, -6.5}, 0);
    imported_free(&file);
}
END_TEST

static const struct {
    const char *text, *words;
} FAULTS[] = {
    {"", "empty"},
    {"x,y,z\n", "line 1"},
    {"1.5 2.5\n3.5 4.5\n", "three numbers"},
    {"1.5 2.5 abc\n1.5 2.5 3.5\n1.5 2.5 3.5\n", "line 1: \"abc\" in column 3"},
    {"1.5 2.5 3.5\r\n\r\n1.5 2.5 3.5\r\n1.5 2.5\r\n", "line 4: it has 2 of the 3"},
    {"1.5 2.5 3.5 7\n1.5 2.5 3.5 7\n2.5 3.5 7\n", "line 3: it has 3 values"},
    {"1.5,2.5,3.5\n1.5,2.5,3.5\n1,5,2.5,3.5\n", "line 3: it has 4 values"},
    {"1.5,2.5,3.5,7\n1.5,2.5,3.5,7\n1.5,2.5,3", "line 3: it has 3 values"},
    {"1.5,2.5,3.5\n1.5,,3.5\n1.5,2.5,3.5\n", "line 2: one of x, y and z is empty"},
    {"1.5,2.5,3.5\n#DIV/0!,2.5,3.5\n", "line 2: \"#DIV/0!\""},
    {"1,5;2,5;3,5\n1,5;2,5;3,5\n1.234;2,5;3,5\n", "line 3: \"1.234\" in column 1 lacks the decimal mark"},
    {"1.5 2.5 3.5\n0x10 2.5 3.5\n", "line 2"},
    {"x,y,z,note\n1.5,2.5,3.5,\"see\n4,5,6,below\"\n", "line 2: a quoted cell"},
    {"1,5,2,5,3,5\n4,25,5,5,6,5\n", "decimal marks"},
    {"x,y,z\n1,5,2,5,3,5\n4,25,5,5,6,5\n", "3 headings"},
    {"1,10.5,20.5,3.5\n2,11.5,21.5,3.5\n", "point number"},
    {"0 0 10.5 20.5 3.5\n0 1 11.5 21.5 3.5\n", "point number"},
    {"1 1200 300 450\n2 1100 310 440\n3 1150 320 470\n", "point number"},
    {"id,x,y,z\n1,abc,def,ghi\n2,1.5,2.5,3.5\n", "line 2: \"abc\""},
    {"x,y,z\n1.5\n1.5,2.5,3.5\n", "line 2: it has 1 of the 3"},
    {"x1,y1,z1,x2,y2,z2\n1.5,2.5,3.5,4.5,5.5,6.5\n", "several headings name x"},
    {"x,y,intensity\n1.5,2.5,3.5\n", "no heading names z"},
    {"x,y,z,x\n1.5,2.5,3.5,4.5\n", "several headings name x"},
    {"3\n1.5 2.5 3.5\n1.5 2.5 3.5\n", "declares 3 points, and holds 2"},
    {"1\n1.5 2.5 3.5\n1.5 2.5 3.5\n", "line 3: the points go on"},
    {"nan nan nan\nnan nan nan\n", "no usable point"},
    {"# a mesh\nv 1.5 2.5 3.5\nv 1.5 2.5 3.5\nf 1 2 1\n", "OBJ"},
    {"OFF\n2 0 0\n1.5 2.5 3.5\n1.5 2.5 3.5\n", "OFF"},
    {"ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\nend_header\n1 2\n", "named z"},
    {"ply\nformat ascii 1.0\nelement vertex 1\nproperty real x\nend_header\n1\n", "line 4"},
    {"FIELDS x y z\nWIDTH 2\nHEIGHT 2\nPOINTS 3\nDATA ascii\n", "WIDTH 2 times HEIGHT 2"},
};

START_TEST(a_bad_or_doubtful_text_is_refused_with_its_cause) {
    assert_refused(import_text(FAULTS[_i].text), SF_BAD_INPUT, FAULTS[_i].words);
}
END_TEST

START_TEST(rows_without_a_value_are_dropped_records) {
    imported file = import_text("id,x,y,z\na,1.5,2.5,3.5\nb,,,\nc,NaN,1,1\nd,NA,#N/A,-1.#QNAN\ne,1e999,0,0\nf,0,0,0\n"
                                "g,3.4028235e38,0,0\n");
    assert_imported(&file, 2, 5);
    assert_near(file.records[5], (sf_vec3){0, 0, 0}, 0);
    imported_free(&file);
}
END_TEST

START_TEST(first_rows_without_a_value_keep_their_places) {
    imported file = import_text(_i ? "id,x,y,z\na,,,\nb,,,\nc,1.5,2.5,3.5\n" : ",x,y,z\n0,,,\n1,,,\n2,1.5,2.5,3.5\n");
    assert_imported(&file, 1, 2);
    assert_near(file.records[2], (sf_vec3){1.5, 2.5, 3.5}, 0);
    imported_free(&file);
}
END_TEST

START_TEST(micrometres_are_not_metres) {
    imported file = import_text("Z (\xc2\xb5m),Y (\xb5m),X (\xce\xbcm)\n3.5,2.5,1.5\n");
    assert_imported(&file, 1, 0);
    assert_near(file.records[0], (sf_vec3){1.5, 2.5, 3.5}, 0);
    ck_assert_int_eq(file.info.units, SF_UNIT_UNKNOWN);
    imported_free(&file);
}
END_TEST

START_TEST(headings_that_leave_a_doubt_are_warned_of) {
    static const char *const TEXTS[] = {"a,b,c\n1.5,2.5,3.5\n", "x1,y1,z1\n1.5,2.5,3.5\n", "t,a,b,c\n9.5,1.5,2.5,3.5\n",
                                        "t,x1,y1,z1\n9.5,1.5,2.5,3.5\n", "x,y,sigma_z\n1.5,2.5,3.5\n"};
    imported file = import_text(TEXTS[_i]);
    assert_imported(&file, 1, 0);
    ck_assert_uint_eq(file.info.warnings.count, _i >= 2);
    imported_free(&file);
}
END_TEST

START_TEST(text_that_declares_float32_is_warned_of_if_it_has_lost_digits) {
    byte_string text;
    FILE *out = open_memstream(&text.data, &text.size);
    fputs("FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 100\nDATA ascii\n", out);
    for (int i = 0; i < 100; i++) {
        double x = 500000.013 + 0.0371 * i;
        fprintf(out, "%.*g 2.5 3.5\n", _i ? 8 : 12, _i ? (float)x : x);
    }
    fclose(out);
    imported file = import_with(text.data, text.size, (sf_import_options){0}, 1);
    assert_imported(&file, 100, 0);
    ck_assert_uint_eq(file.info.warnings.count, _i);
    imported_free(&file);
    free(text.data);
}
END_TEST

START_TEST(ptx_scans_take_their_transforms_and_drop_empty_rays) {
    imported file =
        import_text("1\n2\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n1 2 3 0.5\n0 0 0 0.5\n"
                    "2\n1\n10 20 30\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n10 20 30 1\n"
                    "0 0 0 0.5\n1 2 3 0.5 9 9 9\n");
    assert_imported(&file, 2, 2);
    assert_near(file.records[3], (sf_vec3){8, 21, 33}, 0);
    sf_cloud *cloud = load_imported(&file);
    ck_assert_uint_eq(cloud->station_count, 2);
    assert_near(sf_add(cloud->origin, cloud->stations[1]), (sf_vec3){10, 20, 30}, 0);
    sf_cloud_free(cloud);
    imported_free(&file);

    file = import_sample("scan.ptx");
    cloud = load_imported(&file);
    ck_assert_uint_eq(cloud->station_count, 0);
    sf_cloud_free(cloud);
    imported_free(&file);
}
END_TEST

/* Rows of exactly 16 bytes after a title of `shift`, so that some shift puts each byte of a row on a block's edge. */
static byte_string numbered_rows(int shift, int rows) {
    byte_string text;
    FILE *out = open_memstream(&text.data, &text.size);
    fprintf(out, "0.5 2.5 %.*f\r\n", shift + 1, 3.5);
    for (int i = 1; i < rows; i++) fprintf(out, "%06d 2.5 3.5\r\n", i);
    fclose(out);
    return text;
}

START_TEST(no_row_is_lost_or_doubled_between_blocks) {
    int rows = 2 * SF_BLOCK_BYTES / 16 + 100;
    byte_string text = numbered_rows(_i, rows);
    imported file = import_with(text.data, text.size, (sf_import_options){0}, 3);
    assert_imported(&file, rows, 0);
    for (int i = 1; i < rows; i++) assert_near(file.records[i], (sf_vec3){i, 2.5, 3.5}, 0);
    imported_free(&file);
    free(text.data);
}
END_TEST

START_TEST(the_first_bad_line_of_a_large_text_is_the_one_named) {
    byte_string text = numbered_rows(3, 60000);
    text.data[16 * 32760] = text.data[16 * 32770] = text.data[16 * 59000] = '?';
    assert_refused(import_with(text.data, text.size, (sf_import_options){0}, 4), SF_BAD_INPUT, "line 32761:");
    free(text.data);
}
END_TEST

START_TEST(a_text_cut_inside_its_last_number_is_refused) {
    byte_string text = numbered_rows(0, 200);
    imported whole = import_with(text.data, text.size - 2, (sf_import_options){0}, 1);
    assert_imported(&whole, 200, 0);
    imported_free(&whole);
    for (size_t cut = 3; cut <= 4; cut++)
        assert_refused(import_with(text.data, text.size - cut, (sf_import_options){0}, 1), SF_BAD_INPUT, "line 200");
    free(text.data);
}
END_TEST

START_TEST(the_fast_path_rounds_as_strtod_does) {
    sf_rng rng = sf_rng_stream(1, 0);
    int taken = 0, trials = 200000;
    for (int trial = 0; trial < trials; trial++) {
        char text[64];
        /* Half way between two doubles, where rounding twice goes wrong. */
        double near = sf_rng_normal(&rng) * pow(10, (double)sf_rng_below(&rng, 12) - 4), value = 0;
        long double between = ((long double)near + nextafter(near, 0)) / 2;
        int digits = (int)sf_rng_below(&rng, 19);
        snprintf(text, sizeof text, trial % 2 ? "%.*Le" : "%.*Lf", digits, between);
        if (sf_parse_decimal(text, '.', &value) != text + strlen(text)) continue;
        if (value != strtod(text, NULL)) ck_abort_msg("%s gave %.17g", text, value);
        taken++;
    }
    ck_assert_int_gt(taken, trials * 8 / 10);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, every_spelling_gives_the_same_points, 0, sizeof SPELLINGS / sizeof *SPELLINGS);
    tcase_add_loop_test(tests, a_bad_or_doubtful_text_is_refused_with_its_cause, 0, sizeof FAULTS / sizeof *FAULTS);
    tcase_add_test(tests, rows_without_a_value_are_dropped_records);
    tcase_add_loop_test(tests, first_rows_without_a_value_keep_their_places, 0, 2);
    tcase_add_test(tests, micrometres_are_not_metres);
    tcase_add_loop_test(tests, headings_that_leave_a_doubt_are_warned_of, 0, 5);
    tcase_add_loop_test(tests, text_that_declares_float32_is_warned_of_if_it_has_lost_digits, 0, 2);
    tcase_add_test(tests, ptx_scans_take_their_transforms_and_drop_empty_rays);
    tcase_add_loop_test(tests, no_row_is_lost_or_doubled_between_blocks, 0, 16);
    tcase_add_test(tests, the_first_bad_line_of_a_large_text_is_the_one_named);
    tcase_add_test(tests, a_text_cut_inside_its_last_number_is_refused);
    tcase_add_test(tests, the_fast_path_rounds_as_strtod_does);
}
