/* The contracts of the job store and the blob store, through their interfaces. */
#include <string.h>
#include <unistd.h>

#include "server/store/local.h"
#include "tests/support/stores.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_folder.h"

static storage stores;
static job_store *jobs;

static void open_stores(void) {
    open_test_stores(&stores);
    jobs = stores.jobs;
}

static void set_up(void) {
    enter_temporary_folder();
    open_stores();
    ck_assert_int_eq(jobs->add_file(jobs, &(file_row){"scan", "ann", "cloud", "{}", "{}", 0, NULL, 0}), STORE_OK);
}

static void tear_down(void) {
    storage_close(&stores);
    remove_temporary_folder();
}

static void crash_and_recover(void) {
    storage_close(&stores);
    open_stores();
    if (stores_are_postgres()) run_test_sql(&stores, "UPDATE jobs SET lease_until = 0");
    ck_assert_int_eq(jobs->recover(jobs, "next", "{}"), STORE_OK);
}

static store_status add_as(const char *owner, const char *id) {
    new_job job = {
        .id = id, .owner = owner, .request = "{}", .inputs = &(job_input){"scan", "cloud"}, .input_count = 1};
    return jobs->add_job(jobs, &job, &(added_job){0});
}

static void add(const char *id) {
    ck_assert_int_eq(add_as("ann", id), STORE_OK);
}

static void keep_lease(void *context, const job_row *job) {
    job_lease *lease = context;
    snprintf(lease->job, sizeof lease->job, "%s", job->id);
    lease->attempt = job->attempt;
}

/* From the first lane that has a job. "" expects nothing to be claimed. */
static job_lease claim(const char *node, const char *expected) {
    job_lease lease = {0};
    store_status status = STORE_MISSING;
    for (job_lane lane = 0; lane < JOB_LANES && status == STORE_MISSING; lane++)
        status = jobs->claim(jobs, &(job_claim){node, lane, INT64_MAX}, keep_lease, &lease);
    ck_assert_int_eq(status, *expected ? STORE_OK : STORE_MISSING);
    ck_assert_str_eq(lease.job, expected);
    return lease;
}

static void keep_numbers(void *context, const job_row *job) {
    *(job_row *)context = (job_row){.status = job->status, .revision = job->revision};
}

static job_row row_of(const char *id) {
    job_row row = {0};
    ck_assert_int_eq(jobs->find_jobs(jobs, &(job_query){.owner = "ann", .id = id}, keep_numbers, &row), STORE_OK);
    return row;
}

static const job_outcome SUCCESS = {.result = "{}", .labels = "labels"};
static const sf_progress HALFWAY = {0.5, "fitting"};

static void assert_lease_is_void(const job_lease *lease) {
    ck_assert_int_eq(jobs->progress(jobs, lease, HALFWAY), STORE_CONFLICT);
    ck_assert_int_eq(jobs->finish(jobs, lease, &SUCCESS), STORE_CONFLICT);
    ck_assert_int_eq(jobs->release(jobs, lease), STORE_CONFLICT);
}

START_TEST(only_the_latest_attempt_may_write) {
    add("a");
    job_lease first = claim("one", "a");
    claim("two", "");
    crash_and_recover();
    job_lease second = claim("two", "a");
    assert_lease_is_void(&first);
    ck_assert_int_eq(jobs->finish(jobs, &second, &SUCCESS), STORE_OK);
    assert_lease_is_void(&second);
    ck_assert_int_eq(row_of("a").status, JOB_SUCCEEDED);
}
END_TEST

START_TEST(a_cancel_reaches_the_node_through_its_lease) {
    add("a");
    job_lease lease = claim("one", "a");
    ck_assert_int_eq(jobs->cancel(jobs, "ann", "a"), STORE_OK);
    assert_lease_is_void(&lease);
    ck_assert_int_eq(row_of("a").status, JOB_CANCELED);
}
END_TEST

START_TEST(a_live_lease_is_left_alone) {
    add("a");
    claim("one", "a");
    ck_assert_int_eq(jobs->recover(jobs, "two", "{}"), STORE_OK);
    ck_assert_int_eq(row_of("a").status, JOB_RUNNING);
}
END_TEST

START_TEST(interrupted_jobs_wait_in_a_lane_of_their_own) {
    add("a");
    add("b");
    add("c");
    claim("one", "a");
    claim("one", "b");
    crash_and_recover();
    job_lane_heads heads;
    ck_assert_int_eq(jobs->lane_heads(jobs, &heads), STORE_OK);
    ck_assert(heads.any[LANE_INTERRUPTED] && !heads.any[LANE_LARGE] && heads.any[LANE_SMALL]);
    claim("one", "a");
    claim("two", "b");
    claim("one", "c");
}
END_TEST

START_TEST(only_deaths_alone_count) {
    add("a");
    add("b");
    claim("one", "a");
    claim("one", "b");
    crash_and_recover();
    for (int stops = 0; stops < 3; stops++) {
        job_lease lease = claim("one", "a");
        ck_assert_int_eq(jobs->release(jobs, &lease), STORE_OK);
        crash_and_recover();
    }
    for (int deaths = 0; deaths < jobs->fatal_deaths; deaths++) {
        claim("one", "a");
        crash_and_recover();
    }
    ck_assert_int_eq(row_of("a").status, JOB_FAILED);
    claim("one", "b");
}
END_TEST

START_TEST(a_node_that_comes_back_clears_its_job_of_the_death) {
    add("a");
    for (int pauses = 0; pauses <= jobs->fatal_deaths; pauses++) {
        job_lease lease = claim("one", "a");
        crash_and_recover();
        assert_lease_is_void(&lease);
    }
    for (int deaths = 0; deaths < jobs->fatal_deaths; deaths++) {
        claim("one", "a");
        crash_and_recover();
    }
    ck_assert_int_eq(row_of("a").status, JOB_FAILED);
}
END_TEST

static void patrol_as(const char *node) {
    ck_assert_int_eq(jobs->recover(jobs, node, "{}"), STORE_OK);
}

START_TEST(leases_do_not_run_out_while_no_node_reaches_the_database) {
    add("a");
    claim("one", "a");
    run_test_sql(&stores, "UPDATE patrol SET at = now_ms() - 3600000");
    run_test_sql(&stores, "UPDATE jobs SET lease_until = now_ms() - 1000");
    for (int rounds = 0; rounds < 2; rounds++) patrol_as("two");
    ck_assert_int_eq(row_of("a").status, JOB_RUNNING);
    run_test_sql(&stores, "UPDATE jobs SET lease_until = now_ms() - 1000");
    patrol_as("two");
    ck_assert_int_eq(row_of("a").status, JOB_QUEUED);
}
END_TEST

START_TEST(a_live_node_gives_back_a_claim_that_it_never_heard_of) {
    add("lost");
    add("known");
    claim("one", "lost");
    claim("one", "known");
    patrol_as("one");
    run_test_sql(&stores, "UPDATE jobs SET lease_until = now_ms() - 1000 WHERE id = 'lost'");
    patrol_as("two");
    ck_assert_int_eq(row_of("lost").status, JOB_RUNNING);
    patrol_as("one");
    ck_assert(row_of("lost").status == JOB_QUEUED && row_of("known").status == JOB_RUNNING);
}
END_TEST

START_TEST(a_revision_rises_only_with_a_visible_change) {
    add("a");
    job_lease lease = claim("one", "a");
    int64_t claimed = row_of("a").revision;
    ck_assert_int_eq(jobs->progress(jobs, &lease, HALFWAY), STORE_OK);
    int64_t halfway = row_of("a").revision;
    ck_assert_int_eq(jobs->progress(jobs, &lease, HALFWAY), STORE_OK);
    ck_assert(halfway > claimed && row_of("a").revision == halfway);
}
END_TEST

START_TEST(owners_cannot_reach_each_others_rows) {
    add("a");
    ck_assert_int_eq(add_as("bob", "b"), STORE_MISSING);
    ck_assert_int_eq(jobs->find_jobs(jobs, &(job_query){.owner = "bob", .id = "a"}, NULL, NULL), STORE_MISSING);
    ck_assert_int_eq(jobs->find_files(jobs, &(file_query){"bob", "cloud", .id = "scan"}, NULL, NULL), STORE_MISSING);
    ck_assert_int_eq(jobs->remove_file(jobs, "bob", "cloud", "scan"), STORE_MISSING);
    ck_assert_int_eq(jobs->remove_job(jobs, "bob", "a", NULL, NULL), STORE_MISSING);
    ck_assert_int_eq(jobs->cancel(jobs, "bob", "a"), STORE_OK);
    ck_assert_int_eq(row_of("a").status, JOB_QUEUED);
}
END_TEST

static void put(const char *key, const char *bytes, size_t size) {
    spool *content = NULL;
    ck_assert_int_eq(spool_new(stores.scratch, &content), STORE_OK);
    ck_assert_int_eq(spool_write(content, bytes, size), STORE_OK);
    ck_assert_int_eq(stores.blobs->put(stores.blobs, key, content), STORE_OK);
    spool_free(content);
}

START_TEST(a_blob_of_any_size_lasts_as_long_as_a_row_names_it) {
    static const size_t SIZES[] = {0, 1, LOCAL_SMALL_BLOB, LOCAL_SMALL_BLOB + 1};
    static char written[LOCAL_SMALL_BLOB + 1], read[sizeof written + 1];
    for (size_t i = 0; i < sizeof written; i++) written[i] = (char)(i % 251);
    put("scan", written, SIZES[_i]);
    put("orphan", written, SIZES[_i]);
    crash_and_recover();
    int fd = -1;
    ck_assert_int_eq(stores.blobs->open(stores.blobs, "orphan", &fd), STORE_MISSING);
    ck_assert_int_eq(stores.blobs->open(stores.blobs, "scan", &fd), STORE_OK);
    ck_assert_int_eq(pread(fd, read, sizeof read, 0), SIZES[_i]);
    ck_assert(memcmp(read, written, SIZES[_i]) == 0);
    close(fd);
    ck_assert_int_eq(jobs->remove_file(jobs, "ann", "cloud", "scan"), STORE_OK);
    storage_discard(&stores, "scan");
    ck_assert_int_eq(stores.blobs->open(stores.blobs, "scan", &fd), STORE_MISSING);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, only_the_latest_attempt_may_write);
    tcase_add_test(tests, a_cancel_reaches_the_node_through_its_lease);
    tcase_add_test(tests, a_live_lease_is_left_alone);
    tcase_add_test(tests, interrupted_jobs_wait_in_a_lane_of_their_own);
    tcase_add_test(tests, only_deaths_alone_count);
    tcase_add_test(tests, a_node_that_comes_back_clears_its_job_of_the_death);
    tcase_add_test(tests, leases_do_not_run_out_while_no_node_reaches_the_database);
    tcase_add_test(tests, a_live_node_gives_back_a_claim_that_it_never_heard_of);
    tcase_add_test(tests, a_revision_rises_only_with_a_visible_change);
    tcase_add_test(tests, owners_cannot_reach_each_others_rows);
    if (!stores_are_postgres()) tcase_add_loop_test(tests, a_blob_of_any_size_lasts_as_long_as_a_row_names_it, 0, 4);
}
