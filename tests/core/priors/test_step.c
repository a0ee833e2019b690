#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/priors.h"
#include "tests/support/suite.h"

static byte_string assembly(void) {
    return read_design("assembly.stp");
}

/* The pipe is in inches, inside a spool that is placed twice, the second time with the relationship's ends swapped. */
START_TEST(nested_copies_are_placed_in_the_assemblys_units) {
    sf_model *model = prior_of(assembly());
    ck_assert_int_eq(model->units, SF_UNIT_MM);
    assert_straight(model, "pipe", (sf_cone){{100, 1000, 0}, {1116, 1000, 0}, 50.8, 50.8}, 1e-9);
    assert_straight(model, "pipe#2", (sf_cone){{0, 2100, 0}, {0, 3116, 0}, 50.8, 50.8}, 1e-9);
    ck_assert_str_eq(element_named(model, "pipe#2")->name, "The pipe");
    sf_model_free(model);
}
END_TEST

START_TEST(a_hollow_pipe_is_one_shape) {
    sf_model *model = prior_of(assembly());
    ck_assert_uint_eq(count_shapes(model, "pipe", SF_CYLINDER), 1);
    ck_assert_uint_eq(count_shapes(model, "pipe", SF_PLANE), 0);
    ck_assert(element_named(model, "pipe")->pipework);
    sf_model_free(model);
}
END_TEST

START_TEST(the_sense_of_its_rings_says_which_arc_a_bend_is) {
    double leg = 150 * sqrt(0.5);
    sf_model *model = prior_of(assembly());
    assert_bend(model, "bend", (sf_vec3){0, 3000, 0}, (sf_vec3){-leg, 3000 + leg, 0}, 50, 270, 1e-6);
    sf_model_free(model);

    byte_string text = assembly();
    strstr(strstr(text.data, "TOROIDAL_SURFACE"), ".T.")[1] = 'F';
    model = prior_of(text);
    assert_bend(model, "bend", (sf_vec3){0, 3000, 0}, (sf_vec3){leg, 3000 - leg, 0}, 50, 90, 1e-6);
    sf_model_free(model);
}
END_TEST

START_TEST(a_cone_in_degrees_with_one_ring_reaches_its_apex) {
    sf_model *model = prior_of(assembly());
    assert_straight(model, "tip", (sf_cone){{0, 4000, -50.8}, {0, 4000, 0}, 0, 50.8}, 1e-6);
    sf_model_free(model);
}
END_TEST

START_TEST(splines_swept_curves_and_triangles_become_primitives) {
    sf_model *model = prior_of(assembly());
    assert_straight(model, "spline", (sf_cone){{0, 5000, 0}, {0, 5000, 500}, 30, 30}, 1e-6);
    assert_near(shape_of(model, "dome", SF_SPHERE)->sphere.center, (sf_vec3){0, 6000, 0}, 1e-6);
    assert_straight(model, "facets", (sf_cone){{0, 7000, 0}, {0, 7000, 600}, 40, 40}, 1e-3);
    ck_assert_ptr_nonnull(strstr(skipped_named(model, "line")->reason, "only curves"));
    sf_model_free(model);
}
END_TEST

START_TEST(an_assembly_that_contains_itself_loses_only_that_copy) {
    byte_string text = edited(assembly(), "'spool',(", "'spool',(#9000,");
    const char *spool = strstr(text.data, "=SHAPE_REPRESENTATION('spool'");
    char *loop = NULL;
    while (*spool != '#') spool--;
    ck_assert_int_gt(asprintf(&loop, "DATA;#9000=MAPPED_ITEM('',#9001,$);#9001=REPRESENTATION_MAP($,#%ld);",
                              strtol(spool + 1, NULL, 10)),
                     0);
    sf_model *model = prior_of(edited(text, "DATA;", loop));
    ck_assert_uint_eq(count_shapes(model, NULL, SF_CYLINDER), 4);
    ck_assert_ptr_nonnull(strstr(skipped_named(model, "spool")->reason, "contains itself"));
    sf_model_free(model);
    free(loop);
}
END_TEST

START_TEST(comments_and_blanks_may_stand_between_any_tokens) {
    byte_string text =
        edited(assembly(), "=TOROIDAL_SURFACE('',", " /* ;' */ =\r\n toroidal_surface /**/ ( 'a;b),''' /* ),( */ ,\t");
    sf_model *model = prior_of(text);
    ck_assert_double_eq(shape_of(model, "bend", SF_TORUS)->torus.major_radius, 150);
    sf_model_free(model);
}
END_TEST

START_TEST(strings_are_decoded) {
    static const char *const NAMES[][2] = {
        {"'\\X2\\03B1D83DDE00\\X0\\'", "α😀"}, {"'\\X4\\0001F600\\X0\\!'", "😀!"}, {"'\\X\\E9\\\\'", "é\\"},
        {"'two\nlines'", "twolines"},         {"'\xc3\xa9 \xe9'", "é é"},        {"'\\X2\\0000\\X0\\a'", "a"}};
    sf_model *model = prior_of(edited(assembly(), "'The bend'", NAMES[_i][0]));
    ck_assert_str_eq(element_named(model, "bend")->name, NAMES[_i][1]);
    sf_model_free(model);
}
END_TEST

START_TEST(a_million_nested_lists_need_no_stack) {
    enum { DEPTH = 1000000 };
    char *nest = calloc(2 * DEPTH + 1, 1);
    memset(memset(nest, ')', 2 * DEPTH), '(', DEPTH);
    sf_model *model = prior_of(edited(assembly(), "'The bend'", nest));
    ck_assert_ptr_null(element_named(model, "bend")->name);
    sf_model_free(model);
    free(nest);
}
END_TEST

START_TEST(damage_is_named_with_its_line) {
    assert_prior_refused(edited(assembly(), "#2=", "#1="), SF_BAD_INPUT,
                         "line 9: an earlier instance has the same number");
    assert_prior_refused(edited(assembly(), "#2=", "#2 "), SF_BAD_INPUT, "line 9: an instance must start");
    assert_prior_refused(edited(assembly(), "END-ISO-10303-21;", ""), SF_BAD_INPUT, "cut short");
}
END_TEST

/* A ball at the pipe's origin, as a second representation of the pipe's shape. */
START_TEST(every_representation_of_a_part_goes_where_the_part_is_placed) {
    sf_model *model = prior_of(edited(assembly(), "DATA;",
                                      "DATA;#900=SPHERICAL_SURFACE('',#12,1.);#901=ADVANCED_FACE('',(),#900,.T.);"
                                      "#902=SHAPE_REPRESENTATION('',(#901),#8);"
                                      "#903=SHAPE_DEFINITION_REPRESENTATION(#17,#902);"));
    assert_near(shape_of(model, "pipe", SF_SPHERE)->sphere.center, (sf_vec3){100, 1000, 0}, 1e-9);
    assert_near(shape_of(model, "pipe#2", SF_SPHERE)->sphere.center, (sf_vec3){0, 2100, 0}, 1e-9);
    sf_model_free(model);
}
END_TEST

START_TEST(the_triangles_of_an_exact_solid_are_not_read_beside_it) {
    byte_string text = edited(assembly(), "('',(#70),#8)", "('',(#70,#900),#8);#900=TESSELLATED_SOLID('',(#174),#70)");
    sf_model *model = prior_of(text);
    assert_straight(model, "pipe", (sf_cone){{100, 1000, 0}, {1116, 1000, 0}, 50.8, 50.8}, 1e-9);
    ck_assert_uint_eq(count_shapes(model, "pipe", SF_CYLINDER), 1);
    sf_model_free(model);
}
END_TEST

START_TEST(a_part_whose_place_is_missing_is_skipped_and_not_put_at_the_origin) {
    sf_model *model = prior_of(edited(assembly(), "#12,#237)", "#12,#9999)"));
    ck_assert_ptr_nonnull(strstr(skipped_named(model, "bend")->reason, "its place"));
    assert_straight(model, "tip", (sf_cone){{0, 4000, -50.8}, {0, 4000, 0}, 0, 50.8}, 1e-6);
    sf_model_free(model);
}
END_TEST

/* Returns `count` copies of a text, with each one's number in place of every @. The caller frees it. */
static char *numbered_copies(const char *text, int count) {
    char *all = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&all, &size);
    for (int i = 1; i <= count; i++)
        for (const char *c = text; *c; c++) *c == '@' ? fprintf(out, "%d", i) : fputc(*c, out);
    fclose(out);
    return all;
}

/* Work is counted, so going through the long list again for each of its members would pass the limit. */
START_TEST(an_assembly_may_list_the_places_of_many_parts) {
    enum { COPIES = 5000 };
    char *items = numbered_copies(",#12 /* a comment that makes the list longer still */", COPIES);
    char *links =
        numbered_copies(";#@000=REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION('','',#186,#212,#245)", COPIES);
    byte_string text = edited(assembly(), "#206,#208),#7)", "#206,#208 ITEMS),#7)LINKS");
    sf_model *model = prior_of(edited(edited(text, "LINKS", links), "ITEMS", items));
    ck_assert_uint_eq(model->skipped_count, COPIES + 1); /* copies of the line, which cost nothing else */
    sf_model_free(model);
    free(items);
    free(links);
}
END_TEST

START_TEST(many_faces_may_share_one_list_of_points) {
    enum { FACES = 5000 };
    char *points = numbered_copies(",(@.,0.,0.),(@.,0.5,0.),(@.,0.,0.5)", FACES),
         *names = numbered_copies(",#@000", FACES);
    char *faces = numbered_copies(";#@000=TRIANGULATED_FACE('',#900,3,(),$,(),((@,@,@)))", FACES);
    byte_string text =
        edited(assembly(), "(#174),$)", "(#174 NAMES),$)FACES;#900=COORDINATES_LIST('',0,((9.,9.,9.)POINTS))");
    sf_model *model = prior_of(edited(edited(edited(text, "POINTS", points), "FACES", faces), "NAMES", names));
    assert_straight(model, "facets", (sf_cone){{0, 7000, 0}, {0, 7000, 600}, 40, 40}, 1e-3);
    sf_model_free(model);
    free(points);
    free(names);
    free(faces);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, nested_copies_are_placed_in_the_assemblys_units);
    tcase_add_test(tests, a_hollow_pipe_is_one_shape);
    tcase_add_test(tests, the_sense_of_its_rings_says_which_arc_a_bend_is);
    tcase_add_test(tests, a_cone_in_degrees_with_one_ring_reaches_its_apex);
    tcase_add_test(tests, splines_swept_curves_and_triangles_become_primitives);
    tcase_add_test(tests, an_assembly_that_contains_itself_loses_only_that_copy);
    tcase_add_test(tests, comments_and_blanks_may_stand_between_any_tokens);
    tcase_add_loop_test(tests, strings_are_decoded, 0, 6);
    tcase_add_test(tests, a_million_nested_lists_need_no_stack);
    tcase_add_test(tests, damage_is_named_with_its_line);
    tcase_add_test(tests, every_representation_of_a_part_goes_where_the_part_is_placed);
    tcase_add_test(tests, the_triangles_of_an_exact_solid_are_not_read_beside_it);
    tcase_add_test(tests, a_part_whose_place_is_missing_is_skipped_and_not_put_at_the_origin);
    tcase_add_test(tests, an_assembly_may_list_the_places_of_many_parts);
    tcase_add_test(tests, many_faces_may_share_one_list_of_points);
}
