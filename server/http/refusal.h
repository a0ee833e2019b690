/* Problems as replies. */
#ifndef SERVER_HTTP_REFUSAL_H
#define SERVER_HTTP_REFUSAL_H

#include "server/http/request.h"

#define REQUEST_ID_HEADER "X-Request-Id"

/* Makes the request's problem its reply. */
bool refusal_reply(request *self);
/* Writes a problem straight to the socket, with the headers of `response` if there is one, and without waiting.
 * libmicrohttpd cannot reply in the middle of a request, whose rest may be gigabytes or never come. */
void refusal_write(int socket, const api_problem *problem, const char *request_id, struct MHD_Response *response);
/* Reads on for a while. Closing with bytes unread resets the connection, and a client that is still sending would never
 * see the reply. */
void refusal_linger(int socket);

#endif
