#include "server/http/tus.h"

#include <string.h>

bool tus_covers(const char *path) {
    return strncmp(path, TUS_PATH, strlen(TUS_PATH)) == 0;
}

const char *tus_method(const request *self, const char *sent_method) {
    const char *meant = request_header(self, "X-HTTP-Method-Override");
    return meant ? meant : sent_method;
}

bool tus_check_version(request *self) {
    const char *version = request_header(self, "Tus-Resumable");
    return (version && strcmp(version, TUS_VERSION) == 0) ||
           api_fail(&self->problem, API_WRONG_VERSION, "this speaks tus, and needs the header \"Tus-Resumable: %s\"",
                    TUS_VERSION);
}

bool tus_add_headers(request *self) {
    return reply_header(self, "Tus-Resumable", TUS_VERSION) && reply_header(self, "Tus-Version", TUS_VERSION);
}
