/* POST /v1/tokens, which derives an expiring token from the caller's. */
#include <string.h>

#include "api/fields.h"
#include "api/json.h"
#include "server/base/clock.h"
#include "server/routes/routes.h"
#include "server/tokens/tokens.h"

enum { DEFAULT_SECONDS = 3600, MAX_SECONDS = 30 * 86400, MAX_BODY_BYTES = 1024 };

bool post_token_begin(request *self) {
    if (!self->caller.token[0])
        return api_fail(&self->problem, API_FORBIDDEN,
                        "the service is open, so there is no token to derive one from; see scanfit token create");
    self->state = calloc(1, sizeof(text));
    return self->state || api_fail_memory(&self->problem);
}

bool post_token_receive(request *self, const char *bytes, size_t size) {
    text *body = self->state;
    if (body->size + size > MAX_BODY_BYTES)
        return api_fail(&self->problem, API_TOO_LARGE, "the JSON is larger than the limit of %d bytes", MAX_BODY_BYTES);
    text_add_bytes(body, bytes, size);
    return !body->failed || api_fail_memory(&self->problem);
}

void post_token_end(request *self) {
    text *body = self->state;
    free(body->bytes);
    free(body);
}

static bool read_lifetime(const text *body, uint64_t *seconds, api_problem *problem) {
    static const api_field FIELDS[] = {{"expires_in", api_read_whole, 0, false}, {0}};
    *seconds = DEFAULT_SECONDS;
    if (body->size == 0) return true;
    json_t *sent = api_parse(body->bytes, body->size, "the body", problem);
    bool read = sent && api_read_object(sent, NULL, &(api_table){FIELDS, seconds}, 1, problem);
    json_decref(sent);
    return read && ((*seconds > 0 && *seconds <= MAX_SECONDS) ||
                    api_fail(problem, API_INVALID, "expires_in must be from 1 to %d seconds", MAX_SECONDS));
}

static bool store_token(token_store *store, const token_row *token, api_problem *problem) {
    store_status status = store->add(store, token);
    if (status == STORE_MISSING) return api_fail(problem, API_UNAUTHORIZED, "the token has just been revoked");
    if (status == STORE_CONFLICT)
        return api_fail(problem, API_PAST_LIMIT, "an owner may hold %d such tokens at a time; ask for shorter lives",
                        MAX_DERIVED_TOKENS);
    return store_succeeded(status, problem);
}

bool post_token(request *self) {
    uint64_t seconds = 0;
    if (!read_lifetime(self->state, &seconds, &self->problem)) return false;
    token_store *store = self->shared->storage.tokens;
    int64_t wanted = clock_wall_ms() + (int64_t)seconds * 1000;
    char secret[TOKEN_SECRET_SIZE];
    token_row token = token_new(store, self->owner, wanted < self->caller.until ? wanted : self->caller.until, secret);
    memcpy(token.maker, self->caller.token, TOKEN_ID_SIZE);
    if (!store_token(store, &token, &self->problem)) return false;
    return reply_json(self, MHD_HTTP_CREATED, JSON_TYPE,
                      json_pack("{ss ss ss so}", "id", token.id, "token", secret, "owner", token.owner, "expires_at",
                                api_time_json(token.expires_at)));
}
