/* Stored priors. The row holds what was read from the file, so a job never parses CAD. */
#ifndef SERVER_JOBS_PRIORS_H
#define SERVER_JOBS_PRIORS_H

#include "server/jobs/file_kind.h"

#define PRIOR_KIND "prior"

/* The caller frees the model. */
bool prior_load(service *shared, const char *owner, const char *id, sf_model **model, api_problem *problem);

#endif
