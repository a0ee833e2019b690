/* Where in S3 the blobs are, and the key that opens it. All of it comes from --blobs and AWS's standard variables. */
#ifndef SERVER_STORE_S3_PLACE_H
#define SERVER_STORE_S3_PLACE_H

#include <stdbool.h>

enum { S3_FOLDER_SIZE = 320 };

typedef struct {
    char bucket_url[512];          /* with no final slash */
    char folder[S3_FOLDER_SIZE];   /* what every object's name starts with, to its final slash */
    const char *region;            /* borrowed from the environment */
    const char *key_id, *secret;   /* likewise */
    const char *token, *ca_bundle; /* likewise, or NULL */
} s3_place;

/* Each database has a folder of its own under the URL's prefix, so that it cannot take another's blobs, or anything
 * else in the bucket, for its orphans. Logs the cause on failure. */
bool s3_place_read(s3_place *self, const char *url, const char *database_id);

#endif
