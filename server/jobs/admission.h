/* Which of the waiting jobs a node starts next, so that they fit its memory together and a small one need not wait
 * for a large one. It only does sums: the queue tells it what starts and ends. */
#ifndef SERVER_JOBS_ADMISSION_H
#define SERVER_JOBS_ADMISSION_H

#include "server/store/job_store.h"

typedef struct {
    int workers;
    uint64_t memory; /* bytes, for all jobs together */
    int running[JOB_LANES];
    uint64_t granted[JOB_LANES];
    uint64_t overtaken; /* bytes granted to small jobs while the first large one has waited */
} admission;

/* The most bytes that one job may take. A job that would need more is fitted on a thinned copy. */
uint64_t admission_largest_grant(const admission *self);
bool admission_has_free_worker(const admission *self);
/* Sets the lane and the most memory of a claim to make. False if nothing should start now. */
bool admission_choose(admission *self, const job_lane_heads *waiting, job_claim *claim);
/* Each takes the job's estimate. */
void admission_start(admission *self, job_lane lane, uint64_t memory);
void admission_end(admission *self, job_lane lane, uint64_t memory);

#endif
