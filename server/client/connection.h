/* Requests to a service, on a connection that is kept between them. They follow no redirect, so the token goes nowhere
 * but to the address that the user gave. */
#ifndef SERVER_CLIENT_CONNECTION_H
#define SERVER_CLIENT_CONNECTION_H

#include "server/base/libcurl.h"
#include "server/client/terminal.h"

typedef struct {
    libcurl curl;
    CURL *handle;
    const char *server, *token; /* the token may be NULL */
    progress_bar *bar;
} connection;

typedef struct {
    const char *method, *path;
    const char *header; /* a whole line, or NULL */
    curl_mime *form;    /* or NULL */
    FILE *download;     /* takes the body of a success; NULL to have it as `reply` */
    const char *stage;  /* what the bar shows during the transfer; NULL for nothing */
    bool despite_interruption;
    /* What came of it. */
    long status;   /* 0 if no whole reply came */
    json_t *reply; /* of a success, if that is JSON; the caller releases it */
} http_call;

/* Close the connection afterwards, even if this fails. */
bool connection_open(connection *self, const char *server, progress_bar *bar, api_problem *problem);
void connection_close(connection *self);
/* Fails unless the reply is a 2xx, with the service's own problem if it sent one. */
bool connection_send(connection *self, http_call *call, api_problem *problem);

#endif
