#include <stdlib.h>

#include "core/base/rng.h"
#include "core/index/members.h"
#include "tests/support/suite.h"

START_TEST(each_label_lists_its_points_in_order) {
    static const size_t CASES[][2] = {{0, 0}, {5, 0}, {100, 300}, {70001, 1}, {70001, 900}}; /* points, labels */
    size_t count = CASES[_i][0], label_count = CASES[_i][1];
    int32_t *labels = calloc(count + 1, sizeof *labels);
    uint32_t *members = calloc(count + 1, sizeof *members), *starts = calloc(label_count + 1, sizeof *starts);
    sf_rng rng = sf_rng_stream(1, count);
    for (size_t i = 0; i < count; i++) labels[i] = (int32_t)sf_rng_below(&rng, label_count + 1) - 1;
    sf_pool *pool = sf_pool_new(3);
    sf_task *task = sf_task_new(pool);
    ck_assert_int_eq(sf_list_members(task, labels, count, label_count, starts, members), SF_OK);

    size_t labelled = 0, misplaced = 0;
    for (size_t i = 0; i < count; i++)
        if (labels[i] >= 0) labelled++, misplaced += members[starts[labels[i]]++] != i;
    ck_assert_uint_eq(misplaced, 0);
    ck_assert_uint_eq(starts[label_count], labelled);
    sf_task_free(task);
    sf_pool_free(pool);
    free(starts);
    free(members);
    free(labels);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, each_label_lists_its_points_in_order, 0, 5);
}
