/* Writes that overlap: from threads on either database, and on PostgreSQL from other nodes, which may freeze. */
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

#include "server/store/database.h"
#include "server/store/postgres/dialect.h"
#include "tests/support/stores.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_folder.h"

enum { RACERS = 2, ROUNDS = 40 };

static storage stores;
static job_store *jobs;
static int round_number;

static void set_up(void) {
    enter_temporary_folder();
    open_test_stores(&stores);
    jobs = stores.jobs;
}

static void tear_down(void) {
    storage_close(&stores);
    remove_temporary_folder();
}

typedef struct {
    char text[ID_SIZE];
} name;

static name named(const char *kind, int racer) {
    name made;
    snprintf(made.text, ID_SIZE, "%s-%d-%d", kind, round_number, racer);
    return made;
}

typedef struct racer {
    int number;
    void (*run)(struct racer *self);
    pthread_barrier_t *start;
    store_status status;
    added_job added;
    int count;
} racer;

static void *start_racer(void *context) {
    racer *self = context;
    pthread_barrier_wait(self->start);
    self->run(self);
    return NULL;
}

static void race(racer racers[RACERS], void (*first)(racer *), void (*second)(racer *)) {
    pthread_barrier_t start;
    pthread_t threads[RACERS];
    pthread_barrier_init(&start, NULL, RACERS);
    for (int i = 0; i < RACERS; i++) {
        racers[i] = (racer){.number = i, .run = i ? second : first, .start = &start};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, start_racer, &racers[i]), 0);
    }
    for (int i = 0; i < RACERS; i++) pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&start);
}

static store_status add_job(int number, const char *key, bool with_file, added_job *added) {
    name id = named("job", number), file = named("file", 0);
    new_job job = {.id = id.text,
                   .owner = "ann",
                   .request = "{}",
                   .idempotency_key = key,
                   .fingerprint = key ? "same" : NULL,
                   .inputs = &(job_input){file.text, "cloud"},
                   .input_count = 1,
                   .files =
                       &(file_row){.id = file.text, .owner = "ann", .kind = "cloud", .request = "{}", .document = "{}"},
                   .file_count = with_file};
    return jobs->add_job(jobs, &job, added);
}

static void add_file(void) {
    name id = named("file", 0);
    file_row file = {.id = id.text, .owner = "ann", .kind = "cloud", .request = "{}", .document = "{}"};
    ck_assert_int_eq(jobs->add_file(jobs, &file), STORE_OK);
}

static void submit(racer *self) {
    self->status = add_job(self->number, NULL, false, &self->added);
}

static void delete_file(racer *self) {
    self->status = jobs->remove_file(jobs, "ann", "cloud", named("file", 0).text);
}

START_TEST(a_file_is_deleted_or_gets_a_job_but_not_both) {
    for (racer racers[RACERS]; round_number < ROUNDS; round_number++) {
        add_file();
        race(racers, submit, delete_file);
        bool submitted = racers[0].status == STORE_OK;
        ck_assert(submitted || racers[0].status == STORE_MISSING);
        ck_assert_int_eq(racers[1].status, submitted ? STORE_CONFLICT : STORE_OK);
    }
}
END_TEST

static void submit_with_key(racer *self) {
    self->status = add_job(self->number, named("not UTF-8: \xff", 0).text, false, &self->added);
}

START_TEST(one_key_makes_one_job) {
    for (racer racers[RACERS]; round_number < ROUNDS; round_number++) {
        add_file();
        race(racers, submit_with_key, submit_with_key);
        ck_assert(racers[0].status == STORE_OK && racers[1].status == STORE_OK);
        ck_assert_str_eq(racers[0].added.id, racers[1].added.id);
    }
    ck_assert_int_eq(run_test_sql(&stores, "SELECT id FROM jobs"), ROUNDS);
}
END_TEST

static void count_key(void *count, const char *key) {
    (void)key;
    ++*(int *)count;
}

static void delete_job(racer *self) {
    self->status = jobs->remove_job(jobs, "ann", named("job", self->number).text, count_key, &self->count);
}

START_TEST(the_last_of_two_jobs_releases_their_file) {
    for (racer racers[RACERS]; round_number < ROUNDS; round_number++) {
        for (int i = 0; i < RACERS; i++) ck_assert_int_eq(add_job(i, NULL, i == 0, &(added_job){0}), STORE_OK);
        race(racers, delete_job, delete_job);
        ck_assert_int_eq(racers[0].count + racers[1].count, 1);
    }
    ck_assert_int_eq(run_test_sql(&stores, "SELECT id FROM files"), 0);
}
END_TEST

static void ignore_job(void *context, const job_row *job) {
    (void)context, (void)job;
}

static store_status claim_as(const char *node) {
    return jobs->claim(jobs, &(job_claim){node, LANE_SMALL, INT64_MAX}, ignore_job, NULL);
}

static void claim_all(racer *self) {
    while ((self->status = claim_as(named("node", self->number).text)) == STORE_OK) self->count++;
}

START_TEST(each_job_is_claimed_once) {
    for (int i = 0; i < ROUNDS; i++) ck_assert_int_eq(add_job(i, NULL, i == 0, &(added_job){0}), STORE_OK);
    racer racers[RACERS];
    race(racers, claim_all, claim_all);
    ck_assert(racers[0].status == STORE_MISSING && racers[1].status == STORE_MISSING);
    ck_assert_int_eq(racers[0].count + racers[1].count, ROUNDS);
    ck_assert_int_eq(run_test_sql(&stores, "SELECT id FROM jobs WHERE status = 'running' AND attempt = 1"), ROUNDS);
}
END_TEST

/* ---- Only on PostgreSQL ---- */

static void add_two_jobs(void) {
    for (int i = 0; i < 2; i++) ck_assert_int_eq(add_job(i, NULL, i == 0, &(added_job){0}), STORE_OK);
}

static transaction *hold_first_job(void) {
    transaction *write = database_write(stores.rows);
    ck_assert_int_eq(sql_run(write, "UPDATE jobs SET revision = next_revision() WHERE id = 'job-0-0'", NULL), 1);
    return write;
}

static void keep_id(void *id, const job_row *job) {
    snprintf(id, ID_SIZE, "%s", job->id);
}

START_TEST(a_change_that_commits_late_is_still_seen) {
    add_two_jobs();
    transaction *slow = hold_first_job();
    ck_assert_int_eq(jobs->cancel(jobs, "ann", "job-0-1"), STORE_OK);
    job_query since = {.owner = "ann", .order = JOBS_BY_REVISION, .limit = 10};
    ck_assert_int_eq(jobs->latest_revision(jobs, "ann", &since.bound), STORE_OK);
    ck_assert_int_eq(transaction_end(slow, STORE_OK), STORE_OK);
    name seen = {""};
    ck_assert_int_eq(jobs->find_jobs(jobs, &since, keep_id, seen.text), STORE_OK);
    ck_assert_str_eq(seen.text, "job-0-0");
}
END_TEST

START_TEST(a_frozen_node_loses_its_locks_and_its_write) {
    add_two_jobs();
    ck_assert_int_eq(claim_as("one"), STORE_OK);
    transaction *frozen = hold_first_job();
    ck_assert_int_eq(jobs->cancel(jobs, "ann", "job-0-0"), STORE_OK);
    ck_assert_int_eq(transaction_end(frozen, STORE_OK), STORE_UNAVAILABLE);
    ck_assert(!database_is_in_doubt(stores.rows));
}
END_TEST

typedef struct {
    sem_t heard;
    name id;
    job_status status;
} hearing;

static void hear(void *context, const char *id, job_status status) {
    hearing *self = context;
    snprintf(self->id.text, ID_SIZE, "%s", id ? id : "any");
    self->status = status;
    sem_post(&self->heard);
}

static void expect(hearing *self, const char *id, job_status status) {
    sem_wait(&self->heard);
    ck_assert_str_eq(self->id.text, id);
    ck_assert_int_eq(self->status, status);
}

START_TEST(a_node_hears_others_and_says_when_it_may_not_have) {
    storage other;
    hearing ear;
    sem_init(&ear.heard, false, 0);
    open_test_stores(&other);
    other.jobs->listen(other.jobs, hear, &ear);
    ck_assert_int_eq(add_job(0, NULL, true, &(added_job){0}), STORE_OK);
    expect(&ear, "job-0-0", JOB_QUEUED);
    run_test_sql(&stores, "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
                          "WHERE datname = current_database() AND pid <> pg_backend_pid()");
    expect(&ear, "any", JOB_ANY_CHANGE);
    ck_assert_int_eq(other.jobs->cancel(other.jobs, "ann", "job-0-0"), STORE_OK);
    expect(&ear, "job-0-0", JOB_CANCELED);
    storage_close(&other);
}
END_TEST

START_TEST(only_marks_outside_quotes_are_translated) {
    text out = {0};
    ck_assert_int_eq(pg_translate("SELECT ?12, '?1 */ it''s', ?2" SQL_EITHER("'a', ?13", "'b'") "FROM t", &out), 12);
    ck_assert_str_eq(out.bytes, "SELECT $12, '?1 */ it''s', $2 'b' FROM t");
    free(out.bytes);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_file_is_deleted_or_gets_a_job_but_not_both);
    tcase_add_test(tests, one_key_makes_one_job);
    tcase_add_test(tests, the_last_of_two_jobs_releases_their_file);
    tcase_add_test(tests, each_job_is_claimed_once);
    if (!stores_are_postgres()) return;
    tcase_add_test(tests, a_change_that_commits_late_is_still_seen);
    tcase_add_test(tests, a_frozen_node_loses_its_locks_and_its_write);
    tcase_add_test(tests, a_node_hears_others_and_says_when_it_may_not_have);
    tcase_add_test(tests, only_marks_outside_quotes_are_translated);
}
