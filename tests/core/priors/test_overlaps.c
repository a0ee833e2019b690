#include <stdlib.h>

#include "core/base/rng.h"
#include "core/priors/geometry/overlaps.h"
#include "tests/support/suite.h"

typedef struct {
    uint64_t count, digest, steps;
} tally;

static void count_pair(void *context, size_t a, size_t b) {
    tally *found = context;
    found->count++;
    found->digest += sf_hash(a << 32 | b);
}

/* Of sizes that differ widely, at one density, with repeats, some that take no part, and a stray. */
static sf_ball *scattered_balls(size_t count) {
    sf_ball *balls = calloc(count, sizeof *balls);
    sf_rng rng = sf_rng_stream(1, count);
    for (size_t i = 0; i < count; i++) {
        sf_vec3 at = {sf_rng_uniform(&rng), sf_rng_uniform(&rng), sf_rng_uniform(&rng)};
        balls[i] = (sf_ball){sf_scale(at, cbrt((double)count)), pow(sf_rng_uniform(&rng), 4) - 0.001};
        if (i > 0 && i < 30) balls[i] = balls[0];
    }
    balls[count - 1].center.x = 1e12;
    return balls;
}

static tally pairs_of(const sf_ball *balls, size_t count) {
    sf_allowance allowance = {sf_task_new(NULL), UINT64_MAX, UINT64_MAX, SIZE_MAX, 0};
    sf_work work = {.allowance = &allowance};
    tally found = {0};
    sf_overlapping_pairs(&work, balls, count, count_pair, &found);
    found.steps = work.steps;
    sf_work_end(&work);
    sf_task_free(allowance.task);
    return found;
}

START_TEST(each_overlapping_pair_is_visited_once) {
    enum { COUNT = 2000 };
    sf_ball *balls = scattered_balls(COUNT);
    tally expected = {0}, found = pairs_of(balls, COUNT);
    for (size_t b = 0; b < COUNT; b++)
        for (size_t a = 0; a < b; a++)
            if (balls[a].radius >= 0 && balls[b].radius >= 0 &&
                sf_distance(balls[a].center, balls[b].center) <= balls[a].radius + balls[b].radius)
                count_pair(&expected, a, b);
    ck_assert_uint_gt(expected.count, COUNT / 2);
    ck_assert(found.count == expected.count && found.digest == expected.digest);
    free(balls);
}
END_TEST

START_TEST(ten_times_the_balls_take_about_ten_times_the_work) {
    sf_ball *few = scattered_balls(5000), *many = scattered_balls(50000);
    ck_assert_uint_lt(pairs_of(many, 50000).steps, 14 * pairs_of(few, 5000).steps);
    free(few);
    free(many);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, each_overlapping_pair_is_visited_once);
    tcase_add_test(tests, ten_times_the_balls_take_about_ten_times_the_work);
}
