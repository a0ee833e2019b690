/* Requests to a service, on a connection that is kept between them. They follow no redirect, so the token goes nowhere
 * but to the address that the user gave. */
#ifndef SERVER_CLIENT_CONNECTION_H
#define SERVER_CLIENT_CONNECTION_H

#include "server/base/libcurl.h"
#include "server/client/terminal.h"

enum { REMOTE_ID_SIZE = 100, MAX_CALL_HEADERS = 3 };

typedef struct {
    libcurl curl;
    CURL *handle;
    const char *server, *token; /* the token may be NULL */
    progress_bar *bar;
    bool was_reached; /* until it has been, silence means a wrong address, and is not worth waiting out */
    bool is_away;     /* it has been waited for in vain */
} connection;

typedef struct {
    int fd;
    int64_t start, end, length; /* the length is the whole file's, for the bar */
} file_range;

typedef struct {
    const char *method, *path;
    const char *headers[MAX_CALL_HEADERS]; /* whole lines */
    /* At most one of these three. */
    const char *body;
    curl_mime *form;
    const file_range *range;
    FILE *download;    /* takes the body of a success; NULL to have it as `reply` */
    const char *stage; /* what the bar shows during the transfer; NULL for nothing */
    bool despite_interruption;
    /* What came of it. */
    long status;               /* 0 if no whole reply came */
    json_t *reply;             /* of a success, if that is JSON; the caller releases it */
    char made[REMOTE_ID_SIZE]; /* the id that ends a success's Location, or empty */
    int64_t offset;            /* Upload-Offset, or -1 */
    int64_t retry_after;       /* seconds, or 0 */
    bool is_final;             /* it failed here, or after part of a download, so that trying again is no use */
} http_call;

/* How long a run of failures may go on. It starts as {0}. */
typedef struct {
    int64_t until; /* steady milliseconds */
} patience;

/* Close the connection afterwards, even if this fails. */
bool connection_open(connection *self, const char *server, progress_bar *bar, api_problem *problem);
void connection_close(connection *self);
/* Fails unless the reply is a 2xx, with the service's own problem if it sent one. */
bool connection_send(connection *self, http_call *call, api_problem *problem);
/* After a call has failed: waits, if the cause may pass, and returns whether to try again. */
bool connection_pause(connection *self, const http_call *failed, patience *wait, const api_problem *problem);
/* Both, in turn, for a call that is safe to repeat and has no form. */
bool connection_insist(connection *self, http_call *call, api_problem *problem);
/* For a success that lacks what the service would have sent. Returns false. */
bool connection_fail_foreign(const connection *self, api_problem *problem);

#endif
