/* The caches in the scratch folder, each under the key of the blob that it was made from. Any may be removed at any
 * moment, which does not disturb whoever has it open. */
#ifndef SERVER_STORE_CACHE_H
#define SERVER_STORE_CACHE_H

/* Opens a cache and marks it as just used. Gives -1 if there is none. */
int cache_open(int scratch, const char *key);

#endif
