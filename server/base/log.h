/* The log, on standard error. Between log_start and log_stop each line is a JSON object, and no call waits for the
 * reader. Otherwise, as in the commands, lines are plain messages. Either way a URL loses its password and its query.
 */
#ifndef SERVER_BASE_LOG_H
#define SERVER_BASE_LOG_H

#include <jansson.h>
#include <stdbool.h>

typedef enum { LOG_INFO, LOG_WARNING, LOG_ERROR } log_level;

/* Call it before any file is opened, as one would take the place of a closed standard error. */
bool log_start(void);
/* Gives the reader a moment to take the last lines. */
void log_stop(void);

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Returns false. */
bool log_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Logs what could not be done, and errno's reason. Keeps errno, and returns false. */
bool log_errno(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* A line for programs, which the commands leave out. Takes over the object `members`, which may be NULL. */
void log_event(log_level level, const char *event, json_t *members);

/* This thread's lines name the request, until the next call. The id is borrowed, or NULL. */
void log_set_request(const char *id);

#endif
