/* The contract of the blob store, on a data folder and on S3. tests/e2e/s3_server.py provides the server. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/store/blobs.h"
#include "server/store/local.h"
#include "server/store/s3/transfer.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_folder.h"

enum { IN_FOLDER, IN_S3, KINDS };

static database *rows;
static blob_store *blobs;
static int folder, scratch;
static char url[128];

static void choose_new_prefix(void) {
    char prefix[ID_SIZE];
    id_new(prefix);
    snprintf(url, sizeof url, "s3://%s/%s", getenv("SCANFIT_TEST_BUCKET"), prefix);
}

static void set_up(void) {
    enter_temporary_folder();
    folder = folder_open(AT_FDCWD, ".");
    scratch = folder_open(folder, "scratch");
    rows = database_open_sqlite(".");
    ck_assert(rows);
    choose_new_prefix();
}

static void tear_down(void) {
    if (blobs) blobs->close(blobs);
    database_close(rows);
    close(scratch);
    close(folder);
    remove_temporary_folder();
}

/* As after a restart, or on another node. */
static bool open_store(int kind) {
    if (blobs) blobs->close(blobs);
    ck_assert(folder_empty(scratch));
    blobs = blobs_open(rows, kind == IN_S3 ? url : NULL, folder, scratch);
    return blobs;
}

/* No two stretches are alike, so a part in the wrong place shows. */
static uint64_t *pattern(size_t size) {
    uint64_t *words = malloc(size + sizeof *words);
    ck_assert(words);
    for (size_t i = 0; i <= size / sizeof *words; i++) words[i] = (i + 1) * 0x9e3779b97f4a7c15;
    return words;
}

static void put(const char *key, size_t size) {
    spool *content = NULL;
    void *bytes = pattern(size);
    ck_assert_int_eq(spool_new(scratch, &content), STORE_OK);
    ck_assert_int_eq(spool_write(content, bytes, size), STORE_OK);
    ck_assert_int_eq(blobs->put(blobs, key, content), STORE_OK);
    spool_free(content);
    free(bytes);
}

static void assert_holds(const char *key, size_t size) {
    int fd = -1;
    ck_assert_int_eq(blobs->open(blobs, key, &fd), STORE_OK);
    void *expected = pattern(size), *found = malloc(size + 1);
    ck_assert_int_eq(pread(fd, found, size + 1, 0), size);
    ck_assert(memcmp(found, expected, size) == 0);
    free(found);
    free(expected);
    close(fd);
}

static void count(void *total, const char *name) {
    (void)name;
    ++*(int *)total;
}

static int listed(void) {
    int total = 0;
    ck_assert_int_eq(blobs->each(blobs, count, &total), STORE_OK);
    return total;
}

static void remove_blob(void *context, const char *name) {
    (void)context;
    ck_assert_int_eq(blobs->remove(blobs, name), STORE_OK);
}

START_TEST(a_blob_of_any_size_comes_back_until_it_is_removed) {
    static const size_t SIZES[] = {0, 1, LOCAL_SMALL_BLOB, LOCAL_SMALL_BLOB + 1, S3_PART_BYTES, 2 * S3_PART_BYTES + 1};
    ck_assert(open_store(_i));
    for (size_t i = 0; i < sizeof SIZES / sizeof *SIZES; i++) {
        char key[32];
        snprintf(key, sizeof key, "blob-%zu%s", i, i % 2 ? BLOB_LABELS_SUFFIX : "");
        put(key, SIZES[i]);
        ck_assert(open_store(_i));
        assert_holds(key, SIZES[i]);
        ck_assert_int_eq(listed(), 1);
        remove_blob(NULL, key);
        remove_blob(NULL, key);
        ck_assert_int_eq(blobs->open(blobs, key, &(int){-1}), STORE_MISSING);
    }
    int leftovers = 0;
    ck_assert(folder_each(scratch, count, &leftovers) && leftovers == 0);
}
END_TEST

START_TEST(a_listing_longer_than_a_page_survives_removals) {
    enum { BLOBS = 1003 };
    ck_assert(open_store(_i));
    for (int i = 0; i < BLOBS; i++) {
        char key[32];
        snprintf(key, sizeof key, "blob-%d", i);
        put(key, 0);
    }
    ck_assert_int_eq(listed(), BLOBS);
    ck_assert_int_eq(blobs->each(blobs, remove_blob, NULL), STORE_OK);
    ck_assert_int_eq(listed(), 0);
}
END_TEST

START_TEST(a_database_takes_only_the_bucket_that_it_has_used) {
    ck_assert(open_store(IN_FOLDER) && open_store(IN_S3));
    ck_assert(!open_store(IN_FOLDER));
    ck_assert(open_store(IN_S3));
    choose_new_prefix();
    ck_assert(!open_store(IN_S3));
}
END_TEST

static void assert_place(const char *given, const char *bucket_url, const char *expected_folder) {
    s3_place place;
    ck_assert(s3_place_read(&place, given, "id"));
    ck_assert_str_eq(place.bucket_url, bucket_url);
    ck_assert_str_eq(place.folder, expected_folder);
}

/* Reading a place sends nothing. */
START_TEST(the_place_follows_the_standard_variables) {
    clearenv();
    ck_assert(!s3_place_read(&(s3_place){0}, "s3://scans", "id"));
    setenv("AWS_ACCESS_KEY_ID", "key", true);
    setenv("AWS_SECRET_ACCESS_KEY", "secret", true);
    setenv("AWS_DEFAULT_REGION", "eu-west-1", true);
    assert_place("s3://scans", "https://scans.s3.eu-west-1.amazonaws.com", "scanfit-id/");
    setenv("AWS_REGION", "eu-west-2", true);
    assert_place("s3://my.scans/a/b/", "https://s3.eu-west-2.amazonaws.com/my.scans", "a/b/scanfit-id/");
    setenv("AWS_ENDPOINT_URL", "http://all.example/", true);
    assert_place("s3://scans/", "http://all.example/scans", "scanfit-id/");
    setenv("AWS_ENDPOINT_URL_S3", "https://s3.example:9000", true);
    assert_place("s3://scans/a", "https://s3.example:9000/scans", "a/scanfit-id/");
    static const char *const BAD[] = {"scans",         "s3://",           "s3:///a",
                                      "s3://scans//a", "s3://scans/../a", "s3://scans/a?b"};
    for (size_t i = 0; i < sizeof BAD / sizeof *BAD; i++) ck_assert(!s3_place_read(&(s3_place){0}, BAD[i], "id"));
}
END_TEST

void add_tests(TCase *tests) {
    int kinds = getenv("SCANFIT_TEST_BUCKET") ? KINDS : IN_S3;
    if (kinds < KINDS) fputs("S3 is not tested, as SeaweedFS is missing; see scripts/setup-seaweedfs\n", stderr);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_blob_of_any_size_comes_back_until_it_is_removed, 0, kinds);
    tcase_add_loop_test(tests, a_listing_longer_than_a_page_survives_removals, 0, kinds);
    if (kinds == KINDS) tcase_add_test(tests, a_database_takes_only_the_bucket_that_it_has_used);
    tcase_add_test(tests, the_place_follows_the_standard_variables);
}
