/* Binary glTF 2.0. Each node with a mesh is an element. It is in metres with y up, which becomes z up. */
#include <jansson.h>
#include <string.h>

#include "core/formats/records.h"
#include "core/priors/design.h"
#include "core/priors/geometry/skin.h"

enum { HEADER_BYTES = 12, CHUNK_HEADER_BYTES = 8, MAX_JSON_BYTES = 64 << 20 /* jansson needs some 15 times that */ };
enum { TRIANGLES = 4, STRIP, FAN };

typedef struct {
    json_t *root;
    const unsigned char *binary;
    size_t binary_size;
} document;

/* An array of numbers in the binary chunk. */
typedef struct {
    const unsigned char *bytes;
    size_t count, stride;
    sf_scalar type;
    double scale; /* for normalised integers */
} accessor;

/* SIZE_MAX for anything but a whole number that fits 32 bits. */
static size_t index_or(const json_t *number, size_t otherwise) {
    if (!number) return otherwise;
    double value = json_is_number(number) ? json_number_value(number) : -1;
    return value >= 0 && value <= UINT32_MAX ? (size_t)value : SIZE_MAX;
}

static size_t member_or(const json_t *object, const char *key, size_t otherwise) {
    return index_or(json_object_get(object, key), otherwise);
}

static const json_t *element_of(const document *file, const char *list, const json_t *index) {
    return json_array_get(json_object_get(file->root, list), index_or(index, SIZE_MAX));
}

static sf_scalar scalar_of(size_t component_type) {
    static const sf_scalar TYPES[] = {{'i', 1, false}, {'u', 1, false}, {'i', 2, false}, {'u', 2, false},
                                      {0, 0, false},   {'u', 4, false}, {'f', 4, false}};
    enum { FIRST = 5120 };
    return component_type - FIRST < sizeof TYPES / sizeof *TYPES ? TYPES[component_type - FIRST] : (sf_scalar){0};
}

static bool open_accessor(const document *file, const json_t *index, size_t components, accessor *it) {
    const json_t *entry = element_of(file, "accessors", index);
    const json_t *view = element_of(file, "bufferViews", json_object_get(entry, "bufferView"));
    const json_t *buffer = element_of(file, "buffers", json_object_get(view, "buffer"));
    it->type = scalar_of(member_or(entry, "componentType", 0));
    it->count = member_or(entry, "count", 0);
    it->stride = member_or(view, "byteStride", components * it->type.size);
    it->scale = json_is_true(json_object_get(entry, "normalized"))
                    ? 1 / (exp2(8 * it->type.size - (it->type.kind == 'i')) - 1)
                    : 1;
    double start = (double)member_or(view, "byteOffset", 0) + (double)member_or(entry, "byteOffset", 0);
    double end = start + ((double)it->count - 1) * (double)it->stride + (double)(components * it->type.size);
    if (!buffer || json_object_get(buffer, "uri") || json_object_get(entry, "sparse") || !it->type.kind ||
        it->count == 0 || it->stride == 0 || end > (double)file->binary_size)
        return false;
    it->bytes = file->binary + (size_t)start;
    return true;
}

static double value_at(const accessor *it, size_t index, size_t component) {
    return sf_scalar_value(it->type, it->bytes + index * it->stride + component * it->type.size) * it->scale;
}

static void add_primitive(const document *file, const json_t *primitive, sf_work *work, sf_skin *mesh) {
    size_t mode = member_or(primitive, "mode", TRIANGLES);
    const json_t *indexed = json_object_get(primitive, "indices");
    accessor points, indices;
    if (!sf_spend(work, 500) || mode < TRIANGLES || mode > FAN) return;
    if (!open_accessor(file, json_object_get(json_object_get(primitive, "attributes"), "POSITION"), 3, &points) ||
        (indexed && !open_accessor(file, indexed, 1, &indices))) {
        sf_problem(work, "its triangles are not plain arrays inside the file");
        return;
    }
    size_t count = indexed ? indices.count : points.count;
    SF_RESERVE(work, &mesh->points, mesh->points.count + count);
    SF_RESERVE(work, &mesh->edges, mesh->edges.count + count);
    for (size_t i = 2; i < count && sf_spend(work, 100); i += mode == TRIANGLES ? 3 : 1) {
        size_t odd = mode == STRIP ? i % 2 : 0, slots[3] = {mode == FAN ? 0 : i - 2 + odd, i - 1 - odd, i};
        sf_vec3 corners[3];
        for (int k = 0; k < 3; k++) {
            double at = indexed ? value_at(&indices, slots[k], 0) : (double)slots[k];
            if (!(at >= 0 && at < (double)points.count)) {
                sf_problem(work, "a triangle names a vertex that is not there");
                return;
            }
            corners[k] = (sf_vec3){value_at(&points, (size_t)at, 0), value_at(&points, (size_t)at, 1),
                                   value_at(&points, (size_t)at, 2)};
        }
        sf_skin_add_polygon(work, mesh, corners, 3);
    }
}

static void build(const sf_design *design, uint64_t key, sf_work *work, sf_body *body) {
    const document *file = design->reader;
    const json_t *primitives =
        json_object_get(json_array_get(json_object_get(file->root, "meshes"), key), "primitives");
    sf_skin mesh = {.single_precision = true};
    for (size_t i = 0; i < json_array_size(primitives); i++)
        add_primitive(file, json_array_get(primitives, i), work, &mesh);
    sf_skin_recover(work, &mesh, body);
}

static sf_vec3 vector_or(const json_t *numbers, size_t first, sf_vec3 otherwise) {
    if (json_array_size(numbers) < first + 3) return otherwise;
    return (sf_vec3){json_number_value(json_array_get(numbers, first)),
                     json_number_value(json_array_get(numbers, first + 1)),
                     json_number_value(json_array_get(numbers, first + 2))};
}

static sf_affine place_of(const json_t *node) {
    const json_t *matrix = json_object_get(node, "matrix"), *rotation = json_object_get(node, "rotation");
    sf_vec3 none = {0}, scale = vector_or(json_object_get(node, "scale"), 0, (sf_vec3){1, 1, 1}),
            axis = vector_or(rotation, 0, none);
    double angle = 2 * atan2(sf_norm(axis), json_number_value(json_array_get(rotation, 3)));
    sf_affine place = {{{{scale.x, 0, 0}, {0, scale.y, 0}, {0, 0, scale.z}}},
                       vector_or(matrix, 12, vector_or(json_object_get(node, "translation"), 0, none))};
    for (size_t k = 0; k < 3; k++)
        place.rotation.axis[k] =
            vector_or(matrix, 4 * k, sf_rotate(place.rotation.axis[k], sf_scale(sf_normalize(axis), angle)));
    return place;
}

static const char *text_of(sf_design *design, const json_t *object, const char *key) {
    const json_t *text = json_object_get(object, key);
    return sf_text(&design->work, json_string_value(text), json_string_length(text));
}

/* A node has one parent at most, so a second visit is a cycle. */
static void visit(sf_design *design, const json_t *nodes, const sf_affine *above, bool *seen) {
    const document *file = design->reader;
    if (!sf_enter(&design->work)) return;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = element_of(file, "nodes", json_array_get(nodes, i));
        if (!node || seen[index_or(json_array_get(nodes, i), 0)]) continue;
        seen[index_or(json_array_get(nodes, i), 0)] = true;
        const json_t *mesh = element_of(file, "meshes", json_object_get(node, "mesh"));
        sf_affine own = place_of(node), place = sf_compose(above, &own);
        if (mesh) {
            const char *name = text_of(design, json_object_get(node, "name") ? node : mesh, "name");
            uint32_t entry = sf_design_add_entry(design, (sf_entry){.element = {.id = name, .name = name}});
            sf_design_add_instance(design, (sf_instance){member_or(node, "mesh", 0), entry, false, place});
        }
        visit(design, json_object_get(node, "children"), &place, seen);
    }
    sf_leave(&design->work);
}

static void release(void *reader) {
    json_decref(((document *)reader)->root);
}

static sf_status open_chunks(sf_design *design, document *file) {
    const unsigned char *bytes = (const unsigned char *)design->bytes;
    size_t json_start = HEADER_BYTES + CHUNK_HEADER_BYTES;
    if (design->size < json_start || sf_little_endian(bytes + 8, 4) > design->size ||
        sf_little_endian(bytes + HEADER_BYTES, 4) > design->size - json_start)
        return sf_fail(design->task, SF_BAD_INPUT, "the GLB file is cut short");
    if (sf_little_endian(bytes + 4, 4) != 2)
        return sf_fail(design->task, SF_BAD_INPUT, "the GLB file is not of version 2");
    size_t json_size = sf_little_endian(bytes + HEADER_BYTES, 4),
           binary_start = json_start + json_size + CHUNK_HEADER_BYTES;
    if (json_size > MAX_JSON_BYTES)
        return sf_fail(design->task, SF_TOO_LARGE, "the GLB file's JSON is larger than the limit of %d MiB",
                       MAX_JSON_BYTES >> 20);
    if (binary_start <= design->size)
        file->binary = bytes + binary_start, file->binary_size = design->size - binary_start;
    json_error_t error;
    file->root =
        json_loadb(design->bytes + json_start, json_size, JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL, &error);
    return file->root ? SF_OK : sf_fail(design->task, SF_BAD_INPUT, "the GLB file's JSON is malformed: %s", error.text);
}

/* Extensions for materials and textures change no geometry. */
static sf_status check_extensions(const sf_design *design, const json_t *required) {
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        if (name && (strstr(name, "compression") || strstr(name, "instancing")))
            return sf_fail(design->task, SF_BAD_INPUT, "the GLB file uses %.60s: export it without", name);
    }
    return SF_OK;
}

static sf_status read_glb(sf_design *design) {
    document *file = design->reader = sf_take(&design->work, 1, sizeof *file);
    if (!file) return SF_NO_MEMORY;
    design->release = release;
    design->build = build;
    design->units = SF_UNIT_M;
    sf_status status = open_chunks(design, file);
    if (status == SF_OK) status = check_extensions(design, json_object_get(file->root, "extensionsRequired"));
    if (status != SF_OK) return status;
    const json_t *origin = json_object_get(json_object_get(json_object_get(file->root, "asset"), "extras"), "origin");
    const json_t *scene = json_array_get(json_object_get(file->root, "scenes"), member_or(file->root, "scene", 0));
    sf_affine world = {{{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}}, vector_or(origin, 0, (sf_vec3){0})};
    bool *seen = sf_take(&design->work, json_array_size(json_object_get(file->root, "nodes")), sizeof *seen);
    if (seen) visit(design, json_object_get(scene, "nodes"), &world, seen);
    return SF_OK;
}

static bool recognises(const char *bytes, size_t size) {
    (void)size;
    return strncmp(bytes, "glTF", 4) == 0;
}

const sf_design_format sf_glb_design = {"glb", recognises, read_glb};
