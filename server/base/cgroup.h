/* The limits that control groups of either version put on this process. libuv 1.44 reads only version 1's memory. */
#ifndef SERVER_BASE_CGROUP_H
#define SERVER_BASE_CGROUP_H

/* Each reads one group's own limit from its folder, and gives INFINITY if it has none. */
typedef double cgroup_reader(const char *folder);
cgroup_reader cgroup_cores, cgroup_bytes;

/* The tightest limit on the way from `group` up to the hierarchy mounted at `mount`. */
double cgroup_tightest(cgroup_reader *limit_of, const char *mount, const char *group);
/* The same over all of this process's groups. */
double cgroup_own_limit(cgroup_reader *limit_of);

#endif
