#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "server/base/cgroup.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_folder.h"

static void write_file(const char *path, const char *content) {
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

START_TEST(the_tightest_quota_above_a_group_counts) {
    ck_assert(mkdir("pod", S_IRWXU) == 0 && mkdir("pod/app", S_IRWXU) == 0);
    write_file("pod/app/cpu.max", "max 100000\n");
    ck_assert_double_infinite(cgroup_tightest(cgroup_cores, ".", "/pod/app"));
    write_file("cpu.max", "800000 100000\n");
    write_file("pod/cpu.max", "250000 100000\n");
    ck_assert_double_eq(cgroup_tightest(cgroup_cores, ".", "/pod/app"), 2.5);
    ck_assert_double_eq(cgroup_tightest(cgroup_cores, ".", "/"), 8);
}
END_TEST

START_TEST(a_version_1_container_sees_its_quota_at_the_mount) {
    write_file("cpu.cfs_period_us", "100000\n");
    write_file("cpu.cfs_quota_us", "-1\n");
    ck_assert_double_infinite(cgroup_tightest(cgroup_cores, ".", "/docker/abc"));
    write_file("cpu.cfs_quota_us", "50000\n");
    ck_assert_double_eq(cgroup_tightest(cgroup_cores, ".", "/docker/abc"), 0.5);
}
END_TEST

START_TEST(a_memory_limit_is_read_in_either_version) {
    ck_assert(mkdir("pod", S_IRWXU) == 0);
    write_file("pod/memory.max", "max\n");
    ck_assert_double_infinite(cgroup_tightest(cgroup_bytes, ".", "/pod"));
    write_file(_i ? "memory.max" : "memory.limit_in_bytes", "8589934592\n");
    ck_assert_double_eq(cgroup_tightest(cgroup_bytes, ".", "/pod"), 0x1p33);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, enter_temporary_folder, remove_temporary_folder);
    tcase_add_test(tests, the_tightest_quota_above_a_group_counts);
    tcase_add_test(tests, a_version_1_container_sees_its_quota_at_the_mount);
    tcase_add_loop_test(tests, a_memory_limit_is_read_in_either_version, 0, 2);
}
