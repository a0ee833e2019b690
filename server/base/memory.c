#include "server/base/memory.h"

#include <malloc.h>
#include <math.h>
#include <uv.h>

#include "server/base/cgroup.h"
#include "server/base/cores.h"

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

/* Freed memory stays with the process, as faulting it in again would slow each small job: in each of the heap's arenas
 * up to SPARE_HEAP bytes, and in all of them one part in SPARE_PART of the memory. */
enum { SPARE_HEAP = 128 << 20, SPARE_PART = 16, ARENAS_PER_CORE = 2, BLOCKS_IN_SPARE = 4 };

static uint64_t spare_bytes(int memory_mb) {
    return ((uint64_t)memory_mb << 20) / SPARE_PART;
}

void memory_tune_heap(int memory_mb) {
    int arenas = ARENAS_PER_CORE * cores_available(),
        spare = (int)fmin((double)spare_bytes(memory_mb) / arenas, SPARE_HEAP);
    mallopt(M_ARENA_MAX, arenas);
    mallopt(M_TRIM_THRESHOLD, spare);
    mallopt(M_MMAP_THRESHOLD, spare / BLOCKS_IN_SPARE);
}

void memory_give_back(int memory_mb, uint64_t taken) {
    if (taken > spare_bytes(memory_mb)) malloc_trim(0);
}
