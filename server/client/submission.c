#include "server/client/submission.h"

#include <string.h>
#include <sys/stat.h>

#include "api/json.h"
#include "server/base/id.h"
#include "server/client/files.h"
#include "server/client/resumable.h"

/* Up to this many bytes, sending them all again costs less than the requests and syncs of a resumable upload. */
enum { FORM_BYTES = 8 << 20 };

#define KEY_HEADER "Idempotency-Key: "

typedef struct {
    connection *service;
    const order *given;
    cloud_group clouds;
    const char *name;
    char *id;
    char key[sizeof KEY_HEADER + ID_SIZE]; /* a whole header */
} submission;

static http_call job_call(const submission *self) {
    return (http_call){"POST", "/v1/jobs", .headers = {self->key}};
}

static bool keep_id(const submission *self, const http_call *call, api_problem *problem) {
    json_decref(call->reply);
    memcpy(self->id, call->made, REMOTE_ID_SIZE);
    return self->id[0] || connection_fail_foreign(self->service, problem);
}

static bool add_part(const libcurl *curl, curl_mime *form, const char *name, const char *text, const char *path) {
    curl_mimepart *part = curl->mime_addpart(form);
    return part && curl->mime_name(part, name) == CURLE_OK &&
           (path ? curl->mime_filedata(part, path) : curl->mime_data(part, text, CURL_ZERO_TERMINATED)) == CURLE_OK;
}

static bool add_field(const libcurl *curl, curl_mime *form, const char *name, json_t *value) {
    char *json = json_is_string(value) ? strdup(json_string_value(value)) : api_dump(json_incref(value));
    bool added = json && add_part(curl, form, name, json, NULL);
    free(json);
    return added;
}

static bool fill_form(const submission *self, curl_mime *form) {
    const libcurl *curl = &self->service->curl;
    const order *given = self->given;
    bool filled = add_part(curl, form, "type", given->type->name, NULL) &&
                  add_part(curl, form, "name", self->name, NULL) && add_field(curl, form, "options", given->options) &&
                  (!given->prior || add_part(curl, form, "prior", NULL, given->prior));
    json_t *about = given->about_clouds;
    for (void *member = json_object_iter(about); filled && member; member = json_object_iter_next(about, member))
        filled = add_field(curl, form, json_object_iter_key(member), json_object_iter_value(member));
    for (size_t i = 0; filled && i < self->clouds.count; i++)
        filled = add_part(curl, form, "cloud", NULL, self->clouds.paths[i]);
    return filled;
}

/* Each try gets a new form, as libcurl does not rewind one that it has sent. */
static bool send_form(const submission *self, api_problem *problem) {
    const libcurl *curl = &self->service->curl;
    for (patience wait = {0};;) {
        http_call call = job_call(self);
        call.stage = "sending";
        call.form = curl->mime_init(self->service->handle);
        bool filled = call.form && fill_form(self, call.form);
        bool taken = filled ? connection_send(self->service, &call, problem) : api_fail_memory(problem);
        curl->mime_free(call.form);
        if (taken) return keep_id(self, &call, problem);
        if (!filled || !connection_pause(self->service, &call, &wait, problem)) return false;
    }
}

/* The prior, if there is one, follows the clouds. */
static bool name_uploads(const submission *self, const resumable_file *files, api_problem *problem) {
    size_t count = self->clouds.count;
    json_t *ids = json_array();
    for (size_t i = 0; i < count; i++) ids = api_append(ids, json_string(files[i].id));
    char *json = api_dump(json_pack("{ss ss sO sO ss*}", "type", self->given->type->name, "name", self->name, "options",
                                    self->given->options, "cloud", count == 1 ? json_array_get(ids, 0) : ids, "prior",
                                    self->given->prior ? files[count].id : NULL));
    http_call call = job_call(self);
    call.headers[1] = "Content-Type: application/json";
    call.body = json;
    bool taken = json ? connection_insist(self->service, &call, problem) && keep_id(self, &call, problem)
                      : api_fail_memory(problem);
    free(json);
    json_decref(ids);
    return taken;
}

static bool send_uploads(const submission *self, api_problem *problem) {
    size_t count = self->clouds.count + (self->given->prior != NULL);
    resumable_file *files = calloc(count + 1, sizeof *files);
    if (!files) return api_fail_memory(problem);
    bool taken = true;
    for (size_t i = 0; taken && i < count; i++) {
        files[i] = i < self->clouds.count
                       ? (resumable_file){self->clouds.paths[i], "cloud", self->given->about_clouds, ""}
                       : (resumable_file){self->given->prior, "prior", NULL, ""};
        taken = resumable_send(self->service, &files[i], problem) || (count > 1 && blame_file(files[i].path, problem));
    }
    taken = taken && name_uploads(self, files, problem);
    for (size_t i = 0; !taken && i < count && resumable_withdraw(self->service, &files[i]);) i++;
    free(files);
    return taken;
}

static int64_t file_size(const char *path) {
    struct stat facts;
    return path && stat(path, &facts) == 0 ? facts.st_size : 0;
}

bool submission_send(connection *service, const order *given, cloud_group clouds, const char *name,
                     char id[REMOTE_ID_SIZE], api_problem *problem) {
    int64_t bytes = file_size(given->prior);
    for (size_t i = 0; i < clouds.count; i++) bytes += file_size(clouds.paths[i]);
    submission self = {service, given, clouds, name, id, KEY_HEADER};
    id_new(self.key + strlen(KEY_HEADER));
    return bytes <= FORM_BYTES ? send_form(&self, problem) : send_uploads(&self, problem);
}
