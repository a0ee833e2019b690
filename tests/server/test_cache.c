#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/store/cache.h"
#include "server/store/spool.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_folder.h"

static int scratch;

static void set_up(void) {
    enter_temporary_folder();
    scratch = folder_open(AT_FDCWD, ".");
}

static void make_old(const char *name) {
    ck_assert_int_eq(utimensat(scratch, name, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
}

static spool *new_spool(void) {
    spool *made = NULL;
    ck_assert(spool_new(scratch, &made) == STORE_OK && spool_write(made, "points", 6) == STORE_OK);
    return made;
}

static void add_cache(const char *key) {
    spool *content = new_spool();
    ck_assert_int_eq(spool_move(content, scratch, key), STORE_OK);
    spool_free(content);
    make_old(key);
}

static bool exists(const char *name) {
    return access(name, F_OK) == 0;
}

static store_status names_kept(job_store *self, const char *key) {
    (void)self;
    return strcmp(key, "kept") == 0 ? STORE_OK : STORE_MISSING;
}

static store_status out_of_reach(job_store *self, const char *key) {
    (void)self, (void)key;
    return STORE_UNAVAILABLE;
}

START_TEST(a_cache_goes_once_its_row_is_known_to_have_gone) {
    add_cache("kept");
    add_cache("deleted");
    add_cache("arriving");
    close(cache_open(scratch, "arriving"));
    cache_drop_deleted(scratch, &(job_store){.names_blob = out_of_reach});
    ck_assert(exists("deleted"));
    cache_drop_deleted(scratch, &(job_store){.names_blob = names_kept});
    ck_assert(exists("kept") && exists("arriving") && !exists("deleted"));
}
END_TEST

START_TEST(a_file_being_written_is_no_cache) {
    spool *upload = new_spool();
    make_old(upload->name);
    add_cache("kept");
    cache_drop_deleted(scratch, &(job_store){.names_blob = names_kept});
    cache_trim(scratch, 0);
    ck_assert(exists(upload->name) && !exists("kept"));
    spool_free(upload);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, remove_temporary_folder);
    tcase_add_test(tests, a_cache_goes_once_its_row_is_known_to_have_gone);
    tcase_add_test(tests, a_file_being_written_is_no_cache);
}
