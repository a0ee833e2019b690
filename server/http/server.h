/* The HTTP server: libmicrohttpd, with a thread for each connection. */
#ifndef SERVER_HTTP_SERVER_H
#define SERVER_HTTP_SERVER_H

#include "server/http/request.h"

typedef struct http_server http_server;

/* Listens where the settings say. Logs the address, or the cause of a failure, for which it returns NULL. */
http_server *http_start(service *shared, const route *routes);
/* Whether any request is in progress, other than those that only wait for a job or follow events. */
bool http_is_busy(const http_server *self);
/* Gives requests in progress a moment to end, then closes their connections. */
void http_stop(http_server *self);

#endif
