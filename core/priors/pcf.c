/* The Piping Component File of ISOGEN. A component is a keyword at the start of a line, and its attributes follow. It
 * gives centre lines and nominal bores, so only pipes, bends, tees and reducers have a known surface. */
#include "core/priors/design.h"
#include "core/priors/geometry/overlaps.h"
#include "core/priors/lines.h"
#include "core/shapes/nominal.h"

enum { MAX_PORTS = 4 };

/* Metres. Coordinates are rounded, so ends this close are one joint. */
static const double JOINT = 0.001;
/* Metres. A branch is set on a pipe whose centre line passes this close; both ends of that are rounded too. */
static const double ON_PIPE = 0.01;
/* The sine of the angle between a bend's chord and its tangent, below which rounding decides its plane. */
static const double STRAIGHT = 1e-4;

typedef struct {
    sf_vec3 at;
    double radius;
} port;

typedef struct {
    const char *line; /* of its keyword */
    const char *ids[2], *name;
    port ends[MAX_PORTS], branches[MAX_PORTS];
    size_t end_count, branch_count;
    sf_vec3 center;
    bool has_center, returns;
} component;

typedef struct {
    sf_design *design;
    double length_unit, bore_unit; /* metres */
    bool inch_bores;
    SF_WORK_LIST(component) components; /* one for each entry */
} pipeline;

static bool is_a(const component *it, const char *family) {
    size_t length = strlen(family);
    return strncasecmp(it->line, family, length) == 0 && (sf_ends_word(it->line[length]) || it->line[length] == '-');
}

static bool is_bend(const component *it) {
    return is_a(it, "ELBOW") || is_a(it, "BEND");
}

static bool is_branching(const component *it) {
    return is_a(it, "TEE") || is_a(it, "CROSS");
}

static bool is_pipework(const component *it) {
    return is_a(it, "PIPE") || is_a(it, "REDUCER") || is_bend(it) || is_branching(it);
}

/* The centre point is the corner where the two tangents meet, or for a return bend the middle of its outer tangent. */
static void add_bend(sf_work *work, const component *it, sf_body *body) {
    port from = it->ends[0], to = it->ends[1];
    sf_vec3 chord = sf_sub(to.at, from.at), in = sf_normalize(sf_sub(it->center, from.at)), axis = sf_cross(in, chord);
    if (!it->has_center || sf_norm(axis) < STRAIGHT * sf_norm(chord)) {
        sf_problem(work, "the bend has no CENTRE-POINT off its chord");
        return;
    }
    double half = it->returns ? SF_PI / 2 : atan2(sf_norm(axis), sf_dot(in, chord));
    axis = sf_normalize(axis);
    sf_vec3 pivot = sf_add_scaled(sf_add_scaled(from.at, chord, 0.5), sf_cross(axis, chord), 0.5 / tan(half));
    sf_body_add_bend(work, body, from.at, pivot, axis, 2 * half, fmax(from.radius, to.radius));
}

static void build(const sf_design *design, uint64_t key, sf_work *work, sf_body *body) {
    const component *it = &((const pipeline *)design->reader)->components.items[key];
    if (it->end_count >= 2 && is_bend(it))
        add_bend(work, it, body);
    else if (it->end_count >= 2)
        sf_body_add_straight(work, body, it->ends[0].at, it->ends[1].at, it->ends[0].radius, it->ends[1].radius);
    /* A branch that is set on a pipe has no run of its own. */
    for (size_t i = 0; i < it->branch_count && it->has_center && it->end_count >= 2; i++)
        sf_body_add_straight(work, body, it->center, it->branches[i].at, it->branches[i].radius,
                             it->branches[i].radius);
    if (body->count == 0) sf_problem(work, "it lacks two distinct end points with a bore");
}

/* A bore that is no standard size is taken as the outside diameter. */
static double radius_of(const pipeline *file, double bore) {
    double metres = bore * file->bore_unit;
    sf_nominal size =
        sf_nominal_of_bore(metres / sf_unit_metres(file->inch_bores ? SF_UNIT_IN : SF_UNIT_MM), file->inch_bores);
    return (size.dn ? size.outer_radius : metres / 2) / sf_unit_metres(file->design->units);
}

static bool take_place(const pipeline *file, const char **text, sf_vec3 *point) {
    bool read = sf_take_point(text, point);
    *point = sf_scale(*point, file->length_unit / sf_unit_metres(file->design->units));
    return read;
}

static bool take_port(const pipeline *file, const char *text, port *ports, size_t *count) {
    port it = {0};
    double bore = 0;
    if (!take_place(file, &text, &it.at)) return false;
    if (sf_take_number(&text, &bore)) it.radius = radius_of(file, bore);
    if (*count < MAX_PORTS) ports[(*count)++] = it;
    return true;
}

/* False if a point is malformed. */
static bool take_attribute(const pipeline *file, const char *text, component *it, bool *known) {
    sf_work *work = &file->design->work;
    double angle = 0;
    *known = true;
    if (sf_take_word(&text, "END-POINT")) return take_port(file, text, it->ends, &it->end_count);
    if (sf_take_word(&text, "BRANCH1-POINT") || sf_take_word(&text, "BRANCH2-POINT"))
        return take_port(file, text, it->branches, &it->branch_count);
    if (sf_take_word(&text, "CENTRE-POINT")) return it->has_center = take_place(file, &text, &it->center);
    if (sf_take_word(&text, "UNIQUE-COMPONENT-IDENTIFIER") || sf_take_word(&text, "UCI"))
        it->ids[0] = sf_rest_of_line(work, text);
    else if (sf_take_word(&text, "COMPONENT-IDENTIFIER"))
        it->ids[1] = sf_rest_of_line(work, text);
    else if (sf_take_word(&text, "TAG") || sf_take_word(&text, "NAME") ||
             (!it->name && sf_take_word(&text, "ITEM-DESCRIPTION")))
        it->name = sf_rest_of_line(work, text);
    else if (sf_take_word(&text, "ANGLE") && sf_take_number(&text, &angle))
        it->returns = angle == 18000; /* hundredths of a degree */
    else
        *known = false;
    return true;
}

static void finish(pipeline *file, const component *it) {
    sf_design *design = file->design;
    if (!it->line || it->end_count + it->branch_count == 0) return;
    bool marker = is_a(it, "WELD") || is_a(it, "GASKET") || (is_branching(it) && it->end_count == 0);
    sf_entry entry = {.element = {it->ids[0] ? it->ids[0] : it->ids[1], it->name,
                                  sf_text(&design->work, it->line, strcspn(it->line, " \t\r\n")), false},
                      .kind = is_pipework(it) ? SF_PIPEWORK : SF_RIGID,
                      .abstract = marker};
    if (!is_pipework(it)) entry.problem = "PCF gives no outer shape for this kind of component";
    if (marker) entry.problem = "it is a joint, and has no surface of its own";
    uint32_t index = sf_design_add_entry(design, entry);
    SF_APPEND(&design->work, &file->components, *it);
    if (!entry.problem) sf_design_add_instance(design, (sf_instance){index, index, false, SF_NO_MOTION});
}

static bool take_unit(const char *text, double *metres, bool *inches) {
    static const struct {
        const char *name;
        double metres;
    } UNITS[] = {{"MM", 0.001},
                 {"MM-HUNDREDTHS", 1e-5},
                 {"INCH", 0.0254},
                 {"INCH-SIXTEENTHS", 0.0254 / 16},
                 {"INCH-SIXTEENTH", 0.0254 / 16}};
    for (size_t i = 0; i < sizeof UNITS / sizeof *UNITS; i++)
        if (sf_take_word(&text, UNITS[i].name)) return *metres = UNITS[i].metres, *inches = *UNITS[i].name == 'I', true;
    return false;
}

static sf_status read_units(pipeline *file) {
    sf_design *design = file->design;
    bool inch_lengths = false;
    for (const char *line = design->bytes; *line; line = sf_next_line(line)) {
        const char *text = line;
        if ((sf_take_word(&text, "UNITS-CO-ORDS") && !take_unit(text, &file->length_unit, &inch_lengths)) ||
            (sf_take_word(&text, "UNITS-BORE") && !take_unit(text, &file->bore_unit, &file->inch_bores)))
            return sf_design_fail_at(design, line, "the unit must be MM, MM-HUNDREDTHS, INCH or INCH-SIXTEENTHS");
    }
    if (file->length_unit == 0 || file->bore_unit == 0)
        return sf_fail(design->task, SF_BAD_INPUT, "the PCF needs both UNITS-CO-ORDS and UNITS-BORE");
    design->units = inch_lengths ? SF_UNIT_IN : SF_UNIT_MM;
    return SF_OK;
}

typedef struct {
    sf_design *design;
    SF_WORK_LIST(sf_ball) places;
    sf_work_indices owners;
} joints;

static void link_owners(void *context, size_t a, size_t b) {
    joints *all = context;
    SF_APPEND(&all->design->work, &all->design->links, (sf_link){all->owners.items[a], all->owners.items[b]});
}

static void add_joint(joints *all, sf_vec3 at, uint32_t owner) {
    SF_APPEND(&all->design->work, &all->owners, owner);
    SF_APPEND(&all->design->work, &all->places, (sf_ball){at, JOINT / 2 / sf_unit_metres(all->design->units)});
}

typedef struct {
    const component *items;
    double slack;
    uint32_t *owners; /* of each component's branches */
} set_on_search;

static bool is_whole_pipe(const component *it) {
    return it->end_count >= 2 && is_a(it, "PIPE");
}

static void note_header(void *context, size_t a, size_t b) {
    const set_on_search *search = context;
    size_t branch = search->items[a].end_count == 0 ? a : b, pipe = a + b - branch;
    if (search->items[branch].end_count > 0 || search->items[pipe].end_count == 0) return;
    sf_vec3 start = search->items[pipe].ends[0].at, end = search->items[pipe].ends[1].at;
    sf_vec3 point = search->items[branch].center;
    if (sf_dot(sf_sub(point, start), sf_sub(point, end)) < 0 &&
        sf_norm(sf_reject(sf_sub(point, start), sf_normalize(sf_sub(end, start)))) < search->slack)
        search->owners[branch] = (uint32_t)pipe;
}

/* The port of a set-on branch or an olet counts as one of the pipe under it. NULL if the work is given up. */
static const uint32_t *find_branch_owners(const pipeline *file) {
    sf_work *work = &file->design->work;
    size_t count = file->components.count, set_on = 0;
    set_on_search search = {file->components.items, ON_PIPE / sf_unit_metres(file->design->units),
                            sf_take(work, count, sizeof(uint32_t))};
    sf_ball *balls = sf_take(work, count, sizeof *balls);
    for (uint32_t i = 0; balls && i < count; i++) {
        const component *it = &search.items[i];
        search.owners[i] = i;
        set_on += it->end_count == 0;
        balls[i] = is_whole_pipe(it) ? (sf_ball){sf_scale(sf_add(it->ends[0].at, it->ends[1].at), 0.5),
                                                 sf_distance(it->ends[0].at, it->ends[1].at) / 2}
                                     : (sf_ball){it->center, it->end_count == 0 ? 0 : -1};
    }
    if (set_on > 0) sf_overlapping_pairs(work, balls, count, note_header, &search);
    return balls ? search.owners : NULL;
}

/* Components join where their ports meet. */
static void link_components(const pipeline *file) {
    joints all = {.design = file->design};
    const component *items = file->components.items;
    const uint32_t *owners = find_branch_owners(file);
    for (uint32_t i = 0; owners && i < file->components.count; i++) {
        for (size_t k = 0; k < items[i].end_count; k++) add_joint(&all, items[i].ends[k].at, i);
        for (size_t k = 0; k < items[i].branch_count; k++) add_joint(&all, items[i].branches[k].at, owners[i]);
    }
    sf_overlapping_pairs(&file->design->work, all.places.items, all.places.count, link_owners, &all);
}

static sf_status read_pcf(sf_design *design) {
    pipeline *file = design->reader = sf_take(&design->work, 1, sizeof *file);
    if (!file) return SF_NO_MEMORY;
    file->design = design;
    design->build = build;
    sf_status status = sf_design_check_text(design);
    if (status == SF_OK) status = read_units(file);
    component it = {0};
    for (const char *line = design->bytes; *line && status == SF_OK; line = sf_next_line(line)) {
        bool known;
        if (!take_attribute(file, line, &it, &known))
            status = sf_design_fail_at(design, line, "a point needs three numbers");
        if (known || sf_ends_word(*line)) continue;
        finish(file, &it);
        it = (component){.line = line};
    }
    finish(file, &it);
    link_components(file);
    return status;
}

static bool recognises(const char *bytes, size_t size) {
    enum { HEADER_LINES = 40 };
    (void)size;
    return sf_has_line(bytes, "ISOGEN-FILES", HEADER_LINES) || sf_has_line(bytes, "UNITS-BORE", HEADER_LINES) ||
           sf_has_line(bytes, "UNITS-CO-ORDS", HEADER_LINES);
}

const sf_design_format sf_pcf_design = {"pcf", recognises, read_pcf};
