/* The caches in the scratch folder, each under the key of the blob that it was made from. Any may be removed at any
 * moment, which does not disturb whoever has it open. */
#ifndef SERVER_STORE_CACHE_H
#define SERVER_STORE_CACHE_H

#include "server/store/job_store.h"

/* Opens a cache and marks it as just used. Gives -1 if there is none. */
int cache_open(int scratch, const char *key);
/* Removes the least recently used until the rest fit in `most` bytes, and leave as much of the disk free as they take.
 */
void cache_trim(int scratch, uint64_t most);
/* Whether the disk has room for that many bytes, if need be once the least recently used are gone. It removes none in
 * vain. */
bool cache_make_room(int scratch, uint64_t bytes);
/* Removes those whose blobs were deleted through another node. */
void cache_drop_deleted(int scratch, job_store *jobs);

#endif
