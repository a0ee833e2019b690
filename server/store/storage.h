/* All that the service keeps: the three stores, and a scratch folder that is emptied at each start. */
#ifndef SERVER_STORE_STORAGE_H
#define SERVER_STORE_STORAGE_H

#include "server/store/blob_store.h"
#include "server/store/job_store.h"
#include "server/store/token_store.h"

typedef struct {
    const char *data_dir;
    const char *database, *blobs; /* URLs; NULL for the data folder */
    int lease_seconds;
} storage_settings;

typedef struct {
    job_store *jobs;
    blob_store *blobs;
    token_store *tokens;
    int scratch; /* spools, and under a blob's key its parsed copy */
    int folder;  /* the data folder, locked */
    struct database *rows;
} storage;

/* Logs the cause on failure. Close the storage afterwards either way. */
bool storage_open(storage *self, const storage_settings *given);
/* The same for the token store alone, which takes no lock and so works beside a running service. */
bool storage_open_tokens(storage *self, const storage_settings *given, bool may_create);
void storage_close(storage *self);
/* Removes a blob and its parsed copy, unless a row names it, and the parts of an upload whose file has gone or failed.
 * A name_visitor, whose context is the storage. */
void storage_discard(void *self, const char *key);

#endif
