#include "server/http/access.h"

#include <string.h>
#include <strings.h>

#include "server/base/address.h"
#include "server/http/cors.h"
#include "server/http/header.h"
#include "server/http/links.h"
#include "server/tokens/tokens.h"

static bool is_own_origin(const char *origin, const char *host) {
    const char *authority = url_authority(origin);
    return host && authority && strcasecmp(authority, host) == 0;
}

/* Any port will do, as a tunnel may change it. */
bool access_is_local(const char *host, const char *origin, api_problem *problem) {
    if (host && !authority_is_loopback(host))
        return api_fail(problem, API_FORBIDDEN,
                        "the Host %.100s is foreign; reach the service as localhost, or start it with --public-url",
                        host);
    return !origin || is_own_origin(origin, host) ||
           api_fail(problem, API_FORBIDDEN, "the Origin %.100s is foreign; --cors-origin admits another site's pages",
                    origin);
}

static bool is_local(request *self) {
    const char *origin = cors_admits(self) ? NULL : request_header(self, MHD_HTTP_HEADER_ORIGIN);
    return access_is_local(request_header(self, MHD_HTTP_HEADER_HOST), origin, &self->problem);
}

/* STORE_MISSING if the API is open. Revoking the last token must shut everyone out, not let everyone in, so a service
 * that has seen one stays guarded. */
static store_status check_guarded(service *shared) {
    if (shared->guarded) return STORE_OK;
    store_status status = shared->storage.tokens->any(shared->storage.tokens);
    if (status == STORE_OK) shared->guarded = true;
    return status;
}

static bool admit_token(request *self, store_status status, const token_row *token, const char *refusal) {
    if (status == STORE_MISSING) return api_fail(&self->problem, API_UNAUTHORIZED, "%s", refusal);
    if (!store_succeeded(status, &self->problem)) return false;
    memcpy(self->caller.owner, token->owner, OWNER_SIZE);
    memcpy(self->caller.token, token->id, TOKEN_ID_SIZE);
    if (token->expires_at < self->caller.until) self->caller.until = token->expires_at;
    return true;
}

static bool admit_bearer(request *self, const char *header) {
    const char *secret = header + strlen("Bearer");
    token_row token;
    store_status status = token_check(self->shared->storage.tokens, secret + strspn(secret, " "), &token);
    return admit_token(self, status, &token, "the token is unknown, revoked or expired");
}

static bool admit_link(request *self, const char *path, const char *signature) {
    token_row token;
    store_status status = link_check(&self->caller, path, signature)
                              ? token_find_valid(self->shared->storage.tokens, self->caller.token, &token)
                              : STORE_MISSING;
    return admit_token(self, status, &token, "the link has expired or was changed; get the job again for new links");
}

/* A proxy may add an Authorization header of another scheme. */
static bool authenticate(request *self, const char *method, const char *path) {
    const char *header = request_header(self, MHD_HTTP_HEADER_AUTHORIZATION);
    if (header_is(header, "Bearer")) return admit_bearer(self, header);
    const char *signature = request_query(self, LINK_PARAMETER);
    bool reads = strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
    if (signature && reads) return admit_link(self, path, signature);
    return api_fail(&self->problem, API_UNAUTHORIZED,
                    "this needs a token, sent as \"Authorization: Bearer TOKEN\"; scanfit token create makes one");
}

bool access_admit(request *self, const char *method, const char *path, bool is_public) {
    self->caller = (caller){.shared = self->shared, .until = TOKEN_NEVER_EXPIRES};
    self->owner = self->caller.owner;
    if (is_public) return is_local(self) || check_guarded(self->shared) == STORE_OK;
    store_status guarded = check_guarded(self->shared);
    if (guarded != STORE_MISSING) return store_succeeded(guarded, &self->problem) && authenticate(self, method, path);
    memcpy(self->caller.owner, DEFAULT_OWNER, sizeof DEFAULT_OWNER);
    return is_local(self);
}

store_status access_continues(const caller *who) {
    if (who->token[0]) return token_find_valid(who->shared->storage.tokens, who->token, &(token_row){0});
    store_status guarded = check_guarded(who->shared);
    if (guarded == STORE_OK) return STORE_MISSING;
    return guarded == STORE_MISSING ? STORE_OK : guarded;
}
