#include "server/base/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first two numbers in a file. Those that are missing, or the word "max", read as 0. */
static void read_numbers(const char *folder, const char *name, double numbers[2]) {
    char path[2 * PATH_MAX], line[64] = "", *rest = NULL;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file && !fgets(line, sizeof line, file)) line[0] = '\0';
    if (file) fclose(file);
    numbers[0] = strtod(line, &rest);
    numbers[1] = strtod(rest, NULL);
}

double cgroup_cores(const char *folder) {
    double max[2], quota[2], period[2];
    read_numbers(folder, "cpu.max", max);
    if (max[0] > 0) return max[0] / max[1];
    read_numbers(folder, "cpu.cfs_quota_us", quota);
    read_numbers(folder, "cpu.cfs_period_us", period);
    return quota[0] > 0 ? quota[0] / period[0] : INFINITY;
}

double cgroup_bytes(const char *folder) {
    double max[2], limit[2];
    read_numbers(folder, "memory.max", max);
    read_numbers(folder, "memory.limit_in_bytes", limit);
    return max[0] > 0 ? max[0] : limit[0] > 0 ? limit[0] : INFINITY;
}

double cgroup_tightest(cgroup_reader *limit_of, const char *mount, const char *group) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s", mount, group);
    double limit = limit_of(folder);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        limit = fmin(limit, limit_of(folder));
    }
    return limit;
}

/* Each line is "number:controllers:group"; version 2 lists no controller. */
double cgroup_own_limit(cgroup_reader *limit_of) {
    FILE *groups = fopen("/proc/self/cgroup", "re");
    double limit = INFINITY;
    char line[PATH_MAX];
    while (groups && fgets(line, sizeof line, groups)) {
        char *rest = line, mount[PATH_MAX];
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *group = strsep(&rest, "\n");
        if (!group) continue;
        snprintf(mount, sizeof mount, "/sys/fs/cgroup/%s", controllers);
        limit = fmin(limit, cgroup_tightest(limit_of, mount, group));
    }
    if (groups) fclose(groups);
    return limit;
}
