/* The types are TEXT, BIGINT (PostgreSQL's INTEGER has only 32 bits), FLOAT and BYTEA. Large columns come last, so
 * that reading the others does not page through them. */
#include "server/store/schema.h"

#include "server/store/database.h"

/* Rises with each new row. */
#define POSITION "position" SQL_EITHER("INTEGER", "BIGINT GENERATED ALWAYS AS IDENTITY") "PRIMARY KEY"
#define WITHOUT_ROWID SQL_EITHER("WITHOUT ROWID", "")

static const char BLOBS[] = "CREATE TABLE blobs (key TEXT PRIMARY KEY, bytes BYTEA NOT NULL);";

static const char FILES[] =
    "CREATE TABLE files (" POSITION ", id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, kind TEXT NOT NULL,"
    "  status TEXT NOT NULL DEFAULT 'ready', points BIGINT NOT NULL DEFAULT 0, idle_since BIGINT,"
    "  came_with_job BIGINT NOT NULL, request TEXT NOT NULL, document TEXT NOT NULL, content TEXT);"
    "CREATE INDEX idle_files ON files (idle_since);"
    "CREATE INDEX processing_files ON files (owner) WHERE status = 'processing';"
    "CREATE INDEX files_of_owner ON files (owner, kind, position);";

static const char JOBS[] =
    "CREATE TABLE jobs (" POSITION ", id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, idempotency_key BYTEA,"
    "  status TEXT NOT NULL, revision BIGINT NOT NULL, fraction FLOAT NOT NULL DEFAULT 0, stage TEXT,"
    "  created_at BIGINT NOT NULL, started_at BIGINT, finished_at BIGINT,"
    "  attempt BIGINT NOT NULL DEFAULT 0, node TEXT, lease_until BIGINT, stop_asked BIGINT NOT NULL DEFAULT 0,"
    "  memory_fixed BIGINT NOT NULL, memory_per_point BIGINT NOT NULL, memory_per_prior_shape BIGINT NOT NULL,"
    "  memory BIGINT, lane BIGINT, turn BIGINT, lone_deaths BIGINT NOT NULL DEFAULT 0, blamed_attempt BIGINT,"
    "  labels TEXT, error TEXT, request TEXT NOT NULL, fingerprint TEXT, result TEXT);"
    "CREATE INDEX jobs_of_owner ON jobs (owner, position);"
    "CREATE INDEX jobs_by_status ON jobs (owner, status, position);"
    "CREATE INDEX jobs_by_revision ON jobs (owner, revision);"
    "CREATE INDEX queued_jobs ON jobs (lane, turn, position) WHERE status = 'queued';"
    "CREATE INDEX queued_jobs_of_owner ON jobs (owner, lane, turn) WHERE status = 'queued';"
    "CREATE INDEX running_jobs ON jobs (node) WHERE status = 'running';"
    "CREATE UNIQUE INDEX jobs_by_key ON jobs (owner, idempotency_key) WHERE idempotency_key IS NOT NULL;"
    "CREATE INDEX ended_jobs ON jobs (finished_at) WHERE finished_at IS NOT NULL;"
    "CREATE INDEX jobs_by_labels ON jobs (labels) WHERE labels IS NOT NULL;";

/* When a node last looked for lapsed leases. */
static const char PATROL[] = "CREATE TABLE patrol (at BIGINT NOT NULL); INSERT INTO patrol VALUES (0);";

static const char JOB_INPUTS[] =
    "CREATE TABLE job_inputs (job TEXT NOT NULL, file TEXT NOT NULL, PRIMARY KEY (job, file))" WITHOUT_ROWID ";"
    "CREATE INDEX jobs_of_file ON job_inputs (file);";

static const char UPLOADS[] =
    "CREATE TABLE uploads ("
    "  id TEXT PRIMARY KEY, length BIGINT NOT NULL, received BIGINT NOT NULL DEFAULT 0, writer TEXT,"
    "  created_at BIGINT NOT NULL, expires_at BIGINT, due_at BIGINT, held BIGINT NOT NULL DEFAULT 0,"
    "  attempt BIGINT NOT NULL DEFAULT 0, deaths BIGINT NOT NULL DEFAULT 0, blamed_attempt BIGINT,"
    "  metadata TEXT NOT NULL);"
    "CREATE INDEX uploads_by_expiry ON uploads (expires_at) WHERE expires_at IS NOT NULL;"
    "CREATE INDEX unread_uploads ON uploads (due_at) WHERE due_at IS NOT NULL;"
    "CREATE TABLE upload_parts ("
    "  key TEXT PRIMARY KEY, upload TEXT NOT NULL, start BIGINT NOT NULL, size BIGINT NOT NULL,"
    "  UNIQUE (upload, start));";

static const char TOKENS[] =
    "CREATE TABLE tokens ("
    "  id TEXT PRIMARY KEY, hash TEXT NOT NULL, owner TEXT NOT NULL, maker TEXT NOT NULL,"
    "  from_environment BIGINT NOT NULL, created_at BIGINT NOT NULL, expires_at BIGINT NOT NULL)" WITHOUT_ROWID ";"
    "CREATE INDEX tokens_of_maker ON tokens (maker);"
    "CREATE INDEX derived_tokens ON tokens (owner, expires_at) WHERE maker <> '';"
    "CREATE TABLE token_key (key BYTEA NOT NULL CHECK (length(key) = 32));";

/* Its one row gives the database a name in the bucket, and paces the search for orphans. */
static const char BLOB_HOME[] =
    "CREATE TABLE blob_home (one BIGINT PRIMARY KEY CHECK (one = 1), id TEXT NOT NULL,"
    "  in_s3 BIGINT NOT NULL DEFAULT 0, swept_at BIGINT NOT NULL DEFAULT 0);"
    "CREATE TABLE orphans (name TEXT PRIMARY KEY, first_seen BIGINT NOT NULL, last_seen BIGINT NOT NULL);";

/* A delivery's due_at is NULL until its job ends, and once no try is left to make. */
static const char WEBHOOKS[] =
    "CREATE TABLE deliveries ("
    "  job TEXT PRIMARY KEY, owner TEXT NOT NULL, receiver TEXT NOT NULL, attempts BIGINT NOT NULL DEFAULT 0,"
    "  sending BIGINT NOT NULL DEFAULT 0, due_at BIGINT, state TEXT NOT NULL);"
    "CREATE INDEX due_deliveries ON deliveries (due_at) WHERE due_at IS NOT NULL;"
    "CREATE INDEX deliveries_under_way ON deliveries (owner, receiver) WHERE sending = 1;"
    "CREATE TABLE webhook_keys (owner TEXT PRIMARY KEY, key BYTEA NOT NULL, old_key BYTEA, old_until BIGINT);";

const char *const SCHEMA[] = {
    BLOBS, BLOB_HOME, FILES, JOBS, PATROL, JOB_INPUTS, UPLOADS, TOKENS, WEBHOOKS, NULL,
};
