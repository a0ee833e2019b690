/* What clouds and priors have in common on the wire. */
#ifndef API_FILE_H
#define API_FILE_H

#include "api/problem.h"

/* Gives the text of a named setting, or NULL if the client left it out. */
typedef const char *api_text_source(const void *context, const char *name);

/* The request that a client's settings make, to be checked by the file's kind. They come as text, in a query or in an
 * upload's metadata. */
json_t *api_file_request_json(api_text_source *find, const void *context);
/* A file that is still processing or, with an `error`, has failed. */
json_t *api_unread_file_json(const char *id, const json_t *request, int64_t created_at, const api_problem *error);

#endif
