#include "server/base/process.h"

#include <signal.h>
#include <sys/resource.h>

#include "server/base/memory.h"

void process_tune(int memory_mb) {
    memory_tune_heap(memory_mb);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    /* The failed write then reports the cause. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}
