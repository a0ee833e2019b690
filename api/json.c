#include "api/json.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <time.h>

static bool nests_within(json_t *value, int levels) {
    if (!json_is_array(value) && !json_is_object(value)) return true;
    if (levels == 0) return false;
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!nests_within(json_array_get(value, i), levels - 1)) return false;
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        if (!nests_within(json_object_iter_value(member), levels - 1)) return false;
    return true;
}

json_t *api_parse(const char *text, size_t size, const char *name, api_problem *problem) {
    static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";
    size_t start = size >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    json_error_t error;
    json_t *value =
        json_loadb(size ? text + start : "", size - start, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &error);
    if (value && nests_within(value, API_MAX_JSON_DEPTH)) return value;
    if (value || json_error_code(&error) == json_error_stack_overflow)
        api_fail(problem, API_PAST_LIMIT, "%s nests deeper than the limit of %d levels", name, API_MAX_JSON_DEPTH);
    else
        api_fail(problem, API_MALFORMED, "%s is not valid JSON: %s (line %d, column %d)", name, error.text, error.line,
                 error.column);
    json_decref(value);
    return NULL;
}

uint64_t api_json_memory(const char *text, size_t size) {
    enum {
        COPIES = 8, /* as it came, in its strings, for the store and in the reply, each with room to grow */
        PER_MARK =
            160, /* bytes, for each mark that may start a value: jansson's objects take twice this, and have two */
    };
    uint64_t marks = 0;
    for (size_t i = 0; i < size; i++) marks += text[i] == '{' || text[i] == '[' || text[i] == ',' || text[i] == ':';
    return COPIES * size + PER_MARK * marks;
}

/* Writes a number's text to `out`, which is not after it, with 15 digits if they give the same double. Only one with a
 * run of zeros or nines is worth the try. */
static char *put_number(char *out, const char *number, size_t length) {
    char brief[32];
    if (length > DBL_DIG && (memmem(number, length, "00", 2) || memmem(number, length, "99", 2))) {
        double value = strtod(number, NULL);
        size_t size = (size_t)snprintf(brief, sizeof brief, "%.*g", DBL_DIG, value);
        bool both_real = memchr(number, '.', length) && strpbrk(brief, ".e");
        if (both_real && size < length && strtod(brief, NULL) == value) return mempcpy(out, brief, size);
    }
    return (char *)memmove(out, number, length) + length;
}

/* jansson prints 17 digits, which shows 1.688 as 1.6879999999999999, or else a fixed fewer, which loses some. */
static void shorten_numbers(char *json) {
    char *out = json;
    bool quoted = false;
    while (*json) {
        if (!quoted && isdigit((unsigned char)*json)) {
            size_t length = strspn(json, "0123456789.e+-");
            out = put_number(out, json, length);
            json += length;
            continue;
        }
        quoted ^= *json == '"';
        if (*json == '\\') *out++ = *json++;
        *out++ = *json++;
    }
    *out = '\0';
}

char *api_dump(json_t *value) {
    char *text = json_dumps(value, JSON_COMPACT);
    json_decref(value);
    if (text) shorten_numbers(text);
    return text;
}

json_t *api_append(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0) return array;
    json_decref(array);
    return NULL;
}

json_t *api_set(json_t *object, const char *name, json_t *value) {
    if (json_object_set_new(object, name, value) == 0) return object;
    json_decref(object);
    return NULL;
}

json_t *api_text_json(const char *text) {
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);
    if (!ascii) return string;
    for (char *c = ascii; *c; c++)
        if ((unsigned char)*c > '~') *c = '?';
    string = json_string(ascii);
    free(ascii);
    return string;
}

json_t *api_number_json(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *api_vec3_json(sf_vec3 v) {
    return json_pack("[ooo]", api_number_json(v.x), api_number_json(v.y), api_number_json(v.z));
}

json_t *api_time_json(int64_t milliseconds) {
    if (milliseconds == 0) return json_null();
    time_t seconds = milliseconds / 1000;
    struct tm utc;
    char text[32];
    strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &utc));
    return json_sprintf("%s.%03dZ", text, (int)(milliseconds % 1000));
}

json_t *api_warnings_json(const sf_warnings *warnings) {
    json_t *list = json_array();
    for (size_t i = 0; i < warnings->count; i++) list = api_append(list, api_text_json(warnings->text[i]));
    return list;
}
