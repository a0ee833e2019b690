/* Resumable uploads: tus 1.0, with its extensions for creation, expiration and termination. */
#include <string.h>
#include <strings.h>

#include "api/file.h"
#include "api/json.h"
#include "server/base/clock.h"
#include "server/http/header.h"
#include "server/http/tus.h"
#include "server/routes/files.h"
#include "server/routes/routes.h"
#include "server/routes/upload_metadata.h"
#include "server/uploads/intake.h"
#include "server/uploads/part_writer.h"

#define PATCH_TYPE "application/offset+octet-stream"

enum { SETTLE_MS = 1000, SETTLE_STEP_MS = 10 };

static bool read_count(request *self, const char *name, int64_t *count) {
    const char *given = request_header(self, name);
    long long value = 0;
    if (!given || !text_to_whole(given, &value))
        return api_fail(&self->problem, API_MALFORMED, "the header %s must give a whole number of bytes", name);
    *count = value;
    return true;
}

static bool reply_count(request *self, const char *name, int64_t count) {
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%lld", (long long)count);
    return reply_header(self, name, digits);
}

static bool reply_state(request *self, unsigned status, const upload_state *state) {
    char date[64];
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S GMT",
             gmtime_r(&(time_t){state->expires_at / 1000}, &(struct tm){0}));
    return reply_text(self, status, NULL, &(text){0}) && reply_count(self, "Upload-Offset", state->offset) &&
           (!state->expires_at || reply_header(self, "Upload-Expires", date));
}

static bool find_upload(request *self, upload_state *state) {
    return request_found(self, upload_find(self->shared->storage.rows, self->owner, self->id, state), "upload");
}

bool describe_uploads(request *self) {
    return reply_empty(self) && reply_header(self, "Tus-Extension", "creation,expiration,termination") &&
           reply_count(self, "Tus-Max-Size", (int64_t)self->shared->settings.max_upload_mb * 1000000);
}

static bool store_upload(request *self, new_upload *upload, upload_state *state) {
    upload->max_unfinished = self->shared->settings.max_unfinished;
    store_status status = upload_add(self->shared->storage.rows, upload, state);
    if (status != STORE_CONFLICT) return store_succeeded(status, &self->problem);
    return api_fail(&self->problem, API_QUEUE_FULL,
                    "this owner has %d unfinished uploads, which is the limit; finish or delete the clouds and priors "
                    "that are processing, or raise --max-unfinished",
                    upload->max_unfinished);
}

static bool add_upload(request *self, new_upload *upload, const upload_metadata *said, upload_state *state) {
    char *asked = api_dump(json_incref(said->request));
    char *document = api_dump(api_unread_file_json(self->id, said->request, upload->created_at, NULL));
    upload->file = (file_row){
        .id = self->id, .owner = self->owner, .kind = said->kind->name, .request = asked, .document = document};
    upload->temporary = said->temporary;
    bool added = asked && document ? store_upload(self, upload, state) : api_fail_memory(&self->problem);
    free(asked);
    free(document);
    return added;
}

/* Parts are joined to be read. Where they lie on the same disk that takes twice the room, and a client should hear so
 * before it has sent them. */
static bool fits_on_disk(request *self, int64_t length) {
    return request_fits_on_disk(self, (uint64_t)length * (self->shared->settings.blobs ? 1 : 2));
}

bool post_upload(request *self) {
    const char *header = request_header(self, "Upload-Metadata");
    new_upload upload = {.metadata = header ? header : "", .created_at = clock_wall_ms()};
    upload_metadata said = {0};
    upload_state state;
    id_new(self->id);
    bool added = tus_check_version(self) && read_count(self, "Upload-Length", &upload.length) &&
                 request_within_limit(self, (uint64_t)upload.length) && fits_on_disk(self, upload.length) &&
                 upload_metadata_read(upload.metadata, &said, &self->problem) &&
                 add_upload(self, &upload, &said, &state);
    json_decref(said.request);
    if (added && upload.length == 0) intake_wake(self->shared->intake);
    return added && reply_state(self, MHD_HTTP_CREATED, &state) && reply_location(self, TUS_PATH, self->id);
}

/* A client asks as soon as it has been cut off, when some node may still be storing what came. Without a short wait for
 * that, it would resume from an offset that is about to move. */
bool head_upload(request *self) {
    upload_state state;
    if (!tus_check_version(self) || !find_upload(self, &state)) return false;
    for (int64_t end = clock_steady_ms() + SETTLE_MS; state.has_writer && clock_steady_ms() < end;) {
        uv_sleep(SETTLE_STEP_MS);
        if (!find_upload(self, &state)) return false;
    }
    return reply_state(self, MHD_HTTP_OK, &state) && reply_count(self, "Upload-Length", state.length) &&
           (!state.metadata[0] || reply_header(self, "Upload-Metadata", state.metadata));
}

bool delete_upload(request *self) {
    upload_state state;
    return tus_check_version(self) && find_upload(self, &state) && file_delete(self, state.kind);
}

/* Offsets count the file's own bytes, so an encoding of the body would leave them in doubt. */
static bool check_media(request *self) {
    const char *encoding = request_header(self, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (encoding && strcasecmp(encoding, "identity") != 0)
        return api_fail(&self->problem, API_WRONG_MEDIA,
                        "a PATCH takes no Content-Encoding; to save bytes, upload the gzipped file itself");
    return header_is(request_header(self, MHD_HTTP_HEADER_CONTENT_TYPE), PATCH_TYPE) ||
           api_fail(&self->problem, API_WRONG_MEDIA, "the Content-Type of a PATCH must be " PATCH_TYPE);
}

static bool check_offset(request *self, const upload_state *state) {
    int64_t offset = 0;
    if (!read_count(self, "Upload-Offset", &offset)) return false;
    return offset == state->offset ||
           api_fail(&self->problem, API_WRONG_OFFSET, "the upload stands at byte %lld, not %lld; go on from there",
                    (long long)state->offset, (long long)offset);
}

static bool check_room(request *self, const upload_state *state, int64_t room, uint64_t bytes) {
    return bytes <= (uint64_t)room ||
           api_fail(&self->problem, API_TOO_LARGE, "the body goes past the Upload-Length of %lld bytes",
                    (long long)state->length);
}

static bool written(request *self, store_status status) {
    if (status != STORE_CONFLICT) return store_succeeded(status, &self->problem);
    return find_upload(self, &(upload_state){0}) &&
           api_fail(&self->problem, API_WRONG_OFFSET,
                    "another request has taken over this upload; ask for its offset with HEAD");
}

bool patch_upload_begin(request *self) {
    upload_state state;
    if (!tus_check_version(self) || !find_upload(self, &state) || !check_media(self) || !check_offset(self, &state) ||
        !check_room(self, &state, state.length - state.offset, request_declared_bytes(self)))
        return false;
    self->state = malloc(sizeof(part_writer));
    if (!self->state) return api_fail_memory(&self->problem);
    return written(self, part_writer_open(self->state, self->shared, self->id, &state));
}

bool patch_upload_receive(request *self, const char *bytes, size_t size) {
    part_writer *writer = self->state;
    if (check_room(self, &writer->state, part_writer_room(writer), size))
        return written(self, part_writer_write(writer, bytes, size));
    part_writer_drop(writer);
    return false;
}

bool patch_upload(request *self) {
    part_writer *writer = self->state;
    return written(self, part_writer_close(writer)) && reply_state(self, MHD_HTTP_NO_CONTENT, &writer->state);
}

/* This is what keeps the bytes that came before a cut. */
void patch_upload_end(request *self) {
    part_writer_close(self->state);
    free(self->state);
}
