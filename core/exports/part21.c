#include "core/exports/part21.h"

#include <stdarg.h>
#include <time.h>

/* Reads one character of valid UTF-8, and never passes the end of other text. */
static uint32_t next_character(const char **text) {
    uint32_t code = (unsigned char)*(*text)++;
    int following = code >= 0xF0 ? 3 : code >= 0xE0 ? 2 : code >= 0xC0 ? 1 : 0;
    if (following) code &= 0x3F >> following;
    for (; following > 0 && (**text & 0xC0) == 0x80; following--) code = code << 6 | (*(*text)++ & 0x3F);
    return code;
}

static void put_string(sf_buffer *out, const char *text, size_t longest) {
    sf_put(out, "'");
    for (size_t count = 0; *text && count < longest; count++) {
        uint32_t code = next_character(&text);
        char twice[2] = {(char)code, (char)code};
        if (code >= ' ' && code <= '~')
            sf_put_bytes(out, twice, code == '\'' || code == '\\' ? 2 : 1);
        else
            sf_put_format(out, code > 0xFFFF ? "\\X4\\%08X\\X0\\" : "\\X2\\%04X\\X0\\", code);
    }
    sf_put(out, "'");
}

static void put_ref(sf_buffer *out, sf_ref ref) {
    sf_put_bytes(out, ref ? "#" : "$", 1);
    if (ref) sf_put_count(out, ref);
}

static void put_argument(const sf_p21_writer *file, sf_buffer *out, char code, va_list *arguments) {
    switch (code) {
    case 'r': put_ref(out, va_arg(*arguments, sf_ref)); break;
    case 'f': sf_put_real(out, va_arg(*arguments, double)); break;
    case 'u': sf_put_count(out, va_arg(*arguments, uint64_t)); break;
    case 'b': sf_put(out, va_arg(*arguments, int) ? ".T." : ".F."); break;
    case 's': sf_put(out, va_arg(*arguments, const char *)); break;
    case 't': {
        const char *text = va_arg(*arguments, const char *);
        if (text)
            put_string(out, text, file->dialect->longest_text);
        else
            sf_put(out, "$");
        break;
    }
    case 'v':
        sf_put(out, "(");
        sf_put_vector(out, va_arg(*arguments, sf_vec3), ",");
        sf_put(out, ")");
        break;
    default:
        sf_put(out, "(");
        sf_put_buffer(out, va_arg(*arguments, sf_buffer *));
        sf_put(out, ")");
    }
}

static void put_formatted(const sf_p21_writer *file, sf_buffer *out, const char *format, va_list *arguments) {
    for (;;) {
        const char *code = strchrnul(format, '%');
        sf_put_bytes(out, format, (size_t)(code - format));
        if (!*code) return;
        put_argument(file, out, code[1], arguments);
        format = code + 2;
    }
}

sf_ref sf_p21_add(sf_p21_writer *file, const char *format, ...) {
    put_ref(file->out, ++file->last);
    sf_put(file->out, "=");
    va_list arguments;
    va_start(arguments, format);
    put_formatted(file, file->out, format, &arguments);
    va_end(arguments);
    sf_put(file->out, ";\n");
    return file->last;
}

void sf_p21_item(const sf_p21_writer *file, sf_buffer *list, const char *format, ...) {
    if (list->size) sf_put(list, ",");
    va_list arguments;
    va_start(arguments, format);
    put_formatted(file, list, format, &arguments);
    va_end(arguments);
    file->out->failed |= list->failed; /* a list that stayed empty may never be written */
}

void sf_p21_begin(sf_p21_writer *file, const char *name, int64_t time) {
    enum { LONGEST_NAME = 256 }; /* characters, by the header's schema */
    char stamp[32];
    struct tm utc;
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime_r(&(time_t){time}, &utc));
    sf_put_format(file->out, "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION(('%s'),'2;1');\nFILE_NAME(",
                  file->dialect->description);
    put_string(file->out, name, LONGEST_NAME);
    sf_put_format(file->out,
                  ",'%s',(''),(''),'scanfit " SF_VERSION "','scanfit - scanfit - " SF_VERSION "','');\n"
                  "FILE_SCHEMA(('%s'));\nENDSEC;\nDATA;\n",
                  stamp, file->dialect->schema);
}

void sf_p21_end(sf_p21_writer *file) {
    sf_put(file->out, "ENDSEC;\nEND-ISO-10303-21;\n");
}

sf_ref sf_p21_point(sf_p21_writer *file, sf_vec3 point) {
    return sf_p21_add(file, file->dialect->point, point);
}

sf_ref sf_p21_direction(sf_p21_writer *file, sf_vec3 direction) {
    return sf_p21_add(file, file->dialect->direction, direction);
}

sf_ref sf_p21_placement(sf_p21_writer *file, sf_vec3 origin, const sf_frame *frame) {
    sf_ref point = sf_p21_point(file, origin), third = sf_p21_direction(file, frame->axis[2]);
    return sf_p21_add(file, file->dialect->placement, point, third, sf_p21_direction(file, frame->axis[0]));
}
