#include <stdio.h>
#include <string.h>

#include "tests/support/priors.h"
#include "tests/support/suite.h"

/* plant.ifc is in millimetres, on a storey 3 m up, and its x axis points north from this place on the map. */
static sf_vec3 on_map(double x, double y) {
    return (sf_vec3){500000 - y / 1000, 5400000 + x / 1000, 103};
}

static byte_string plant(void) {
    return read_design("plant.ifc");
}

START_TEST(a_map_conversion_gives_survey_coordinates) {
    sf_model *model = prior_of(plant());
    ck_assert_int_eq(model->units, SF_UNIT_M);
    assert_bend(model, "0bend", on_map(2000, 150), on_map(2000 + 150 * sqrt(0.5), 150 - 150 * sqrt(0.5)), 0.05715, 90,
                1e-7);
    sf_model_free(model);
}
END_TEST

START_TEST(a_scale_that_leaves_out_the_units_keeps_the_plant_its_size) {
    static const char *const SCALES[] = {"1.,$)", "1.,1.)", "1.,1000.)"};
    sf_model *model = prior_of(edited(plant(), "1.,0.001)", SCALES[_i]));
    assert_straight(model, "0pipe", (sf_cone){on_map(0, 0), on_map(2000, 0), 0.1, 0.1}, 1e-7);
    sf_model_free(model);
}
END_TEST

START_TEST(a_projections_scale_is_applied) {
    sf_model *model = prior_of(edited(plant(), "1.,0.001)", "1.,0.0009996)"));
    ck_assert_double_eq_tol(shape_of(model, "0pipe", SF_CYLINDER)->cylinder.end.y, 5400000 + 2 * 0.9996, 1e-7);
    sf_model_free(model);
}
END_TEST

START_TEST(ifc2x3_holds_its_map_conversion_in_properties) {
    byte_string text = edited(edited(plant(), "IFCMAPCONVERSION", "IFCNOTHING"), "DATA;",
                              "DATA;#900=IFCPROPERTYSET('x',$,'ePSet_MapConversion',$,(#901));"
                              "#901=IFCPROPERTYSINGLEVALUE('Eastings',$,IFCLENGTHMEASURE(7.E6),$);");
    sf_model *model = prior_of(text);
    ck_assert_int_eq(model->units, SF_UNIT_MM);
    assert_straight(model, "0pipe", (sf_cone){{7e6, 0, 3000}, {7002000, 0, 3000}, 100, 100}, 1e-6);
    sf_model_free(model);
}
END_TEST

START_TEST(insulation_belongs_to_its_pipe) {
    sf_model *model = prior_of(plant());
    ck_assert_uint_eq(count_shapes(model, "0pipe", SF_CYLINDER), 1);
    assert_straight(model, "0pipe", (sf_cone){on_map(0, 0), on_map(2000, 0), 0.1, 0.1}, 1e-7);
    /* No relationship names this one's pipe, and it covers only a part. */
    assert_straight(model, "0riser", (sf_cone){on_map(2150, 150), on_map(2150, 750), 0.09, 0.09}, 1e-7);
    assert_straight(model, "0riser", (sf_cone){on_map(2150, 750), on_map(2150, 1150), 0.05715, 0.05715}, 1e-7);
    ck_assert(element_named(model, "0pipe")->pipework && element_named(model, "0riser")->pipework);
    ck_assert(!skipped_named(model, "0lagging")->physical && !skipped_named(model, "0loose")->physical);
    sf_model_free(model);
}
END_TEST

START_TEST(a_beam_and_a_valve_are_each_one_rigid_element) {
    sf_model *model = prior_of(plant());
    ck_assert_uint_eq(count_shapes(model, "0beam", SF_PLANE), 14);
    double outline = 2 * 0.2 + 4 * 0.1 - 2 * 0.0056, section = 2 * 0.1 * 0.0085 + 0.183 * 0.0056;
    ck_assert_double_eq_tol(plane_area(model, "0beam"), 4 * outline + 2 * section, 1e-7);
    ck_assert_uint_eq(count_shapes(model, "0valve", SF_CYLINDER), 3);
    ck_assert(!element_named(model, "0beam")->pipework && !element_named(model, "0valve")->pipework);
    sf_model_free(model);
}
END_TEST

START_TEST(a_wall_is_clipped_and_has_its_opening) {
    sf_model *model = prior_of(plant());
    ck_assert_uint_eq(count_shapes(model, "0wall", SF_PLANE), 10);
    ck_assert_double_eq_tol(plane_area(model, "0wall"), 2 * (4 * 2.5 - 1) + 0.2 * (13 + 4), 1e-3);
    sf_model_free(model);
}
END_TEST

START_TEST(names_classes_and_ports_are_kept) {
    sf_model *model = prior_of(plant());
    ck_assert_str_eq(element_named(model, "0pipe")->name, "Kühl '1'; ä");
    ck_assert_str_eq(element_named(model, "0pipe")->class_name, "IfcPipeSegment");
    ck_assert_uint_eq(count_connections(model, SF_TANGENT), 3);
    ck_assert_uint_eq(count_connections(model, SF_CONTACT), 1);
    sf_model_free(model);
}
END_TEST

START_TEST(what_gives_no_shape_is_listed_with_its_reason) {
    sf_model *model = prior_of(plant());
    ck_assert(!skipped_named(model, "0room")->physical && !skipped_named(model, "0window")->physical);
    ck_assert(skipped_named(model, "0bodiless")->physical && skipped_named(model, "0odd")->physical);
    ck_assert_ptr_nonnull(strstr(skipped_named(model, "0odd")->reason, "IFCSECTIONEDSPINE"));
    sf_model_free(model);
}
END_TEST

START_TEST(every_way_to_sweep_a_disk_gives_the_same_pipe) {
    const char *id = (const char *[]){"0disk", "0filleted", "0guided"}[_i];
    sf_model *model = prior_of(read_design("solids.ifc"));
    assert_straight(model, id, (sf_cone){{0, 0, 0}, {800, 0, 0}, 30, 30}, 1e-6);
    assert_bend(model, id, (sf_vec3){800, 200, 0}, (sf_vec3){800 + 200 * sqrt(0.5), 200 - 200 * sqrt(0.5), 0}, 30, 90,
                1e-6);
    assert_straight(model, id, (sf_cone){{1000, 200, 0}, {1000, 900, 0}, 30, 30}, 1e-6);
    ck_assert(element_named(model, id)->pipework);
    sf_model_free(model);
}
END_TEST

START_TEST(round_solids_give_their_primitives) {
    sf_model *model = prior_of(read_design("solids.ifc"));
    assert_straight(model, "0reducer", (sf_cone){{0, 0, 0}, {0, 0, 120}, 80, 50}, 1e-6);
    assert_straight(model, "0turned", (sf_cone){{0, 0, 0}, {0, 1000, 0}, 400, 400}, 1e-4);
    assert_straight(model, "0turned", (sf_cone){{0, 1000, 0}, {0, 1300, 0}, 400, 100}, 1e-4);
    assert_straight(model, "0bored", (sf_cone){{0, 0, 0}, {0, 0, 500}, 40, 40}, 1e-6);
    assert_straight(model, "0stretched", (sf_cone){{0, 0, 0}, {0, 0, 700}, 25, 25}, 1e-6);
    assert_straight(model, "0triangles", (sf_cone){{0, 0, 0}, {0, 0, 600}, 40, 40}, 1e-3);
    ck_assert_double_eq_tol(shape_of(model, "0ball", SF_SPHERE)->sphere.radius, 250, 1e-9);
    ck_assert_uint_eq(count_shapes(model, "0duct", SF_CYLINDER), 2);
    ck_assert_uint_eq(count_shapes(model, "0tube", SF_CYLINDER), 4);
    ck_assert_double_eq_tol(shape_of(model, "0block", SF_CUBOID)->cuboid.volume, 6e6, 1e-3);
    sf_model_free(model);
}
END_TEST

START_TEST(flat_solids_have_their_areas) {
    static const struct {
        const char *id;
        double area;
    } SOLIDS[] = {{"0angle", 320e3 + 2 * 152 * 8},       {"0channel", 684e3 + 2 * (1600 + 134 * 11)},
                  {"0lipped", 762e3 + 2 * 378 * 3},      {"0tee", 360e3 + 2 * (720 + 91 * 6)},
                  {"0zed", 672e3 + 2 * (800 + 132 * 5)}, {"0notched", 2 * (1e6 - 300 * 400) + 200 * 4000},
                  {"0plate", 900 * 900 - 200 * 200},     {"0brep", 15000 + 8660.254}};
    sf_model *model = prior_of(read_design("solids.ifc"));
    for (size_t i = 0; i < sizeof SOLIDS / sizeof *SOLIDS; i++)
        ck_assert_msg(fabs(plane_area(model, SOLIDS[i].id) / SOLIDS[i].area - 1) < 1e-3, "%s has an area of %g",
                      SOLIDS[i].id, plane_area(model, SOLIDS[i].id));
    sf_model_free(model);
}
END_TEST

/* plant.ifc with one more product, whose placement is #990 and whose item is #991. */
static byte_string plant_with(const char *instances) {
    char text[8000];
    snprintf(text, sizeof text,
             "DATA;#980=IFCPUMP('bad',$,$,$,$,#990,#981,$,$);#981=IFCPRODUCTDEFINITIONSHAPE($,$,(#982));"
             "#982=IFCSHAPEREPRESENTATION($,'Body','',(#991));%s",
             instances);
    return edited(plant(), "DATA;", text);
}

START_TEST(a_cycle_skips_only_its_element) {
#define PLACED "#990=IFCLOCALPLACEMENT($,$);"
    static const char *const CYCLES[] = {
        "#990=IFCLOCALPLACEMENT(#990,$);#991=IFCSPHERE($,1.);",
        PLACED "#991=IFCMAPPEDITEM(#992,$);#992=IFCREPRESENTATIONMAP($,#982);",
        PLACED "#991=IFCBOOLEANRESULT(.UNION.,#991,#991);",
        PLACED "#991=IFCBOOLEANRESULT(.UNION.,#992,#991);#992=IFCSPHERE($,1.);",
        PLACED "#991=IFCSWEPTDISKSOLID(#992,1.,$,$,$);#992=IFCCOMPOSITECURVE((#993,#993),.F.);"
               "#993=IFCCOMPOSITECURVESEGMENT($,.T.,#992);",
        PLACED "#991=IFCEXTRUDEDAREASOLID(#992,$,$,1.);#992=IFCDERIVEDPROFILEDEF($,$,#992,$,$);",
        PLACED "#991=IFCFACETEDBREP(#992);#992=IFCCLOSEDSHELL((#992,#992));"};
    sf_model *model = prior_of(plant_with(CYCLES[_i]));
    ck_assert_ptr_nonnull(strstr(skipped_named(model, "bad")->reason, "cycle"));
    ck_assert_uint_eq(model->element_count, 6);
    sf_model_free(model);
}
END_TEST

START_TEST(copies_that_double_at_each_level_are_refused) {
    char text[7000] = PLACED "#991=IFCMAPPEDITEM(#1000,$);#1122=IFCSPHERE($,1.);";
    for (int id = 1000; id < 1120; id += 3) {
        size_t used = strlen(text);
        snprintf(
            text + used, sizeof text - used,
            "#%d=IFCREPRESENTATIONMAP($,#%d);#%d=IFCSHAPEREPRESENTATION($,$,$,(#%d,#%d));#%d=IFCMAPPEDITEM(#%d,$);", id,
            id + 1, id + 1, id + 5, id + 5, id + 2, id);
    }
    assert_prior_refused(plant_with(text), SF_TOO_LARGE, "with every copy placed");
}
END_TEST

START_TEST(a_misread_number_or_place_skips_its_element_and_gives_no_wrong_shape) {
    static const char *const DAMAGE[][2] = {{"(0.,2000.,0.)", "(0,0,2000,0,0,0)"}, {"(0.,2000.,0.)", "(0.,20\n00.,0.)"},
                                            {"#18,4000.)", "#18,1.#INF)"},         {"($,#82)", "($,#8\n2)"},
                                            {"(#81,$,$)", "(#81,#999,$)"},         {"(#81,$,$)", "(#999,$,$)"}};
    for (size_t i = 0; i < sizeof DAMAGE / sizeof *DAMAGE; i++) {
        sf_model *model = prior_of(edited(plant(), DAMAGE[i][0], DAMAGE[i][1]));
        ck_assert(skipped_named(model, "0beam")->physical);
        ck_assert_uint_eq(model->element_count, 5);
        sf_model_free(model);
    }
    assert_prior_refused(edited(plant(), "5400000.", "5400\n000."), SF_BAD_INPUT, "a number is malformed");
}
END_TEST

START_TEST(the_opening_of_a_wall_goes_through_its_parts) {
    byte_string text = edited(plant(), "$,#101,#111);",
                              "$,#900,#111);#900=IFCWALL('whole',$,$,$,$,#98,$,$,$);"
                              "#901=IFCRELAGGREGATES('',$,$,$,#900,(#101));");
    sf_model *model = prior_of(text);
    ck_assert_uint_eq(count_shapes(model, "0wall", SF_PLANE), 10);
    sf_model_free(model);
}
END_TEST

START_TEST(an_opening_that_is_only_a_reference_cuts_nothing) {
    sf_model *model = prior_of(edited(plant(), "'Body','SweptSolid',(#105)", "'Reference','SweptSolid',(#105)"));
    ck_assert_uint_eq(count_shapes(model, "0wall", SF_PLANE), 6);
    sf_model_free(model);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_map_conversion_gives_survey_coordinates);
    tcase_add_loop_test(tests, a_scale_that_leaves_out_the_units_keeps_the_plant_its_size, 0, 3);
    tcase_add_test(tests, a_projections_scale_is_applied);
    tcase_add_test(tests, ifc2x3_holds_its_map_conversion_in_properties);
    tcase_add_test(tests, insulation_belongs_to_its_pipe);
    tcase_add_test(tests, a_beam_and_a_valve_are_each_one_rigid_element);
    tcase_add_test(tests, a_wall_is_clipped_and_has_its_opening);
    tcase_add_test(tests, names_classes_and_ports_are_kept);
    tcase_add_test(tests, what_gives_no_shape_is_listed_with_its_reason);
    tcase_add_loop_test(tests, every_way_to_sweep_a_disk_gives_the_same_pipe, 0, 3);
    tcase_add_test(tests, round_solids_give_their_primitives);
    tcase_add_test(tests, flat_solids_have_their_areas);
    tcase_add_loop_test(tests, a_cycle_skips_only_its_element, 0, 7);
    tcase_add_test(tests, copies_that_double_at_each_level_are_refused);
    tcase_add_test(tests, a_misread_number_or_place_skips_its_element_and_gives_no_wrong_shape);
    tcase_add_test(tests, the_opening_of_a_wall_goes_through_its_parts);
    tcase_add_test(tests, an_opening_that_is_only_a_reference_cuts_nothing);
}
