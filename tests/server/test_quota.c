#include <stdatomic.h>

#include "server/base/clock.h"
#include "server/limits.h"
#include "tests/support/suite.h"

START_TEST(an_owner_gets_three_quarters_and_others_the_rest) {
    quota shared;
    quota_init(&shared, 100);
    quota_hold first = {0}, second = {0}, other = {0};
    ck_assert(quota_take(&shared, &first, "ann", 70, 0));
    ck_assert(!quota_take(&shared, &second, "ann", 6, 0));
    ck_assert(quota_take(&shared, &second, "ann", 5, 0));
    ck_assert(quota_take(&shared, &other, "bob", 25, 0));
    ck_assert(!quota_take(&shared, &other, "bob", 1, 0));
    quota_give_back(&first, 60);
    ck_assert(quota_take(&shared, &other, "bob", 10, 0));
    ck_assert_uint_eq(other.amount, 35);
    quota_give_back(&first, 0);
    quota_give_back(&second, 0);
    quota_give_back(&other, 0);
    ck_assert_uint_eq(shared.used, 0);
    ck_assert(LIST_EMPTY(&shared.holds));
}
END_TEST

enum { TAKERS = 8, ROUNDS = 300, TOTAL = 40, SHARE = 30, PATIENCE_SECONDS = 120 };

typedef struct {
    quota shared;
    _Atomic int held, faults;
} contest;

static void *take_turns(void *context) {
    contest *all = context;
    for (int round = 0; round < ROUNDS; round++) {
        quota_hold hold = {0};
        int amount = 1 + round * 7 % SHARE;
        all->faults += !quota_take(&all->shared, &hold, "ann", (uint64_t)amount, PATIENCE_SECONDS);
        all->faults += atomic_fetch_add(&all->held, amount) + amount > SHARE;
        sched_yield();
        all->held -= amount;
        quota_give_back(&hold, 0);
    }
    return NULL;
}

START_TEST(all_who_wait_get_their_turn_within_the_share) {
    contest all = {0};
    quota_init(&all.shared, TOTAL);
    pthread_t takers[TAKERS];
    for (int i = 0; i < TAKERS; i++) ck_assert_int_eq(pthread_create(&takers[i], NULL, take_turns, &all), 0);
    for (int i = 0; i < TAKERS; i++) pthread_join(takers[i], NULL);
    ck_assert_int_eq(all.faults, 0);
}
END_TEST

enum { CLOUD_BYTES = 32 << 20, CLOUDS_IN_SHARE = 6 }; /* of 4 GiB */

static void *read_slow_cloud(void *allowed) {
    quota_hold hold = {0};
    limits_take_parsing(allowed, &hold, "ann", CLOUD_BYTES, true);
    quota_give_back(&hold, 0);
    return NULL;
}

START_TEST(slow_files_leave_room_for_a_quick_one) {
    limits allowed;
    limits_init(&allowed, &(settings){.memory_mb = 4096, .max_connections = 1});
    quota_hold holds[CLOUDS_IN_SHARE] = {0};
    for (int i = 1; i < CLOUDS_IN_SHARE; i++) limits_take_parsing(&allowed, &holds[i], "ann", CLOUD_BYTES, true);
    pthread_t last;
    ck_assert_int_eq(pthread_create(&last, NULL, read_slow_cloud, &allowed), 0);
    struct timespec soon = clock_deadline(50);
    ck_assert_int_ne(pthread_timedjoin_np(last, NULL, &soon), 0);
    limits_take_parsing(&allowed, &holds[0], "ann", CLOUD_BYTES, false);
    ck_assert_uint_eq(allowed.parsing.used, allowed.parsing.share);
    for (int i = 0; i < CLOUDS_IN_SHARE; i++) quota_give_back(&holds[i], 0);
    pthread_join(last, NULL);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, slow_files_leave_room_for_a_quick_one);
    tcase_add_test(tests, an_owner_gets_three_quarters_and_others_the_rest);
    tcase_add_test(tests, all_who_wait_get_their_turn_within_the_share);
}
