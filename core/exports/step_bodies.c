#include "core/exports/step_bodies.h"

#include <stdlib.h>

#include "core/base/vec.h"
#include "core/shapes/tube.h"

/* A body in the making: each list is emptied into an item of the one before. */
typedef struct {
    sf_p21_writer *file;
    sf_buffer faces, bounds, edges;
} body;

typedef struct {
    sf_vec3 at;
    sf_ref point, vertex;
} corner;

static corner add_corner(body *self, sf_vec3 at) {
    sf_ref point = sf_p21_point(self->file, at);
    return (corner){at, point, sf_p21_add(self->file, "VERTEX_POINT('',%r)", point)};
}

static sf_ref add_edge(body *self, const corner *from, const corner *to, sf_ref curve) {
    return sf_p21_add(self->file, "EDGE_CURVE('',%r,%r,%r,.T.)", from->vertex, to->vertex, curve);
}

static sf_ref add_line(body *self, const corner *from, const corner *to) {
    sf_ref direction = sf_p21_direction(self->file, sf_normalize(sf_sub(to->at, from->at)));
    sf_ref vector = sf_p21_add(self->file, "VECTOR('',%r,1.)", direction);
    return add_edge(self, from, to, sf_p21_add(self->file, "LINE('',%r,%r)", from->point, vector));
}

/* Counter-clockwise about the placement's axis. */
static sf_ref add_arc(body *self, const corner *from, const corner *to, sf_ref placement, double radius) {
    return add_edge(self, from, to, sf_p21_add(self->file, "CIRCLE('',%r,%f)", placement, radius));
}

/* Continues a loop, which has its face on the left. An edge of 0 is skipped. */
static void follow(body *self, sf_ref edge, bool forward) {
    if (!edge) return;
    sf_p21_item(self->file, &self->edges, "%r", sf_p21_add(self->file, "ORIENTED_EDGE('',*,*,%r,%b)", edge, forward));
}

/* A face's first loop is its outer one. */
static void close_loop(body *self) {
    sf_ref loop = sf_p21_add(self->file, "EDGE_LOOP('',%l)", &self->edges);
    const char *kind = self->bounds.size ? "FACE_BOUND" : "FACE_OUTER_BOUND";
    sf_p21_item(self->file, &self->bounds, "%r", sf_p21_add(self->file, "%s('',%r,.T.)", kind, loop));
}

static void close_face(body *self, const char *name, sf_ref surface, bool same_sense) {
    if (self->edges.size) close_loop(self);
    sf_ref face = sf_p21_add(self->file, "ADVANCED_FACE('%s',%l,%r,%b)", name, &self->bounds, surface, same_sense);
    sf_p21_item(self->file, &self->faces, "%r", face);
}

static void close_flat_face(body *self, const char *name, sf_ref placement, bool same_sense) {
    close_face(self, name, sf_p21_add(self->file, "PLANE('',%r)", placement), same_sense);
}

/* ---- Planes, cuboids and spheres ---- */

static void add_polygon(body *self, const sf_polygon *polygon) {
    corner first = add_corner(self, polygon->vertices[0]), from = first;
    for (size_t i = 1; i <= polygon->count; i++) {
        corner to = i < polygon->count ? add_corner(self, polygon->vertices[i]) : first;
        follow(self, add_line(self, &from, &to), true);
        from = to;
    }
    close_loop(self);
}

static void add_plane(body *self, const sf_shape *shape) {
    const sf_plane *plane = &shape->plane;
    sf_frame frame = sf_frame_about(plane->normal);
    add_polygon(self, &plane->boundary);
    for (size_t i = 0; i < plane->holes.count; i++) add_polygon(self, &plane->holes.items[i]);
    close_flat_face(self, "", sf_p21_placement(self->file, plane->center, &frame), true);
}

/* Bit k of a corner's number is set on the far side of axis k. */
static void add_cuboid(body *self, const sf_shape *shape) {
    const sf_cuboid *box = &shape->cuboid;
    const sf_vec3 *axis = box->rotation.axis;
    corner corners[8];
    sf_ref edges[8][3] = {{0}}; /* from a corner, along an axis */
    for (int i = 0; i < 8; i++) {
        sf_vec3 at = box->center;
        for (int k = 0; k < 3; k++) at = sf_add_scaled(at, axis[k], box->size[k] * ((i >> k & 1) - 0.5));
        corners[i] = add_corner(self, at);
        for (int k = 0; k < 3; k++)
            if (i >> k & 1) edges[i - (1 << k)][k] = add_line(self, &corners[i - (1 << k)], &corners[i]);
    }
    for (int face = 0; face < 6; face++) {
        int w = face % 3, far = face / 3, u = (w + 2 - far) % 3, v = (w + 1 + far) % 3, first = far << w;
        follow(self, edges[first][u], true);
        follow(self, edges[first + (1 << u)][v], true);
        follow(self, edges[first + (1 << v)][u], false);
        follow(self, edges[first][v], false);
        sf_frame frame = {{axis[u], axis[v], sf_cross(axis[u], axis[v])}};
        close_flat_face(self, "", sf_p21_placement(self->file, corners[first].at, &frame), true);
    }
}

/* The face of a whole surface is bounded by a single point. */
static void close_whole_face(body *self, sf_ref surface, sf_vec3 pole) {
    sf_ref loop = sf_p21_add(self->file, "VERTEX_LOOP('',%r)", add_corner(self, pole).vertex);
    sf_p21_item(self->file, &self->bounds, "%r", sf_p21_add(self->file, "FACE_BOUND('',%r,.T.)", loop));
    close_face(self, "", surface, true);
}

static void add_sphere(body *self, const sf_shape *shape) {
    const sf_sphere *ball = &shape->sphere;
    sf_ref placement = sf_p21_placement(self->file, ball->center, &SF_NO_MOTION.rotation);
    close_whole_face(self, sf_p21_add(self->file, "SPHERICAL_SURFACE('',%r,%f)", placement, ball->radius),
                     sf_sub(ball->center, (sf_vec3){0, 0, ball->radius}));
}

/* ---- Tubes: a wall that is cut open along a seam, between two rims ---- */

typedef struct {
    corner on_seam;
    sf_ref placement, circle; /* no circle at a cone's tip */
} rim;

static rim add_rim(body *self, const sf_ring *ring) {
    rim made = {.on_seam = add_corner(self, sf_add_scaled(ring->center, ring->frame.axis[0], ring->radius))};
    if (ring->radius <= 0) return made;
    made.placement = sf_p21_placement(self->file, ring->center, &ring->frame);
    made.circle = add_arc(self, &made.on_seam, &made.on_seam, made.placement, ring->radius);
    return made;
}

static void close_tube(body *self, const rim rims[2], sf_ref seam, sf_ref wall) {
    follow(self, rims[0].circle, true);
    follow(self, seam, true);
    follow(self, rims[1].circle, false);
    follow(self, seam, false);
    close_face(self, "", wall, true);
    for (int end = 0; end < 2 && rims[0].circle != rims[1].circle; end++) {
        if (!rims[end].circle) continue;
        follow(self, rims[end].circle, end);
        close_flat_face(self, SF_LID_NAME, rims[end].placement, end);
    }
}

/* A conical surface must widen along its axis. */
static void add_straight(body *self, const sf_shape *shape) {
    sf_ring rings[2] = {sf_tube_end(shape, 0), sf_tube_end(shape, 1)};
    if (rings[0].radius > rings[1].radius) {
        sf_cone reversed = {rings[1].center, rings[0].center, rings[1].radius, rings[0].radius};
        for (int end = 0; end < 2; end++) rings[end] = sf_cone_ring(&reversed, end);
    }
    rim rims[2];
    for (int end = 0; end < 2; end++) rims[end] = add_rim(self, &rings[end]);
    double half_angle = asin(-rings[1].lean);
    sf_ref wall =
        half_angle > 0
            ? sf_p21_add(self->file, "CONICAL_SURFACE('',%r,%f,%f)", rims[1].placement, rings[1].radius, half_angle)
            : sf_p21_add(self->file, "CYLINDRICAL_SURFACE('',%r,%f)", rims[1].placement, rings[1].radius);
    close_tube(self, rims, add_line(self, &rims[0].on_seam, &rims[1].on_seam), wall);
}

/* A torus that is thicker than its bend ends at two poles on its axis, like an apple or a slice of one. */
static void add_apple(body *self, const sf_shape *shape, sf_ref placement) {
    const sf_torus *torus = &shape->torus;
    double major = torus->major_radius, minor = torus->minor_radius, height = sqrt(minor * minor - major * major);
    sf_ref wall = sf_p21_add(self->file, "DEGENERATE_TOROIDAL_SURFACE('',%r,%f,%f,.T.)", placement, major, minor);
    corner top = add_corner(self, sf_add_scaled(torus->center, torus->axis, height));
    corner bottom = add_corner(self, sf_add_scaled(torus->center, torus->axis, -height));
    int cuts = torus->sweep_deg < 360 ? 2 : 1;
    sf_ref planes[2], arcs[2];
    for (int end = 0; end < cuts; end++) {
        sf_ring ring = sf_tube_end(shape, end);
        planes[end] = sf_p21_placement(self->file, ring.center, &ring.frame);
        arcs[end] = add_arc(self, &top, &bottom, planes[end], minor);
    }
    follow(self, arcs[0], true);
    follow(self, arcs[cuts - 1], false);
    close_face(self, "", wall, true);
    if (cuts == 1) return;
    sf_ref core = add_line(self, &bottom, &top);
    for (int end = 0; end < 2; end++) {
        follow(self, arcs[end], end);
        follow(self, core, end);
        close_flat_face(self, SF_LID_NAME, planes[end], end);
    }
}

static void add_torus(body *self, const sf_shape *shape) {
    const sf_torus *torus = &shape->torus;
    sf_ring start = sf_tube_end(shape, 0), end = sf_tube_end(shape, 1);
    sf_frame frame = {{start.frame.axis[0], start.frame.axis[2], torus->axis}};
    sf_ref placement = sf_p21_placement(self->file, torus->center, &frame);
    double major = torus->major_radius, minor = torus->minor_radius;
    if (minor > major) {
        add_apple(self, shape, placement);
        return;
    }
    rim rims[2] = {add_rim(self, &start)};
    rims[1] = torus->sweep_deg < 360 ? add_rim(self, &end) : rims[0];
    sf_ref seam = add_arc(self, &rims[0].on_seam, &rims[1].on_seam, placement, major + minor);
    close_tube(self, rims, seam, sf_p21_add(self->file, "TOROIDAL_SURFACE('',%r,%f,%f)", placement, major, minor));
}

static void (*const ADD_FACES[SF_SHAPE_TYPES])(body *, const sf_shape *) = {
    [SF_PLANE] = add_plane,   [SF_CYLINDER] = add_straight, [SF_SPHERE] = add_sphere,
    [SF_CONE] = add_straight, [SF_TORUS] = add_torus,       [SF_CUBOID] = add_cuboid,
};

sf_step_kind sf_step_kind_of(const sf_shape *shape) {
    return !ADD_FACES[shape->type] ? SF_STEP_FACETS : shape->type == SF_PLANE ? SF_STEP_SHEET : SF_STEP_SOLID;
}

sf_ref sf_step_body(sf_p21_writer *file, const sf_shape *shape) {
    if (sf_step_kind_of(shape) == SF_STEP_FACETS) return sf_step_facets(file, shape);
    body self = {.file = file};
    ADD_FACES[shape->type](&self, shape);
    bool sheet = sf_step_kind_of(shape) == SF_STEP_SHEET;
    sf_ref shell = sf_p21_add(file, sheet ? "OPEN_SHELL('',%l)" : "CLOSED_SHELL('',%l)", &self.faces);
    free(self.faces.bytes);
    free(self.bounds.bytes);
    free(self.edges.bytes);
    return sf_p21_add(file, sheet ? "SHELL_BASED_SURFACE_MODEL(%t,(%r))" : "MANIFOLD_SOLID_BREP(%t,%r)", shape->id,
                      shell);
}
