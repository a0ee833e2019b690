/* The blob store of a service that has a data folder to itself. It borrows the database, and is NULL on failure. */
#ifndef SERVER_STORE_LOCAL_H
#define SERVER_STORE_LOCAL_H

#include "server/store/blob_store.h"
#include "server/store/database.h"

/* Bytes. Blobs up to this live in the database. It writes each twice, which for larger ones costs more than a file. */
enum { LOCAL_SMALL_BLOB = 256 << 10 };

blob_store *local_blobs_open(database *rows, int data_folder);

#endif
