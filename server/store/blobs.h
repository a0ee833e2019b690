/* Picks the blob store, and makes sure that it is the one whose blobs the database's rows name. */
#ifndef SERVER_STORE_BLOBS_H
#define SERVER_STORE_BLOBS_H

#include "server/store/blob_store.h"
#include "server/store/database.h"

/* `url` is that of --blobs, or NULL for the data folder. It borrows the database and the scratch folder. Logs the cause
 * and returns NULL on failure. */
blob_store *blobs_open(database *rows, const char *url, int data_folder, int scratch);

#endif
