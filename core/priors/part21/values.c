#include "core/priors/part21/values.h"

#include <stdlib.h>
#include <string.h>

#include "core/formats/number.h"

static const sf_entity NOTHING = {P21_ABSENT, SF_NONE, NULL, NULL};

static sf_entity part_of(const sf_reader *reader, sf_entity entity, sf_entity_type type) {
    for (const char *text = sf_skip_blanks(entity.text + 1); *text != ')'; text = sf_skip_blanks(sf_skip_value(text)))
        if (sf_read_keyword(reader->file, &text) == type)
            return (sf_entity){type, entity.index, entity.text, sf_inside(text)};
    return NOTHING;
}

sf_entity sf_entity_at(const sf_reader *reader, uint32_t index) {
    enum { LOOKUP_STEPS = 50 };
    if (index == SF_NONE) return NOTHING;
    const sf_record *record = &reader->file->records[index];
    if (!sf_spend(reader->work, LOOKUP_STEPS + 2 * (uint64_t)record->length)) return NOTHING;
    sf_entity entity = {record->type, index, reader->file->text + record->offset, NULL};
    if (sf_is_complex(entity)) return part_of(reader, entity, entity.type);
    entity.first = sf_inside(entity.text);
    return entity;
}

/* Not so where a line was broken inside a number, or a C library printed 1.#INF. */
static bool ends_value(const char *text) {
    if (*text != ',' && *text != ')') text = sf_skip_blanks(text);
    return *text == ',' || *text == ')';
}

uint32_t sf_target(const sf_reader *reader, sf_value reference) {
    uint64_t id = 0;
    if (!reference || *reference != '#') return SF_NONE;
    return ends_value(sf_add_digits(reference + 1, &id)) ? sf_exchange_find(reader->file, id) : SF_NONE;
}

static int word_length(const char *text) {
    enum { MOST = 60 };
    int length = 0;
    while (length < MOST && text[length] > ' ' && text[length] < 0x7f && !strchr("(),;", text[length])) length++;
    return length;
}

sf_entity sf_follow(const sf_reader *reader, sf_value reference) {
    uint32_t index = sf_target(reader, reference);
    if (index == SF_NONE && reference && *reference == '#')
        sf_problem(reader->work, "it refers to %.*s, which is not in the file", word_length(reference), reference);
    return sf_entity_at(reader, index);
}

sf_entity sf_as_geometry(const sf_reader *reader, sf_entity entity) {
    if (reader->step && !sf_is_complex(entity)) entity.first = sf_next(entity.first);
    return entity;
}

sf_entity sf_follow_geometry(const sf_reader *reader, sf_value reference) {
    return sf_as_geometry(reader, sf_follow(reader, reference));
}

sf_entity sf_part(const sf_reader *reader, sf_entity entity, sf_entity_type type) {
    return sf_is_complex(entity) ? part_of(reader, entity, type) : entity.type == type ? entity : NOTHING;
}

void sf_unsupported(const sf_reader *reader, sf_entity entity, const char *role) {
    if (!entity.text) {
        sf_problem(reader->work, "a %s is missing", role);
        return;
    }
    const char *name = sf_skip_blanks(entity.text + sf_is_complex(entity));
    sf_problem(reader->work, "#%llu is a %s of the type %.*s, which is not read",
               (unsigned long long)reader->file->records[entity.index].id, role, word_length(name), name);
}

static sf_value value_at(const char *text) {
    if ((unsigned char)*text <= ' ' || *text == '/') text = sf_skip_blanks(text);
    return *text == ')' || *text == ';' || *text == '\0' ? NULL : text;
}

sf_value sf_inside(sf_value list) {
    if (!list) return NULL;
    while (((*list | 0x20) >= 'a' && (*list | 0x20) <= 'z') || (*list >= '0' && *list <= '9') || *list == '_') list++;
    list = value_at(list);
    return list && *list == '(' ? value_at(list + 1) : NULL;
}

sf_value sf_next(sf_value value) {
    const char *end = value ? value_at(sf_skip_value(value)) : NULL;
    return end && *end == ',' ? value_at(end + 1) : NULL;
}

sf_value sf_attribute(sf_entity entity, int index) {
    sf_value value = entity.first;
    while (index-- > 0) value = sf_next(value);
    return value;
}

double sf_number_or(const sf_reader *reader, sf_value value, double otherwise) {
    double number = otherwise;
    if (!sf_is_set(value)) return otherwise;
    if (*value > '9') value = sf_inside(value);
    const char *end = value ? sf_read_number(value, &number) : NULL;
    if (end && ends_value(end)) return number;
    sf_misread(reader->work, "a number is malformed or out of range");
    return otherwise;
}

double sf_number(const sf_reader *reader, sf_value value) {
    if (!sf_is_set(value)) sf_misread(reader->work, "a number is missing");
    return sf_number_or(reader, value, 0);
}

size_t sf_count(const sf_reader *reader, sf_value value, size_t most) {
    double number = sf_number(reader, value);
    if (number >= 0 && number <= (double)most) return (size_t)number;
    sf_problem(reader->work, "a count or an index is out of range");
    return 0;
}

sf_vec3 sf_coordinates(const sf_reader *reader, sf_value list) {
    sf_value x = sf_inside(list), y = sf_next(x), z = sf_next(y);
    if (sf_next(z)) sf_misread(reader->work, "a point has more than three coordinates, as if they had decimal commas");
    return (sf_vec3){sf_number(reader, x), sf_number(reader, y), sf_number_or(reader, z, 0)};
}

bool sf_value_is(sf_value value, const char *word) {
    size_t length = strlen(word);
    return value && (*value == '.' || *value == '\'') && strncasecmp(value + 1, word, length) == 0 &&
           value[length + 1] == *value;
}

static bool read_hex(const char **text, size_t digits, uint32_t *code) {
    char copy[9] = {0};
    if (strspn(strncpy(copy, *text, digits), "0123456789ABCDEFabcdef") != digits) return false;
    *code = (uint32_t)strtoul(copy, NULL, 16);
    *text += digits;
    return true;
}

static bool skip_over(const char **text, const char *prefix) {
    bool there = strncmp(*text, prefix, strlen(prefix)) == 0;
    *text += there ? strlen(prefix) : 0;
    return there;
}

/* Writes what the text at `*text` stands for. `*digits` is 4 or 8 between \X2\ or \X4\ and \X0\, and otherwise 0. */
static char *decode_next(const char **text, size_t *digits, char *out) {
    uint32_t code = 0, low = 0;
    if (*digits && read_hex(text, *digits, &code)) {
        if (code >> 10 == 0x36 && read_hex(text, *digits, &low))
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        return sf_put_utf8(out, code);
    }
    *digits = skip_over(text, "\\X2\\") ? 4 : skip_over(text, "\\X4\\") ? 8 : 0;
    if (*digits || skip_over(text, "\\X0\\") || skip_over(text, "\\PA\\")) return out;
    if (skip_over(text, "\\X\\")) return read_hex(text, 2, &code) ? sf_put_utf8(out, code) : out;
    bool shifted = skip_over(text, "\\S\\");
    char c = **text;
    if (c == '\0' || (c == '\'' && (*text)[1] != c)) return out;
    *text += (c == '\'' || (c == '\\' && !shifted)) && (*text)[1] == c ? 2 : 1;
    if (shifted) return sf_put_utf8(out, (unsigned char)c | 0x80U);
    if (c != '\n' && c != '\r') *out++ = c;
    return out;
}

const char *sf_string(const sf_reader *reader, sf_value value) {
    char decoded[SF_MAX_TEXT + 8], *end = decoded;
    if (value && *value > '9') value = sf_inside(value);
    if (!value || *value++ != '\'') return NULL;
    for (size_t digits = 0; *value && (*value != '\'' || value[1] == '\'') && end < decoded + SF_MAX_TEXT + 4;)
        end = decode_next(&value, &digits, end);
    return sf_text(reader->work, decoded, (size_t)(end - decoded));
}
