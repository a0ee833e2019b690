/* Room on a disk. The last of it is kept from new work, so that running jobs can end and deleting still works. */
#ifndef SERVER_STORE_DISK_H
#define SERVER_STORE_DISK_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t free, reserve; /* bytes */
} disk_space;

/* Of the file system that holds an open file or folder. */
disk_space disk_space_of(int file);
/* Whether `bytes` more would leave the reserve alone. */
bool disk_has_room(int file, uint64_t bytes);

#endif
