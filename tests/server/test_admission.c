/* What a node starts, given what it runs and what waits. */
#include "core/base/rng.h"
#include "server/jobs/admission.h"
#include "tests/support/suite.h"

static const uint64_t GIB = UINT64_C(1) << 30, SMALL = SMALL_JOB_BYTES;
enum { NOTHING = -1 };

/* Each is the estimate of that lane's first job, or 0 if it has none. */
static job_lane_heads heads(uint64_t interrupted, uint64_t large, uint64_t small) {
    return (job_lane_heads){{interrupted > 0, large > 0, small > 0}, {interrupted, large, small}};
}

static int start_next(admission *node, job_lane_heads waiting) {
    job_claim claim;
    if (!admission_choose(node, &waiting, &claim)) return NOTHING;
    ck_assert(waiting.any[claim.lane] && waiting.memory[claim.lane] <= claim.most_memory);
    admission_start(node, claim.lane, waiting.memory[claim.lane]);
    return (int)claim.lane;
}

START_TEST(large_jobs_leave_the_last_worker_to_small_ones) {
    admission node = {.workers = 3, .memory = 64 * GIB};
    ck_assert_int_eq(start_next(&node, heads(0, GIB, SMALL)), LANE_LARGE);
    ck_assert_int_eq(start_next(&node, heads(0, GIB, SMALL)), LANE_LARGE);
    ck_assert_int_eq(start_next(&node, heads(0, GIB, 0)), NOTHING);
    ck_assert_int_eq(start_next(&node, heads(0, GIB, SMALL)), LANE_SMALL);
    ck_assert_int_eq(start_next(&node, heads(0, GIB, SMALL)), NOTHING);
}
END_TEST

START_TEST(a_job_larger_than_the_memory_runs_and_leaves_room_for_a_small_one) {
    admission node = {.workers = 4, .memory = 2 * GIB};
    ck_assert_int_eq(start_next(&node, heads(0, 100 * GIB, 0)), LANE_LARGE);
    ck_assert_int_eq(start_next(&node, heads(0, SMALL + 1, SMALL)), LANE_SMALL);
    ck_assert_int_eq(start_next(&node, heads(0, SMALL + 1, SMALL)), NOTHING);
}
END_TEST

START_TEST(a_stream_of_small_jobs_does_not_starve_a_large_one) {
    admission node = {.workers = 4, .memory = 2 * GIB};
    for (int i = 0; i < 2; i++) ck_assert_int_eq(start_next(&node, heads(0, 0, SMALL)), LANE_SMALL);
    ck_assert_int_eq(start_next(&node, heads(0, 2 * GIB, SMALL)), NOTHING);
    admission_end(&node, LANE_SMALL, SMALL);
    ck_assert_int_eq(start_next(&node, heads(0, 2 * GIB, SMALL)), LANE_LARGE);
}
END_TEST

START_TEST(an_interrupted_job_waits_for_an_idle_node_and_keeps_it) {
    admission node = {.workers = 3, .memory = 64 * GIB};
    ck_assert_int_eq(start_next(&node, heads(0, GIB, 0)), LANE_LARGE);
    ck_assert_int_eq(start_next(&node, heads(SMALL, GIB, SMALL)), LANE_SMALL);
    admission_end(&node, LANE_LARGE, GIB);
    ck_assert_int_eq(start_next(&node, heads(SMALL, GIB, SMALL)), NOTHING);
    admission_end(&node, LANE_SMALL, SMALL);
    ck_assert_int_eq(start_next(&node, heads(SMALL, GIB, SMALL)), LANE_INTERRUPTED);
    ck_assert_int_eq(start_next(&node, heads(SMALL, GIB, SMALL)), NOTHING);
}
END_TEST

START_TEST(a_lone_worker_takes_small_jobs_until_they_add_up_to_the_large_one) {
    admission node = {.workers = 1, .memory = 64 * GIB};
    for (int rounds = 0; rounds < 2; rounds++) {
        for (uint64_t taken = 0; taken < GIB; taken += SMALL) {
            ck_assert_int_eq(start_next(&node, heads(0, GIB, SMALL)), LANE_SMALL);
            admission_end(&node, LANE_SMALL, SMALL);
        }
        ck_assert_int_eq(start_next(&node, heads(0, GIB, SMALL)), LANE_LARGE);
        admission_end(&node, LANE_LARGE, GIB);
    }
}
END_TEST

enum { MOST_WORKERS = 6, STEPS = 2000 };

/* Both lanes are always full, and the oldest job ends whenever no other can start. */
START_TEST(neither_lane_starves_on_any_node) {
    const uint64_t large_sizes[] = {SMALL + 1, 3 * SMALL, 100 * GIB}, small_sizes[] = {SMALL / 8, SMALL};
    for (uint64_t memory = SMALL / 2; memory <= 8 * SMALL; memory += SMALL / 4) {
        admission node = {.workers = 1 + _i / 6, .memory = memory};
        job_lane_heads waiting = heads(0, large_sizes[_i % 3], small_sizes[_i % 2]);
        int started[STEPS], first = 0, end = 0, lately[JOB_LANES] = {0};
        for (int step = 0; step < STEPS; step++) {
            int lane = start_next(&node, waiting);
            if (lane != NOTHING) {
                started[end++] = lane;
                lately[lane] += step > STEPS / 2;
                continue;
            }
            ck_assert_int_lt(first, end);
            lane = started[first++];
            admission_end(&node, (job_lane)lane, waiting.memory[lane]);
        }
        ck_assert_msg(lately[LANE_LARGE] && lately[LANE_SMALL], "one starves with %d MiB", (int)(memory >> 20));
    }
}
END_TEST

START_TEST(what_runs_always_fits_and_an_idle_node_always_starts) {
    sf_rng rng = sf_rng_stream(1, (uint64_t)_i);
    admission node = {.workers = 1 + _i % MOST_WORKERS, .memory = SMALL / 2 + sf_rng_below(&rng, 16) * SMALL};
    struct {
        job_lane lane;
        uint64_t memory;
    } running[MOST_WORKERS + 1];
    int count = 0;
    for (int step = 0; step < STEPS; step++) {
        uint64_t large = SMALL + 1 + sf_rng_below(&rng, 10 * SMALL), small = 1 + sf_rng_below(&rng, SMALL);
        job_lane_heads waiting = heads(sf_rng_below(&rng, 20) ? 0 : large, sf_rng_below(&rng, 2) * large, small);
        int lane = start_next(&node, waiting);
        ck_assert(lane != NOTHING || count > 0);
        if (lane == NOTHING) {
            size_t ended = sf_rng_below(&rng, (uint64_t)count);
            admission_end(&node, running[ended].lane, running[ended].memory);
            running[ended] = running[--count];
            continue;
        }
        running[count].lane = (job_lane)lane, running[count++].memory = waiting.memory[lane];
        uint64_t used = 0, largest = admission_largest_grant(&node);
        for (int i = 0; i < count; i++) used += running[i].memory < largest ? running[i].memory : largest;
        ck_assert(count <= node.workers && used <= node.memory);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, large_jobs_leave_the_last_worker_to_small_ones);
    tcase_add_test(tests, a_job_larger_than_the_memory_runs_and_leaves_room_for_a_small_one);
    tcase_add_test(tests, a_stream_of_small_jobs_does_not_starve_a_large_one);
    tcase_add_test(tests, an_interrupted_job_waits_for_an_idle_node_and_keeps_it);
    tcase_add_test(tests, a_lone_worker_takes_small_jobs_until_they_add_up_to_the_large_one);
    tcase_add_loop_test(tests, neither_lane_starves_on_any_node, 0, 6 * MOST_WORKERS);
    tcase_add_loop_test(tests, what_runs_always_fits_and_an_idle_node_always_starts, 0, 4 * MOST_WORKERS);
}
