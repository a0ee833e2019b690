#include "server/http/refusal.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "api/json.h"
#include "server/base/clock.h"

enum { LINGER_MS = 5000 };

#define PROBLEM_TYPE "application/problem+json"

/* Seconds. Requests end in moments, and jobs and full disks take longer. NULL where trying again would not help. */
static const char *retry_after(api_problem_kind kind) {
    if (kind == API_BUSY || kind == API_NOT_READY) return "1";
    return kind == API_QUEUE_FULL || kind == API_NO_SPACE ? "10" : NULL;
}

bool refusal_reply(request *self) {
    api_problem_kind kind = self->problem.kind;
    return reply_json(self, api_problem_status(&self->problem), PROBLEM_TYPE, api_problem_json(&self->problem)) &&
           (!retry_after(kind) || reply_header(self, MHD_HTTP_HEADER_RETRY_AFTER, retry_after(kind))) &&
           (kind != API_BUSY || reply_header(self, MHD_HTTP_HEADER_CONNECTION, "close")) &&
           (kind != API_WRONG_METHOD || reply_header(self, MHD_HTTP_HEADER_ALLOW, self->allowed)) &&
           (kind != API_UNAUTHORIZED || reply_header(self, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer"));
}

static enum MHD_Result add_header_line(void *reply, enum MHD_ValueKind kind, const char *name, const char *value) {
    (void)kind;
    if (strcmp(name, MHD_HTTP_HEADER_CONNECTION) != 0) text_add_format(reply, "%s: %s\r\n", name, value);
    return MHD_YES;
}

void refusal_write(int socket, const api_problem *problem, const char *request_id, struct MHD_Response *response) {
    char *body = api_dump(api_problem_json(problem));
    if (!body) return;
    unsigned status = api_problem_status(problem);
    text reply = {0};
    text_add_format(&reply, "HTTP/1.1 %u %s\r\n", status, MHD_get_reason_phrase_for(status));
    if (response)
        MHD_get_response_headers(response, add_header_line, &reply);
    else
        text_add_format(&reply, "Content-Type: " PROBLEM_TYPE "\r\n" REQUEST_ID_HEADER ": %s\r\n", request_id);
    text_add_format(&reply, "Connection: close\r\nContent-Length: %zu\r\n\r\n%s", strlen(body), body);
    if (!reply.failed) send(socket, reply.bytes, reply.size, MSG_DONTWAIT);
    free(reply.bytes);
    free(body);
}

void refusal_linger(int socket) {
    char ignored[16384];
    shutdown(socket, SHUT_WR);
    for (int64_t end = clock_steady_ms() + LINGER_MS, left; (left = end - clock_steady_ms()) > 0;)
        if (poll(&(struct pollfd){socket, POLLIN, 0}, 1, (int)left) <= 0 || read(socket, ignored, sizeof ignored) <= 0)
            return;
}
