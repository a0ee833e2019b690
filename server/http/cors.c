#include "server/http/cors.h"

#include <string.h>

bool cors_admits(const request *self) {
    const char *origin = request_header(self, MHD_HTTP_HEADER_ORIGIN);
    return origin && settings_list_origin(&self->shared->settings, origin);
}

bool cors_is_preflight(const request *self, const char *method) {
    return strcmp(method, MHD_HTTP_METHOD_OPTIONS) == 0 && request_header(self, MHD_HTTP_HEADER_ORIGIN) &&
           request_header(self, "Access-Control-Request-Method");
}

/* Any path passes, so that the page gets to read the real request's own error. */
bool cors_answer_preflight(request *self) {
    if (!cors_admits(self))
        return api_fail(&self->problem, API_FORBIDDEN, "the Origin %.100s is not one that --cors-origin admits",
                        request_header(self, MHD_HTTP_HEADER_ORIGIN));
    const char *headers = request_header(self, "Access-Control-Request-Headers");
    return reply_empty(self) && reply_header(self, "Access-Control-Allow-Methods", "GET, HEAD, POST, PATCH, DELETE") &&
           (!headers || !*headers || reply_header(self, "Access-Control-Allow-Headers", headers)) &&
           reply_header(self, "Access-Control-Max-Age", "7200");
}

bool cors_add_headers(request *self) {
    if (!self->shared->settings.cors_origins) return true;
    if (!reply_header(self, MHD_HTTP_HEADER_VARY, MHD_HTTP_HEADER_ORIGIN)) return false;
    return !cors_admits(self) ||
           (reply_header(self, "Access-Control-Allow-Origin", request_header(self, MHD_HTTP_HEADER_ORIGIN)) &&
            reply_header(self, "Access-Control-Expose-Headers",
                         "Location, Content-Disposition, Retry-After, Tus-Resumable, Upload-Offset, Upload-Length, *"));
}
