/* NPY, NumPy's format for one array: a Python dictionary with the keys descr, fortran_order and shape, then the bytes.
 * The points are the last axis of a plain array, or the fields x, y and z of a structured one. */
#include <stdlib.h>
#include <string.h>

#include "core/formats/names.h"
#include "core/formats/records.h"

enum {
    MAX_HEADER = 65535, /* bytes */
    MAX_AXES = 8,
    MAX_WIDTH = 64, /* values of a point. Wider is an image or a table of features, which must not pass for points */
    WORD_SIZE = 64,
};

typedef struct {
    size_t count;
    uint64_t length[MAX_AXES];
} axes;

/* ---- Python literals. Each parser moves `*text` past what it read, and returns whether that was there. ---- */

static bool take(const char **text, char symbol) {
    *text += strspn(*text, " \t\n");
    if (**text != symbol) return false;
    ++*text;
    return true;
}

static bool parse_string(const char **text, char word[WORD_SIZE]) {
    if (!take(text, '\'') && !take(text, '"')) return false;
    const char *end = strchr(*text, (*text)[-1]);
    if (!end) return false;
    *(char *)mempcpy(word, *text, sf_at_most((size_t)(end - *text), WORD_SIZE - 1)) = '\0';
    *text = end + 1;
    return true;
}

static bool parse_axes(const char **text, axes *shape) {
    if (!take(text, '(')) return false;
    for (shape->count = 0; !take(text, ')'); take(text, ',')) {
        char *end = NULL;
        if (shape->count == MAX_AXES || **text < '0' || **text > '9') return false;
        shape->length[shape->count++] = strtoull(*text, &end, 10);
        *text = end + (*end == 'L'); /* Python 2's long integers */
    }
    return true;
}

/* Saturates. */
static uint64_t product(const uint64_t *lengths, size_t count) {
    uint64_t result = 1;
    for (size_t i = 0; i < count; i++)
        if (__builtin_mul_overflow(result, lengths[i], &result)) result = UINT64_MAX;
    return result;
}

/* Such as "<f4". `type` is left without a kind unless it is a number. */
static bool parse_type(const char **text, sf_scalar *type, uint64_t *size) {
    char word[WORD_SIZE] = "";
    if (!parse_string(text, word) || strlen(word) < 3) return false;
    *size = sf_at_most(strtoull(word + 2, NULL, 10), SF_MAX_RECORD_BYTES + 1) * (word[1] == 'U' ? 4 : 1);
    *type = (sf_scalar){word[1], (uint8_t)sf_at_most(*size, UINT8_MAX), word[0] == '>'};
    if (!sf_scalar_is_known(*type)) type->kind = 0;
    return true;
}

static int first_column_of_triple(const char *name) {
    static const char *const NAMES[] = {"xyz", "point", "points", "position", "pos", "coords"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (strcasecmp(name, NAMES[i]) == 0) return SF_X;
    return SF_COLUMNS;
}

/* ('name', '<f4') or ('name', '<f4', (3,)). */
static bool parse_field(const char **text, sf_records *records) {
    char name[WORD_SIZE];
    sf_scalar type;
    uint64_t size = 0;
    axes shape = {0};
    if (!take(text, '(') || !parse_string(text, name) || !take(text, ',') || !parse_type(text, &type, &size))
        return false;
    if (take(text, ',') && !parse_axes(text, &shape)) return false;
    uint64_t values = sf_at_most(product(shape.length, shape.count), SF_MAX_RECORD_BYTES + 1);
    int first = values == 1 ? sf_field_column(name) : values == 3 ? first_column_of_triple(name) : SF_COLUMNS;
    for (uint64_t k = 0; first < SF_COLUMNS && k < values; k++)
        records->columns[first + k] = (sf_column){type, records->size + k * size};
    records->size += values * size;
    return take(text, ')');
}

static bool parse_fields(const char **text, sf_records *records) {
    for (; !take(text, ']'); take(text, ','))
        if (!parse_field(text, records)) return false;
    return true;
}

typedef struct {
    axes shape;
    bool fortran_order, structured;
    sf_scalar type; /* of a plain array */
    sf_records records;
} array;

static bool parse_entry(const char **text, array *found) {
    char key[WORD_SIZE];
    if (!parse_string(text, key) || !take(text, ':')) return false;
    if (strcmp(key, "shape") == 0) return parse_axes(text, &found->shape);
    if (strcmp(key, "descr") == 0) {
        uint64_t size = 0;
        found->structured = take(text, '[');
        return found->structured ? parse_fields(text, &found->records) : parse_type(text, &found->type, &size);
    }
    found->fortran_order = take(text, 'T');
    *text += strcspn(*text, ",}");
    return strcmp(key, "fortran_order") == 0;
}

static bool parse_header(const char *text, array *found) {
    if (!take(&text, '{')) return false;
    for (; !take(&text, '}'); take(&text, ','))
        if (!parse_entry(&text, found)) return false;
    return true;
}

/* ---- The array ---- */

static sf_status lay_out_plain(sf_import *import, array *found) {
    const axes *shape = &found->shape;
    sf_records *records = &found->records;
    if (!found->type.kind) return sf_fail(import->task, SF_BAD_INPUT, "the array does not hold integers or floats");
    uint64_t last = shape->count >= 2 ? shape->length[shape->count - 1] : 0;
    bool transposed = last > MAX_WIDTH && shape->length[0] == 3;
    uint64_t width = transposed ? 3 : last;
    if (width < 3 || width > MAX_WIDTH)
        return sf_fail(import->task, SF_BAD_INPUT,
                       "the array's shape is not N x 3 (or up to %d wide), H x W x 3 or 3 x N; send a depth image as "
                       "a 16-bit PNG",
                       MAX_WIDTH);
    records->count = product(shape->length + transposed, shape->count - 1);
    records->size = width * found->type.size;
    records->planar = transposed != found->fortran_order;
    for (int k = SF_X; k <= SF_Z; k++)
        records->columns[k] = (sf_column){found->type, (records->planar ? records->count : 1) * k * found->type.size};
    import->scan.zero_is_missing = shape->count > 2 && shape->length[transposed] > 1;
    return SF_OK;
}

static sf_status read_npy(sf_import *import) {
    unsigned char start[12];
    sf_status status = sf_source_read(import->task, &import->source, 0, start, sizeof start);
    if (status != SF_OK) return status;
    size_t length_size = start[6] == 1 ? 2 : 4, length = sf_little_endian(start + 8, length_size);
    if (length > MAX_HEADER)
        return sf_fail(import->task, SF_TOO_LARGE, "the NPY header is longer than the limit of %d bytes", MAX_HEADER);
    char *header = (char *)import->workers[0]->bytes;
    status = sf_source_read(import->task, &import->source, 8 + length_size, header, length);
    if (status != SF_OK) return status;
    header[length] = '\0';
    array found = {.records.start = 8 + length_size + length};
    if (!parse_header(header, &found))
        return sf_fail(import->task, SF_BAD_INPUT,
                       "the NPY header is damaged, or describes objects or nested fields: %.150s", header);
    if (found.structured) {
        found.records.count = product(found.shape.length, found.shape.count);
        import->scan.zero_is_missing = found.shape.count > 1 && found.shape.length[0] > 1 && found.shape.length[1] > 1;
    } else {
        status = lay_out_plain(import, &found);
    }
    return status == SF_OK ? sf_records_read(import, &found.records) : status;
}

static bool is_npy(const char *head) {
    return memcmp(head, "\x93NUMPY", 6) == 0;
}

const sf_format sf_npy_format = {"npy", is_npy, read_npy};
