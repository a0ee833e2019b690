#include "server/store/disk.h"

#include <sys/statvfs.h>

enum {
    RESERVE_BYTES = 32 << 20, /* enough to empty the database's log into it, several times over */
    LARGEST_PART = 8,         /* of a very small disk */
};

/* Some file systems state no size. A write then finds out for itself. */
disk_space disk_space_of(int file) {
    struct statvfs disk;
    if (fstatvfs(file, &disk) != 0 || disk.f_blocks == 0) return (disk_space){INT64_MAX, RESERVE_BYTES};
    uint64_t part = (uint64_t)disk.f_blocks * disk.f_frsize / LARGEST_PART;
    return (disk_space){(uint64_t)disk.f_bavail * disk.f_frsize, part < RESERVE_BYTES ? part : RESERVE_BYTES};
}

bool disk_has_room(int file, uint64_t bytes) {
    disk_space space = disk_space_of(file);
    return space.free >= space.reserve && space.free - space.reserve >= bytes;
}
