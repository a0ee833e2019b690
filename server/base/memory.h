#ifndef SERVER_BASE_MEMORY_H
#define SERVER_BASE_MEMORY_H

#include <stdint.h>

enum { LEAST_MEMORY_MB = 128 }; /* with less, no job would have room for many points */

/* The MiB that this process may use: the machine's, cut to its control group's limit. */
int memory_available_mb(void);
/* Of `memory_mb` MiB for a whole process, the bytes that its jobs may take together. */
uint64_t memory_for_jobs(int memory_mb);
/* And those for reading uploads and making replies. */
uint64_t memory_for_requests(int memory_mb);

/* Bounds the freed memory that the heap keeps. Call it before any thread starts. */
void memory_tune_heap(int memory_mb);
/* After work that took so many bytes, hands the holes that it left in the heap back to the system, if that was much. */
void memory_give_back(int memory_mb, uint64_t taken);

#endif
