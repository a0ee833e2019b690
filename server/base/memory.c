#include "server/base/memory.h"

#include <math.h>
#include <uv.h>

#include "server/base/cgroup.h"

/* Kept from jobs: bytes for the program itself, and one part in this many for connections, uploads and previews. */
enum { PROGRAM_BYTES = 32 << 20, RESERVED_PART = 8 };

int memory_available_mb(void) {
    return (int)(fmin((double)uv_get_total_memory(), cgroup_own_limit(cgroup_bytes)) / (1 << 20));
}

uint64_t memory_for_requests(int memory_mb) {
    return ((uint64_t)memory_mb << 20) / RESERVED_PART;
}

uint64_t memory_for_jobs(int memory_mb) {
    uint64_t bytes = (uint64_t)memory_mb << 20, reserved = PROGRAM_BYTES + memory_for_requests(memory_mb);
    return bytes > reserved ? bytes - reserved : 0;
}
