#include "server/http/server.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "api/json.h"
#include "server/base/address.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/http/access.h"
#include "server/http/cors.h"
#include "server/http/router.h"
#include "server/http/tus.h"

enum {
    MAX_CONNECTIONS = 2000,
    CONNECTION_BYTES = 128 << 10, /* bounds the headers; a body arrives in pieces of half this */
    IDLE_SECONDS = 60,
    LINGER_MS = 5000,
    STOP_GRACE_MS = 1000,
};

#define PROBLEM_TYPE "application/problem+json"

struct http_server {
    service *shared;
    const route *routes;
    struct MHD_Daemon *daemon;
    atomic_int in_progress;
};

typedef struct {
    request request;
    const route *route; /* NULL if the request was refused before it had one */
    char allowed[SF_MESSAGE_SIZE];
    uint64_t received;
    bool is_tus;
} exchange;

static bool reply_problem(exchange *self, text *body) {
    request *current = &self->request;
    api_problem problem = current->problem;
    return reply_text(current, api_problem_status(&problem), PROBLEM_TYPE, body) &&
           (problem.kind != API_WRONG_METHOD || reply_header(current, MHD_HTTP_HEADER_ALLOW, self->allowed)) &&
           (problem.kind != API_UNAUTHORIZED || reply_header(current, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer"));
}

static bool add_common_headers(exchange *self) {
    return cors_add_headers(&self->request) && (!self->is_tus || tus_add_headers(&self->request));
}

static text problem_text(const api_problem *problem) {
    char *json = api_dump(api_problem_json(problem));
    text body = {0};
    text_add(&body, json);
    free(json);
    return body;
}

static enum MHD_Result add_header_line(void *head, enum MHD_ValueKind kind, const char *name, const char *value) {
    (void)kind;
    const char *pieces[] = {name, ": ", value, "\r\n"};
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++) text_add(head, pieces[i]);
    return MHD_YES;
}

/* Closing with bytes unread resets the connection, and a client that is still sending would never see the reply. */
static void linger(int client) {
    char ignored[16384];
    shutdown(client, SHUT_WR);
    for (int64_t end = clock_steady_ms() + LINGER_MS, left; (left = end - clock_steady_ms()) > 0;)
        if (poll(&(struct pollfd){client, POLLIN, 0}, 1, (int)left) <= 0 || read(client, ignored, sizeof ignored) <= 0)
            return;
}

/* libmicrohttpd cannot reply in the middle of a body, and the rest may be gigabytes, so this writes the reply itself.
 */
static enum MHD_Result refuse_body(exchange *self) {
    request *current = &self->request;
    int client = request_socket(current);
    text body = problem_text(&current->problem), head = {0};
    if (!body.failed && reply_problem(self, &(text){0}) && add_common_headers(self))
        MHD_get_response_headers(current->response, add_header_line, &head);
    if (head.bytes) {
        dprintf(client, "HTTP/1.1 %u %s\r\n%sConnection: close\r\nContent-Length: %zu\r\n\r\n%s", current->status,
                MHD_get_reason_phrase_for(current->status), head.bytes, body.size, body.bytes);
        linger(client);
    }
    free(head.bytes);
    free(body.bytes);
    return MHD_NO;
}

/* Some proxies take the prefix off, and some pass it on. */
static const char *without_prefix(const char *path, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(path, prefix, length) == 0 && path[length] == '/' ? path + length : path;
}

static bool admit(http_server *server, exchange *self, const char *method, const char *sent_path) {
    static const route PREFLIGHT = {.respond = cors_answer_preflight, .is_public = true};
    request *current = &self->request;
    const char *path = without_prefix(sent_path, settings_path_prefix(&server->shared->settings));
    self->is_tus = tus_covers(path);
    if (self->is_tus) method = tus_method(current, method);
    self->route = cors_is_preflight(current, method)
                      ? &PREFLIGHT
                      : router_match(server->routes, current, method, path, self->allowed);
    /* A refusal of access takes the place of the router's. */
    if (!access_admit(current, method, path, self->route && self->route->is_public)) return false;
    return self->route && request_within_limit(current, request_declared_bytes(current)) &&
           (!self->route->begin || self->route->begin(current));
}

static enum MHD_Result send_reply(exchange *self, bool succeeded) {
    request *current = &self->request;
    if (!succeeded) {
        text body = problem_text(&current->problem);
        if (!reply_problem(self, &body)) return MHD_NO;
    }
    if (!add_common_headers(self)) return MHD_NO;
    return MHD_queue_response(current->connection, current->status, current->response);
}

static enum MHD_Result on_headers(http_server *server, exchange *self, const char *method, const char *path) {
    request *current = &self->request;
    if (admit(server, self, method, path)) return MHD_YES;
    bool has_body = request_declared_bytes(current) || request_header(current, MHD_HTTP_HEADER_TRANSFER_ENCODING);
    return has_body ? refuse_body(self) : send_reply(self, false);
}

static enum MHD_Result on_body(exchange *self, const char *bytes, size_t size) {
    self->received += size;
    bool taken = request_within_limit(&self->request, self->received) &&
                 (!self->route->receive || self->route->receive(&self->request, bytes, size));
    return taken ? MHD_YES : refuse_body(self);
}

/* The time that a route works or waits for is not the client's idleness. */
static enum MHD_Result on_end_of_body(exchange *self) {
    struct MHD_Connection *connection = self->request.connection;
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
    bool succeeded = self->route->respond(&self->request);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)IDLE_SECONDS);
    return send_reply(self, succeeded);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *bytes, size_t *size,
                                  void **state) {
    (void)version;
    http_server *server = context;
    exchange *self = *state;
    if (!self) {
        *state = self = calloc(1, sizeof *self);
        if (!self) return MHD_NO;
        server->in_progress++;
        self->request = (request){.shared = server->shared, .connection = connection};
        return on_headers(server, self, method, path);
    }
    size_t piece = *size;
    *size = 0;
    return piece ? on_body(self, bytes, piece) : on_end_of_body(self);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode how) {
    (void)connection, (void)how;
    http_server *server = context;
    exchange *self = *state;
    if (!self) return;
    if (self->request.state) self->route->end(&self->request);
    if (self->request.response) MHD_destroy_response(self->request.response);
    free(self);
    *state = NULL;
    server->in_progress--;
}

/* Accepted connections inherit TCP_NODELAY. */
static int listen_on(const settings *given) {
    struct sockaddr_storage address;
    address_read(given->host, given->port, &address); /* the settings have checked it */
    int on = 1, listener = socket(address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    log_errno("cannot listen on %s, --port %d", given->host, given->port);
    if (listener >= 0) close(listener);
    return -1;
}

http_server *http_start(service *shared, const route *routes) {
    int listener = listen_on(&shared->settings);
    if (listener < 0) return NULL;
    http_server *self = calloc(1, sizeof *self);
    if (self) {
        *self = (http_server){.shared = shared, .routes = routes};
        /* clang-format off */
        self->daemon = MHD_start_daemon(
            MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, self,
            MHD_OPTION_LISTEN_SOCKET, listener,
            MHD_OPTION_NOTIFY_COMPLETED, on_completed, self,
            MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
            MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
            MHD_OPTION_END);
        /* clang-format on */
    }
    if (!self || !self->daemon) {
        log_errno("cannot start the HTTP server");
        free(self);
        return NULL;
    }
    const char *host = shared->settings.host;
    bool v6 = strchr(host, ':');
    log_line("scanfit " SF_VERSION " is serving at http://%s%s%s:%d", v6 ? "[" : "", host, v6 ? "]" : "",
             MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    return self;
}

void http_stop(http_server *self) {
    if (!self) return;
    for (int64_t end = clock_steady_ms() + STOP_GRACE_MS; self->in_progress > 0 && clock_steady_ms() < end;)
        uv_sleep(2);
    MHD_stop_daemon(self->daemon);
    free(self);
}
