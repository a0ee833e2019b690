#ifndef SERVER_BASE_MEMORY_H
#define SERVER_BASE_MEMORY_H

#include <stdint.h>

enum { LEAST_MEMORY_MB = 128 }; /* leaves every type of job room for some points */

/* The MiB that this process may use: the machine's, cut to its control group's limit. */
int memory_available_mb(void);
/* Of `memory_mb` MiB for a whole process, the bytes that its jobs may take together. */
uint64_t memory_for_jobs(int memory_mb);
/* And those for reading uploads and making replies. */
uint64_t memory_for_requests(int memory_mb);

#endif
