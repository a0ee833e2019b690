/* A stream of items whose first and last steps must each run in order, with a step between that need not. */
#ifndef SF_BASE_PIPELINE_H
#define SF_BASE_PIPELINE_H

#include "core/scanfit.h"

/* One thread sees an item through all its steps. `thread`, below sf_parallel_threads, picks the memory that holds it.
 */
typedef struct {
    /* One at a time. It clears `*more` if this item is the last. */
    sf_status (*take)(void *context, int thread, bool *more);
    /* Several at once. */
    sf_status (*work)(void *context, int thread);
    /* One at a time, in the order taken, and none after a failure. May be NULL. */
    sf_status (*give)(void *context, int thread);
} sf_pipeline;

/* There is at least one item. Returns the status of the earliest that failed, or SF_CANCELED. */
sf_status sf_pipeline_run(sf_task *task, const sf_pipeline *steps, void *context);

#endif
