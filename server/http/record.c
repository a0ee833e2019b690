#include "server/http/record.h"

#include <string.h>
#include <uv.h>

#include "api/json.h"
#include "server/base/log.h"
#include "server/http/refusal.h"

enum { CLIENT_LEFT = 499 }; /* the status that nginx logs for it */

void record_begin(request_record *self) {
    *self = (request_record){.began = uv_hrtime()};
    id_new(self->id);
}

void record_head(request_record *self, const request *current, const char *method, const char *path) {
    snprintf(self->method, sizeof self->method, "%s", method);
    snprintf(self->path, sizeof self->path, "%s", path);
    const char *given = request_header(current, REQUEST_ID_HEADER);
    size_t length = given ? strspn(given, LETTERS_AND_DIGITS "-_.:=") : 0;
    if (length > 0 && length < sizeof self->id && !given[length]) memcpy(self->id, given, length + 1);
}

static void count(const request_record *self, const request *current, unsigned status, double seconds) {
    metrics *all = current->shared->metrics;
    const route *row = current->route;
    char labels[METRIC_LABELS_SIZE];
    int length = snprintf(labels, sizeof labels, "method=\"%s\",route=\"%s\"", row ? row->method : "other",
                          row ? row->path : "other");
    metrics_add(all, METRIC_REQUEST_SECONDS, labels, seconds);
    snprintf(labels + length, sizeof labels - length, ",status=\"%u\"", status);
    metrics_add(all, METRIC_REQUESTS, labels, 1);
    metrics_add(all, METRIC_RECEIVED_BYTES, "", (double)self->received);
    metrics_add(all, METRIC_SENT_BYTES, "", (double)self->sent);
    if (!self->refused) return;
    snprintf(labels, sizeof labels, "problem=\"%s\"", api_problem_name(&current->problem));
    metrics_add(all, METRIC_REFUSALS, labels, 1);
}

static json_t *text_unless_empty(const char *value) {
    return *value ? api_text_json(value) : NULL;
}

static json_t *client_json(const request *current) {
    char address[INET6_ADDRSTRLEN] = "";
    uv_ip_name(MHD_get_connection_info(current->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr, address,
               sizeof address);
    return text_unless_empty(address);
}

/* The query and the headers are left out, as they hold signatures and tokens. */
void record_end(const request_record *self, const request *current) {
    unsigned status = self->status ? self->status : CLIENT_LEFT;
    double seconds = (double)(uv_hrtime() - self->began) / 1e9;
    count(self, current, status, seconds);
    log_event(status >= MHD_HTTP_INTERNAL_SERVER_ERROR ? LOG_ERROR
              : self->refused                          ? LOG_WARNING
                                                       : LOG_INFO,
              "request",
              json_pack("{so* so* ss* si sf sI sI so* so* so* ss* so* so*}", "method", text_unless_empty(self->method),
                        "path", text_unless_empty(self->path), "route", current->route ? current->route->path : NULL,
                        "status", (int)status, "seconds", seconds, "received", (json_int_t)self->received, "sent",
                        (json_int_t)self->sent, "client", client_json(current), "owner",
                        text_unless_empty(current->caller.owner), "id", text_unless_empty(current->id), "problem",
                        self->refused ? api_problem_name(&current->problem) : NULL, "detail",
                        text_unless_empty(self->refused ? current->problem.detail : ""), "broke_off",
                        self->broke_off ? json_true() : NULL));
}
