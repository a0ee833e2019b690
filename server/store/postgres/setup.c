#include "server/store/postgres/setup.h"

#include <string.h>

#include "server/base/log.h"
#include "server/store/postgres/dialect.h"
#include "server/store/schema.h"

/* A revision drawn by a statement could commit after a higher one, and a stream that had read past it would miss it.
 * So a statement writes 0, and the commit itself draws the number, under a lock that lasts until the change can be
 * seen. No node can freeze while it holds that lock, and NOTIFY puts commits in single file anyway.
 *
 * Revisions keep up with the time in microseconds, so that those lost in a crash are not used again. */
static const char REVISIONS[] =
    "CREATE SEQUENCE revisions;"
    "CREATE FUNCTION next_revision() RETURNS BIGINT LANGUAGE sql IMMUTABLE AS 'SELECT 0::BIGINT';"
    "CREATE FUNCTION draw_revision() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
    "  PERFORM pg_advisory_xact_lock(hashtextextended('the revisions', 0));"
    "  UPDATE jobs SET revision = setval('revisions', greatest(nextval('revisions'), now_ms() * 1000))"
    "  WHERE position = NEW.position;"
    "  RETURN NULL;"
    "END $$;"
    "CREATE CONSTRAINT TRIGGER draw_revision AFTER INSERT OR UPDATE OF revision ON jobs INITIALLY DEFERRED"
    "  FOR EACH ROW WHEN (NEW.revision = 0) EXECUTE FUNCTION draw_revision();";

static const char CLOCK[] = "CREATE FUNCTION now_ms() RETURNS BIGINT LANGUAGE sql STABLE"
                            "  AS 'SELECT (extract(epoch FROM statement_timestamp()) * 1000)::BIGINT';";

static const char RECEIPTS[] = "CREATE TABLE receipts (id TEXT PRIMARY KEY, committed BIGINT NOT NULL,"
                               "  at TIMESTAMPTZ NOT NULL DEFAULT now());";

static bool ask(pg_connection *connection, const char *statement, long *answer) {
    const libpq *pq = &connection->server->pq;
    PGresult *result = NULL;
    if (pg_query(connection, statement, NULL, &result) != STORE_OK) return false;
    *answer = pq->ntuples(result) ? strtol(pq->getvalue(result, 0, 0), NULL, 10) : 0;
    pq->clear(result);
    return true;
}

static bool create(pg_connection *connection) {
    char version[96];
    snprintf(version, sizeof version, "CREATE TABLE scanfit_schema AS SELECT %d AS version", SCHEMA_VERSION);
    text script = {0};
    text_add(&script, CLOCK);
    for (const char *const *table = SCHEMA; *table; table++) pg_translate(*table, &script);
    text_add(&script, REVISIONS);
    text_add(&script, RECEIPTS);
    text_add(&script, version);
    bool made = !script.failed && pg_execute(connection, script.bytes) == STORE_OK;
    free(script.bytes);
    return made || log_error("cannot create the tables; --database needs an empty database that its user owns");
}

static bool check_version(pg_connection *connection) {
    long version = 0;
    return ask(connection, "SELECT version FROM scanfit_schema", &version) &&
           (version == SCHEMA_VERSION ||
            log_error("the database has schema version %ld, and this scanfit reads only version %d", version,
                      SCHEMA_VERSION));
}

/* Names and metadata may hold any character. */
static bool check_encoding(pg_connection *connection) {
    long suitable = 0;
    return ask(connection, "SELECT 1 WHERE current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII')", &suitable) &&
           (suitable || log_error("--database needs a database whose encoding is UTF8"));
}

bool pg_set_up(pg_connection *connection, bool may_create) {
    long exists = 0;
    if (!check_encoding(connection) ||
        pg_execute(connection, "BEGIN; SELECT pg_advisory_xact_lock(hashtextextended('the schema', 0))") != STORE_OK ||
        !ask(connection, "SELECT 1 FROM pg_tables WHERE schemaname = current_schema AND tablename = 'scanfit_schema'",
             &exists))
        return false;
    if (!exists && !may_create) return log_error("no scanfit has used this database; give the service's --database");
    return (exists ? check_version(connection) : create(connection)) && pg_execute(connection, "COMMIT") == STORE_OK;
}
