#ifndef SERVER_HTTP_ROUTER_H
#define SERVER_HTTP_ROUTER_H

#include "server/http/request.h"

/* Finds the route in a table that ends with a NULL method, fills the request's id and checks its query. Returns NULL
 * with a problem. */
const route *router_match(const route *routes, request *self, const char *method, const char *path);

#endif
