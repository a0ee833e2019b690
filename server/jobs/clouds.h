/* Stored clouds. The uploaded bytes are the durable copy; the parsed one is a cache, rebuilt when it is missing or
 * stale. */
#ifndef SERVER_JOBS_CLOUDS_H
#define SERVER_JOBS_CLOUDS_H

#include "api/job.h"
#include "server/jobs/file_kind.h"

#define CLOUD_KIND "cloud"

typedef struct {
    int files[API_MAX_CLOUDS];
    size_t count;
} cloud_caches;

/* Opens a job's caches, and first rebuilds those that are missing, or all if they proved `stale`. Close them even after
 * a failure. */
bool clouds_open(service *shared, sf_task *task, const char *owner, const api_job *job, bool stale,
                 cloud_caches *caches, api_problem *problem);
void clouds_close(cloud_caches *caches);

#endif
