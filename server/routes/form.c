#include "server/routes/form.h"

#include <string.h>
#include <zlib.h>

#include "api/json.h"

typedef struct form_field {
    const char *name;
    enum { PLAIN, JSON, CLOUD, PRIOR } content;
    bool about_files;
} form_field;

static const form_field FIELDS[] = {
    {"type", PLAIN, false},   {"cloud", CLOUD, false},    {"prior", PRIOR, false},
    {"options", JSON, false}, {"name", PLAIN, false},     {"metadata", JSON, false},
    {"units", PLAIN, true},   {"intrinsics", JSON, true}, {"webhook", PLAIN, false},
};

static bool begin_file(job_form *self, file_upload *file, const char *filename, api_problem *problem) {
    self->file = file;
    self->crc = 0;
    json_t *said = filename && *filename ? json_pack("{so}", "name", api_text_json(filename)) : json_object();
    return upload_begin(self->current->shared, said, file, problem);
}

static bool begin_prior(job_form *self, const char *filename, api_problem *problem) {
    if (self->prior.request) return api_fail(problem, API_INVALID, "the form has prior twice");
    return begin_file(self, &self->prior, filename, problem);
}

static bool begin_cloud(job_form *self, const char *filename, api_problem *problem) {
    if (self->cloud_count == API_MAX_CLOUDS)
        return api_fail(problem, API_PAST_LIMIT, "a job takes at most %d clouds", API_MAX_CLOUDS);
    if (self->cloud_count > 0 && !request_hold_files(self->current, 1)) return false;
    file_upload *clouds = reallocarray(self->clouds, self->cloud_count + 1, sizeof *clouds);
    if (!clouds) return api_fail_memory(problem);
    self->clouds = clouds;
    return begin_file(self, &clouds[self->cloud_count++], filename, problem);
}

static bool begin_part(void *context, const char *name, const char *filename, api_problem *problem) {
    job_form *self = context;
    char names[SF_MESSAGE_SIZE] = "";
    self->value.size = 0;
    self->file = NULL;
    for (size_t i = 0; i < sizeof FIELDS / sizeof *FIELDS; i++) {
        self->field = &FIELDS[i];
        if (strcmp(name, FIELDS[i].name) == 0)
            return FIELDS[i].content == PRIOR ? begin_prior(self, filename, problem)
                                              : FIELDS[i].content != CLOUD || begin_cloud(self, filename, problem);
        api_list_word(names, FIELDS[i].name);
    }
    return api_fail(problem, API_INVALID, "the form has no field \"%.80s\"; it takes %s", name, names);
}

static bool read_part(void *context, const char *bytes, size_t size, api_problem *problem) {
    job_form *self = context;
    if (self->file) {
        if (self->checksums) self->crc = crc32_z(self->crc, (const Bytef *)bytes, size);
        return store_succeeded(spool_write(self->file->content, bytes, size), problem);
    }
    self->field_bytes += size;
    if (self->field_bytes > API_MAX_JSON_BYTES)
        return api_fail(problem, API_TOO_LARGE, "%s takes the form's fields past their limit of %d bytes",
                        self->field->name, API_MAX_JSON_BYTES);
    if (!request_hold_json(self->current, bytes, size)) return false;
    text_add_bytes(&self->value, bytes, size);
    return !self->value.failed || api_fail_memory(problem);
}

static json_t *field_value(const job_form *self, api_problem *problem) {
    const text *value = &self->value;
    if (self->field->content == JSON) return api_parse(value->bytes, value->size, self->field->name, problem);
    json_t *string = strlen(value->bytes) == value->size ? json_string(value->bytes) : NULL;
    if (!string) api_fail(problem, API_INVALID, "%s must be UTF-8 text", self->field->name);
    return string;
}

static bool end_part(void *context, api_problem *problem) {
    job_form *self = context;
    const form_field *field = self->field;
    if (self->file) {
        json_int_t size = (json_int_t)self->file->content->size;
        return !self->checksums ||
               json_array_append_new(self->checksums, json_pack("[II]", size, (json_int_t)self->crc)) == 0 ||
               api_fail_memory(problem);
    }
    if (self->value.size == 0) return true; /* how a web form sends an input that was left blank */
    json_t *object = field->about_files ? self->about_files : self->job;
    if (json_object_get(object, field->name))
        return api_fail(problem, API_INVALID, "the form has %s twice", field->name);
    json_t *value = field_value(self, problem);
    return value && (json_object_set_new(object, field->name, value) == 0 || api_fail_memory(problem));
}

bool form_begin(job_form *self, request *current, bool with_checksums) {
    static const multipart_handler HANDLER = {begin_part, read_part, end_part};
    *self = (job_form){.current = current,
                       .job = json_object(),
                       .about_files = json_object(),
                       .checksums = with_checksums ? json_array() : NULL};
    if (!self->job || !self->about_files || (with_checksums && !self->checksums))
        return api_fail_memory(&current->problem);
    self->reader =
        multipart_new(request_header(current, MHD_HTTP_HEADER_CONTENT_TYPE), &HANDLER, self, &current->problem);
    return self->reader;
}

bool form_finish(job_form *self, api_problem *problem) {
    if (!multipart_finish(self->reader, problem)) return false;
    if (self->cloud_count == 0)
        return api_fail(problem, API_INVALID, "cloud is missing; attach it, as with curl -F cloud=@FILE");
    json_t *ids = json_array();
    bool built = true;
    for (size_t i = 0; i < self->cloud_count; i++) {
        ids = api_append(ids, json_string(self->clouds[i].id));
        built &= json_object_update(self->clouds[i].request, self->about_files) == 0;
    }
    built &= json_object_set(self->job, "cloud", self->cloud_count == 1 ? json_array_get(ids, 0) : ids) == 0;
    json_decref(ids);
    /* A web form's file input that was left blank sends no name and no bytes. */
    if (self->prior.request && (self->prior.content->size > 0 || json_object_size(self->prior.request) > 0))
        built &= json_object_set_new(self->job, "prior", json_string(self->prior.id)) == 0;
    return built || api_fail_memory(problem);
}

void form_release(job_form *self) {
    if (!self->current) return;
    for (size_t i = 0; i < self->cloud_count; i++) upload_release(self->current->shared, &self->clouds[i]);
    upload_release(self->current->shared, &self->prior);
    multipart_free(self->reader);
    json_decref(self->job);
    json_decref(self->about_files);
    json_decref(self->checksums);
    free(self->clouds);
    free(self->value.bytes);
}
