/* What is kept of a request: a line in the log, and its part in the metrics. */
#ifndef SERVER_HTTP_RECORD_H
#define SERVER_HTTP_RECORD_H

#include "server/http/request.h"

enum { REQUEST_ID_SIZE = 128 };

/* It has copies of its texts, as libmicrohttpd's may go before the request does. */
typedef struct {
    char id[REQUEST_ID_SIZE];
    char method[16], path[256]; /* empty if the headers never ended */
    uint64_t began;             /* uv_hrtime's nanoseconds */
    uint64_t received, sent;    /* bytes */
    unsigned status;            /* 0 if there was no reply */
    bool refused;               /* with the request's problem */
    bool broke_off;             /* before the reply had all been sent */
} request_record;

void record_begin(request_record *self);
/* Also adopts an id that a proxy or the client has given the request. */
void record_head(request_record *self, const request *current, const char *method, const char *path);
void record_end(const request_record *self, const request *current);

#endif
