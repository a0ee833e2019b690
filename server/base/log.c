#include "server/base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "api/json.h"
#include "server/base/clock.h"
#include "server/base/log_writer.h"

enum {
    TEXT_BYTES = 1024, /* of any one string in a line */
    DIGITS = 9,        /* of a real number: microseconds, in the duration of a quarter of an hour */
};

static atomic_bool structured;
static _Thread_local const char *current_request;

bool log_start(void) {
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        if (fcntl(standard, F_GETFD) < 0 && open("/dev/null", O_RDWR) != standard) return false;
    structured = log_writer_start();
    return structured || log_errno("cannot start the log");
}

void log_stop(void) {
    log_writer_stop();
}

void log_set_request(const char *id) {
    current_request = id;
}

static void cut(char *from, const char *to) {
    memmove(from, to, strlen(to) + 1);
}

/* Removes what lies between "://" and "@", and the query after a path. */
static void remove_secrets(char *text) {
    for (char *user = text; (user = strstr(user, "://"));) {
        user += strlen("://");
        const char *at = memrchr(user, '@', strcspn(user, " "));
        if (at) cut(user, at + 1);
    }
    for (char *path = text; (path = strchr(path, '/'));) {
        path += strcspn(path, " ?");
        cut(path, path + strcspn(path, " "));
    }
}

static void remove_secrets_from_members(json_t *object) {
    for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member)) {
        const char *value = json_string_value(json_object_iter_value(member));
        if (!value || (!strpbrk(value, "@?") && strlen(value) < TEXT_BYTES)) continue;
        char text[TEXT_BYTES];
        snprintf(text, sizeof text, "%s", value);
        remove_secrets(text);
        json_object_iter_set_new(object, member, api_text_json(text));
    }
}

void log_event(log_level level, const char *event, json_t *members) {
    static const char *const LEVELS[] = {"info", "warning", "error"};
    if (structured) {
        json_t *line = json_pack("{so ss ss ss*}", "time", api_time_json(clock_wall_ms()), "level", LEVELS[level],
                                 "event", event, "request", current_request);
        remove_secrets_from_members(members);
        json_object_update(line, members);
        char *text = json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
        log_writer_add(text);
        free(text);
        json_decref(line);
    }
    json_decref(members);
}

static void log_message(log_level level, const char *reason, const char *format, va_list arguments) {
    char text[TEXT_BYTES];
    int error = errno, length = vsnprintf(text, sizeof text, format, arguments);
    if (reason && length >= 0 && length < TEXT_BYTES) snprintf(text + length, sizeof text - length, ": %s", reason);
    remove_secrets(text);
    if (structured)
        log_event(level, "message", json_pack("{so}", "message", api_text_json(text)));
    else
        fprintf(stderr, "scanfit: %s\n", text);
    errno = error;
}

void log_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_message(LOG_INFO, NULL, format, arguments);
    va_end(arguments);
}

bool log_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_message(LOG_ERROR, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool log_errno(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    log_message(LOG_ERROR, strerror(errno), format, arguments);
    va_end(arguments);
    return false;
}
