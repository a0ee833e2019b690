/* Blobs as objects in an S3 bucket, which any number of nodes may share. */
#ifndef SERVER_STORE_S3_BLOBS_H
#define SERVER_STORE_S3_BLOBS_H

#include "server/store/blob_store.h"

/* `url` is s3://bucket/prefix. It borrows `scratch`, for downloads. Logs the cause and returns NULL on failure, which
 * includes a bucket that cannot be listed. */
blob_store *s3_blobs_open(const char *url, const char *database_id, int scratch);

#endif
