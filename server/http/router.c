#include "server/http/router.h"

#include <string.h>

#include "api/fields.h"
#include "server/http/links.h"

static bool path_matches(const char *pattern, const char *path, request *self) {
    const char *slot = strchr(pattern, '{');
    if (!slot) return strcmp(pattern, path) == 0;
    size_t before = (size_t)(slot - pattern);
    if (strncmp(pattern, path, before) != 0) return false;
    size_t length = strcspn(path + before, "/");
    char *value = strncmp(slot, "{id}", 4) == 0 ? self->id : self->format;
    snprintf(value, sizeof self->id, "%.*s", (int)length, path + before);
    /* Nothing has such a name, and PostgreSQL would refuse to look for one that is not UTF-8. */
    for (char *c = value; *c; c++)
        if ((unsigned char)*c > '~') *c = '?';
    return length > 0 && path_matches(strchr(slot, '}') + 1, path + before + length, self);
}

typedef struct {
    const char *known, *unknown;
} query_check;

static enum MHD_Result check_parameter(void *context, enum MHD_ValueKind kind, const char *name, const char *value) {
    (void)kind, (void)value;
    query_check *check = context;
    for (const char *word = check->known; word && *word; word += strspn(word, ", ")) {
        size_t length = strcspn(word, ",");
        if (length == strlen(name) && strncmp(word, name, length) == 0) return MHD_YES;
        word += length;
    }
    if (*name && strcmp(name, LINK_PARAMETER) != 0) check->unknown = name;
    return MHD_YES;
}

static bool check_query(const route *found, request *self) {
    query_check check = {found->query, NULL};
    MHD_get_connection_values(self->connection, MHD_GET_ARGUMENT_KIND, check_parameter, &check);
    return !check.unknown ||
           api_fail(&self->problem, API_INVALID, "%s %s has no query parameter \"%.80s\"; it takes %s", found->method,
                    found->path, check.unknown, found->query ? found->query : "none");
}

const route *router_match(const route *routes, request *self, const char *method, const char *path) {
    const char *wanted = strcmp(method, MHD_HTTP_METHOD_HEAD) == 0 ? MHD_HTTP_METHOD_GET : method;
    char *allowed = self->allowed;
    for (const route *row = routes; row->method; row++) {
        if (!path_matches(row->path, path, self)) continue;
        if (strcmp(row->method, method) == 0 || strcmp(row->method, wanted) == 0)
            return check_query(row, self) ? row : NULL;
        api_list_word(allowed, row->method);
    }
    if (allowed[0])
        api_fail(&self->problem, API_WRONG_METHOD, "%.200s takes %s, not %.20s", path, allowed, method);
    else
        api_fail(&self->problem, API_NOT_FOUND, "there is nothing at %.200s; /openapi.yaml lists the paths", path);
    return NULL;
}
