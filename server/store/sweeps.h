/* Finding and removing what nothing needs any more. Any number of nodes may do so at once. */
#ifndef SERVER_STORE_SWEEPS_H
#define SERVER_STORE_SWEEPS_H

#include "server/store/storage.h"

/* Removes the blobs that no row has named for a day. It does nothing if any node has done it in the last hour. */
void sweep_orphans(storage *stores);
/* Removes the jobs that ended more than `age_ms` ago, and then the files that no job has used for as long. */
void sweep_old_work(storage *stores, int64_t age_ms);

#endif
