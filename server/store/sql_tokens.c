#include <sodium.h>
#include <string.h>

#include "server/store/sql_stores.h"

typedef struct {
    token_store interface;
    database *rows;
} sql_tokens;

static database *rows_of(token_store *store) {
    return ((sql_tokens *)store)->rows;
}

#define TOKEN_COLUMNS "id, hash, owner, maker, from_environment, created_at, expires_at"
#define REVOKE(condition)                                                                                             \
    "WITH RECURSIVE revoked (id) AS (SELECT id FROM tokens WHERE " condition                                          \
    " UNION SELECT tokens.id FROM tokens JOIN revoked ON maker = revoked.id) DELETE FROM tokens WHERE id IN (SELECT " \
    "id FROM revoked)"

/* One write at a time, so that no token derives from one that is being revoked. No owner has this name. */
static transaction *begin_write(database *rows) {
    transaction *write = database_write(rows);
    transaction_lock(write, "the tokens");
    return write;
}

static void insert(transaction *write, const token_row *token) {
    sql_run(write, "INSERT INTO tokens (" TOKEN_COLUMNS ") VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO NOTHING",
            SQL_VALUES(SQL_TEXT(token->id), SQL_TEXT(token->hash), SQL_TEXT(token->owner), SQL_TEXT(token->maker),
                       SQL_INTEGER(token->from_environment), SQL_INTEGER(token->created_at),
                       SQL_INTEGER(token->expires_at)));
}

static store_status may_derive(transaction *write, const token_row *token) {
    if (!sql_run(write, "SELECT 1 FROM tokens WHERE id = ?1", SQL_VALUES(SQL_TEXT(token->maker)))) return STORE_MISSING;
    sql_run(write, "DELETE FROM tokens WHERE owner = ?1 AND maker <> '' AND expires_at <= now_ms()",
            SQL_VALUES(SQL_TEXT(token->owner)));
    int64_t held = 0;
    sql_each(write, "SELECT count(*) FROM tokens WHERE owner = ?1 AND maker <> ''", SQL_VALUES(SQL_TEXT(token->owner)),
             sql_keep_integer, &held);
    return held < MAX_DERIVED_TOKENS ? STORE_OK : STORE_CONFLICT;
}

static store_status add(token_store *store, const token_row *token) {
    transaction *write = begin_write(rows_of(store));
    store_status status = token->maker[0] ? may_derive(write, token) : STORE_OK;
    if (status == STORE_OK) insert(write, token);
    return transaction_end_durably(write, status);
}

static bool has_tokens(transaction *current) {
    return sql_run(current, "SELECT 1 FROM tokens LIMIT 1", NULL);
}

static store_status add_first(token_store *store, const token_row *token) {
    transaction *write = begin_write(rows_of(store));
    if (has_tokens(write)) return transaction_end(write, STORE_CONFLICT);
    insert(write, token);
    return transaction_end_durably(write, STORE_OK);
}

static store_status set_environment(token_store *store, const token_row *token) {
    if (!token && database_is_shared(rows_of(store))) return STORE_OK;
    transaction *write = begin_write(rows_of(store));
    sql_run(write, REVOKE("from_environment = 1 AND id <> ?1"), SQL_VALUES(SQL_TEXT(token ? token->id : "")));
    if (token) insert(write, token);
    return transaction_end_durably(write, STORE_OK);
}

static void keep_token(void *context, sql_row *row) {
    token_row *token = context;
    *token = (token_row){.from_environment = sql_column_integer(row, 4),
                         .created_at = sql_column_integer(row, 5),
                         .expires_at = sql_column_integer(row, 6)};
    snprintf(token->id, sizeof token->id, "%s", sql_column_text(row, 0));
    snprintf(token->hash, sizeof token->hash, "%s", sql_column_text(row, 1));
    snprintf(token->owner, sizeof token->owner, "%s", sql_column_text(row, 2));
    snprintf(token->maker, sizeof token->maker, "%s", sql_column_text(row, 3));
}

static store_status find(token_store *store, const char *id, token_row *found) {
    transaction *read = database_read(rows_of(store));
    int count = sql_each(read, "SELECT " TOKEN_COLUMNS " FROM tokens WHERE id = ?1", SQL_VALUES(SQL_TEXT(id)),
                         keep_token, found);
    return transaction_end(read, count ? STORE_OK : STORE_MISSING);
}

static store_status any(token_store *store) {
    transaction *read = database_read(rows_of(store));
    return transaction_end(read, has_tokens(read) ? STORE_OK : STORE_MISSING);
}

typedef struct {
    token_visitor *visit;
    void *context;
} token_call;

static void visit_token(void *context, sql_row *row) {
    const token_call *call = context;
    token_row token;
    keep_token(&token, row);
    call->visit(call->context, &token);
}

static store_status each(token_store *store, token_visitor *visit, void *context) {
    transaction *read = database_read(rows_of(store));
    sql_each(read, "SELECT " TOKEN_COLUMNS " FROM tokens ORDER BY created_at", NULL, visit_token,
             &(token_call){visit, context});
    return transaction_end(read, STORE_OK);
}

static store_status revoke_token(token_store *store, const char *id) {
    transaction *write = begin_write(rows_of(store));
    int removed = sql_run(write, REVOKE("id = ?1"), SQL_VALUES(SQL_TEXT(id)));
    return transaction_end_durably(write, removed ? STORE_OK : STORE_MISSING);
}

static void close_store(token_store *store) {
    free(store);
}

static void keep_key(void *key, sql_row *row) {
    memcpy(key, sql_column_blob(row, 0, &(size_t){0}), TOKEN_KEY_BYTES);
}

/* A new key needs no sync: that of the first token covers it. */
static bool read_key(database *rows, unsigned char key[TOKEN_KEY_BYTES]) {
    transaction *write = begin_write(rows);
    if (!sql_each(write, "SELECT key FROM token_key", NULL, keep_key, key)) {
        randombytes_buf(key, TOKEN_KEY_BYTES);
        sql_run(write, "INSERT INTO token_key VALUES (?1)", SQL_VALUES(SQL_BLOB(key, TOKEN_KEY_BYTES)));
    }
    return transaction_end(write, STORE_OK) == STORE_OK;
}

token_store *sql_tokens_open(database *rows) {
    token_store operations = {.add = add,
                              .add_first = add_first,
                              .set_environment = set_environment,
                              .find = find,
                              .any = any,
                              .each = each,
                              .revoke = revoke_token,
                              .close = close_store};
    sql_tokens *self = sodium_init() >= 0 && read_key(rows, operations.key) ? malloc(sizeof *self) : NULL;
    if (!self) return NULL;
    *self = (sql_tokens){operations, rows};
    return &self->interface;
}
