/* Signed requests to one bucket, on connections that are kept between them. Safe from any thread. */
#ifndef SERVER_STORE_S3_CLIENT_H
#define SERVER_STORE_S3_CLIENT_H

#include "server/base/text.h"
#include "server/store/s3/place.h"
#include "server/store/status.h"

enum {
    S3_ETAG_SIZE = 128,
    S3_TOKEN_SIZE = 1025, /* for an object's name, an upload's id or a listing's cursor */
    S3_MAX_PARAMETERS = 4,
};

typedef struct s3_client s3_client;

typedef struct {
    const char *name, *value; /* a NULL value leaves it out */
} s3_parameter;

typedef struct {
    int fd;
    uint64_t offset, size;
} s3_span;

typedef struct {
    const char *method;
    const char *key;                       /* within the folder; NULL for the bucket itself */
    s3_parameter query[S3_MAX_PARAMETERS]; /* in the order of their names, which libcurl 7 needs to sign them */
    const text *document;                  /* the body, or NULL */
    const s3_span *source;                 /* the body, or NULL */
    const s3_span *target;                 /* the range to ask for, which goes to the same place in the file; or NULL */
    text *reply;                           /* takes the body of a success; or NULL. The caller frees it */
    /* What came of it. */
    char etag[S3_ETAG_SIZE];
    uint64_t object_size; /* with a target */
} s3_call;

/* Logs the cause and returns NULL on failure. */
s3_client *s3_client_new(const s3_place *place);
void s3_client_free(s3_client *self);
/* Tries again while a failure may pass, and in the end gives STORE_UNAVAILABLE, as it does at once if the key or the
 * bucket is refused. STORE_MISSING if there is no such object or upload. */
store_status s3_send(s3_client *self, s3_call *call);

#endif
