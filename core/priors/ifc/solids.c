/* The items of a body: sweeps, primitives, and what is cut out of them. */
#include "core/priors/geometry/cut.h"
#include "core/priors/ifc/ifc.h"

static const sf_vec3 X = {1, 0, 0}, Z = {0, 0, 1};

/* Exporters agree on a curve's parameters only where the curve is one piece, and even for a polyline some write 0 and 1
 * for the whole. */
static sf_path read_directrix(const sf_reader *reader, sf_value curve, sf_value start) {
    sf_entity_type type = sf_follow(reader, curve).type;
    sf_stretch stretch = {{.has_parameter = true, .parameter = sf_number_or(reader, start, NAN)},
                          {.has_parameter = true, .parameter = sf_number_or(reader, sf_next(start), NAN)},
                          false};
    double from = stretch.from.parameter, to = stretch.to.parameter;
    bool plain = type == P21_LINE || type == P21_CIRCLE || type == P21_ELLIPSE || sf_is_spline_curve(type) ||
                 (type == P21_POLYLINE && !(from == 0 && to == 1));
    return sf_read_curve(reader, curve, plain && !isnan(from + to) ? stretch : (sf_stretch){0});
}

static void add_swept_disk(const sf_reader *reader, sf_entity it, sf_body *body) {
    sf_path path = read_directrix(reader, it.first, sf_attribute(it, 3));
    double fillet = sf_number_or(reader, sf_attribute(it, 5), 0);
    if (fillet > 0) path = sf_path_rounded(reader->work, &path, fillet);
    sf_profile disk = sf_round_profile(reader->work, sf_number(reader, sf_attribute(it, 1)),
                                       sf_number_or(reader, sf_attribute(it, 2), 0));
    sf_sweep(reader->work, &disk, &path, X, body);
}

/* The normal of the surface that a path sets out on, which the profile's x axis follows. */
static sf_vec3 reference_of(const sf_reader *reader, sf_value reference, const sf_path *path) {
    sf_entity surface = sf_follow(reader, reference);
    if (surface.type == P21_PLANE) return sf_read_placement(reader, surface.first).rotation.axis[2];
    if (surface.type != P21_SURFACEOFLINEAREXTRUSION) {
        sf_unsupported(reader, surface, "reference surface");
        return X;
    }
    sf_affine place = sf_read_placement(reader, sf_attribute(surface, 1));
    return sf_cross(sf_path_heading(path),
                    sf_out_of_frame(&place.rotation, sf_read_direction(reader, sf_attribute(surface, 2), Z)));
}

static void sweep_profile(const sf_reader *reader, sf_entity it, sf_value area, sf_body *body) {
    sf_profile first = sf_ifc_profile(reader, area);
    sf_value third = sf_attribute(it, 2), fourth = sf_next(third);
    bool tapered = it.type == P21_EXTRUDEDAREASOLIDTAPERED || it.type == P21_REVOLVEDAREASOLIDTAPERED;
    sf_profile last = tapered ? sf_ifc_profile(reader, sf_next(fourth)) : first;
    if (it.type == P21_EXTRUDEDAREASOLID || it.type == P21_EXTRUDEDAREASOLIDTAPERED) {
        sf_extrude(reader->work, &first, &last,
                   sf_scale(sf_read_direction(reader, third, Z), sf_number(reader, fourth)), body);
    } else if (it.type == P21_REVOLVEDAREASOLID || it.type == P21_REVOLVEDAREASOLIDTAPERED) {
        sf_affine pivot = sf_read_placement(reader, third);
        sf_revolve(reader->work, &first, &last, pivot.translation, sf_normalize(pivot.rotation.axis[2]),
                   sf_number(reader, fourth) * reader->radians, body);
    } else {
        sf_path path = read_directrix(reader, third, fourth);
        if (path.count < 2) return;
        sf_value guide = sf_attribute(it, 5);
        sf_sweep(reader->work, &first, &path,
                 it.type == P21_FIXEDREFERENCESWEPTAREASOLID ? sf_read_direction(reader, guide, X)
                                                             : reference_of(reader, guide, &path),
                 body);
    }
}

static void add_swept_area(const sf_reader *reader, sf_entity it, sf_body *body) {
    sf_entity area = sf_follow(reader, it.first);
    sf_affine place = sf_read_placement(reader, sf_attribute(it, 1));
    sf_body local = {0};
    if (area.type != P21_COMPOSITEPROFILEDEF)
        sweep_profile(reader, it, it.first, &local);
    else
        SF_EACH(member, sf_attribute(area, 2)) sweep_profile(reader, it, member, &local);
    sf_body_place(reader->work, body, &local, &place);
}

/* A block and a pyramid stand on the rectangle from the origin to (x, y). */
static void add_box(sf_work *work, sf_vec3 size, bool pointed, sf_body *body) {
    sf_vec3 base[] = {{0, 0, 0}, {size.x, 0, 0}, {size.x, size.y, 0}, {0, size.y, 0}}, top[4];
    for (int k = 0; k < 4; k++) top[k] = pointed ? sf_scale(base[2], 0.5) : base[k];
    sf_profile first = {.loops = {&(sf_polygon){base, 4}, 1, 1}}, last = {.loops = {&(sf_polygon){top, 4}, 1, 1}};
    sf_extrude(work, &first, &last, sf_scale(Z, size.z), body);
}

static void add_primitive(const sf_reader *reader, sf_entity it, sf_body *body) {
    sf_work *work = reader->work;
    sf_affine place = sf_read_placement(reader, it.first);
    sf_vec3 size = {sf_number(reader, sf_attribute(it, 1)), sf_number_or(reader, sf_attribute(it, 2), 0),
                    sf_number_or(reader, sf_attribute(it, 3), 0)};
    sf_body local = {0};
    if (it.type == P21_SPHERE) {
        sf_body_add(work, &local, (sf_piece){.shape = {.type = SF_SPHERE, .sphere = {.radius = size.x}}});
    } else if (it.type == P21_RIGHTCIRCULARCYLINDER) {
        sf_profile disk = sf_round_profile(work, size.y, 0);
        sf_extrude(work, &disk, &disk, sf_scale(Z, size.x), &local);
    } else if (it.type == P21_RIGHTCIRCULARCONE) {
        sf_body_add_straight(work, &local, (sf_vec3){0}, sf_scale(Z, size.x), size.y, 0);
    } else {
        add_box(work, size, it.type == P21_RECTANGULARPYRAMID, &local);
    }
    sf_body_place(work, body, &local, &place);
}

/* The sides of a prism. Where its outline is concave, only those that have all of it behind them. */
static void add_prism(const sf_reader *reader, sf_entity it, sf_convex *tool) {
    sf_affine place = sf_read_placement(reader, sf_attribute(it, 2));
    sf_path path = sf_read_curve(reader, sf_attribute(it, 3), (sf_stretch){0});
    sf_polygon outline = sf_path_loop(reader->work, &path);
    sf_vec3 area = sf_polygon_area(outline);
    for (size_t i = 0; i < outline.count && sf_spend(reader->work, 3 * outline.count); i++) {
        sf_vec3 corner = outline.vertices[i];
        sf_vec3 out = sf_normalize(sf_cross(sf_sub(outline.vertices[(i + 1) % outline.count], corner), area));
        bool outer = fabs(out.z) < 0.5;
        for (size_t k = 0; k < outline.count; k++)
            outer &= sf_dot(sf_sub(outline.vertices[k], corner), out) < 1e-6 * sqrt(sf_norm(area));
        if (outer)
            SF_APPEND(reader->work, tool,
                      (sf_half_space){sf_move(&place, corner), sf_out_of_frame(&place.rotation, out), false});
    }
}

/* The flag is true where the plane's normal points away from the half-space. */
static void cut_half_space(const sf_reader *reader, sf_entity it, sf_body *body) {
    sf_entity surface = sf_follow(reader, it.first);
    if (surface.type != P21_PLANE) {
        sf_unsupported(reader, surface, "cutting surface");
        return;
    }
    sf_affine place = sf_read_placement(reader, surface.first);
    sf_convex tool = {0};
    double sense = sf_value_is(sf_attribute(it, 1), "F") ? -1 : 1;
    SF_APPEND(reader->work, &tool, (sf_half_space){place.translation, sf_scale(place.rotation.axis[2], sense), false});
    if (it.type == P21_POLYGONALBOUNDEDHALFSPACE) add_prism(reader, it, &tool);
    sf_body_cut(reader->work, body, &tool);
}

/* A union keeps the faces of both, hidden ones too, and an intersection those of the first. */
static void apply(const sf_reader *reader, sf_entity result, sf_body *body) {
    sf_entity second = sf_follow(reader, sf_attribute(result, 2));
    sf_body tool = {0};
    if (sf_value_is(result.first, "UNION")) {
        sf_ifc_solid(reader, second, body);
    } else if (!sf_value_is(result.first, "DIFFERENCE")) {
        sf_problem(reader->work, "an intersection of solids was taken as its first solid");
    } else if (second.type >= P21_HALFSPACESOLID && second.type <= P21_POLYGONALBOUNDEDHALFSPACE) {
        cut_half_space(reader, second, body);
    } else {
        sf_ifc_solid(reader, second, &tool);
        sf_body_subtract(reader->work, body, &tool);
    }
}

/* A plate with a hundred holes is a hundred results, each the first operand of the next, so that chain is no nesting.
 */
static void add_boolean(const sf_reader *reader, sf_entity it, sf_body *body) {
    SF_WORK_LIST(sf_entity) results = {0};
    sf_body solid = {0};
    while ((it.type == P21_BOOLEANRESULT || it.type == P21_BOOLEANCLIPPINGRESULT) &&
           results.count <= reader->file->count) {
        SF_APPEND(reader->work, &results, it);
        it = sf_follow(reader, sf_attribute(it, 1));
    }
    if (results.count > reader->file->count) {
        sf_problem(reader->work, "its references form a cycle");
        return;
    }
    sf_ifc_solid(reader, it, &solid);
    for (size_t i = results.count; i-- > 0;) apply(reader, results.items[i], &solid);
    sf_body_place(reader->work, body, &solid, &SF_NO_MOTION);
}

void sf_ifc_solid(const sf_reader *reader, sf_entity item, sf_body *body) {
    if (!sf_enter(reader->work)) return;
    if (item.type == P21_SWEPTDISKSOLID || item.type == P21_SWEPTDISKSOLIDPOLYGONAL)
        add_swept_disk(reader, item, body);
    else if (item.type >= P21_EXTRUDEDAREASOLID && item.type <= P21_FIXEDREFERENCESWEPTAREASOLID)
        add_swept_area(reader, item, body);
    else if (item.type >= P21_BLOCK && item.type <= P21_SPHERE)
        add_primitive(reader, item, body);
    else if (item.type == P21_CSGSOLID)
        sf_ifc_solid(reader, sf_follow(reader, item.first), body);
    else if (item.type == P21_BOOLEANRESULT || item.type == P21_BOOLEANCLIPPINGRESULT)
        add_boolean(reader, item, body);
    else if (!sf_read_faces(reader, item, body))
        sf_unsupported(reader, item, "solid");
    sf_leave(reader->work);
}
