/* Text that grows. It starts as {0}; its owner frees `bytes`. */
#ifndef SERVER_BASE_TEXT_H
#define SERVER_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

typedef struct {
    char *bytes; /* ends with a NUL once anything has been added */
    size_t size, capacity;
    bool failed; /* set once memory ran out, so that a run of additions needs one check */
} text;

void text_add_bytes(text *self, const char *bytes, size_t size);
/* A NULL string counts as memory having run out. */
void text_add(text *self, const char *string);
void text_add_format(text *self, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether all of `string` is decimal digits, and their value fits. */
bool text_to_whole(const char *string, long long *value);

#endif
