#include "core/formats/e57_xml.h"

#include <expat.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/list.h"

enum {
    MAX_XML = 128 << 20, /* bytes; a scan takes a few thousand */
    MAX_DEPTH = 32,
    NUMBER_SIZE = 128,
};

/* Where an element stands in the tree. */
typedef enum {
    ELSEWHERE,
    DOCUMENT,
    ROOT,
    CRS,
    SCANS,
    SCAN,
    POSE,
    ROTATION,
    TRANSLATION,
    PART,
    POINTS,
    PROTOTYPE
} place;

typedef struct {
    XML_Parser parser;
    sf_task *task;
    sf_status status;
    sf_e57_contents *contents;
    place path[MAX_DEPTH];
    size_t depth;
    double *part; /* of a pose, whose text is being read */
    sf_e57_field part_type;
    char number[NUMBER_SIZE];
} xml_reader;

static void stop(xml_reader *xml, sf_status status) {
    xml->status = status;
    XML_StopParser(xml->parser, XML_FALSE);
}

static const char *attribute(const char **attributes, const char *name, const char *otherwise) {
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0) return attributes[1];
    return otherwise;
}

static sf_e57_scan *last_scan(const xml_reader *xml) {
    return &xml->contents->scans[xml->contents->scan_count - 1];
}

static sf_status add_scan(xml_reader *xml) {
    sf_e57_contents *contents = xml->contents;
    if (contents->scan_count == SF_MAX_SCANS) return sf_refuse_scans(xml->task);
    if (!sf_list_grow(&contents->scans, contents->scan_count, sizeof *contents->scans)) return SF_NO_MEMORY;
    contents->scans[contents->scan_count++] = (sf_e57_scan){0};
    return SF_OK;
}

/* Without limits an integer spans all of int64, and without a precision a float is a double. */
static sf_e57_field number_type(const char **attributes) {
    const char *type = attribute(attributes, "type", "");
    sf_e57_field field = {.is_float = strcmp(type, "Float") == 0, .scale = 1};
    field.present = field.is_float || strcmp(type, "Integer") == 0 || strcmp(type, "ScaledInteger") == 0;
    if (field.is_float) {
        field.bits = strcmp(attribute(attributes, "precision", "double"), "single") == 0 ? 32 : 64;
        return field;
    }
    field.minimum = strtoll(attribute(attributes, "minimum", "-9223372036854775808"), NULL, 10);
    int64_t maximum = strtoll(attribute(attributes, "maximum", "9223372036854775807"), NULL, 10);
    uint64_t range = (uint64_t)maximum - (uint64_t)field.minimum;
    field.bits = range == 0 ? 0 : 64 - __builtin_clzll(range);
    field.present &= maximum >= field.minimum;
    field.scale = strtod(attribute(attributes, "scale", "1"), NULL);
    field.shift = strtod(attribute(attributes, "offset", "0"), NULL);
    return field;
}

/* Each leaf of the prototype, in depth-first order, has a stream. */
static place enter_prototype(xml_reader *xml, const char *name, const char **attributes) {
    static const char *const NAMES[SF_E57_FIELDS] = {
        "cartesianX",     "cartesianY",       "cartesianZ",         "cartesianInvalidState",
        "sphericalRange", "sphericalAzimuth", "sphericalElevation", "sphericalInvalidState"};
    const char *type = attribute(attributes, "type", "");
    if (strcmp(type, "Structure") == 0 || strcmp(type, "Vector") == 0) return PROTOTYPE;
    sf_e57_scan *scan = last_scan(xml);
    for (int i = 0; i < SF_E57_FIELDS; i++) {
        if (strcmp(name, NAMES[i]) != 0) continue;
        scan->fields[i] = number_type(attributes);
        scan->fields[i].stream = scan->streams;
    }
    scan->streams++;
    return ELSEWHERE;
}

static place enter_pose_part(xml_reader *xml, const char *letters, double *parts, const char *name,
                             const char **attributes) {
    const char *letter = name[0] && !name[1] ? strchr(letters, name[0]) : NULL;
    if (!letter) return ELSEWHERE;
    xml->part = parts + (letter - letters);
    xml->part_type = number_type(attributes);
    xml->number[0] = '\0';
    return PART;
}

static place place_of(place parent, const char *name) {
    static const struct {
        place parent;
        const char *name;
        place child;
    } TREE[] = {{DOCUMENT, "e57Root", ROOT},
                {ROOT, "coordinateMetadata", CRS},
                {ROOT, "data3D", SCANS},
                {SCANS, "vectorChild", SCAN},
                {SCAN, "pose", POSE},
                {POSE, "rotation", ROTATION},
                {POSE, "translation", TRANSLATION},
                {SCAN, "points", POINTS},
                {POINTS, "prototype", PROTOTYPE}};
    for (size_t i = 0; i < sizeof TREE / sizeof *TREE; i++)
        if (TREE[i].parent == parent && strcmp(TREE[i].name, name) == 0) return TREE[i].child;
    return ELSEWHERE;
}

static place enter(xml_reader *xml, place parent, const char *name, const char **attributes) {
    if (parent == PROTOTYPE) return enter_prototype(xml, name, attributes);
    if (parent == ROTATION) return enter_pose_part(xml, "wxyz", last_scan(xml)->rotation, name, attributes);
    if (parent == TRANSLATION) return enter_pose_part(xml, "xyz", last_scan(xml)->translation, name, attributes);
    place child = place_of(parent, name);
    sf_status status = child == SCAN ? add_scan(xml) : SF_OK;
    if (status != SF_OK) stop(xml, status);
    if (child == POSE) last_scan(xml)->has_pose = true;
    if (child == POINTS) {
        last_scan(xml)->section = strtoull(attribute(attributes, "fileOffset", "0"), NULL, 10);
        last_scan(xml)->records = strtoull(attribute(attributes, "recordCount", "0"), NULL, 10);
    }
    return child;
}

static void on_start(void *context, const char *name, const char **attributes) {
    xml_reader *xml = context;
    if (xml->depth + 1 == MAX_DEPTH)
        stop(xml, sf_fail(xml->task, SF_TOO_LARGE, "the E57 file's XML nests past the limit of %d", MAX_DEPTH));
    if (xml->status != SF_OK) return;
    place child = enter(xml, xml->path[xml->depth], name, attributes);
    xml->path[++xml->depth] = child;
}

static void append(char *text, size_t room, const char *more, size_t length) {
    size_t used = strlen(text);
    *(char *)mempcpy(text + used, more, sf_at_most(length, room - used - 1)) = '\0';
}

static void on_text(void *context, const char *text, int length) {
    xml_reader *xml = context;
    if (xml->path[xml->depth] == PART) append(xml->number, sizeof xml->number, text, (size_t)length);
    if (xml->path[xml->depth] == CRS) append(xml->contents->crs, sizeof xml->contents->crs, text, (size_t)length);
}

/* An empty element is zero. */
static void on_end(void *context, const char *name) {
    xml_reader *xml = context;
    if (xml->status != SF_OK || xml->path[xml->depth--] != PART) return;
    char *end = NULL;
    *xml->part = strtod(xml->number, &end) * xml->part_type.scale + xml->part_type.shift;
    if (end[strspn(end, " \t\r\n")])
        stop(xml, sf_fail(xml->task, SF_BAD_INPUT, "a pose's %s, \"%s\", is not a number", name, xml->number));
}

/* E57 has no use for one, and its entities could expand without end. */
static void on_doctype(void *context, const char *name, const char *system, const char *public, int has_subset) {
    (void)name, (void)system, (void)public, (void)has_subset;
    xml_reader *xml = context;
    stop(xml, sf_fail(xml->task, SF_BAD_INPUT, "the E57 file's XML has a DOCTYPE, which E57 does not use"));
}

static sf_status feed(xml_reader *xml, const sf_e57_reader *reader, uint64_t offset, size_t size, bool is_last) {
    void *buffer = XML_GetBuffer(xml->parser, (int)size);
    if (!buffer) return SF_NO_MEMORY;
    sf_status status = sf_e57_read(reader, offset, buffer, size);
    if (status != SF_OK || XML_ParseBuffer(xml->parser, (int)size, is_last) == XML_STATUS_OK) return status;
    if (xml->status != SF_OK) return xml->status;
    return sf_fail(xml->task, SF_BAD_INPUT, "the E57 file's XML is damaged at its line %lu: %s",
                   XML_GetCurrentLineNumber(xml->parser), XML_ErrorString(XML_GetErrorCode(xml->parser)));
}

sf_status sf_e57_parse_xml(const sf_e57_reader *reader, uint64_t offset, uint64_t size, sf_e57_contents *contents) {
    if (size > MAX_XML)
        return sf_fail(reader->task, SF_TOO_LARGE, "the E57 file's XML is past the limit of %d MiB", MAX_XML >> 20);
    xml_reader xml = {.parser = XML_ParserCreate(NULL), .task = reader->task, .contents = contents, .path = {DOCUMENT}};
    if (!xml.parser) return SF_NO_MEMORY;
    XML_SetUserData(xml.parser, &xml);
    XML_SetElementHandler(xml.parser, on_start, on_end);
    XML_SetCharacterDataHandler(xml.parser, on_text);
    XML_SetStartDoctypeDeclHandler(xml.parser, on_doctype);
    sf_status status = SF_OK;
    for (uint64_t done = 0; done < size && status == SF_OK; done += SF_E57_MAX_READ)
        status = sf_task_canceled(reader->task)
                     ? SF_CANCELED
                     : feed(&xml, reader, offset + done, sf_at_most(size - done, SF_E57_MAX_READ),
                            size - done <= SF_E57_MAX_READ);
    XML_ParserFree(xml.parser);
    return status;
}
