#include <math.h>

#include "api/json.h"
#include "api/model.h"
#include "api/prior.h"
#include "api/result.h"
#include "tests/support/priors.h"
#include "tests/support/suite.h"

enum { BALLS = 3000, THREADS = 3 }; /* enough for lists of several batches */

typedef struct {
    sf_model *model;
    api_problem problem;
} outcome;

/* The ids hold all that could mislead a search for the ends of items. */
static sf_model *balls(void) {
    sf_model *model = sf_model_new(SF_UNIT_MM);
    for (size_t i = 0; i < BALLS; i++) {
        char id[40];
        snprintf(id, sizeof id, "%zu\"]},[{\\", i);
        sf_model_add_element(model, (sf_element){.id = id});
        sf_model_add_shape(model, &(sf_shape){SF_SPHERE, id, .element = i, .sphere = {{0.1 * (double)i, 0, 0}, 1}});
        sf_model_add_connection(model, (sf_connection){i, i / 2, SF_CONTACT});
    }
    return model;
}

static byte_string content_of(sf_model *model) {
    sf_pool *pool = sf_pool_new(THREADS);
    sf_task *task = sf_task_new(pool);
    char *text = api_prior_content(task, model, &(api_problem){0});
    sf_task_free(task);
    sf_pool_free(pool);
    sf_model_free(model);
    return (byte_string){(void *)text, strlen(text)};
}

static outcome design_of(byte_string text) {
    sf_pool *pool = sf_pool_new(THREADS);
    sf_task *task = sf_task_new(pool);
    outcome read = {0};
    api_design_read(task, (char *)text.data, text.size, &read.model, &read.problem);
    sf_task_free(task);
    sf_pool_free(pool);
    free(text.data);
    return read;
}

START_TEST(long_lists_come_back_whole_and_in_order) {
    sf_model *sent = balls(), *read = design_of(content_of(balls())).model;
    ck_assert(read->shape_count == BALLS && read->element_count == BALLS && read->connection_count == BALLS);
    size_t same = 0;
    for (size_t i = 0; i < BALLS; i++)
        same += strcmp(read->shapes[i].id, sent->shapes[i].id) == 0 && read->shapes[i].element == i &&
                read->shapes[i].sphere.center.x == sent->shapes[i].sphere.center.x && read->connections[i].b == i / 2;
    ck_assert_uint_eq(same, BALLS);
    sf_model_free(sent);
    sf_model_free(read);
}
END_TEST

START_TEST(a_fault_in_a_long_list_is_placed_in_the_whole_text) {
    static const struct {
        const char *before, *after, *words;
    } FAULTS[] = {
        {"[250.0,0.0,0.0]", "\n\n[250.0,0.0,]", "(line 3, column 12)"},
        {"[250.0,0.0,0.0]", "[250.0,0.0]", "shapes[2500] (\"2500"},
        {"}],\"connections\"", "},\n],\"connections\"", "(line 2, column 1)"},
        {"\"skipped\":[]}", "\n\"skipped\":[\"\\", "(line 2, column 13)"},
    };
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++) {
        outcome read = design_of(edited(content_of(balls()), FAULTS[i].before, FAULTS[i].after));
        ck_assert_ptr_null(read.model);
        ck_assert_msg(strstr(read.problem.detail, FAULTS[i].words), "%s", read.problem.detail);
    }
}
END_TEST

START_TEST(a_zero_byte_after_a_number_is_malformed) {
    byte_string text = edited(content_of(balls()), "[250.0,", "[250.0@,");
    *strchr(text.data, '@') = '\0';
    ck_assert_int_eq(design_of(text).problem.kind, API_MALFORMED);
}
END_TEST

START_TEST(a_result_with_an_endless_error_reads_back) {
    sf_shape box = {
        SF_CUBOID, "box",
        .cuboid = {.size = {1, 2, 3}, .rotation = SF_NO_MOTION.rotation, .size_sigma = {1, 1e20, INFINITY}}};
    sf_task *task = sf_task_new(NULL);
    char *text = api_dump(api_result_json(&(sf_model){.shapes = &box, .shape_count = 1}, task));
    outcome read = {0};
    ck_assert_msg(api_result_read(task, text, strlen(text), &read.model, &read.problem), "%s", read.problem.detail);
    ck_assert_mem_eq(read.model->shapes[0].cuboid.size_sigma, box.cuboid.size_sigma, sizeof box.cuboid.size_sigma);
    sf_model_free(read.model);
    free(text);
    sf_task_free(task);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, long_lists_come_back_whole_and_in_order);
    tcase_add_test(tests, a_fault_in_a_long_list_is_placed_in_the_whole_text);
    tcase_add_test(tests, a_zero_byte_after_a_number_is_malformed);
    tcase_add_test(tests, a_result_with_an_endless_error_reads_back);
}
