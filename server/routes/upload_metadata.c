#include "server/routes/upload_metadata.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

#include "api/fields.h"
#include "api/file.h"
#include "api/json.h"
#include "server/store/upload_store.h"

/* The last four are what tus clients send unasked. Any other key is refused, as it may be a slip for `units`. */
static const char *const KEYS[] = {"kind",        "name",      "units",    "fx",       "fy",   "cx",          "cy",
                                   "depth_scale", "temporary", "filename", "filetype", "type", "relativePath"};

static bool check_key(const char *key, api_problem *problem) {
    char known[SF_MESSAGE_SIZE] = "";
    for (size_t i = 0; i < sizeof KEYS / sizeof *KEYS; i++) {
        if (strcmp(key, KEYS[i]) == 0) return true;
        api_list_word(known, KEYS[i]);
    }
    return api_fail(problem, API_INVALID, "Upload-Metadata has no key \"%.80s\"; it takes %s", key, known);
}

static bool read_pair(char *pair, json_t *values, api_problem *problem) {
    char *encoded = pair + strspn(pair, " "), value[UPLOAD_METADATA_SIZE];
    const char *key = strsep(&encoded, " ");
    size_t size = 0;
    if (!check_key(key, problem)) return false;
    if (json_object_get(values, key)) return api_fail(problem, API_MALFORMED, "Upload-Metadata has %s twice", key);
    if (encoded && sodium_base642bin((unsigned char *)value, sizeof value, encoded, strlen(encoded), " ", &size, NULL,
                                     sodium_base64_VARIANT_ORIGINAL) != 0)
        return api_fail(problem, API_MALFORMED, "the value of %s in Upload-Metadata must be in base64", key);
    if (memchr(value, '\0', size)) return api_fail(problem, API_INVALID, "%s must be text", key);
    value[size] = '\0';
    return json_object_set_new(values, key, api_text_json(value)) == 0 || api_fail_memory(problem);
}

static bool read_pairs(const char *header, json_t *values, api_problem *problem) {
    char pairs[UPLOAD_METADATA_SIZE], *rest = NULL;
    if (snprintf(pairs, sizeof pairs, "%s", header) >= (int)sizeof pairs)
        return api_fail(problem, API_PAST_LIMIT, "Upload-Metadata must have fewer than %d bytes", UPLOAD_METADATA_SIZE);
    /* HEAD gives the header back, and libsodium takes bytes above 127 for base64. */
    for (const char *c = header; *c; c++)
        if (!isprint((unsigned char)*c))
            return api_fail(problem, API_MALFORMED,
                            "Upload-Metadata must be printable ASCII, with its values in base64");
    for (char *pair = strtok_r(pairs, ",", &rest); pair; pair = strtok_r(NULL, ",", &rest))
        if (!read_pair(pair, values, problem)) return false;
    return true;
}

static const char *value_of(const void *values, const char *key) {
    const char *value = json_string_value(json_object_get(values, key));
    return value || strcmp(key, "name") != 0 ? value : value_of(values, "filename");
}

static bool interpret(const json_t *values, upload_metadata *metadata, api_problem *problem) {
    const char *kind = value_of(values, "kind"), *temporary = value_of(values, "temporary");
    metadata->kind = kind ? file_kind_named(kind) : &CLOUD_FILES;
    if (!metadata->kind) return api_fail(problem, API_INVALID, "kind must be cloud or prior, not \"%.40s\"", kind);
    metadata->temporary = temporary && strcmp(temporary, "true") == 0;
    if (temporary && !metadata->temporary && strcmp(temporary, "false") != 0)
        return api_fail(problem, API_INVALID, "temporary must be true or false, not \"%.40s\"", temporary);
    metadata->request = api_file_request_json(value_of, values);
    return metadata->request ? metadata->kind->check(metadata->request, problem) : api_fail_memory(problem);
}

bool upload_metadata_read(const char *header, upload_metadata *metadata, api_problem *problem) {
    *metadata = (upload_metadata){0};
    json_t *values = json_object();
    bool read =
        values ? read_pairs(header, values, problem) && interpret(values, metadata, problem) : api_fail_memory(problem);
    json_decref(values);
    return read;
}
