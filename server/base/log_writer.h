/* Writes the log on a thread of its own, so that a reader that stalls or leaves holds up no request and no job. */
#ifndef SERVER_BASE_LOG_WRITER_H
#define SERVER_BASE_LOG_WRITER_H

#include <stdbool.h>
#include <stdint.h>

bool log_writer_start(void);
void log_writer_stop(void);
/* Adds the line end. The line is dropped if too many are waiting, or if it is NULL. */
void log_writer_add(const char *line);
/* How many lines were dropped, or could not be written. */
uint64_t log_lines_lost(void);

#endif
