#ifndef SERVER_STORE_STATUS_H
#define SERVER_STORE_STATUS_H

#include "api/problem.h"

typedef enum {
    STORE_OK,
    STORE_MISSING,  /* no such thing, for this owner */
    STORE_CONFLICT, /* it is not in the state that the call needs */
    STORE_FULL,
    STORE_UNAVAILABLE, /* out of reach for now; a write may have happened all the same */
    STORE_FAILED       /* the cause is in the log */
} store_status;

/* STORE_FULL or STORE_FAILED, for a value of errno. */
store_status store_status_of(int error);
/* Logs that a system call failed while the service tried to do `what`, and says how. */
store_status store_errno(const char *what);
/* Whether the status is STORE_OK. If not, it fills a problem that puts the fault with the service. */
bool store_succeeded(store_status status, api_problem *problem);

#endif
