#ifndef SERVER_JOBS_RECORD_H
#define SERVER_JOBS_RECORD_H

#include "server/store/job_store.h"

/* Writes a job's line in the log, and counts it in the `metrics` that are its context. */
job_end_listener job_record_end;

#endif
