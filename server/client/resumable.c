#include "server/client/resumable.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/json.h"
#include "server/base/text.h"
#include "server/client/files.h"

#define VERSION_HEADER "Tus-Resumable: 1.0.0"

enum {
    /* A proxy may hold back a request until it is whole, and then a cut loses all of it. */
    REQUEST_BYTES = 256 << 20,
    PATH_SIZE = sizeof "/v1/uploads/" + REMOTE_ID_SIZE,
    HEADER_SIZE = 64,
};

static void add_pair(text *header, const char *key, const char *value) {
    char encoded[sodium_base64_ENCODED_LEN(NAME_MAX, sodium_base64_VARIANT_ORIGINAL)];
    text_add(header, header->size ? "," : "Upload-Metadata: ");
    text_add(header, key);
    text_add(header, " ");
    text_add(header, value ? sodium_bin2base64(encoded, sizeof encoded, (const unsigned char *)value,
                                               strnlen(value, NAME_MAX), sodium_base64_VARIANT_ORIGINAL)
                           : NULL);
}

/* The intrinsics are keys of their own, as in a query. */
static void add_members(text *header, json_t *object) {
    for (void *member = json_object_iter(object); member; member = json_object_iter_next(object, member)) {
        json_t *value = json_object_iter_value(member);
        char *number = json_is_number(value) ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
        if (json_is_object(value))
            add_members(header, value);
        else if (!json_is_null(value))
            add_pair(header, json_object_iter_key(member), number ? number : json_string_value(value));
        free(number);
    }
}

static bool create(connection *service, resumable_file *file, int64_t length, api_problem *problem) {
    text metadata = {0};
    add_pair(&metadata, "kind", file->kind);
    add_pair(&metadata, "name", basename(file->path));
    add_pair(&metadata, "temporary", "true");
    add_members(&metadata, file->about);
    char size[HEADER_SIZE];
    snprintf(size, sizeof size, "Upload-Length: %lld", (long long)length);
    http_call call = {"POST", "/v1/uploads", {VERSION_HEADER, size, metadata.bytes}, .body = ""};
    bool made = metadata.failed ? api_fail_memory(problem) : connection_insist(service, &call, problem);
    free(metadata.bytes);
    json_decref(call.reply);
    memcpy(file->id, call.made, sizeof file->id);
    return made && (file->id[0] || connection_fail_foreign(service, problem));
}

static bool patch(connection *service, const char *path, const file_range *range, http_call *call,
                  api_problem *problem) {
    char offset[HEADER_SIZE];
    snprintf(offset, sizeof offset, "Upload-Offset: %lld", (long long)range->start);
    *call = (http_call){"PATCH",
                        path,
                        {VERSION_HEADER, offset, "Content-Type: application/offset+octet-stream"},
                        .range = range,
                        .stage = "sending"};
    return connection_send(service, call, problem);
}

static bool send_bytes(connection *service, const char *path, file_range *range, api_problem *problem) {
    for (patience wait = {0}; range->start < range->length;) {
        http_call call;
        range->end = range->length - range->start > REQUEST_BYTES ? range->start + REQUEST_BYTES : range->length;
        bool sent = patch(service, path, range, &call, problem);
        if (!sent) {
            if (!connection_pause(service, &call, &wait, problem)) return false;
            call = (http_call){"HEAD", path, .headers = {VERSION_HEADER}};
            if (!connection_insist(service, &call, problem)) return false;
        }
        json_decref(call.reply);
        if (call.offset < (sent ? range->start + 1 : 0)) return connection_fail_foreign(service, problem);
        if (call.offset > range->start) wait = (patience){0};
        range->start = call.offset;
    }
    return true;
}

static bool is_unchanged(int fd, const struct stat *before, api_problem *problem) {
    struct stat now;
    return (fstat(fd, &now) == 0 && now.st_size == before->st_size &&
            memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) == 0) ||
           api_fail(problem, API_BAD_INPUT, "the file changed while it was being sent");
}

static void upload_path(const resumable_file *file, char path[PATH_SIZE]) {
    snprintf(path, PATH_SIZE, "/v1/uploads/%s", file->id);
}

bool resumable_send(connection *service, resumable_file *file, api_problem *problem) {
    struct stat facts = {0};
    int fd = input_open(file->path, problem);
    if (fd < 0) return false;
    fstat(fd, &facts);
    bool sent = create(service, file, facts.st_size, problem);
    char path[PATH_SIZE];
    upload_path(file, path);
    sent = sent && send_bytes(service, path, &(file_range){.fd = fd, .length = facts.st_size}, problem);
    sent = is_unchanged(fd, &facts, problem) && sent;
    close(fd);
    return sent;
}

bool resumable_withdraw(connection *service, const resumable_file *file) {
    char path[PATH_SIZE];
    upload_path(file, path);
    http_call call = {"DELETE", path, {VERSION_HEADER}, .despite_interruption = true};
    return !file->id[0] || connection_send(service, &call, &(api_problem){0});
}
