#include "server/store/postgres/connection.h"

#include <assert.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/store/postgres/dialect.h"

enum {
    SILENCE_MS = 15000, /* longer than the server's own limit on a statement, so it has hung or is cut off */
    LOOK_MS = 50,       /* between reads, as the end of a reply may lie in the TLS library, unseen by poll */
    IDLE_SECONDS = 3,   /* as in SESSION */
    SLOWEST_BYTES_PER_S = 1 << 20,
    MAX_PARAMETERS = 24,
    NUMBER_SIZE = 32,
};

/* The URL comes last, so that whatever it says overrides these. */
static const char *const KEYWORDS[] = {"connect_timeout", "target_session_attrs", "fallback_application_name",
                                       "dbname",          "client_encoding",      NULL};
#define CONNECTION_VALUES(url) ((const char *const[]){"3", "read-write", "scanfit", (url), "UTF8", NULL})

/* A node may freeze or vanish while it holds locks, and others wait for those. The first four have the server end
 * such a session, well within the time that a waiting statement is given. */
static const char SESSION[] =
    "SET idle_in_transaction_session_timeout = '3s'; SET tcp_user_timeout = '5s';"
    "SET tcp_keepalives_idle = '30s'; SET tcp_keepalives_interval = '5s';"
    "SET statement_timeout = '10s'; SET default_transaction_isolation = 'read committed'; SET jit = off;"
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/* After a stray @ or /, libpq would take part of the password for the host, and name that in its errors. */
static bool is_unambiguous(const char *url) {
    const char *rest = strstr(url, "://") + strlen("://");
    const char *first = strpbrk(rest, "@/");
    return !first || !strchr(first + 1, '@');
}

/* libpq's own complaints about a URL quote it, password and all. */
static bool is_well_formed(const libpq *pq, const char *url) {
    if (strstr(url, "postgres://") != url && strstr(url, "postgresql://") != url) return false;
    PQconninfoOption *options = is_unambiguous(url) ? pq->conninfoParse(url, NULL) : NULL;
    bool parsed = options != NULL;
    pq->conninfoFree(options);
    return parsed;
}

bool pg_server_init(pg_server *self, const char *url) {
    if (!libpq_load(&self->pq)) return false;
    if (!is_well_formed(&self->pq, url))
        return log_error("--database must be a postgres:// URL with only libpq's parameters, and with any @, / or %% "
                         "in its user, password or parameters written as %%40, %%2F or %%25");
    self->url = strdup(url);
    return self->url || log_errno("cannot open the database");
}

void pg_server_release(pg_server *self) {
    free(self->url);
}

bool pg_server_is_up(const pg_server *self) {
    return self->pq.pingParams(KEYWORDS, CONNECTION_VALUES(self->url), true) == PQPING_OK;
}

void pg_disconnect(pg_connection *self) {
    if (self->handle) self->server->pq.finish(self->handle);
    *self = (pg_connection){.server = self->server};
}

static void log_first_line(const char *what, const char *message) {
    log_error("%s: %.*s", what, (int)strcspn(message, "\n"), message);
}

static store_status lose(pg_connection *self, const char *why) {
    log_first_line("lost a connection to the database", why);
    pg_disconnect(self);
    return STORE_UNAVAILABLE;
}

/* Sends what is pending and reads until the next result is whole. Gives the reason if that fails. */
static const char *exchange(pg_connection *self) {
    const libpq *pq = &self->server->pq;
    int silent_ms = 0;
    for (int unsent; (unsent = pq->flush(self->handle)) || pq->isBusy(self->handle);) {
        if (unsent < 0) return pq->errorMessage(self->handle);
        struct pollfd socket = {pq->socket(self->handle), POLLIN | (unsent ? POLLOUT : 0), 0};
        silent_ms = poll(&socket, 1, LOOK_MS) > 0 ? 0 : silent_ms + LOOK_MS;
        if (silent_ms >= SILENCE_MS) return "it does not answer";
        if (!pq->consumeInput(self->handle)) return pq->errorMessage(self->handle);
    }
    return NULL;
}

/* By SQLSTATE. Only the primary message is logged, as the detail may quote a row. */
static store_status judge(pg_connection *self, const PGresult *result) {
    const libpq *pq = &self->server->pq;
    if (pq->resultStatus(result) != PGRES_FATAL_ERROR) return STORE_OK;
    const char *state = pq->resultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = pq->resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!state || !message) return lose(self, pq->errorMessage(self->handle));
    bool demoted = strcmp(state, "25006") == 0; /* read-only: the next connection looks for the new primary */
    if (demoted || pq->status(self->handle) != CONNECTION_OK) return lose(self, message);
    log_error("database: %s", message);
    if (strcmp(state, "53100") == 0) return STORE_FULL;
    /* A deadlock, a lack of resources, and a time-out or an operator's doing. */
    bool may_pass = strncmp(state, "40", 2) == 0 || strncmp(state, "53", 2) == 0 || strncmp(state, "57", 2) == 0;
    return may_pass ? STORE_UNAVAILABLE : STORE_FAILED;
}

/* Reads every result of what was sent. An error is always the last. `kept` may be NULL. */
static store_status await_results(pg_connection *self, bool sent, PGresult **kept) {
    const libpq *pq = &self->server->pq;
    const char *trouble = sent ? NULL : pq->errorMessage(self->handle);
    PGresult *last = NULL;
    for (PGresult *next; !trouble && !(trouble = exchange(self)) && (next = pq->getResult(self->handle)); last = next)
        pq->clear(last);
    const char *farewell = last ? pq->resultErrorField(last, PG_DIAG_MESSAGE_PRIMARY) : NULL;
    store_status status = trouble ? lose(self, farewell ? farewell : trouble) : judge(self, last);
    if (status == STORE_OK && kept) {
        *kept = last;
    } else {
        pq->clear(last);
    }
    return status;
}

store_status pg_execute(pg_connection *self, const char *script) {
    if (!self->handle) return STORE_UNAVAILABLE;
    return await_results(self, self->server->pq.sendQuery(self->handle, script), NULL);
}

/* libpq would print them on standard error. Whatever matters also comes as an error. */
static void ignore_notice(void *context, const char *message) {
    (void)context, (void)message;
}

bool pg_connect(pg_connection *self) {
    pg_server *server = self->server;
    const libpq *pq = &server->pq;
    if (self->handle) return true;
    self->handle = pq->connectdbParams(KEYWORDS, CONNECTION_VALUES(server->url), true);
    if (pq->status(self->handle) == CONNECTION_OK && pq->setnonblocking(self->handle, true) == 0) {
        pq->setNoticeProcessor(self->handle, ignore_notice, NULL);
        if (pg_execute(self, SESSION) == STORE_OK) {
            if (atomic_exchange(&server->away_since, 0)) log_line("the database takes connections again");
            return true;
        }
    }
    if (atomic_compare_exchange_strong(&server->away_since, &(int64_t){0}, clock_steady_ms()) && self->handle)
        log_first_line("cannot connect to the database", pq->errorMessage(self->handle));
    pg_disconnect(self);
    return false;
}

typedef struct {
    Oid types[MAX_PARAMETERS];
    const char *bytes[MAX_PARAMETERS];
    int sizes[MAX_PARAMETERS], is_binary[MAX_PARAMETERS];
    char numbers[MAX_PARAMETERS][NUMBER_SIZE];
} parameters;

static void bind_value(parameters *bound, int i, const sql_value *value) {
    /* From the catalog pg_type, where they never change. */
    static const Oid TYPES[] = {
        [SQL_TYPE_TEXT] = 25, [SQL_TYPE_INTEGER] = 20, [SQL_TYPE_REAL] = 701, [SQL_TYPE_BLOB] = 17};
    bound->types[i] = TYPES[value->type];
    bound->is_binary[i] = value->type == SQL_TYPE_BLOB;
    bound->sizes[i] = value->type == SQL_TYPE_BLOB ? (int)value->integer : 0;
    bound->bytes[i] = value->type == SQL_TYPE_BLOB || value->type == SQL_TYPE_TEXT ? value->bytes : bound->numbers[i];
    if (value->type == SQL_TYPE_INTEGER) snprintf(bound->numbers[i], NUMBER_SIZE, "%" PRId64, value->integer);
    if (value->type == SQL_TYPE_REAL) snprintf(bound->numbers[i], NUMBER_SIZE, "%.17g", value->real);
}

static store_status send_query(pg_connection *self, size_t index, const char *statement, const char *translated,
                               int count, const parameters *bound, PGresult **result) {
    const libpq *pq = &self->server->pq;
    char name[NUMBER_SIZE];
    snprintf(name, sizeof name, "s%zu", index);
    if (!self->prepared[index]) {
        store_status status =
            await_results(self, pq->sendPrepare(self->handle, name, translated, count, bound->types), NULL);
        if (status != STORE_OK) return status;
        self->prepared[index] = statement;
    }
    return await_results(
        self, pq->sendQueryPrepared(self->handle, name, count, bound->bytes, bound->sizes, bound->is_binary, false),
        result);
}

/* The server counts a transaction as idle until a whole statement has arrived, so a large one is given time to. */
static store_status allow_time_to_send(pg_connection *self, const parameters *bound, int count) {
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += bound->is_binary[i] || !bound->bytes[i] ? (size_t)bound->sizes[i] : strlen(bound->bytes[i]);
    if (bytes < SLOWEST_BYTES_PER_S) return STORE_OK;
    char script[4 * NUMBER_SIZE];
    snprintf(script, sizeof script, "SET LOCAL idle_in_transaction_session_timeout = '%zus'",
             IDLE_SECONDS + bytes / SLOWEST_BYTES_PER_S);
    return pg_execute(self, script);
}

store_status pg_query(pg_connection *self, const char *statement, const sql_value *values, PGresult **result) {
    if (!self->handle) return STORE_UNAVAILABLE;
    size_t index = 0;
    while (self->prepared[index] && self->prepared[index] != statement) index++;
    text translated = {0};
    int count = pg_translate(statement, &translated);
    assert(index + 1 < MAX_STATEMENTS && count <= MAX_PARAMETERS);
    parameters bound;
    for (int i = 0; i < count; i++) bind_value(&bound, i, &values[i]);
    store_status status =
        translated.failed ? store_errno("prepare a statement") : allow_time_to_send(self, &bound, count);
    if (status == STORE_OK) status = send_query(self, index, statement, translated.bytes, count, &bound, result);
    free(translated.bytes);
    return status;
}
