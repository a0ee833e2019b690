/* Errors as clients see them: RFC 9457 problems. */
#ifndef API_PROBLEM_H
#define API_PROBLEM_H

#include <jansson.h>

#include "core/scanfit.h"

/* Each row: the constant, the end of the stable `type` URI, the HTTP status and the title. */
#define API_PROBLEM_MAP(X)                                                  \
    X(API_MALFORMED, "malformed-request", 400, "Malformed request")         \
    X(API_UNAUTHORIZED, "unauthorized", 401, "Unauthorized")                \
    X(API_FORBIDDEN, "forbidden", 403, "Forbidden")                         \
    X(API_NOT_FOUND, "not-found", 404, "Not found")                         \
    X(API_WRONG_METHOD, "method-not-allowed", 405, "Method not allowed")    \
    X(API_TOO_SLOW, "too-slow", 408, "Request too slow")                    \
    X(API_IN_USE, "in-use", 409, "In use")                                  \
    X(API_NO_RESULT, "no-result", 409, "No result")                         \
    X(API_PROCESSING, "file-not-ready", 409, "File not ready")              \
    X(API_WRONG_OFFSET, "wrong-offset", 409, "Wrong offset")                \
    X(API_EXPIRED, "upload-expired", 422, "Upload expired")                 \
    X(API_WRONG_VERSION, "unsupported-version", 412, "Unsupported version") \
    X(API_TOO_LARGE, "too-large", 413, "Request too large")                 \
    X(API_WRONG_MEDIA, "unsupported-media", 415, "Unsupported media")       \
    X(API_INVALID, "invalid-request", 422, "Invalid request")               \
    X(API_KEY_REUSED, "idempotency-key-reused", 422, "Key already used")    \
    X(API_BAD_INPUT, "bad-input", 422, "Unusable input")                    \
    X(API_PAST_LIMIT, "past-limit", 422, "Input past a limit")              \
    X(API_NO_FIT, "no-fit", 422, "No shape fits")                           \
    X(API_BUSY, "busy", 429, "Too busy")                                    \
    X(API_QUEUE_FULL, "queue-full", 429, "Queue full")                      \
    X(API_INTERNAL, "internal", 500, "Internal error")                      \
    X(API_CRASHED, "crashed", 500, "The service died during the job")       \
    X(API_NO_MEMORY, "out-of-memory", 503, "Out of memory")                 \
    X(API_NOT_READY, "not-ready", 503, "Not ready")                         \
    X(API_NO_SPACE, "out-of-space", 507, "Out of disk space")

#define API_PROBLEM_ENUMERATOR(name, slug, status, title) name,
typedef enum { API_PROBLEM_MAP(API_PROBLEM_ENUMERATOR) } api_problem_kind;

typedef struct {
    api_problem_kind kind;
    char detail[2 * SF_MESSAGE_SIZE];
} api_problem;

/* Fills the problem and returns false, so that a check can end with `return api_fail(...)`. */
bool api_fail(api_problem *problem, api_problem_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool api_fail_memory(api_problem *problem);
/* The same for a call to the core that returned `status`. */
bool api_fail_task(api_problem *problem, const sf_task *task, sf_status status);

unsigned api_problem_status(const api_problem *problem);
/* The end of its type, such as "not-found". */
const char *api_problem_name(const api_problem *problem);
json_t *api_problem_json(const api_problem *problem);
/* The reverse. False if it is no problem of a known type. */
bool api_read_problem(json_t *object, api_problem *problem);

#endif
