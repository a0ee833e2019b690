#include "server/http/connections.h"

#include <linux/tcp.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sys/queue.h>

#include "server/base/clock.h"
#include "server/http/refusal.h"

enum {
    PATROL_MS = 200,
    LEAST_BYTES_PER_MS = 1,  /* of a body: slower than any real link, so only a drip falls behind */
    CROWDED_GRACE_MS = 1000, /* for a new connection's request to arrive */
};

struct connection {
    connections *all;
    int socket;
    enum { AWAITING_HEAD, AWAITING_BODY, SERVING, CUT } phase;
    int64_t since, allowance; /* milliseconds: when the client's clock started, and how long it may run */
    const char *request;      /* its id, or NULL */
    uint64_t sent_before;     /* bytes, of earlier replies */
    TAILQ_ENTRY(connection) link;
};

struct connections {
    int idle_ms;
    size_t crowd, open; /* one that was cut is not open */
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool stopping;
    pthread_t patrol;
    TAILQ_HEAD(, connection) list; /* oldest first */
};

/* Shutting the socket down wakes the connection's thread, which then ends. */
static void cut(connection *self) {
    if (self->request) {
        api_problem problem;
        api_fail(&problem, API_TOO_SLOW,
                 "the request came too slowly; its headers may take %d s, and its body may fall as far behind %d kB/s",
                 self->all->idle_ms / 1000, LEAST_BYTES_PER_MS);
        refusal_write(self->socket, &problem, self->request, NULL);
    }
    shutdown(self->socket, SHUT_RDWR);
    self->phase = CUT;
    self->all->open--;
}

static bool is_overdue(const connection *self, int64_t now) {
    if (self->phase == SERVING || self->phase == CUT) return false;
    bool makes_way = self->phase == AWAITING_HEAD && self->all->open > self->all->crowd;
    return now - self->since > (makes_way ? CROWDED_GRACE_MS : self->allowance);
}

static void *patrol(void *context) {
    connections *self = context;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        int64_t now = clock_steady_ms();
        struct timespec next = clock_deadline(PATROL_MS);
        for (connection *one = TAILQ_FIRST(&self->list); one; one = TAILQ_NEXT(one, link))
            if (is_overdue(one, now)) cut(one);
        pthread_cond_timedwait(&self->stop, &self->lock, &next);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

connections *connections_new(int idle_seconds, size_t crowd) {
    connections *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (connections){.idle_ms = 1000 * idle_seconds,
                          .crowd = crowd,
                          .lock = PTHREAD_MUTEX_INITIALIZER,
                          .stop = PTHREAD_COND_INITIALIZER,
                          .list = TAILQ_HEAD_INITIALIZER(self->list)};
    if (pthread_create(&self->patrol, NULL, patrol, self) == 0) return self;
    free(self);
    return NULL;
}

void connections_free(connections *self) {
    if (!self) return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_signal(&self->stop);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->patrol, NULL);
    free(self);
}

static void await_head(connection *self) {
    self->phase = AWAITING_HEAD;
    self->since = clock_steady_ms();
    self->allowance = self->all->idle_ms;
}

connection *connection_add(connections *all, int socket) {
    connection *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (connection){.all = all, .socket = socket};
    await_head(self);
    pthread_mutex_lock(&all->lock);
    TAILQ_INSERT_TAIL(&all->list, self, link);
    all->open++;
    pthread_mutex_unlock(&all->lock);
    return self;
}

void connection_remove(connection *self) {
    if (!self) return;
    pthread_mutex_lock(&self->all->lock);
    TAILQ_REMOVE(&self->all->list, self, link);
    self->all->open -= self->phase != CUT;
    pthread_mutex_unlock(&self->all->lock);
    free(self);
}

void connection_begin_request(connection *self, const char *id) {
    pthread_mutex_lock(&self->all->lock);
    self->request = id;
    pthread_mutex_unlock(&self->all->lock);
}

bool connection_serve(connection *self) {
    pthread_mutex_lock(&self->all->lock);
    if (self->phase == AWAITING_HEAD) self->allowance = self->all->idle_ms;
    if (self->phase == AWAITING_BODY) self->allowance -= clock_steady_ms() - self->since;
    bool open = self->phase != CUT;
    if (open) self->phase = SERVING;
    pthread_mutex_unlock(&self->all->lock);
    return open;
}

void connection_await_body(connection *self, size_t bytes) {
    pthread_mutex_lock(&self->all->lock);
    self->allowance += (int64_t)bytes / LEAST_BYTES_PER_MS;
    if (self->allowance > self->all->idle_ms) self->allowance = self->all->idle_ms;
    self->since = clock_steady_ms();
    self->phase = AWAITING_BODY;
    pthread_mutex_unlock(&self->all->lock);
}

/* libmicrohttpd does not tell what it has sent, but the kernel does. */
static uint64_t bytes_written(int socket) {
    struct tcp_info info = {0};
    getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info.tcpi_bytes_sent - info.tcpi_bytes_retrans + info.tcpi_notsent_bytes;
}

request_traffic connection_end_request(connection *self) {
    uint64_t sent = bytes_written(self->socket);
    pthread_mutex_lock(&self->all->lock);
    request_traffic traffic = {self->phase == CUT, sent > self->sent_before ? sent - self->sent_before : 0};
    self->sent_before = sent;
    self->request = NULL;
    if (self->phase != CUT) await_head(self);
    pthread_mutex_unlock(&self->all->lock);
    return traffic;
}
