/* /v1/webhook-secret, which signs the webhooks of one owner's jobs. */
#include "server/routes/routes.h"
#include "server/webhooks/message.h"

/* A derived token is made to be handed out, and the secret would outlast it. */
static bool may_know_secret(request *self) {
    if (!self->caller.token[0]) return true;
    token_store *tokens = self->shared->storage.tokens;
    token_row token;
    if (!request_found(self, tokens->find(tokens, self->caller.token, &token), "token")) return false;
    return !token.maker[0] ||
           api_fail(&self->problem, API_FORBIDDEN,
                    "a token from POST /v1/tokens may not have the secret; use the one that made it");
}

static bool reply_secret(request *self, store_status (*get)(database *, const char *, webhook_keys *)) {
    webhook_keys keys;
    if (!may_know_secret(self) || !store_succeeded(get(self->shared->storage.rows, self->owner, &keys), &self->problem))
        return false;
    return reply_json(self, MHD_HTTP_OK, JSON_TYPE, json_pack("{so}", "secret", message_secret_json(&keys)));
}

bool get_webhook_secret(request *self) {
    return reply_secret(self, webhook_keys_find);
}

bool post_webhook_secret(request *self) {
    return reply_secret(self, webhook_keys_replace);
}
