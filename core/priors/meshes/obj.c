/* Wavefront OBJ: its polygons, by object or else by group. It has no units. */
#include "core/priors/lines.h"
#include "core/priors/meshes/soup.h"

/* A backslash at the end of a line continues it. */
static const char *skip_gap(const char *text) {
    text = sf_skip_spaces(text);
    while (*text == '\\' && sf_ends_word(text[1])) text = sf_skip_spaces(sf_next_line(text));
    return text;
}

/* A corner is a vertex's number, from 1 or back from the last, perhaps with others after a slash. */
static bool take_face(sf_work *work, const char **text, sf_skin *mesh) {
    size_t first = mesh->edges.count;
    double count = (double)mesh->points.count, number = 0;
    for (*text = skip_gap(*text); !sf_ends_word(**text) && **text != '#'; *text = skip_gap(*text)) {
        const char *end = sf_read_number(*text, &number);
        if (!end || fabs(number) < 1 || fabs(number) > count) return false;
        SF_APPEND(work, &mesh->edges,
                  (sf_edge){(uint32_t)(number > 0 ? number - 1 : count + number), 0, mesh->face_count});
        for (*text = end; !sf_ends_word(**text);) ++*text;
    }
    for (size_t i = first; i < mesh->edges.count; i++)
        mesh->edges.items[i].to = mesh->edges.items[i + 1 < mesh->edges.count ? i + 1 : first].from;
    mesh->face_count++;
    return true;
}

static sf_status read_obj(sf_design *design) {
    sf_work *work = &design->work;
    sf_soup *soup = sf_soup_new(design);
    if (!soup) return SF_NO_MEMORY;
    bool has_objects = false;
    for (const char *line = design->bytes; *line && !work->stopped; line = sf_next_line(line)) {
        sf_vec3 point;
        if (sf_take_word(&line, "v")) {
            if (!sf_take_point(&line, &point)) return sf_design_fail_at(design, line, "a vertex needs three numbers");
            SF_APPEND(work, &soup->mesh.points, point);
        } else if (sf_take_word(&line, "f")) {
            if (!take_face(work, &line, &soup->mesh))
                return sf_design_fail_at(design, line, "a face names a vertex that no line above gives");
        } else if (sf_take_word(&line, "o")) {
            sf_soup_begin_group(design, soup, sf_rest_of_line(work, line));
            has_objects = true;
        } else if (!has_objects && sf_take_word(&line, "g")) {
            sf_soup_begin_group(design, soup, sf_rest_of_line(work, line));
        }
    }
    sf_soup_finish(design, soup);
    return sf_design_check_text(design);
}

static bool recognises(const char *bytes, size_t size) {
    enum { HEADER_LINES = 1000 };
    (void)size;
    return sf_has_line(bytes, "v", HEADER_LINES);
}

const sf_design_format sf_obj_design = {"obj", recognises, read_obj};
