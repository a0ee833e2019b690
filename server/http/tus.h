/* What tus 1.0 asks of every request to its resources, whatever the route, and of every reply, refusals included. */
#ifndef SERVER_HTTP_TUS_H
#define SERVER_HTTP_TUS_H

#include "server/http/request.h"

#define TUS_VERSION "1.0.0"
#define TUS_PATH "/v1/uploads"

bool tus_covers(const char *path);
/* The method that the request stands for, which X-HTTP-Method-Override may name. */
const char *tus_method(const request *self, const char *sent_method);
/* Fails unless the client speaks our version. */
bool tus_check_version(request *self);
bool tus_add_headers(request *self);

#endif
