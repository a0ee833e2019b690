/* Whole files to and from objects. Large ones go in parts, several at once, each of which is tried again by itself. */
#ifndef SERVER_STORE_S3_TRANSFER_H
#define SERVER_STORE_S3_TRANSFER_H

#include "server/store/s3/client.h"

/* Bytes: little to send again, and enough to make a request's round trip negligible. */
enum { S3_PART_BYTES = 16 << 20 };

store_status s3_upload(s3_client *client, const char *key, int fd, uint64_t size);
store_status s3_download(s3_client *client, const char *key, int fd);
store_status s3_abort_upload(s3_client *client, const char *key, const char *upload_id);

#endif
