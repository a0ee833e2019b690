/* One run of a claimed job, from its request to its stored outcome. */
#ifndef SERVER_JOBS_ATTEMPT_H
#define SERVER_JOBS_ATTEMPT_H

#include <stdatomic.h>

#include "server/service.h"

typedef struct {
    service *shared;
    job_lease lease;
    char *owner, *request; /* NULL if memory ran out, which then fails the job */
    uint64_t memory;       /* bytes granted to this run; a cloud that needs more is thinned */
    sf_task *task;
    atomic_bool abandoned;
    int64_t began_at; /* steady milliseconds */
    bool lost_bucket; /* the run put the job back in the queue, as the bucket was out of reach */
} attempt;

/* Split in two, so that nothing can fail between a claim and its run. */
bool attempt_init(attempt *self, service *shared, uint64_t memory);
job_visitor attempt_take;
void attempt_release(attempt *self);

/* Blocks until the job has ended or been abandoned. */
void attempt_run(attempt *self);
/* Passes on a client's request to stop, if there is one. Safe from any thread. */
void attempt_heed_stop(attempt *self);
/* Makes the run end soon and store nothing. Safe from any thread. */
void attempt_abandon(attempt *self);

#endif
