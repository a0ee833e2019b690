#include "server/store/postgres/listener.h"

#include <poll.h>
#include <sodium.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/store/postgres/setup.h"

#define CHANNEL "scanfit"

enum {
    RECONNECT_MS = 200,
    CHECK_MS = 10000, /* between statements, without which a dead connection would look like a quiet one */
};

struct pg_listener {
    pg_connection connection;
    database *rows;
    int stop; /* an eventfd */
    pthread_t thread;
};

/* The status as a digit, and the id in hexadecimal, as it may be whatever a client sent. */
void pg_add_notify(text *script, const announcement *news) {
    if (!news->any) return;
    char payload[1 + 2 * ID_SIZE] = {(char)('0' + news->status)};
    sodium_bin2hex(payload + 1, sizeof payload - 1, (const unsigned char *)news->id, strlen(news->id));
    text_add(script, "NOTIFY " CHANNEL ", '");
    text_add(script, payload);
    text_add(script, "';");
}

static void pass_on(pg_listener *self, const char *payload) {
    if (payload[0] < '0' || payload[0] >= '0' + JOB_STATUSES) return;
    announcement news = {.any = true, .status = (job_status)(payload[0] - '0')};
    if (sodium_hex2bin((unsigned char *)news.id, ID_SIZE - 1, payload + 1, strlen(payload + 1), NULL, NULL, NULL) == 0)
        database_tell(self->rows, &news);
}

static void read_announcements(pg_listener *self) {
    const libpq *pq = &self->connection.server->pq;
    if (!pq->consumeInput(self->connection.handle)) pg_disconnect(&self->connection);
    for (PGnotify *note; self->connection.handle && (note = pq->notifies(self->connection.handle)); pq->freemem(note))
        pass_on(self, note->extra);
}

static bool subscribe(pg_connection *connection) {
    if (pg_connect(connection) && pg_execute(connection, "LISTEN " CHANNEL) == STORE_OK) return true;
    pg_disconnect(connection);
    return false;
}

/* False once it is told to stop. */
static bool wait_for_news(pg_listener *self) {
    PGconn *handle = self->connection.handle;
    struct pollfd sources[] = {{self->stop, POLLIN, 0},
                               {handle ? self->connection.server->pq.socket(handle) : -1, POLLIN, 0}};
    poll(sources, sizeof sources / sizeof *sources, handle ? CHECK_MS : RECONNECT_MS);
    return !sources[0].revents;
}

static void *listen_until_stopped(void *context) {
    pg_listener *self = context;
    int64_t check_at = clock_steady_ms() + CHECK_MS;
    do {
        /* What was announced while nobody listened is gone. */
        if (!self->connection.handle && subscribe(&self->connection))
            database_tell(self->rows, &(announcement){.any = true, .status = JOB_ANY_CHANGE});
        if (clock_steady_ms() >= check_at) {
            pg_execute(&self->connection, DROP_OLD_RECEIPTS);
            check_at = clock_steady_ms() + CHECK_MS;
        }
        if (self->connection.handle) read_announcements(self);
    } while (wait_for_news(self));
    return NULL;
}

static void free_listener(pg_listener *self) {
    pg_disconnect(&self->connection);
    if (self->stop >= 0) close(self->stop);
    free(self);
}

pg_listener *pg_listener_start(pg_server *server, database *rows) {
    pg_listener *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (pg_listener){.connection.server = server, .rows = rows, .stop = eventfd(0, EFD_CLOEXEC)};
    if (self->stop >= 0 && subscribe(&self->connection) &&
        pthread_create(&self->thread, NULL, listen_until_stopped, self) == 0)
        return self;
    log_error("cannot listen to the database");
    free_listener(self);
    return NULL;
}

void pg_listener_stop(pg_listener *self) {
    if (!self) return;
    eventfd_write(self->stop, 1);
    pthread_join(self->thread, NULL);
    free_listener(self);
}
