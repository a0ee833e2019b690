/* What the routes about jobs share. */
#ifndef SERVER_ROUTES_JOBS_H
#define SERVER_ROUTES_JOBS_H

#include "server/http/request.h"

/* Adds the job's JSON, on one line, with links for `who`. */
void job_add_json(text *body, const job_row *job, const caller *who);
/* Finds the job that the path names, without its result, or fails the request. */
bool job_find(request *self, job_visitor *visit, void *context);
/* The same with its result. */
bool job_find_result(request *self, job_visitor *visit, void *context);
/* Replies with the job that the request's id names, after any wait that it prefers. */
bool job_reply(request *self, unsigned status, unsigned status_if_waited_out);

#endif
