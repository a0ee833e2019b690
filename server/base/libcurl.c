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
