/* PCF, the mesh formats, and what holds for every format. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "tests/support/priors.h"
#include "tests/support/suite.h"

static const struct {
    const char *name, *format;
    bool ends_marked; /* a copy that is cut short can be told from a whole one */
} SAMPLES[] = {{"assembly.stp", "step", true}, {"plant.ifc", "ifc", true}, {"solids.ifc", "ifc", true},
               {"line.pcf", "pcf", false},     {"pipe.stl", "stl", true},  {"text.stl", "stl", true},
               {"parts.obj", "obj", false},    {"nodes.glb", "glb", true}};

enum { SAMPLE_COUNT = sizeof SAMPLES / sizeof *SAMPLES };

START_TEST(pcf_gives_pipes_bends_tees_and_reducers_at_their_outer_size) {
    double leg = 152.4 * sqrt(0.5);
    sf_model *model = prior_of(read_design("line.pcf"));
    ck_assert_int_eq(model->units, SF_UNIT_MM);
    assert_straight(model, "pipe", (sf_cone){{0, 0, 0}, {1000, 0, 0}, 57.15, 57.15}, 1e-9);
    assert_bend(model, "elbow", (sf_vec3){1000, 152.4, 0}, (sf_vec3){1000 + leg, 152.4 - leg, 0}, 57.15, 90, 1e-6);
    assert_bend(model, "return", (sf_vec3){0, 300, 0}, (sf_vec3){-300, 300, 0}, 57.15, 180, 1e-6);
    assert_straight(model, "tee", (sf_cone){{1152.4, 257.2, 0}, {1152.4, 257.2, 89}, 24.13, 24.13}, 1e-9);
    assert_straight(model, "reducer", (sf_cone){{1152.4, 362, 0}, {1152.4, 464, 0}, 57.15, 30.1625}, 1e-9);
    ck_assert_uint_eq(count_connections(model, SF_TANGENT), 4);
    ck_assert_uint_eq(count_connections(model, SF_TEE), 2);
    ck_assert(skipped_named(model, "valve")->physical);
    ck_assert_str_eq(skipped_named(model, "valve")->element.name, "HV-101");
    sf_model_free(model);
}
END_TEST

START_TEST(a_bore_that_is_no_standard_size_is_the_diameter) {
    sf_model *model = prior_of(edited(read_design("line.pcf"), "UNITS-BORE INCH", "UNITS-BORE MM"));
    ck_assert_double_eq_tol(shape_of(model, "pipe", SF_CYLINDER)->cylinder.radius, 2, 1e-9);
    sf_model_free(model);
}
END_TEST

START_TEST(meshes_give_their_primitives) {
    sf_model *model = prior_of(read_design((const char *[]){"pipe.stl", "text.stl", "parts.obj"}[_i]));
    ck_assert_int_eq(model->units, SF_UNIT_UNKNOWN);
    assert_straight(model, _i ? "pipe" : "element-1", (sf_cone){{0, 0, 0}, {0, 0, 600}, 40, 40}, 1e-3);
    ck_assert_double_eq_tol(plane_area(model, NULL), _i == 2 ? 900 * 900 : 0, 1e-6);
    sf_model_free(model);
}
END_TEST

START_TEST(glb_nodes_share_a_mesh_and_turn_to_z_up) {
    sf_model *model = prior_of(read_design("nodes.glb"));
    ck_assert_int_eq(model->units, SF_UNIT_M);
    assert_straight(model, "upright", (sf_cone){{1, -3, 2}, {1, -3, 2.6}, 0.04, 0.04}, 1e-6);
    assert_straight(model, "lying", (sf_cone){{1, -3, 2}, {3, -3, 2}, 0.1, 0.1}, 1e-6);
    sf_model_free(model);
}
END_TEST

START_TEST(bad_files_are_refused_with_their_cause) {
    assert_prior_refused((byte_string){strdup(""), 0}, SF_BAD_INPUT, "empty");
    assert_prior_refused((byte_string){strdup("1 2 3\n"), 6}, SF_BAD_INPUT, "no design");
    assert_prior_refused((byte_string){strdup("v 1 2 3\n"), 8}, SF_BAD_INPUT, "no surfaces");
    assert_prior_refused(edited(read_design("parts.obj"), "f -4", "f -400"), SF_BAD_INPUT, "line 37: a face names");
    assert_prior_refused(edited(read_design("line.pcf"), "1000 0 0", "1000 x 0"), SF_BAD_INPUT,
                         "line 7: a point needs");
    assert_prior_refused(edited(read_design("line.pcf"), "ORDS MM", "ORDS YARD"), SF_BAD_INPUT, "line 3: the unit");
}
END_TEST

static byte_string gzipped(byte_string plain) {
    byte_string packed = {malloc(plain.size + 100), 0};
    z_stream stream = {.next_in = (Bytef *)plain.data,
                       .avail_in = (uInt)plain.size,
                       .next_out = (Bytef *)packed.data,
                       .avail_out = (uInt)plain.size + 100};
    ck_assert_int_eq(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.size = stream.total_out;
    deflateEnd(&stream);
    return packed;
}

START_TEST(gzip_threads_and_given_units_change_no_number) {
    byte_string plain = read_design(SAMPLES[_i].name), packed = gzipped(plain);
    imported_prior one = import_prior(plain.data, plain.size, SF_UNIT_UNKNOWN, 1);
    imported_prior other = import_prior(packed.data, packed.size, SF_UNIT_FT, 4);
    ck_assert(one.status == SF_OK && other.status == SF_OK);
    ck_assert_str_eq(other.format, SAMPLES[_i].format);
    ck_assert_int_eq(other.model->units, SF_UNIT_FT);
    ck_assert_uint_eq(one.model->shape_count, other.model->shape_count);
    for (size_t i = 0; i < one.model->shape_count; i++) {
        sf_vec3 probe = {123, -456, 789};
        ck_assert_double_eq(sf_shape_distance(&one.model->shapes[i], probe),
                            sf_shape_distance(&other.model->shapes[i], probe));
    }
    sf_model_free(one.model);
    sf_model_free(other.model);
    free(plain.data);
    free(packed.data);
}
END_TEST

START_TEST(every_truncation_is_refused_or_harmless) {
    enum { LAST_WORD = 7 }; /* bytes after the mark that ends a text: its name, a semicolon, a line end */
    byte_string whole = read_design(SAMPLES[_i].name);
    for (size_t size = 0; size < whole.size; size++) {
        imported_prior cut = import_prior(whole.data, size, SF_UNIT_UNKNOWN, 1);
        bool may_pass =
            !SAMPLES[_i].ends_marked || (whole.data[whole.size - 1] == '\n' && size + LAST_WORD >= whole.size);
        if (cut.status != SF_BAD_INPUT && !(cut.status == SF_OK && may_pass))
            ck_abort_msg("%zu bytes: %s", size, cut.message);
        sf_model_free(cut.model);
    }
    free(whole.data);
}
END_TEST

START_TEST(a_file_is_never_read_only_up_to_its_damage) {
    static const char *const TEXTS[] = {"parts.obj", "line.pcf", "text.stl"};
    for (size_t i = 0; i < sizeof TEXTS / sizeof *TEXTS; i++) {
        byte_string text = read_design(TEXTS[i]);
        *strchr(text.data + text.size * 3 / 4, '\n') = '\0';
        assert_prior_refused(text, SF_BAD_INPUT, "zero byte");
    }
    enum { COUNT_AT = 80 };
    byte_string mesh = read_design("pipe.stl");
    mesh.data[COUNT_AT] -= 2;
    assert_prior_refused(mesh, SF_BAD_INPUT, "2 more triangles");
}
END_TEST

START_TEST(an_empty_group_at_the_end_leaves_one_group_to_be_split_by_touch) {
    sf_model *model = prior_of(edited(edited(read_design("parts.obj"), "o floor", ""), " -2 -1", " -2 -1\no empty"));
    ck_assert_uint_eq(model->element_count, 2);
    sf_model_free(model);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, pcf_gives_pipes_bends_tees_and_reducers_at_their_outer_size);
    tcase_add_test(tests, a_bore_that_is_no_standard_size_is_the_diameter);
    tcase_add_loop_test(tests, meshes_give_their_primitives, 0, 3);
    tcase_add_test(tests, glb_nodes_share_a_mesh_and_turn_to_z_up);
    tcase_add_test(tests, bad_files_are_refused_with_their_cause);
    tcase_add_loop_test(tests, gzip_threads_and_given_units_change_no_number, 0, SAMPLE_COUNT);
    tcase_add_loop_test(tests, every_truncation_is_refused_or_harmless, 0, SAMPLE_COUNT);
    tcase_add_test(tests, a_file_is_never_read_only_up_to_its_damage);
    tcase_add_test(tests, an_empty_group_at_the_end_leaves_one_group_to_be_split_by_touch);
}
