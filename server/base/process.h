#ifndef SERVER_BASE_PROCESS_H
#define SERVER_BASE_PROCESS_H

/* Sets the heap, the limit on open files and the signals of failed writes as a process that runs many jobs needs. */
void process_tune(int memory_mb);

#endif
