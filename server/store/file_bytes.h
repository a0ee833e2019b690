/* A stored file's bytes, which are one blob or the parts of an upload. */
#ifndef SERVER_STORE_FILE_BYTES_H
#define SERVER_STORE_FILE_BYTES_H

#include "server/store/storage.h"

/* Gives a regular file, which the caller closes. Several parts are joined in a scratch file that goes with it.
 * STORE_MISSING if the file has been deleted. */
store_status file_bytes_open(const storage *stores, const char *id, int *fd);

#endif
