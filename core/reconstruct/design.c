#include "core/reconstruct/design.h"

#include "core/shapes/shapes.h"

enum {
    FACES = 6,
    /* A rigid part is linked to this many of its element's largest, and not to all: they may be thousands. */
    RIGID_LINKS = 8,
};

static sf_part face_of(const sf_cuboid *box, int face) {
    int across = face % 3, first = (face + 1) % 3, second = (face + 2) % 3;
    sf_vec3 normal = sf_normalize(sf_scale(box->rotation.axis[across], face < 3 ? 1 : -1));
    return (sf_part){.surface = {SF_PLANE, sf_add_scaled(box->center, normal, box->size[across] / 2), normal, {0}},
                     .zero = sf_normalize(sf_reject(box->rotation.axis[first], normal)),
                     .span = {-box->size[first] / 2, box->size[first] / 2},
                     .breadth = {-box->size[second] / 2, box->size[second] / 2}};
}

/* The rectangle follows the boundary's longest edge. */
static sf_part sheet_of(const sf_shape *shape, double margin, sf_arena *arena) {
    const sf_polygon *boundary = &shape->plane.boundary;
    sf_part part = sf_part_of(shape);
    double longest = margin;
    for (size_t i = 0; i < boundary->count; i++) {
        sf_vec3 edge =
            sf_reject(sf_sub(boundary->vertices[(i + 1) % boundary->count], boundary->vertices[i]), part.surface.axis);
        if (sf_norm(edge) > longest) longest = sf_norm(edge), part.zero = sf_normalize(edge);
    }
    sf_frame frame = sf_part_frame(&part);
    for (size_t i = 0; i < boundary->count; i++) {
        sf_vec3 q = sf_into_frame(&frame, sf_sub(boundary->vertices[i], part.surface.origin));
        part.span[0] = i ? fmin(part.span[0], q.x) : q.x, part.span[1] = i ? fmax(part.span[1], q.x) : q.x;
        part.breadth[0] = i ? fmin(part.breadth[0], q.y) : q.y, part.breadth[1] = i ? fmax(part.breadth[1], q.y) : q.y;
    }
    part.outline = sf_outline_new(arena, &shape->plane, &frame, margin);
    return part;
}

sf_status sf_design_shape(const sf_design *design, uint32_t shape, const sf_motion *motion, sf_shape *copy) {
    sf_status status = sf_shape_copy(&design->prior->shapes[shape], copy);
    sf_motion whole = sf_compose(motion, &design->placement);
    if (status == SF_OK) sf_shape_scale(copy, design->scale);
    if (status == SF_OK) sf_shape_move(copy, &whole);
    return status;
}

static sf_status add_parts(sf_design *design, uint32_t index, double margin) {
    sf_shape shape;
    sf_status status = sf_design_shape(design, index, &SF_NO_MOTION, &shape);
    sf_planned planned = {.shape = index, .element = (uint32_t)shape.element, .face = SF_WHOLE, .piece = SF_NONE};
    for (int face = 0; status == SF_OK && shape.type == SF_CUBOID && face < FACES; face++) {
        planned.part = face_of(&shape.cuboid, planned.face = face);
        design->parts[design->count++] = planned;
    }
    if (status == SF_OK && shape.type != SF_CUBOID) {
        planned.part = shape.type == SF_PLANE ? sheet_of(&shape, margin, &design->memory) : sf_part_of(&shape);
        design->parts[design->count++] = planned;
    }
    sf_shape_release(&shape);
    return design->memory.failed ? SF_NO_MEMORY : status;
}

static int by_element_and_size(const void *a, const void *b) {
    const sf_planned *first = a, *second = b;
    double areas[2] = {sf_part_area(&first->part), sf_part_area(&second->part)};
    if (first->element != second->element) return first->element < second->element ? -1 : 1;
    if (areas[0] != areas[1]) return areas[0] > areas[1] ? -1 : 1;
    return first->shape != second->shape ? (first->shape < second->shape ? -1 : 1) : first->face - second->face;
}

static void group_parts(sf_design *design) {
    qsort(design->parts, design->count, sizeof *design->parts, by_element_and_size);
    for (size_t i = 0; i < design->count; i++) design->first_part[design->parts[i].element + 1]++;
    for (size_t e = 0; e < design->prior->element_count; e++) design->first_part[e + 1] += design->first_part[e];
    for (size_t i = 0; i < design->count; i++) {
        sf_planned *planned = &design->parts[i];
        const uint32_t *first = &design->first_part[planned->element];
        planned->rigid = planned->face != SF_WHOLE ||
                         (first[1] - first[0] > 1 && !design->prior->elements[planned->element].pipework);
    }
}

/* A link is a part, ranked by the part that it leads from. */
static sf_status link_both(sf_ranking *links, uint32_t a, uint32_t b) {
    sf_status status = SF_PUSH(links, (sf_ranked){a, b});
    return status == SF_OK ? SF_PUSH(links, (sf_ranked){b, a}) : status;
}

static sf_status list_links(const sf_assembly *assembly, const sf_design *design, sf_ranking *links) {
    sf_arena arena = {0};
    sf_joints joints = {0};
    const sf_part **parts = sf_arena_alloc(&arena, design->count, sizeof(sf_part *));
    uint32_t *of_shape = sf_arena_alloc(&arena, design->prior->shape_count, sizeof *of_shape);
    for (uint32_t i = 0; !arena.failed && i < design->count; i++)
        parts[i] = &design->parts[i].part, of_shape[design->parts[i].shape] = i;
    sf_status status =
        arena.failed ? SF_NO_MEMORY : sf_find_joints(assembly->task, parts, design->count, assembly->noise, &joints);
    for (size_t j = 0; j < joints.count && status == SF_OK; j++)
        status = link_both(links, joints.items[j].part[0], joints.items[j].part[1]);
    for (size_t c = 0; c < design->prior->connection_count && status == SF_OK; c++) {
        const sf_connection *given = &design->prior->connections[c];
        if (sf_part_is_tube(parts[of_shape[given->a]]) == sf_part_is_tube(parts[of_shape[given->b]]))
            status = link_both(links, of_shape[given->a], of_shape[given->b]);
    }
    for (uint32_t i = 0; i < design->count; i++) {
        const uint32_t *first = &design->first_part[design->parts[i].element];
        bool loose = !design->parts[i].rigid && sf_part_is_tube(&design->parts[i].part);
        for (uint32_t k = first[0]; !loose && k < first[1] && k < first[0] + RIGID_LINKS && status == SF_OK; k++)
            status = SF_PUSH(links, (sf_ranked){i, k});
    }
    free(joints.items);
    sf_arena_release(&arena);
    return status;
}

static sf_status link_parts(const sf_assembly *assembly, sf_design *design) {
    sf_ranking links = {0};
    sf_status status = list_links(assembly, design, &links);
    SF_SORT(&links, sf_lowest_first);
    design->links = sf_arena_alloc(&design->memory, links.count, sizeof(uint32_t));
    for (size_t i = 0; design->links && i < links.count; i++) {
        design->links[i] = links.items[i].index;
        design->first_link[(size_t)links.items[i].key + 1]++;
    }
    for (size_t i = 0; i < design->count; i++) design->first_link[i + 1] += design->first_link[i];
    free(links.items);
    return design->links ? status : SF_NO_MEMORY;
}

sf_status sf_design_init(const sf_assembly *assembly, const sf_model *prior, const sf_limits *limits,
                         const sf_motion *transform, sf_design *design) {
    const sf_cloud *cloud = assembly->cloud;
    const sf_shape *first = prior->shapes;
    double scale = prior->units == SF_UNIT_UNKNOWN ? 1 : sf_unit_metres(prior->units) / sf_unit_metres(cloud->units);
    /* Links are found in float32, so near the prior's own first shape, wherever the cloud is. */
    sf_vec3 anchor =
        sf_scale(first->type == SF_CUBOID ? first->cuboid.center : sf_part_of(first).surface.origin, scale);
    *design = (sf_design){
        .prior = prior, .limits = *limits, .scale = scale, .placement = sf_translation(sf_scale(anchor, -1))};
    size_t count = prior->shape_count;
    for (size_t s = 0; s < prior->shape_count; s++) count += prior->shapes[s].type == SF_CUBOID ? FACES - 1 : 0;
    design->parts = sf_arena_alloc(&design->memory, count, sizeof *design->parts);
    design->first_part = sf_arena_zeroed(&design->memory, prior->element_count + 1, sizeof(uint32_t));
    design->first_link = sf_arena_zeroed(&design->memory, count + 1, sizeof(uint32_t));
    sf_status status = design->memory.failed ? SF_NO_MEMORY : SF_OK;
    for (uint32_t s = 0; s < prior->shape_count && status == SF_OK; s++)
        status = add_parts(design, s, 2 * SF_BAND * assembly->noise);
    if (status == SF_OK) group_parts(design);
    if (status == SF_OK) status = link_parts(assembly, design);
    sf_design_move(design, &(sf_motion){transform->rotation, sf_sub(sf_move(transform, anchor), cloud->origin)});
    return status;
}

void sf_design_move(sf_design *design, const sf_motion *motion) {
    for (size_t i = 0; i < design->count; i++) design->parts[i].part = sf_part_moved(&design->parts[i].part, motion);
    design->placement = sf_compose(motion, &design->placement);
}

size_t sf_design_refresh(sf_design *design, const sf_assembly *assembly) {
    size_t found = 0;
    for (size_t i = 0; i < design->count; i++) design->parts[i].piece = SF_NONE;
    for (size_t p = 0; p < assembly->pieces.count; p++) {
        const sf_piece *piece = &assembly->pieces.items[p];
        if (!piece->dead && piece->design != SF_NONE) design->parts[piece->design].piece = (int32_t)p, found++;
    }
    return found;
}

void sf_identify_piece(const sf_design *design, uint32_t index, sf_piece *piece) {
    piece->energy.topology = fmin(piece->energy.topology, 0); /* the design vouches for it */
    piece->design = (int32_t)index;
    piece->linked = design->first_link[index + 1] > design->first_link[index];
    piece->rigid = design->parts[index].rigid;
    piece->energy.prior = sf_prior_energy(&design->parts[index].part, &piece->part, &design->limits);
}

void sf_forget_piece(sf_piece *piece) {
    piece->design = SF_NONE;
    piece->energy.prior = 0;
    piece->stale |= piece->rigid;
    piece->rigid = piece->linked = false;
}

size_t sf_design_neighbours(const sf_design *design, uint32_t part, uint32_t neighbours[SF_MOST_NEIGHBOURS]) {
    size_t count = 0;
    for (size_t next = 0; next <= count; next++) {
        uint32_t from = next ? neighbours[next - 1] : part;
        for (uint32_t link = design->first_link[from];
             link < design->first_link[from + 1] && count < SF_MOST_NEIGHBOURS; link++) {
            size_t known = 0;
            while (known < count && neighbours[known] != design->links[link]) known++;
            if (known == count && design->links[link] != part) neighbours[count++] = design->links[link];
        }
    }
    return count;
}

/* More points pin a spine better, up to where errors of form take over. A bend's spine also moves with its size. */
static sf_match match_of(const sf_planned *planned, const sf_assembly *assembly) {
    static const double ENOUGH = 400, FEWEST = 10, OF_BENDS = 0.1;
    const sf_piece *piece = &assembly->pieces.items[planned->piece];
    double weight = fmin(fmax(piece->count, FEWEST), ENOUGH);
    return (sf_match){&planned->part, &piece->part, weight * (sf_part_is_bend(&piece->part) ? OF_BENDS : 1)};
}

static sf_motion motion_of(const sf_design *design, const sf_assembly *assembly, const sf_match *matches,
                           size_t count) {
    sf_motion motion = SF_NO_MOTION;
    sf_fit_motion(matches, count, (sf_motion_search){design->limits.max_shift, assembly->noise, true}, &motion);
    return motion;
}

bool sf_element_motion(const sf_design *design, const sf_assembly *assembly, uint32_t element, sf_motion *motion) {
    enum { MOST_MATCHES = 64 }; /* smaller parts would hardly move the fit */
    sf_match matches[MOST_MATCHES] = {0};
    size_t count = 0;
    for (uint32_t i = design->first_part[element]; i < design->first_part[element + 1] && count < MOST_MATCHES; i++)
        if (design->parts[i].piece != SF_NONE) matches[count++] = match_of(&design->parts[i], assembly);
    *motion = motion_of(design, assembly, matches, count);
    return count > 0;
}

sf_forecast sf_design_forecast(const sf_design *design, const sf_assembly *assembly, uint32_t part) {
    enum { MOST_WITNESSES = 4 }; /* a long run need not have moved as one */
    uint32_t near[SF_MOST_NEIGHBOURS + 1] = {part};
    sf_match matches[MOST_WITNESSES] = {0};
    sf_forecast forecast = {.growth = 0};
    for (size_t k = 0, count = sf_design_neighbours(design, part, near + 1) + 1;
         k < count && forecast.witnesses < MOST_WITNESSES; k++) {
        const sf_planned *planned = &design->parts[near[k]];
        if (planned->piece == SF_NONE) continue;
        sf_match match = matches[forecast.witnesses++] = match_of(planned, assembly);
        if (forecast.growth == 0 && !planned->rigid && sf_part_is_tube(match.built))
            forecast.growth = sf_part_radius(match.built) / sf_part_radius(match.design);
    }
    forecast.motion = motion_of(design, assembly, matches, forecast.witnesses);
    if (forecast.growth == 0) forecast.growth = 1;
    return forecast;
}
