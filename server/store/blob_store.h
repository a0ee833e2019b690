/* Where uploads and labels are kept. A blob never changes, and its key is never used again. All calls are safe from
 * any thread. */
#ifndef SERVER_STORE_BLOB_STORE_H
#define SERVER_STORE_BLOB_STORE_H

#include "server/store/folder.h"
#include "server/store/spool.h"

/* Ends the keys of jobs' labels. They are read again and again, so a distant store caches them. */
#define BLOB_LABELS_SUFFIX ".labels"

typedef struct blob_store blob_store;

struct blob_store {
    /* The blob is durable no later than any row that the job store is given afterwards. The caller still frees the
     * spool. */
    store_status (*put)(blob_store *self, const char *key, spool *content);
    /* A regular file with the blob's bytes, which the caller closes. */
    store_status (*open)(blob_store *self, const char *key, int *fd);
    store_status (*remove)(blob_store *self, const char *key);
    /* Gives every key that does not start with a dot, and a name for whatever an unfinished put holds, which `remove`
     * takes too. The visitor may remove what it is given. */
    store_status (*each)(blob_store *self, name_visitor *visit, void *context);
    void (*close)(blob_store *self);
};

#endif
