#include "server/tokens/tokens.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "server/base/clock.h"
#include "server/base/log.h"

enum {
    SECRET_BYTES = 32, /* too many to guess, which is why a fast hash is enough */
    SHORT_SECRET = 16, /* characters */
};

void token_hash(const token_store *store, const char *purpose, const char *text, char hash[TOKEN_HASH_SIZE]) {
    unsigned char bytes[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, store->key, sizeof store->key);
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)purpose, strlen(purpose) + 1);
    crypto_auth_hmacsha256_update(&state, (const unsigned char *)text, strlen(text));
    crypto_auth_hmacsha256_final(&state, bytes);
    sodium_bin2hex(hash, TOKEN_HASH_SIZE, bytes, sizeof bytes);
}

static token_row row_for(const token_store *store, const char *secret, const char *owner, int64_t expires_at) {
    token_row row = {.created_at = clock_wall_ms(), .expires_at = expires_at};
    token_hash(store, "token", secret, row.hash);
    memcpy(row.id, row.hash, TOKEN_ID_SIZE - 1);
    snprintf(row.owner, sizeof row.owner, "%s", owner);
    return row;
}

token_row token_new(const token_store *store, const char *owner, int64_t expires_at, char secret[TOKEN_SECRET_SIZE]) {
    unsigned char bytes[SECRET_BYTES];
    char digits[2 * SECRET_BYTES + 1];
    randombytes_buf(bytes, sizeof bytes);
    snprintf(secret, TOKEN_SECRET_SIZE, "scanfit_%s", sodium_bin2hex(digits, sizeof digits, bytes, sizeof bytes));
    return row_for(store, secret, owner, expires_at);
}

store_status token_find_valid(token_store *store, const char *id, token_row *found) {
    store_status status = store->find(store, id, found);
    return status == STORE_OK && found->expires_at <= clock_wall_ms() ? STORE_MISSING : status;
}

store_status token_check(token_store *store, const char *secret, token_row *found) {
    token_row sent = row_for(store, secret, "", 0);
    store_status status = token_find_valid(store, sent.id, found);
    return status == STORE_OK && sodium_memcmp(sent.hash, found->hash, TOKEN_HASH_SIZE) != 0 ? STORE_MISSING : status;
}

static bool take_from_environment(token_store *store, const char *secret) {
    if (!secret) return store->set_environment(store, NULL) == STORE_OK;
    if (strlen(secret) < SHORT_SECRET)
        log_line("SCANFIT_TOKEN has fewer than %d characters, and could be guessed", SHORT_SECRET);
    token_row row = row_for(store, secret, DEFAULT_OWNER, TOKEN_NEVER_EXPIRES);
    row.from_environment = true;
    return store->set_environment(store, &row) == STORE_OK;
}

static bool save_secret(int folder, const char *secret) {
    unlinkat(folder, FIRST_TOKEN_FILE, 0);
    int file = openat(folder, FIRST_TOKEN_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool saved = (file >= 0 && dprintf(file, "%s\n", secret) > 0 && fsync(file) == 0 && fsync(folder) == 0) ||
                 log_errno("cannot write " FIRST_TOKEN_FILE);
    if (file >= 0) close(file);
    return saved;
}

/* The secret goes to a file, as logs travel, and before its row, so that a crash leaves no token that nobody has. */
static bool make_first(token_store *store, int data_folder, const char *data_dir) {
    char secret[TOKEN_SECRET_SIZE];
    token_row row = token_new(store, DEFAULT_OWNER, TOKEN_NEVER_EXPIRES, secret);
    store_status status = save_secret(data_folder, secret) ? store->add_first(store, &row) : STORE_FAILED;
    if (status == STORE_CONFLICT) return unlinkat(data_folder, FIRST_TOKEN_FILE, 0) == 0; /* another node was first */
    if (status != STORE_OK) return false;
    log_line("made a first token; take it from %s/" FIRST_TOKEN_FILE ", and delete that file", data_dir);
    return true;
}

bool tokens_set_up(token_store *store, const char *given, bool needed, int data_folder, const char *data_dir) {
    if (!take_from_environment(store, given)) return false;
    store_status status = store->any(store);
    return status == STORE_MISSING ? !needed || make_first(store, data_folder, data_dir) : status == STORE_OK;
}
