/* The contract of the store of resumable uploads. */
#include <string.h>

#include "server/base/text.h"
#include "server/store/upload_store.h"
#include "tests/support/stores.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_folder.h"

#define BEYOND_32_BITS INT64_C(6000000000)

static storage stores;
static job_store *jobs;
static upload_state state;

static void set_up(void) {
    enter_temporary_folder();
    open_test_stores(&stores);
    jobs = stores.jobs;
}

static void tear_down(void) {
    storage_close(&stores);
    remove_temporary_folder();
}

static void add(const char *id, int64_t length, bool temporary) {
    file_row file = {.id = id, .owner = "ann", .kind = "cloud", .request = "{}", .document = "{}"};
    new_upload upload = {file, length, 1, "name YQ==", .temporary = temporary};
    ck_assert_int_eq(upload_add(stores.rows, &upload, &state), STORE_OK);
}

static void add_whole(const char *id, int64_t length, bool temporary) {
    upload_writer writer = {id, "only"};
    add(id, length, temporary);
    ck_assert_int_eq(upload_take(stores.rows, &writer, 0), STORE_OK);
    ck_assert_int_eq(upload_append(stores.rows, &writer, id, length, true, &state), STORE_OK);
}

static void add_job(const char *id, const char *file) {
    new_job job = {.id = id, .owner = "ann", .request = "{}", .inputs = &(job_input){file, "cloud"}, .input_count = 1};
    job.memory.per_point = 10;
    ck_assert_int_eq(jobs->add_job(jobs, &job, &(added_job){0}), STORE_OK);
}

/* The memory of the next job, or -1 if none can be claimed. */
static int64_t next_job(void) {
    job_lane_heads heads;
    ck_assert_int_eq(jobs->lane_heads(jobs, &heads), STORE_OK);
    return heads.any[LANE_SMALL] ? (int64_t)heads.memory[LANE_SMALL] : -1;
}

typedef struct {
    upload_lease lease;
    int deaths;
} claimed;

static void keep_claim(void *context, const upload_row *upload) {
    claimed *held = context;
    *held = (claimed){.lease.attempt = upload->attempt, .deaths = upload->deaths};
    snprintf(held->lease.id, ID_SIZE, "%s", upload->id);
    snprintf(held->lease.owner, OWNER_SIZE, "%s", upload->owner);
}

/* "" expects nothing to be claimed. */
static claimed claim(const char *expected) {
    claimed held = {0};
    ck_assert_int_eq(upload_claim(stores.rows, true, keep_claim, &held), *expected ? STORE_OK : STORE_MISSING);
    ck_assert_str_eq(held.lease.id, expected);
    return held;
}

static void note_name(void *names, const char *name) {
    text_add(names, name);
}

static void note_upload(void *names, const upload_row *upload) {
    note_name(names, upload->id);
}

static void assert_noted(text *names, const char *expected) {
    ck_assert_str_eq(names->bytes ? names->bytes : "", expected);
    free(names->bytes);
    *names = (text){0};
}

static const upload_outcome READY = {.document = "{}", .points = 7};

START_TEST(only_the_latest_writer_adds_parts) {
    upload_writer stale = {"scan", "stale"}, fresh = {"scan", "fresh"};
    upload_part part;
    add("scan", BEYOND_32_BITS + 5, false);
    ck_assert_int_eq(upload_take(stores.rows, &stale, 0), STORE_OK);
    ck_assert_int_eq(upload_append(stores.rows, &stale, "first", BEYOND_32_BITS, false, &state), STORE_OK);
    ck_assert(state.has_writer);
    ck_assert_int_eq(upload_take(stores.rows, &fresh, 0), STORE_CONFLICT);
    ck_assert_int_eq(upload_take(stores.rows, &fresh, BEYOND_32_BITS), STORE_OK);
    ck_assert_int_eq(upload_append(stores.rows, &stale, "late", 5, true, &state), STORE_CONFLICT);
    ck_assert_int_eq(upload_append(stores.rows, &fresh, "too long", 6, true, &state), STORE_CONFLICT);
    ck_assert_int_eq(upload_append(stores.rows, &fresh, "second", 5, true, &state), STORE_OK);
    ck_assert_int_eq(upload_find(stores.rows, "bob", "scan", &state), STORE_MISSING);
    ck_assert_int_eq(upload_find(stores.rows, "ann", "scan", &state), STORE_OK);
    ck_assert(state.offset == state.length && !state.has_writer && !state.expires_at);
    ck_assert_int_eq(upload_find_part(stores.rows, "scan", BEYOND_32_BITS, &part), STORE_OK);
    ck_assert_str_eq(part.key, "second");
    ck_assert_int_eq(jobs->names_blob(jobs, "second"), STORE_OK);
    ck_assert_int_eq(jobs->names_blob(jobs, "late"), STORE_MISSING);
}
END_TEST

START_TEST(whole_uploads_are_claimed_once_each_and_shortest_first) {
    add("unfinished", 1, false);
    add_whole("long", 900, false);
    add_whole("short", 5, false);
    claim("short");
    claim("long");
    claim("");
}
END_TEST

START_TEST(a_lapsed_lease_counts_a_death_and_fences_its_holder) {
    add_whole("scan", 5, false);
    claimed first = claim("scan");
    ck_assert_int_eq(upload_postpone(stores.rows, &first.lease, 0), STORE_OK);
    claimed second = claim("scan");
    ck_assert_int_eq(second.deaths, 0);
    run_test_sql(&stores, "UPDATE uploads SET due_at = 1");
    ck_assert_int_eq(upload_renew(stores.rows, &second.lease), STORE_OK);
    claim("");
    run_test_sql(&stores, "UPDATE uploads SET due_at = 1");
    ck_assert_int_eq(upload_claim(stores.rows, false, keep_claim, &(claimed){0}), STORE_MISSING);
    claimed third = claim("scan");
    ck_assert_int_eq(third.deaths, 1);
    ck_assert_int_eq(upload_renew(stores.rows, &second.lease), STORE_CONFLICT);
    ck_assert_int_eq(upload_finish(stores.rows, &second.lease, &READY), STORE_CONFLICT);
    ck_assert_int_eq(upload_finish(stores.rows, &third.lease, &READY), STORE_OK);
    ck_assert_int_eq(uploads_void(stores.rows), STORE_OK);
    claim("");
}
END_TEST

START_TEST(a_node_that_comes_back_clears_its_upload_of_the_death) {
    add_whole("scan", 5, false);
    claim("scan");
    run_test_sql(&stores, "UPDATE uploads SET due_at = 1");
    claimed held = claim("scan");
    for (int outages = 0; outages < 3; outages++) {
        upload_lease cut_off = held.lease;
        run_test_sql(&stores, "UPDATE uploads SET due_at = 1");
        held = claim("scan");
        ck_assert_int_eq(held.deaths, 2); /* the real one, and this */
        if (outages != 0) ck_assert_int_eq(upload_renew(stores.rows, &cut_off), STORE_CONFLICT);
        if (outages != 1) ck_assert_int_eq(upload_finish(stores.rows, &cut_off, &READY), STORE_CONFLICT);
    }
    ck_assert_int_eq(run_test_sql(&stores, "SELECT 1 FROM uploads WHERE deaths = 1"), 1);
}
END_TEST

START_TEST(a_job_is_sized_and_queued_when_its_file_is_ready) {
    add_whole("scan", 5, false);
    add_job("job", "scan");
    claimed held = claim("scan");
    ck_assert_int_eq(next_job(), -1);
    ck_assert_int_eq(upload_finish(stores.rows, &held.lease, &READY), STORE_OK);
    ck_assert_int_eq(next_job(), 70);
    ck_assert_int_eq(run_test_sql(&stores, "SELECT 1 FROM jobs WHERE stage IS NULL"), 1);
}
END_TEST

START_TEST(parts_are_released_when_their_file_fails_or_goes) {
    text names = {0};
    add_whole("bad", 5, false);
    add_whole("good", 6, false);
    claimed bad = claim("bad");
    ck_assert_int_eq(upload_finish(stores.rows, &bad.lease, &(upload_outcome){.failed = true, .document = "{}"}),
                     STORE_OK);
    uploads_each_unneeded(stores.rows, note_name, &names);
    assert_noted(&names, "bad");
    upload_forget(stores.rows, "good", note_name, &names);
    upload_forget(stores.rows, "bad", note_name, &names);
    assert_noted(&names, "bad");
    ck_assert_int_eq(upload_find(stores.rows, "ann", "bad", &state), STORE_OK);
    ck_assert_int_eq(jobs->remove_file(jobs, "ann", "cloud", "good"), STORE_OK);
    claim("");
    uploads_each_unneeded(stores.rows, note_name, &names);
    assert_noted(&names, "good");
    upload_forget(stores.rows, "good", note_name, &names);
    assert_noted(&names, "good");
    ck_assert_int_eq(run_test_sql(&stores, "SELECT 1 FROM uploads WHERE id = 'good'"), 0);
}
END_TEST

START_TEST(what_is_unfinished_or_temporary_and_unused_expires) {
    text names = {0};
    upload_writer writer = {"unfinished", "slow"};
    add_whole("kept", 5, false);
    add_whole("used", 5, true);
    add_job("job", "used");
    add_whole("unused", 5, true);
    run_test_sql(&stores, "UPDATE uploads SET expires_at = 1 WHERE expires_at IS NOT NULL");
    add("unfinished", 5, false);
    add_job("waiting", "unfinished");
    ck_assert_int_eq(upload_abandon(stores.rows, "ann", "unfinished", "{}"), STORE_CONFLICT);
    ck_assert_int_eq(uploads_each_expired(stores.rows, note_upload, &names), STORE_OK);
    assert_noted(&names, "unused");
    ck_assert_int_eq(upload_take(stores.rows, &writer, 0), STORE_OK);
    run_test_sql(&stores, "UPDATE uploads SET expires_at = 1 WHERE id = 'unfinished'");
    ck_assert_int_eq(upload_find(stores.rows, "ann", "unfinished", &state), STORE_MISSING);
    ck_assert_int_eq(upload_append(stores.rows, &writer, "late", 5, true, &state), STORE_CONFLICT);
    ck_assert_int_eq(next_job(), -1);
    ck_assert_int_eq(upload_abandon(stores.rows, "ann", "unfinished", "{}"), STORE_OK);
    ck_assert_int_eq(next_job(), 0);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, only_the_latest_writer_adds_parts);
    tcase_add_test(tests, whole_uploads_are_claimed_once_each_and_shortest_first);
    tcase_add_test(tests, a_lapsed_lease_counts_a_death_and_fences_its_holder);
    tcase_add_test(tests, a_node_that_comes_back_clears_its_upload_of_the_death);
    tcase_add_test(tests, a_job_is_sized_and_queued_when_its_file_is_ready);
    tcase_add_test(tests, parts_are_released_when_their_file_fails_or_goes);
    tcase_add_test(tests, what_is_unfinished_or_temporary_and_unused_expires);
}
