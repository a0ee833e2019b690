#include "server/base/libcurl.h"

#include <dlfcn.h>

bool libcurl_load(libcurl *self, api_problem *problem) {
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_NODELETE);
#define FIND(name) &&(*(void **)&self->name = dlsym(library, "curl_" #name))
    bool whole = library LIBCURL_FUNCTIONS(FIND);
#undef FIND
    if (!whole) api_fail(problem, API_INTERNAL, "cannot load libcurl (the package libcurl4): %s", dlerror());
    if (library) dlclose(library);
    return whole && (self->global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ||
                     api_fail(problem, API_INTERNAL, "cannot start libcurl"));
}

void libcurl_prepare(const libcurl *self, CURL *handle, const char *url, struct curl_slist *headers) {
    self->easy_setopt(handle, CURLOPT_URL, url);
    self->easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
    self->easy_setopt(handle, CURLOPT_USERAGENT, "scanfit/" SF_VERSION);
    self->easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    self->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
}

bool libcurl_add_header(const libcurl *self, struct curl_slist **headers, const char *name, const char *value) {
    char *line = NULL;
    if (asprintf(&line, "%s: %s", name, value) < 0) return false;
    struct curl_slist *longer = self->slist_append(*headers, line);
    free(line);
    if (longer) *headers = longer;
    return longer;
}
