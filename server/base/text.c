#include "server/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void text_add_bytes(text *self, const char *bytes, size_t size) {
    if (self->size + size >= self->capacity) {
        size_t capacity = 2 * self->size + size + 1;
        char *grown = realloc(self->bytes, capacity);
        if (!grown) {
            self->failed = true;
            return;
        }
        self->bytes = grown;
        self->capacity = capacity;
    }
    memcpy(self->bytes + self->size, bytes, size);
    self->size += size;
    self->bytes[self->size] = '\0';
}

void text_add(text *self, const char *string) {
    if (string)
        text_add_bytes(self, string, strlen(string));
    else
        self->failed = true;
}

void text_add_format(text *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = NULL;
    if (vasprintf(&string, format, arguments) < 0) string = NULL;
    va_end(arguments);
    text_add(self, string);
    free(string);
}

bool text_to_whole(const char *string, long long *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(string, &end, 10);
    return isdigit((unsigned char)*string) && *end == '\0' && errno == 0;
}
