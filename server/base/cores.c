#include "server/base/cores.h"

#include <math.h>
#include <sched.h>

#include "server/base/cgroup.h"

int cores_available(void) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
    return (int)fmin(cores, ceil(cgroup_own_limit(cgroup_cores)));
}
