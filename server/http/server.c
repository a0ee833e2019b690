#include "server/http/server.h"

#include <stdatomic.h>
#include <string.h>
#include <uv.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/http/access.h"
#include "server/http/connections.h"
#include "server/http/cors.h"
#include "server/http/listener.h"
#include "server/http/record.h"
#include "server/http/refusal.h"
#include "server/http/router.h"
#include "server/http/tus.h"

enum {
    CONNECTION_BYTES = 128 << 10, /* bounds the headers; a body arrives in pieces of half this */
    REPLY_PAUSE_SECONDS = 30,     /* that a route may take between two pieces of a reply, as a quiet stream does */
    STOP_GRACE_MS = 1000,
};

struct http_server {
    service *shared;
    const route *routes;
    connections *open;
    struct MHD_Daemon *daemon;
    atomic_int in_progress;
};

typedef struct {
    request request;
    request_record record;
    connection *client;
    quota_hold place; /* among the requests in progress */
    bool has_head, is_tus;
} exchange;

/* ---- Replies ---- */

static bool complete_reply(exchange *self, bool succeeded) {
    request *current = &self->request;
    self->record.refused = !succeeded;
    if (!succeeded && !refusal_reply(current)) return false;
    self->record.status = current->status;
    return reply_header(current, REQUEST_ID_HEADER, self->record.id) && cors_add_headers(current) &&
           (!self->is_tus || tus_add_headers(current));
}

/* libmicrohttpd's timeout runs only while a reply is sent. It ends a client that reads too slowly to make room. */
static void set_reply_timeout(const request *current, unsigned seconds) {
    MHD_set_connection_option(current->connection, MHD_CONNECTION_OPTION_TIMEOUT, seconds);
}

static enum MHD_Result send_reply(exchange *self, bool succeeded) {
    request *current = &self->request;
    if (!complete_reply(self, succeeded)) return MHD_NO;
    set_reply_timeout(current, (unsigned)current->shared->settings.idle_timeout + REPLY_PAUSE_SECONDS);
    return MHD_queue_response(current->connection, current->status, current->response);
}

/* What the body has taken so far is given back first, as it may be what filled the disk. */
static enum MHD_Result refuse_body(exchange *self) {
    request *current = &self->request;
    request_release(current);
    if (!complete_reply(self, false)) return MHD_NO;
    refusal_write(request_socket(current), &current->problem, self->record.id, current->response);
    refusal_linger(request_socket(current));
    return MHD_NO;
}

/* ---- Admission ---- */

/* Some proxies take the prefix off, and some pass it on. */
static const char *without_prefix(const char *path, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(path, prefix, length) == 0 && path[length] == '/' ? path + length : path;
}

static bool has_body(const request *current) {
    return request_declared_bytes(current) || request_header(current, MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

static bool within_limits(exchange *self) {
    request *current = &self->request;
    service *shared = current->shared;
    uint64_t bytes = request_declared_bytes(current);
    if (current->route->is_probe && !has_body(current)) return true;
    return request_within_limit(current, bytes) &&
           limits_take_request(&shared->limits, &self->place, current->owner, &current->problem) &&
           (!current->route->begin || request_fits_on_disk(current, bytes));
}

static bool admit(http_server *server, exchange *self, const char *method, const char *sent_path) {
    static const route PREFLIGHT = {"OPTIONS", "*", .respond = cors_answer_preflight, .is_public = true};
    request *current = &self->request;
    const char *path = without_prefix(sent_path, settings_path_prefix(&server->shared->settings));
    self->is_tus = tus_covers(path);
    if (self->is_tus) method = tus_method(current, method);
    const route *found = current->route =
        cors_is_preflight(current, method) ? &PREFLIGHT : router_match(server->routes, current, method, path);
    if (server->shared->settings.role == ROLE_WORKER && !(found && found->is_probe))
        return api_fail(&current->problem, API_NOT_FOUND,
                        "this node is a worker, and has only /healthz, /readyz and /metrics");
    /* A refusal of access takes the place of the router's. */
    if (!access_admit(current, method, path, found && found->is_public)) return false;
    return found && within_limits(self) && (!found->begin || found->begin(current));
}

/* ---- The course of a request ---- */

static void *on_first_line(void *context, const char *target, struct MHD_Connection *handle) {
    (void)target;
    http_server *server = context;
    connection *client = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    exchange *self = client ? malloc(sizeof *self) : NULL;
    if (!self) return NULL;
    *self = (exchange){.request = {.shared = server->shared, .connection = handle}, .client = client};
    record_begin(&self->record);
    log_set_request(self->record.id);
    connection_begin_request(client, self->record.id);
    return self;
}

static enum MHD_Result on_head(http_server *server, exchange *self, const char *method, const char *path) {
    self->has_head = true;
    self->request.is_head = strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
    server->in_progress++;
    record_head(&self->record, &self->request, method, path);
    if (!admit(server, self, method, path))
        return has_body(&self->request) ? refuse_body(self) : send_reply(self, false);
    connection_await_body(self->client, 0);
    return MHD_YES;
}

static enum MHD_Result on_body(exchange *self, const char *bytes, size_t size) {
    request *current = &self->request;
    self->record.received += size;
    if (!request_within_limit(current, self->record.received) ||
        (current->route->receive && !current->route->receive(current, bytes, size)))
        return refuse_body(self);
    connection_await_body(self->client, size);
    return MHD_YES;
}

static bool respond(request *current) {
    if (current->route->respond(current)) return true;
    return current->memory_wanted &&
           limits_take_reply(&current->shared->limits, &current->memory, current->owner, current->memory_wanted, true,
                             &current->problem) &&
           current->route->respond(current);
}

static enum MHD_Result on_request(void *server, struct MHD_Connection *handle, const char *path, const char *method,
                                  const char *version, const char *bytes, size_t *size, void **state) {
    (void)handle, (void)version;
    exchange *self = *state;
    if (!self || !connection_serve(self->client)) return MHD_NO;
    if (!self->has_head) return on_head(server, self, method, path);
    size_t piece = *size;
    *size = 0;
    return piece ? on_body(self, bytes, piece) : send_reply(self, respond(&self->request));
}

static void record_outcome(exchange *self, enum MHD_RequestTerminationCode how) {
    request *current = &self->request;
    request_record *record = &self->record;
    request_traffic traffic = connection_end_request(self->client);
    record->sent = traffic.bytes_sent;
    /* libmicrohttpd may have replied by itself, to what is not HTTP. */
    const union MHD_ConnectionInfo *queued =
        MHD_get_connection_info(current->connection, MHD_CONNECTION_INFO_HTTP_STATUS);
    if (queued) record->status = queued->http_status;
    record->broke_off = queued && current->response && how != MHD_REQUEST_TERMINATED_COMPLETED_OK;
    if (traffic.too_slow) {
        current->problem = (api_problem){API_TOO_SLOW, ""};
        record->status = api_problem_status(&current->problem);
        record->refused = true;
    }
    record_end(record, current);
}

static void on_completed(void *context, struct MHD_Connection *handle, void **state,
                         enum MHD_RequestTerminationCode how) {
    (void)handle;
    http_server *server = context;
    exchange *self = *state;
    if (!self) return;
    request *current = &self->request;
    quota_give_back(&self->place, 0);
    request_release(current);
    record_outcome(self, how);
    if (current->response) MHD_destroy_response(current->response);
    set_reply_timeout(current, 0);
    log_set_request(NULL);
    server->in_progress -= self->has_head;
    free(self);
    *state = NULL;
}

/* ---- The server ---- */

static void on_connection(void *context, struct MHD_Connection *handle, void **client,
                          enum MHD_ConnectionNotificationCode what) {
    const http_server *server = context;
    int socket = MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    if (what == MHD_CONNECTION_NOTIFY_CLOSED)
        connection_remove(*client);
    else if (!(*client = connection_add(server->open, socket)))
        shutdown(socket, SHUT_RDWR);
}

static bool start_daemon(http_server *self, int listener) {
    const limits *allowed = &self->shared->limits;
    self->open = connections_new(self->shared->settings.idle_timeout, allowed->requests.total);
    if (!self->open) return false;
    /* clang-format off */
    self->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, self,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, self,
        MHD_OPTION_URI_LOG_CALLBACK, on_first_line, self,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, self,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(allowed->requests.total + allowed->spare_connections),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
        MHD_OPTION_END);
    /* clang-format on */
    return self->daemon;
}

http_server *http_start(service *shared, const route *routes) {
    int listener = listener_open(&shared->settings);
    if (listener < 0) return NULL;
    http_server *self = malloc(sizeof *self);
    if (self) *self = (http_server){.shared = shared, .routes = routes};
    if (!self || !start_daemon(self, listener)) {
        log_errno("cannot start the HTTP server");
        http_stop(self);
        return NULL;
    }
    const char *host = shared->settings.host;
    bool v6 = strchr(host, ':');
    log_line("scanfit " SF_VERSION " is serving at http://%s%s%s:%d", v6 ? "[" : "", host, v6 ? "]" : "",
             MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    return self;
}

bool http_is_busy(const http_server *self) {
    return self->in_progress > watch_count(self->shared->watch);
}

void http_stop(http_server *self) {
    if (!self) return;
    for (int64_t end = clock_steady_ms() + STOP_GRACE_MS; self->in_progress > 0 && clock_steady_ms() < end;)
        uv_sleep(2);
    if (self->daemon) MHD_stop_daemon(self->daemon);
    connections_free(self->open);
    free(self);
}
