/* JSON in and out. Whatever builds a value returns NULL if memory runs out, and passes a NULL argument on. */
#ifndef API_JSON_H
#define API_JSON_H

#include "api/problem.h"

enum { API_MAX_JSON_BYTES = 1 << 20, API_MAX_JSON_DEPTH = 32 };

/* Parses a client's text, which messages call `name`. Returns NULL with a problem. */
json_t *api_parse(const char *text, size_t size, const char *name, api_problem *problem);
/* At most the bytes that a request takes for this much of its JSON, parsed and as text. Pieces add up. */
uint64_t api_json_memory(const char *text, size_t size);
/* Releases the value and returns its text, which the caller frees. */
char *api_dump(json_t *value);

/* Appends `item` and returns the array, or releases both. */
json_t *api_append(json_t *array, json_t *item);
/* Sets a member and returns the object, or releases both. */
json_t *api_set(json_t *object, const char *name, json_t *value);

/* Text that may not be UTF-8: then its bytes above ASCII become question marks. */
json_t *api_text_json(const char *text);
/* null where the number is not finite. */
json_t *api_number_json(double number);
json_t *api_vec3_json(sf_vec3 v);
/* Milliseconds since 1970 as RFC 3339 in UTC; null for 0. */
json_t *api_time_json(int64_t milliseconds);
json_t *api_warnings_json(const sf_warnings *warnings);

#endif
