#include "server/store/deliveries.h"

#include <sodium.h>
#include <string.h>

enum { OLD_KEY_MS = 24 * 3600 * 1000 }; /* time for receivers to be given the new one */

void delivery_add(transaction *write, const char *job, const char *owner, const char *receiver) {
    sql_run(write,
            "INSERT INTO deliveries (job, owner, receiver, state) "
            "VALUES (?1, ?2, ?3, '{\"status\":\"pending\",\"attempts\":0}')",
            SQL_VALUES(SQL_TEXT(job), SQL_TEXT(owner), SQL_TEXT(receiver)));
}

void delivery_fall_due(transaction *write, const char *job) {
    sql_run(write, "UPDATE deliveries SET due_at = now_ms() WHERE job = ?1", SQL_VALUES(SQL_TEXT(job)));
}

void delivery_remove(transaction *write, const char *job) {
    sql_run(write, "DELETE FROM deliveries WHERE job = ?1", SQL_VALUES(SQL_TEXT(job)));
}

/* While a try is under way, due_at is the end of its lease. */
#define NEXT_DUE                                                                                                    \
    "SELECT job FROM deliveries WHERE due_at <= now_ms() "                                                          \
    "AND (owner, receiver) NOT IN (SELECT owner, receiver FROM deliveries WHERE sending = 1 AND due_at > now_ms() " \
    "                              GROUP BY owner, receiver HAVING count(*) >= ?1) "                                \
    "ORDER BY due_at LIMIT 1"

static void keep_lease(void *context, sql_row *row) {
    delivery_lease *lease = context;
    snprintf(lease->job, sizeof lease->job, "%s", sql_column_text(row, 0));
    snprintf(lease->owner, sizeof lease->owner, "%s", sql_column_text(row, 1));
    lease->attempt = (int)sql_column_integer(row, 2);
}

store_status delivery_claim(database *rows, delivery_lease *lease) {
    const sql_value *values = SQL_VALUES(SQL_INTEGER(DELIVERIES_PER_RECEIVER), SQL_INTEGER(DELIVERY_LEASE_MS));
    /* Most looks find nothing, and a read holds up no writer. */
    transaction *read = database_read(rows);
    store_status status = transaction_end(read, sql_run(read, NEXT_DUE, values) ? STORE_OK : STORE_MISSING);
    if (status != STORE_OK) return status;
    transaction *write = database_write(rows);
    int found = sql_each(write,
                         "UPDATE deliveries SET sending = 1, attempts = attempts + 1, due_at = now_ms() + ?2 "
                         "WHERE job = (" NEXT_DUE SQL_SKIP_LOCKED ") RETURNING job, owner, attempts",
                         values, keep_lease, lease);
    /* No receiver may hear of an end that a power loss could still undo. */
    return transaction_end_durably(write, found ? STORE_OK : STORE_MISSING);
}

#define LEASED "WHERE job = ?1 AND attempts = ?2 AND sending = 1"

store_status delivery_record(database *rows, const delivery_lease *lease, const char *state, int64_t retry_in_ms) {
    transaction *write = database_write(rows);
    int held = sql_run(
        write,
        "UPDATE deliveries SET sending = 0, state = ?3, "
        "due_at = CASE WHEN ?4 >= 0 THEN now_ms() + ?4 END " LEASED,
        SQL_VALUES(SQL_TEXT(lease->job), SQL_INTEGER(lease->attempt), SQL_TEXT(state), SQL_INTEGER(retry_in_ms)));
    return transaction_end(write, held ? STORE_OK : STORE_CONFLICT);
}

store_status delivery_release(database *rows, const delivery_lease *lease) {
    transaction *write = database_write(rows);
    sql_run(write, "UPDATE deliveries SET sending = 0, attempts = attempts - 1, due_at = now_ms() " LEASED,
            SQL_VALUES(SQL_TEXT(lease->job), SQL_INTEGER(lease->attempt)));
    return transaction_end(write, STORE_OK);
}

/* ---- Keys ---- */

static void keep_keys(void *context, sql_row *row) {
    webhook_keys *found = context;
    found->count = 0;
    for (int column = 0; column < 2; column++) {
        size_t size = 0;
        const void *key = sql_column_blob(row, column, &size);
        if (size == WEBHOOK_KEY_BYTES) memcpy(found->keys[found->count++], key, size);
    }
}

#define KEYS "key, CASE WHEN old_until > now_ms() THEN old_key END"
#define ADD_KEY "INSERT INTO webhook_keys (owner, key) VALUES (?1, ?2) ON CONFLICT (owner) DO UPDATE SET "

static store_status offer_key(database *rows, const char *statement, const char *owner, webhook_keys *found) {
    unsigned char key[WEBHOOK_KEY_BYTES];
    randombytes_buf(key, sizeof key);
    transaction *write = database_write(rows);
    sql_each(write, statement, SQL_VALUES(SQL_TEXT(owner), SQL_BLOB(key, sizeof key), SQL_INTEGER(OLD_KEY_MS)),
             keep_keys, found);
    return transaction_end_durably(write, STORE_OK);
}

store_status webhook_keys_find(database *rows, const char *owner, webhook_keys *found) {
    transaction *read = database_read(rows);
    int any = sql_each(read, "SELECT " KEYS " FROM webhook_keys WHERE owner = ?1", SQL_VALUES(SQL_TEXT(owner)),
                       keep_keys, found);
    store_status status = transaction_end(read, any ? STORE_OK : STORE_MISSING);
    if (status != STORE_MISSING) return status;
    return offer_key(rows, ADD_KEY "key = webhook_keys.key RETURNING " KEYS, owner, found);
}

store_status webhook_keys_replace(database *rows, const char *owner, webhook_keys *found) {
    return offer_key(rows, ADD_KEY "key = ?2, old_key = webhook_keys.key, old_until = now_ms() + ?3 RETURNING " KEYS,
                     owner, found);
}
