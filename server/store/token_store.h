/* Where tokens are kept: never the secret, only its keyed hash. All calls are safe from any thread, and from other
 * processes. A write is durable when it returns. */
#ifndef SERVER_STORE_TOKEN_STORE_H
#define SERVER_STORE_TOKEN_STORE_H

#include "server/store/status.h"

enum {
    TOKEN_KEY_BYTES = 32,
    TOKEN_HASH_SIZE = 65, /* in hexadecimal */
    TOKEN_ID_SIZE = 17,
    OWNER_SIZE = 65,
    MAX_DERIVED_TOKENS = 10000, /* that one owner holds at a time */
};

#define TOKEN_NEVER_EXPIRES INT64_MAX

typedef struct {
    char id[TOKEN_ID_SIZE], hash[TOKEN_HASH_SIZE], owner[OWNER_SIZE];
    char maker[TOKEN_ID_SIZE];      /* the token that it derives from; empty for one that the operator made */
    bool from_environment;          /* it is SCANFIT_TOKEN */
    int64_t created_at, expires_at; /* milliseconds since 1970 */
} token_row;

typedef void token_visitor(void *context, const token_row *token);

typedef struct token_store token_store;

struct token_store {
    /* Random, and the same for the store's whole life. It keys the hashes of tokens and the signatures of links. */
    unsigned char key[TOKEN_KEY_BYTES];

    /* STORE_MISSING if its maker has gone, and STORE_CONFLICT past MAX_DERIVED_TOKENS. Derived tokens that have expired
     * are dropped. */
    store_status (*add)(token_store *self, const token_row *token);
    /* STORE_CONFLICT if there is a token already. */
    store_status (*add_first)(token_store *self, const token_row *token);
    /* Makes this the one token from the environment, and revokes any other. NULL leaves none, except in a shared
     * database, where it changes nothing: another node may have the variable. */
    store_status (*set_environment)(token_store *self, const token_row *token);
    /* Finds expired tokens too. */
    store_status (*find)(token_store *self, const char *id, token_row *found);
    /* STORE_OK if there is a token, expired or not, and STORE_MISSING if there is none. */
    store_status (*any)(token_store *self);
    /* Oldest first. The visitor may not call the store. */
    store_status (*each)(token_store *self, token_visitor *visit, void *context);
    /* Removes the token and all that derive from it. */
    store_status (*revoke)(token_store *self, const char *id);
    void (*close)(token_store *self);
};

#endif
