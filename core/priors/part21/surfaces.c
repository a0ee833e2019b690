#include "core/priors/geometry/bound.h"
#include "core/priors/geometry/sheet.h"
#include "core/priors/part21/geometry.h"

/* Steps across a spline, each way. */
enum { PER_SPAN = 3, LEAST_STEPS = 24, MOST_STEPS = 240 };

static sf_surface read_elementary(const sf_reader *reader, sf_entity it) {
    sf_affine place = sf_read_placement(reader, it.first);
    double first = sf_number(reader, sf_attribute(it, 1)), second = sf_number_or(reader, sf_attribute(it, 2), 0);
    sf_surface surface = {SF_CYLINDER, place.translation, sf_normalize(place.rotation.axis[2]), {first, 0}};
    if (it.type == P21_SPHERICALSURFACE) surface.type = SF_SPHERE;
    if (it.type == P21_CONICALSURFACE) surface.type = SF_CONE, surface.size[1] = tan(second * reader->radians);
    /* Some exporters mark a torus's inner sheet by a negative major radius. */
    if (it.type == P21_TOROIDALSURFACE || it.type == P21_DEGENERATETOROIDALSURFACE)
        surface.type = SF_TORUS, surface.size[0] = second, surface.size[1] = fabs(first);
    return surface;
}

static sf_sheet sample_spline(const sf_reader *reader, sf_entity it) {
    sf_spline spline;
    if (!sf_read_spline(reader, it, &spline)) return (sf_sheet){0};
    sf_numbers u = sf_basis_samples(reader->work, &spline.rows, PER_SPAN, LEAST_STEPS, MOST_STEPS);
    sf_numbers v = sf_basis_samples(reader->work, &spline.columns, PER_SPAN, LEAST_STEPS, MOST_STEPS);
    sf_sheet sheet = {.rows = u.count, .columns = v.count};
    for (size_t i = 0; i < u.count * v.count; i++)
        SF_APPEND(reader->work, &sheet.points,
                  sf_spline_point(reader->work, &spline, u.items[i / v.count], v.items[i % v.count]));
    return sheet;
}

/* The outline's lowest and highest points along a direction. */
static void find_extremes(sf_polygons loops, sf_vec3 origin, sf_vec3 axis, double range[2]) {
    range[0] = INFINITY, range[1] = -INFINITY;
    for (size_t i = 0; i < loops.count; i++)
        for (size_t k = 0; k < loops.items[i].count; k++) {
            double value = sf_dot(sf_sub(loops.items[i].vertices[k], origin), axis);
            range[0] = fmin(range[0], value), range[1] = fmax(range[1], value);
        }
}

/* A swept curve. In IFC it is a profile, with a placement; the attribute after both is `*rest`. */
static sf_path read_generator(const sf_reader *reader, sf_entity it, sf_affine *place, sf_value *rest) {
    sf_value curve = reader->step ? it.first : sf_attribute(sf_follow(reader, it.first), 2);
    *place = reader->step ? SF_NO_MOTION : sf_read_placement(reader, sf_attribute(it, 1));
    *rest = sf_attribute(it, reader->step ? 1 : 2);
    sf_path path = sf_read_curve(reader, curve, (sf_stretch){0});
    for (size_t i = 0; i < path.count; i++) path.items[i].at = sf_move(place, path.items[i].at);
    return path;
}

static void add_extruded(const sf_reader *reader, sf_entity it, sf_polygons loops, sf_skin *planes, sf_body *body) {
    sf_affine place;
    sf_value rest;
    sf_path path = read_generator(reader, it, &place, &rest);
    sf_vec3 along = sf_normalize(sf_out_of_frame(&place.rotation, sf_read_direction(reader, rest, (sf_vec3){0, 0, 1})));
    if (path.count == 2) sf_skin_add_face(reader->work, planes, loops);
    if (path.count <= 2) return;
    double range[2];
    find_extremes(loops, path.items[0].at, along, range);
    sf_sheet sheet = {.rows = path.count, .columns = LEAST_STEPS + 1};
    for (size_t i = 0; i < sheet.rows * sheet.columns; i++) {
        sf_vec3 foot =
            sf_add(path.items[0].at, sf_reject(sf_sub(path.items[i / sheet.columns].at, path.items[0].at), along));
        double share = (double)(i % sheet.columns) / LEAST_STEPS;
        SF_APPEND(reader->work, &sheet.points, sf_add_scaled(foot, along, range[0] + share * (range[1] - range[0])));
    }
    sf_sheet_recover(reader->work, &sheet, loops, planes, body);
}

/* A line has no ends to sample between, and gives a cone or a plane. */
static void add_turned_line(sf_work *work, const sf_path *line, const sf_affine *pivot, sf_polygons loops,
                            sf_skin *planes, sf_body *body) {
    sf_vec3 axis = pivot->rotation.axis[2], start = sf_sub(line->items[0].at, pivot->translation);
    sf_vec3 run = sf_normalize(sf_sub(line->items[1].at, line->items[0].at)), arm = sf_reject(start, axis);
    if (fabs(sf_dot(run, axis)) < 1e-9) {
        sf_skin_add_face(work, planes, loops);
        return;
    }
    double spread = sf_norm(sf_reject(run, axis)) * (sf_dot(run, arm) < 0 ? -1 : 1);
    sf_surface cone = {SF_CONE, sf_sub(line->items[0].at, arm), axis, {sf_norm(arm), spread / sf_dot(run, axis)}};
    sf_body_add_face(work, body, &cone, loops);
}

static void add_revolved(const sf_reader *reader, sf_entity it, sf_polygons loops, sf_skin *planes, sf_body *body) {
    sf_affine place;
    sf_value rest;
    sf_path path = read_generator(reader, it, &place, &rest);
    sf_affine local = sf_read_placement(reader, rest), pivot = sf_compose(&place, &local);
    if (path.count == 2) add_turned_line(reader->work, &path, &pivot, loops, planes, body);
    if (path.count <= 2) return;
    sf_sheet sheet = {.rows = SF_CIRCLE_STEPS + 1, .columns = path.count};
    for (size_t row = 0; row < sheet.rows; row++) {
        sf_vec3 turn = sf_scale(pivot.rotation.axis[2], SF_TURN * (double)row / SF_CIRCLE_STEPS);
        for (size_t k = 0; k < path.count && sf_spend(reader->work, 50); k++)
            SF_APPEND(reader->work, &sheet.points,
                      sf_add(pivot.translation, sf_rotate(sf_sub(path.items[k].at, pivot.translation), turn)));
    }
    sf_sheet_recover(reader->work, &sheet, loops, planes, body);
}

void sf_read_surface(const sf_reader *reader, sf_value reference, sf_polygons loops, sf_skin *planes, sf_body *body) {
    sf_entity it = sf_follow_geometry(reader, reference);
    if (it.type == P21_RECTANGULARTRIMMEDSURFACE) it = sf_follow_geometry(reader, it.first);
    if (it.type == P21_PLANE) {
        sf_skin_add_face(reader->work, planes, loops);
    } else if (it.type >= P21_CYLINDRICALSURFACE && it.type <= P21_DEGENERATETOROIDALSURFACE) {
        sf_surface surface = read_elementary(reader, it);
        sf_body_add_face(reader->work, body, &surface, loops);
    } else if (sf_is_spline_surface(it.type)) {
        sf_sheet sheet = sample_spline(reader, it);
        sf_sheet_recover(reader->work, &sheet, loops, planes, body);
    } else if (it.type == P21_SURFACEOFLINEAREXTRUSION) {
        add_extruded(reader, it, loops, planes, body);
    } else if (it.type == P21_SURFACEOFREVOLUTION) {
        add_revolved(reader, it, loops, planes, body);
    } else {
        sf_unsupported(reader, it, "surface");
    }
}
