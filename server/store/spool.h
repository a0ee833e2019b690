/* A file being written in the scratch folder. It goes when it is freed, unless it was moved into place. */
#ifndef SERVER_STORE_SPOOL_H
#define SERVER_STORE_SPOOL_H

#include "server/base/id.h"
#include "server/store/status.h"

/* Ends a spool's name, which tells it from the caches beside it. */
#define SPOOL_SUFFIX ".spool"

typedef struct {
    int fd, folder;
    char name[ID_SIZE + sizeof SPOOL_SUFFIX]; /* empty once moved */
    uint64_t size;                            /* bytes added by spool_write */
    uint64_t flushed;                         /* of those, on their way to the disk */
} spool;

store_status spool_new(int scratch, spool **made);
store_status spool_write(spool *self, const void *bytes, size_t size);
/* Starts writing all of it to the disk, and does not wait. */
void spool_flush(spool *self);
/* Renames it, without syncing anything. It stays open. */
store_status spool_move(spool *self, int folder, const char *name);
void spool_free(spool *self);

#endif
