#include "server/http/request.h"

#include <string.h>
#include <strings.h>

#include "api/json.h"
#include "server/store/cache.h"
#include "server/store/disk.h"

enum { UNCOUNTED_BYTES = 256 << 10 }; /* about what a connection takes anyway */

const char *request_header(const request *self, const char *name) {
    return MHD_lookup_connection_value(self->connection, MHD_HEADER_KIND, name);
}

const char *request_query(const request *self, const char *name) {
    const char *value = NULL;
    if (!MHD_lookup_connection_value_n(self->connection, MHD_GET_ARGUMENT_KIND, name, strlen(name), &value, NULL))
        return NULL;
    return value ? value : "";
}

uint64_t request_declared_bytes(const request *self) {
    const char *length = request_header(self, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return length ? strtoull(length, NULL, 10) : 0;
}

int request_socket(const request *self) {
    return MHD_get_connection_info(self->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

bool request_within_limit(request *self, uint64_t bytes) {
    int limit = self->shared->settings.max_upload_mb;
    return bytes <= (uint64_t)limit * 1000000 ||
           api_fail(&self->problem, API_TOO_LARGE,
                    "the request is larger than the limit of %d MB; split the file, or raise --max-upload-mb", limit);
}

bool request_fits_on_disk(request *self, uint64_t bytes) {
    int scratch = self->shared->storage.scratch;
    if (cache_make_room(scratch, bytes)) return true;
    if (!disk_has_room(scratch, 0)) return store_succeeded(STORE_FULL, &self->problem);
    return api_fail(
        &self->problem, API_NO_SPACE,
        "the service's disk has no room for the %.1f MB that this needs; delete clouds or jobs, and try again",
        (double)bytes / 1e6);
}

bool request_hold_files(request *self, size_t count) {
    return limits_take_files(&self->shared->limits, &self->files, self->owner, count, &self->problem);
}

bool request_hold_json(request *self, const char *bytes, size_t size) {
    self->json_memory += api_json_memory(bytes, size);
    return self->json_memory <= UNCOUNTED_BYTES || limits_take_reply(&self->shared->limits, &self->memory, self->owner,
                                                                     self->json_memory, false, &self->problem);
}

bool request_hold_memory(request *self, uint64_t bytes) {
    bool held = self->memory.amount > 0 ||
                limits_take_reply(&self->shared->limits, &self->memory, self->owner, bytes, false, &self->problem);
    self->memory_wanted = held ? 0 : bytes;
    return held;
}

void request_release(request *self) {
    if (self->state) self->route->end(self);
    self->state = NULL;
    quota_give_back(&self->files, 0);
    quota_give_back(&self->memory, 0);
}

bool request_read_encoding(request *self, bool *gzipped) {
    const char *encoding = request_header(self, MHD_HTTP_HEADER_CONTENT_ENCODING);
    *gzipped = encoding && strcasecmp(encoding, "gzip") == 0;
    return *gzipped || !encoding || strcasecmp(encoding, "identity") == 0 ||
           api_fail(&self->problem, API_WRONG_MEDIA, "the Content-Encoding %.40s is not supported; use gzip", encoding);
}

bool request_found(request *self, store_status status, const char *thing) {
    if (status != STORE_MISSING) return store_succeeded(status, &self->problem);
    return api_fail(&self->problem, API_NOT_FOUND, "there is no %s with the id %s", thing, self->id);
}

bool reply_header(request *self, const char *name, const char *value) {
    return MHD_add_response_header(self->response, name, value) == MHD_YES || api_fail_memory(&self->problem);
}

bool reply_with(request *self, unsigned status, const char *type, struct MHD_Response *response) {
    if (self->response) MHD_destroy_response(self->response);
    self->status = status;
    self->response = response;
    if (!response) return api_fail_memory(&self->problem);
    return (!type || reply_header(self, MHD_HTTP_HEADER_CONTENT_TYPE, type)) &&
           reply_header(self, "X-Content-Type-Options", "nosniff") &&
           reply_header(self, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
}

/* A route that stores a body has done so by now, and can be neither refused nor called again. */
static bool has_room_for(request *self, const text *body) {
    return body->size <= UNCOUNTED_BYTES || self->route->begin || request_hold_memory(self, body->size);
}

bool reply_text(request *self, unsigned status, const char *type, text *body) {
    bool has_room = has_room_for(self, body);
    struct MHD_Response *response =
        body->failed || !has_room ? NULL
                                  : MHD_create_response_from_buffer(body->size, body->bytes, MHD_RESPMEM_MUST_FREE);
    if (!response) free(body->bytes);
    *body = (text){0};
    return has_room && reply_with(self, status, type, response);
}

bool reply_json(request *self, unsigned status, const char *type, json_t *body) {
    char *json = api_dump(body);
    return reply_text(self, status, type, &(text){.bytes = json, .size = json ? strlen(json) : 0, .failed = !json});
}

bool reply_empty(request *self) {
    return reply_text(self, MHD_HTTP_NO_CONTENT, NULL, &(text){0});
}

bool reply_stream(request *self, const char *type, size_t piece_bytes, MHD_ContentReaderCallback read, void *source,
                  MHD_ContentReaderFreeCallback release) {
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, piece_bytes, read, source, release);
    if (!response) release(source);
    /* libmicrohttpd 0.9.75 sends a last chunk even for a HEAD, which the client would take for its next reply. */
    if (response && self->is_head) MHD_set_response_options(response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    return reply_with(self, MHD_HTTP_OK, type, response);
}

bool reply_location(request *self, const char *collection, const char *id) {
    char link[URL_SIZE + 64 + ID_SIZE];
    snprintf(link, sizeof link, "%s%s/%s", self->shared->settings.public_url, collection, id);
    return reply_header(self, MHD_HTTP_HEADER_LOCATION, link);
}
