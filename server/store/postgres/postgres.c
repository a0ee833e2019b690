/* The PostgreSQL driver: transactions on a small pool of connections, which are made when first needed and again when
 * lost. A read is no transaction to the server, since each statement has a snapshot of its own anyway. That saves two
 * round trips, and lets a read start over on a new connection. */
#include <semaphore.h>
#include <string.h>
#include <uv.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/store/postgres/listener.h"
#include "server/store/postgres/setup.h"

enum {
    POOL_SIZE = 8,     /* each is held for about a millisecond, and a server takes 100 from all nodes by default */
    POOL_WAIT_S = 10,  /* for a free one */
    OUTAGE_MS = 5000,  /* calls wait through this much of an outage, which covers a restart; later they fail at once */
    RECONNECT_MS = 50, /* between their tries */
    DOUBT_MS = 600000, /* by when a commit of unknown fate has surely landed or failed */
};

typedef struct pg_transaction {
    transaction current;
    pg_connection connection;
    bool writes;
    struct pg_transaction *next_free;
} pg_transaction;

typedef struct {
    database base;
    pg_server server;
    pg_listener *listener;
    pg_transaction pool[POOL_SIZE];
    sem_t free_count;
    pthread_mutex_t free_lock;
    pg_transaction *free; /* the last one used comes first, so that a quiet node keeps few connections */
    transaction refused;  /* what all callers get who find none free; never written to */
} pg_database;

typedef struct {
    sql_row base;
    const libpq *pq;
    PGresult *result;
    int index;
    unsigned char *blob; /* the last one read */
} pg_row;

static bool is_brief(const pg_server *server) {
    int64_t since = server->away_since;
    return !since || clock_steady_ms() - since < OUTAGE_MS;
}

static bool connect_patiently(pg_connection *connection) {
    for (int64_t deadline = clock_steady_ms() + OUTAGE_MS; !pg_connect(connection); uv_sleep(RECONNECT_MS))
        if (!is_brief(connection->server) || clock_steady_ms() >= deadline) return false;
    return true;
}

/* For a statement that may safely run twice. A connection that lay in the pool may have been lost long ago. */
static store_status query_afresh(pg_connection *connection, const char *statement, const sql_value *values,
                                 PGresult **result) {
    store_status status = pg_query(connection, statement, values, result);
    return !connection->handle && connect_patiently(connection) ? pg_query(connection, statement, values, result)
                                                                : status;
}

static void give_back(pg_database *self, pg_transaction *used) {
    pthread_mutex_lock(&self->free_lock);
    used->next_free = self->free;
    self->free = used;
    pthread_mutex_unlock(&self->free_lock);
    sem_post(&self->free_count);
}

static pg_transaction *take(pg_database *self) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += is_brief(&self->server) ? POOL_WAIT_S : 0;
    if (sem_timedwait(&self->free_count, &deadline) != 0) return NULL;
    pthread_mutex_lock(&self->free_lock);
    pg_transaction *taken = self->free;
    self->free = taken->next_free;
    pthread_mutex_unlock(&self->free_lock);
    return taken;
}

static transaction *begin(database *base, bool writes) {
    pg_transaction *self = take((pg_database *)base);
    if (!self) return &((pg_database *)base)->refused;
    self->current = (transaction){.database = base};
    self->writes = writes;
    if (writes) self->current.failure = query_afresh(&self->connection, "BEGIN", NULL, NULL);
    return &self->current;
}

static int run(transaction *current, const char *statement, const sql_value *values, sql_visitor *visit,
               void *context) {
    pg_transaction *self = (pg_transaction *)current;
    const libpq *pq = &self->connection.server->pq;
    pg_row row = {.base.driver = current->database->driver, .pq = pq};
    current->failure = (self->writes ? pg_query : query_afresh)(&self->connection, statement, values, &row.result);
    if (current->failure != STORE_OK) return 0;
    for (; visit && row.index < pq->ntuples(row.result); row.index++) visit(context, &row.base);
    int count = (int)strtol(pq->cmdTuples(row.result), NULL, 10);
    pq->freemem(row.blob);
    pq->clear(row.result);
    return count;
}

static sql_value read_column(sql_row *base, int column, sql_type type) {
    pg_row *row = (pg_row *)base;
    if (row->pq->getisnull(row->result, row->index, column)) return (sql_value){.type = type};
    const char *value = row->pq->getvalue(row->result, row->index, column);
    if (type == SQL_TYPE_TEXT) return SQL_TEXT(value);
    if (type == SQL_TYPE_INTEGER) return SQL_INTEGER(*value == 't' ? 1 : strtoll(value, NULL, 10));
    if (type == SQL_TYPE_REAL) return SQL_REAL(strtod(value, NULL));
    size_t size = 0;
    row->pq->freemem(row->blob);
    row->blob = row->pq->unescapeBytea((const unsigned char *)value, &size);
    return SQL_BLOB(row->blob, size);
}

/* Finds out whether a commit happened, after its reply was lost. Writing a receipt of the same id waits for a commit
 * that is under way, and makes one that is still in the network fail. A transaction's number would not do, as a
 * crashed server may hand it out again. */
static store_status settle(pg_transaction *self, const char *receipt) {
    const libpq *pq = &self->connection.server->pq;
    PGresult *result = NULL;
    pg_disconnect(&self->connection);
    if (query_afresh(&self->connection,
                     "INSERT INTO receipts VALUES (?1, 0) "
                     "ON CONFLICT (id) DO UPDATE SET committed = receipts.committed RETURNING committed",
                     SQL_VALUES(SQL_TEXT(receipt)), &result) != STORE_OK) {
        self->current.database->in_doubt_until = clock_steady_ms() + DOUBT_MS;
        return STORE_UNAVAILABLE;
    }
    bool committed = strcmp(pq->getvalue(result, 0, 0), "1") == 0;
    pq->clear(result);
    return committed ? STORE_OK : STORE_UNAVAILABLE;
}

/* A commit always waits for the disk unless it is light. If a crash undid a claim, two nodes could get one attempt. */
static store_status commit(pg_transaction *self, bool lightly) {
    char receipt[ID_SIZE], first[64 + ID_SIZE];
    id_new(receipt);
    snprintf(first, sizeof first, "INSERT INTO receipts VALUES ('%s', 1);", receipt);
    text script = {0};
    text_add(&script, lightly ? "SET LOCAL synchronous_commit = off;" : first);
    pg_add_notify(&script, &self->current.news);
    text_add(&script, "COMMIT");
    store_status status = script.failed ? store_errno("commit") : pg_execute(&self->connection, script.bytes);
    free(script.bytes);
    return status == STORE_UNAVAILABLE && !lightly ? settle(self, receipt) : status;
}

static store_status end(transaction *current, store_status status, commit_kind kind) {
    pg_database *owner = (pg_database *)current->database;
    if (current == &owner->refused) return current->failure;
    pg_transaction *self = (pg_transaction *)current;
    if (current->failure != STORE_OK) status = current->failure;
    if (self->writes && status == STORE_OK) status = commit(self, kind == COMMIT_LIGHTLY);
    if (self->writes && status != STORE_OK && pg_execute(&self->connection, "ROLLBACK") != STORE_OK)
        pg_disconnect(&self->connection);
    give_back(owner, self);
    return status;
}

static store_status already_synced(database *base) {
    (void)base;
    return STORE_OK;
}

static void close_database(database *base) {
    pg_database *self = (pg_database *)base;
    pg_listener_stop(self->listener);
    for (int i = 0; i < POOL_SIZE; i++) pg_disconnect(&self->pool[i].connection);
    pg_server_release(&self->server);
    sem_destroy(&self->free_count);
    free(self);
}

/* A server that is still starting is waited for, but not one that refuses the password. */
static bool connect_first(pg_connection *connection) {
    if (pg_connect(connection)) return true;
    return pg_server_is_up(connection->server) ? pg_connect(connection) : connect_patiently(connection);
}

database *database_open_postgres(const char *url, bool may_create) {
    static const driver POSTGRES = {true, begin, run, end, already_synced, read_column, close_database};
    pg_database *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    database_init(&self->base, &POSTGRES);
    self->refused = (transaction){.database = &self->base, .failure = STORE_UNAVAILABLE};
    pthread_mutex_init(&self->free_lock, NULL);
    sem_init(&self->free_count, false, 0);
    for (int i = 0; i < POOL_SIZE; i++) {
        self->pool[i].connection.server = &self->server;
        give_back(self, &self->pool[i]);
    }
    pg_connection *first = &self->free->connection;
    if (pg_server_init(&self->server, url) && connect_first(first) && pg_set_up(first, may_create))
        self->listener = pg_listener_start(&self->server, &self->base);
    if (self->listener) return &self->base;
    close_database(&self->base);
    return NULL;
}
