#include "server/store/postgres/libpq.h"

#include <dlfcn.h>

#include "server/base/log.h"

bool libpq_load(libpq *self) {
    void *library = dlopen("libpq.so.5", RTLD_LAZY | RTLD_NODELETE);
#define FIND(name) &&(*(void **)&self->name = dlsym(library, "PQ" #name))
    bool whole = library LIBPQ_FUNCTIONS(FIND);
#undef FIND
    if (!whole) log_error("--database needs libpq (the package libpq5): %s", dlerror());
    if (library) dlclose(library);
    return whole;
}
