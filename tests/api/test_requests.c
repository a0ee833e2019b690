#include <string.h>

#include "api/job.h"
#include "api/json.h"
#include "tests/support/suite.h"

/* Single quotes stand for double ones. */
static json_t *parse(const char *quoted, api_problem *problem) {
    char text[1000];
    snprintf(text, sizeof text, "%s", quoted);
    for (char *c = text; (c = strchr(c, '\''));) *c = '"';
    return api_parse(text, strlen(text), "the body", problem);
}

#define WITH(type, options) "{'type': '" type "', 'cloud': 'a', 'options': {" options "}}"

START_TEST(every_option_lands_in_its_field) {
    api_problem problem;
    api_job job;
    json_t *request = parse(WITH("segment", "'noise': 2, 'spacing': 0.5, 'seed': 9007199254740993, 'min_points': 5e1,"
                                            "'stations': [[1, 2, 3], [4, 5, 6]], 'types': ['torus', 'plane'],"
                                            "'region': {'center': [7, 8, 9], 'size': [1, 2, 3],"
                                            "  'rotation': [[0.707, -0.707, 0], [0.707, 0.707, 0], [0, 0, 1]]}"),
                            &problem);
    ck_assert_msg(api_read_job(request, &job, &problem), "%s", problem.detail);
    const sf_segment_options *options = job.options;
    ck_assert(options->fit.noise == 2 && job.spacing == 0.5 && options->fit.seed == 9007199254740993U);
    ck_assert(options->fit.station_count == 2 && options->fit.stations[1].y == 5);
    ck_assert(options->types == (1U << SF_TORUS | 1U << SF_PLANE) && options->min_points == 50);
    ck_assert(job.region->center.z == 9 && job.region->size[1] == 2 && job.region->rotation.axis[1].x == -0.707);
    api_job_release(&job);
    json_decref(request);
}
END_TEST

START_TEST(a_bad_request_names_its_fault) {
    static const char *const CASES[][2] = {
        {"[]", "the request must be an object"},
        {"{'cloud': 'a'}", "type is missing"},
        {"{'type': 7, 'cloud': 'a'}", "type must be one of"},
        {"{'type': 'cuboid', 'cloud': []}", "cloud must be"},
        {"{'type': 'cuboid', 'cloud': ['a', 1]}", "cloud must be"},
        {"{'type': 'cuboid', 'cloud': ['a', 'b', 'a']}", "lists a twice"},
        {"{'type': 'cuboid', 'cloud': 'a', 'option': {}}", "no field \"option\"; it takes type, cloud, prior, options"},
        {"{'type': 'cuboid', 'cloud': 'a', 'metadata': 1}", "metadata must be an object"},
        {"{'type': 'cuboid', 'cloud': 'a', 'name': null}", "name must be a string"},
        {WITH("cuboid", "'noise': 0"), "options.noise must be a number above 0, not 0"},
        {WITH("cuboid", "'spacing': '1'"), "options.spacing"},
        {WITH("cuboid", "'seed': -1"), "options.seed"},
        {WITH("cuboid", "'seed': 1.5"), "options.seed"},
        {WITH("cuboid", "'seed': 1e300"), "options.seed"},
        {WITH("cuboid", "'size': [1, 2, 3, 4]"), "options.size"},
        {WITH("cuboid", "'size': [1, 0, 3]"), "options.size"},
        {WITH("cuboid", "'stations': [1, 2, 3]"), "options.stations must be a list of [x, y, z]"},
        {WITH("cuboid", "'min_points': 3"), "no field \"min_points\""},
        {WITH("cuboid", "'region': 3"), "options.region must be an object"},
        {WITH("cuboid", "'region': {'center': [0, 0, 0]}"), "options.region.size is missing"},
        {WITH("cuboid", "'region': {'centre': [0, 0, 0]}"), "no field \"centre\""},
        {WITH("cuboid", "'region': {'center': [0, 0, 0], 'size': [1, 1, 1], 'rotation': [[1,0,0], [0,1,0], [0,0,-1]]}"),
         "options.region.rotation"},
        {WITH("segment", "'method': 'magic'"), "options.method"},
        {WITH("segment", "'types': []"), "options.types"},
        {WITH("segment", "'types': ['plane', 'cuboid']"), "options.types"},
    };
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        api_problem problem;
        api_job job;
        json_t *request = parse(CASES[i][0], &problem);
        ck_assert(request && !api_read_job(request, &job, &problem) && problem.kind == API_INVALID);
        ck_assert_msg(strstr(problem.detail, CASES[i][1]), "%s gave: %s", CASES[i][0], problem.detail);
        api_job_release(&job);
        json_decref(request);
    }
}
END_TEST

START_TEST(json_may_nest_up_to_the_limit) {
    for (int depth = API_MAX_JSON_DEPTH; depth <= API_MAX_JSON_DEPTH + 1; depth++) {
        char text[2 * API_MAX_JSON_DEPTH + 3] = "";
        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        api_problem problem;
        json_t *value = parse(text, &problem);
        ck_assert((value != NULL) == (depth == API_MAX_JSON_DEPTH));
        json_decref(value);
    }
}
END_TEST

START_TEST(a_byte_order_mark_is_skipped_and_a_repeated_key_refused) {
    api_problem problem;
    json_t *marked = parse("\xEF\xBB\xBF{'a': 1}", &problem);
    ck_assert_uint_eq(json_object_size(marked), 1);
    json_decref(marked);
    ck_assert(!parse("{'a': 1, 'a': 2}", &problem) && problem.kind == API_MALFORMED);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, every_option_lands_in_its_field);
    tcase_add_test(tests, a_bad_request_names_its_fault);
    tcase_add_test(tests, json_may_nest_up_to_the_limit);
    tcase_add_test(tests, a_byte_order_mark_is_skipped_and_a_repeated_key_refused);
}
