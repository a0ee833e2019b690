#include "server/store/cache.h"

#include <fcntl.h>
#include <stddef.h>
#include <sys/stat.h>

int cache_open(int scratch, const char *key) {
    int cache = openat(scratch, key, O_RDONLY | O_CLOEXEC);
    if (cache >= 0) futimens(cache, NULL);
    return cache;
}
