#include "core/exports/buffer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/formats/number.h"

/* Survey coordinates in metres keep a tenth of a micrometre, and the noise in a double's last bits stays unwritten. */
enum { REAL_DIGITS = 14 };

bool sf_buffer_grow(sf_buffer *buffer, size_t more) {
    size_t capacity = 2 * (buffer->size + more) + 256;
    char *bytes = buffer->failed ? NULL : realloc(buffer->bytes, capacity);
    buffer->failed = !bytes;
    if (bytes) buffer->bytes = bytes, buffer->capacity = capacity;
    return bytes;
}

void sf_put_format(sf_buffer *buffer, const char *format, ...) {
    for (bool fits = false; !fits && !buffer->failed;) {
        size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(room ? buffer->bytes + buffer->size : NULL, room, format, arguments);
        va_end(arguments);
        fits = (size_t)length < room;
        if (fits)
            buffer->size += (size_t)length;
        else
            buffer->failed = length < 0 || !sf_buffer_grow(buffer, (size_t)length);
    }
}

void sf_put_buffer(sf_buffer *buffer, sf_buffer *from) {
    sf_put_bytes(buffer, from->bytes, from->size);
    buffer->failed |= from->failed;
    from->size = 0;
}

/* Writes backwards from `end`, with leading zeros up to `least` digits, and returns the start. */
static char *digits_before(char *end, uint64_t number, int least) {
    for (; number > 0 || least > 0; number /= 10, least--) *--end = (char)('0' + number % 10);
    return end;
}

void sf_put_count(sf_buffer *buffer, uint64_t count) {
    char text[24], *end = text + sizeof text, *start = digits_before(end, count, 1);
    sf_put_bytes(buffer, start, (size_t)(end - start));
}

void sf_put_real(sf_buffer *buffer, double value) {
    double size = fabs(value);
    if (!(size < SF_POWERS_OF_TEN[REAL_DIGITS - 1])) {
        sf_put_format(buffer, "%.*E", REAL_DIGITS - 1, value);
        return;
    }
    int decimals = REAL_DIGITS;
    while (size >= SF_POWERS_OF_TEN[REAL_DIGITS - decimals]) decimals--;
    uint64_t one = (uint64_t)SF_POWERS_OF_TEN[decimals], scaled = (uint64_t)llrint(size * (double)one);
    char text[REAL_DIGITS + 8], *end = text + sizeof text, *start = digits_before(end, scaled % one, decimals);
    *--start = '.';
    start = digits_before(start, scaled / one, 1);
    if (value < 0 && scaled > 0) *--start = '-';
    while (end[-1] == '0' && end[-2] != '.') end--;
    sf_put_bytes(buffer, start, (size_t)(end - start));
}

void sf_put_vector(sf_buffer *buffer, sf_vec3 vector, const char *separator) {
    sf_put_real(buffer, vector.x);
    sf_put(buffer, separator);
    sf_put_real(buffer, vector.y);
    sf_put(buffer, separator);
    sf_put_real(buffer, vector.z);
}
