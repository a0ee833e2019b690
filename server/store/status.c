#include "server/store/status.h"

#include <errno.h>

#include "server/base/log.h"

store_status store_status_of(int error) {
    return error == ENOSPC || error == EDQUOT || error == EFBIG ? STORE_FULL : STORE_FAILED;
}

store_status store_errno(const char *what) {
    log_errno("cannot %s", what);
    return store_status_of(errno);
}

bool store_succeeded(store_status status, api_problem *problem) {
    if (status == STORE_OK) return true;
    if (status == STORE_FULL)
        return api_fail(problem, API_NO_SPACE, "the service's disk is full; delete clouds or jobs, and try again");
    if (status == STORE_UNAVAILABLE)
        return api_fail(problem, API_NOT_READY,
                        "the service cannot reach its database or its bucket; try again shortly, and with the same "
                        "Idempotency-Key for a job, which may have been made");
    return api_fail(problem, API_INTERNAL, "the service could not read or write its data; its log has the cause");
}
