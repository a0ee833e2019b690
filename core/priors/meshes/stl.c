/* STL, binary and ASCII. It has no units. */
#include "core/formats/records.h"
#include "core/priors/lines.h"
#include "core/priors/meshes/soup.h"

enum { COUNT_AT = 80, HEADER_BYTES = 84, TRIANGLE_BYTES = 50, NORMAL_BYTES = 12 };

static uint64_t declared_size(const char *bytes) {
    return HEADER_BYTES + TRIANGLE_BYTES * sf_little_endian((const unsigned char *)bytes + COUNT_AT, 4);
}

/* A binary file's header may start with "solid" too, but its count has a zero byte where a text has none. */
static bool is_binary(const char *bytes, size_t size) {
    return size >= HEADER_BYTES && (declared_size(bytes) == size || bytes[HEADER_BYTES - 1] == '\0');
}

static sf_status read_binary(sf_design *design, sf_soup *soup) {
    uint64_t size = declared_size(design->bytes);
    if (size > design->size)
        return sf_fail(design->task, SF_BAD_INPUT, "the STL file is cut short: it has %zu bytes, and needs %llu",
                       design->size, (unsigned long long)size);
    if (size < design->size && (design->size - size) % TRIANGLE_BYTES == 0)
        return sf_fail(design->task, SF_BAD_INPUT, "the STL file holds %zu more triangles than its header counts",
                       (size_t)(design->size - size) / TRIANGLE_BYTES);
    size_t corners = 3 * (size - HEADER_BYTES) / TRIANGLE_BYTES;
    SF_RESERVE(&design->work, &soup->mesh.points, corners);
    SF_RESERVE(&design->work, &soup->mesh.edges, corners);
    for (size_t at = HEADER_BYTES; at < size && !design->work.stopped; at += TRIANGLE_BYTES) {
        float v[9];
        memcpy(v, design->bytes + at + NORMAL_BYTES, sizeof v);
        sf_skin_add_polygon(&design->work, &soup->mesh,
                            (sf_vec3[]){{v[0], v[1], v[2]}, {v[3], v[4], v[5]}, {v[6], v[7], v[8]}}, 3);
    }
    return SF_OK;
}

static sf_status read_text(sf_design *design, sf_soup *soup) {
    sf_work *work = &design->work;
    sf_points corners = {0};
    bool open = false;
    for (const char *line = design->bytes; *line && !work->stopped; line = sf_next_line(line)) {
        sf_vec3 point;
        if (sf_take_word(&line, "vertex")) {
            if (!sf_take_point(&line, &point)) return sf_design_fail_at(design, line, "a vertex needs three numbers");
            SF_APPEND(work, &corners, point);
        } else if (sf_take_word(&line, "endloop")) {
            sf_skin_add_polygon(work, &soup->mesh, corners.items, corners.count);
            corners.count = 0;
        } else if (sf_take_word(&line, "solid")) {
            sf_soup_begin_group(design, soup, sf_rest_of_line(work, line));
            open = true;
        } else if (sf_take_word(&line, "endsolid") || (sf_take_word(&line, "end") && sf_take_word(&line, "solid"))) {
            open = false;
        }
    }
    sf_status status = sf_design_check_text(design);
    if (status != SF_OK || !open || work->stopped) return status;
    return sf_fail(design->task, SF_BAD_INPUT, "the STL file is cut short: endsolid is missing");
}

static sf_status read_stl(sf_design *design) {
    sf_soup *soup = sf_soup_new(design);
    if (!soup) return SF_NO_MEMORY;
    soup->mesh.single_precision = true;
    sf_status status = (is_binary(design->bytes, design->size) ? read_binary : read_text)(design, soup);
    if (status == SF_OK) sf_soup_finish(design, soup);
    return status;
}

/* Binary STL has no signature, so one that is cut short is known only by the unit normal of its first triangle. */
static bool recognises(const char *bytes, size_t size) {
    static const double UNIT = 1e-3; /* how far its length may be from 1, as some writers round it */
    float n[3];
    if (!is_binary(bytes, size)) return sf_has_line(bytes, "solid", 2);
    if (declared_size(bytes) <= size && size - declared_size(bytes) < TRIANGLE_BYTES) return true;
    if (size < HEADER_BYTES + TRIANGLE_BYTES) return false;
    memcpy(n, bytes + HEADER_BYTES, sizeof n);
    return fabs(sf_norm((sf_vec3){n[0], n[1], n[2]}) - 1) < UNIT;
}

const sf_design_format sf_stl_design = {"stl", recognises, read_stl};
