/* What comes of one try at a delivery: what the job then shows, and when the next try is. */
#ifndef SERVER_WEBHOOKS_OUTCOME_H
#define SERVER_WEBHOOKS_OUTCOME_H

#include "server/store/deliveries.h"

typedef struct {
    long status;           /* the receiver's; 0 if there was no reply */
    int64_t retry_after_s; /* what its Retry-After asks for, or 0 */
    const char *error;     /* why there was no reply */
} delivery_outcome;

/* Stores it and logs it. */
void outcome_record(database *rows, const delivery_lease *lease, const delivery_outcome *outcome);

#endif
