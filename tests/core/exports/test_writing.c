#include <stdlib.h>

#include "core/base/rng.h"
#include "core/exports/step_bodies.h"
#include "tests/support/priors.h"
#include "tests/support/suite.h"

static const char *text_of(sf_buffer *buffer) {
    sf_put_bytes(buffer, "", 1);
    buffer->size = 0;
    return buffer->bytes;
}

START_TEST(a_real_always_has_a_point_between_digits) {
    static const struct {
        double value;
        const char *text;
    } CASES[] = {{0, "0.0"},
                 {-1e-17, "0.0"},
                 {-0.5, "-0.5"},
                 {100, "100.0"},
                 {0.1 + 0.2, "0.3"},
                 {9.9999999999999995e-1, "1.0"},
                 {99999.9999999999, "100000.0"},
                 {5432109.8765, "5432109.8765"},
                 {-2e15, "-2.0000000000000E+15"}};
    sf_buffer buffer = {0};
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        sf_put_real(&buffer, CASES[i].value);
        ck_assert_str_eq(text_of(&buffer), CASES[i].text);
    }
    free(buffer.bytes);
}
END_TEST

START_TEST(a_real_of_any_size_reads_back_to_fourteen_digits) {
    sf_rng rng = sf_rng_stream(1, 0);
    sf_buffer buffer = {0};
    double worst = 0;
    for (int i = 0; i < 20000; i++) {
        double value = sf_rng_normal(&rng) * pow(10, 40 * sf_rng_uniform(&rng) - 20);
        sf_put_real(&buffer, value);
        worst = fmax(worst, fabs(strtod(text_of(&buffer), NULL) - value) / fmax(fabs(value), 0.1));
    }
    ck_assert_double_lt(worst, 5.1e-14);
    free(buffer.bytes);
}
END_TEST

START_TEST(part_21_text_is_escaped_and_cut_between_characters) {
    sf_buffer buffer = {0};
    sf_p21_writer file = {&(sf_p21_dialect){.longest_text = 7}, &buffer, 41};
    ck_assert_uint_eq(sf_p21_add(&file, "A(%t,%t,%r)", "'\\%\n\u00D8\U0001F600\u7BA1\u7BA1", NULL, (sf_ref)0), 42);
    ck_assert_str_eq(text_of(&buffer),
                     "#42=A('''\\\\%\\X2\\000A\\X0\\\\X2\\00D8\\X0\\\\X4\\0001F600\\X0\\\\X2\\7BA1\\X0\\',$,$);\n");
    free(buffer.bytes);
}
END_TEST

static sf_buffer exported(const sf_export_format *format, const sf_model *model, size_t capacity) {
    sf_task *task = sf_task_new(NULL);
    sf_export *file = NULL;
    ck_assert_int_eq(
        sf_export_open(task, format, &(sf_export_source){.model = model, .id = "id", .name = "name"}, &file), SF_OK);
    sf_task_free(task);
    sf_buffer whole = {0};
    char *piece = malloc(capacity);
    for (size_t size = 0; sf_export_read(file, piece, capacity, &size) == SF_OK && size > 0;)
        sf_put_bytes(&whole, piece, size);
    free(piece);
    sf_export_free(file);
    return whole;
}

START_TEST(a_file_is_the_same_however_it_is_read) {
    sf_model *model = sf_model_new(SF_UNIT_M);
    for (size_t i = 0; i < 3; i++) {
        sf_model_add_shape(model, &(sf_shape){SF_CYLINDER, .cylinder = {{0, i, 0}, {1, i, 0}, 0.1}});
        sf_model_add_run(model, (sf_run){"run", {&i, 1}, 1});
    }
    const sf_export_format *format = NULL;
    for (size_t i = 0; (format = sf_export_format_at(i)); i++) {
        if (format->needs_points) continue;
        sf_buffer at_once = exported(format, model, 1 << 20), in_bits = exported(format, model, 7);
        ck_assert_uint_gt(at_once.size, 500);
        ck_assert_uint_eq(in_bits.size, at_once.size);
        ck_assert_mem_eq(in_bits.bytes, at_once.bytes, at_once.size);
        free(at_once.bytes);
        free(in_bits.bytes);
    }
    sf_model_free(model);
}
END_TEST

static size_t occurrences(const char *text, const char *word) {
    size_t count = 0;
    while ((text = strstr(text + 1, word))) count++;
    return count;
}

START_TEST(facets_share_their_corners_and_read_back_as_the_solid) {
    static const sf_p21_dialect STEP = {
        "AUTOMOTIVE_DESIGN", "", "CARTESIAN_POINT('',%v)", "DIRECTION('',%v)", "AXIS2_PLACEMENT_3D('',%r,%r,%r)", 9};
    sf_buffer buffer = {0};
    sf_p21_writer file = {&STEP, &buffer, 0};
    sf_p21_begin(&file, "name", 0);
    sf_ref solid = sf_step_facets(&file, &(sf_shape){SF_CYLINDER, "pipe", .cylinder = {{1, 2, 3}, {9, 8, 7}, 2}});
    sf_p21_add(&file, "FACETED_BREP_SHAPE_REPRESENTATION('',(%r),$)", solid);
    sf_p21_end(&file);
    const char *text = text_of(&buffer);
    size_t faces = occurrences(text, "POLY_LOOP"), corners = occurrences(text, "CARTESIAN_POINT") - faces;
    ck_assert_uint_eq(corners, faces / 2 + 2); /* Euler's formula, for a closed surface of triangles */
    sf_model *model = prior_of((byte_string){(void *)text, strlen(text)});
    assert_straight(model, NULL, (sf_cone){{1, 2, 3}, {9, 8, 7}, 2, 2}, 1e-6);
    sf_model_free(model);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, facets_share_their_corners_and_read_back_as_the_solid);
    tcase_add_test(tests, a_real_always_has_a_point_between_digits);
    tcase_add_test(tests, a_real_of_any_size_reads_back_to_fourteen_digits);
    tcase_add_test(tests, part_21_text_is_escaped_and_cut_between_characters);
    tcase_add_test(tests, a_file_is_the_same_however_it_is_read);
}
