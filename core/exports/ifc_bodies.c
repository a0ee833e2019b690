#include "core/exports/ifc_bodies.h"

#include <stdlib.h>

#include "core/base/vec.h"
#include "core/shapes/shapes.h"
#include "core/shapes/tube.h"

static const char SWEPT[] = "SweptSolid", TESSELLATED[] = "Tessellation";

static sf_ref add_flat_point(sf_p21_writer *file, double x, double y) {
    return sf_p21_add(file, "IFCCARTESIANPOINT((%f,%f))", x, y);
}

/* A profile's position is optional since IFC4, but readers still ask for it. */
static sf_ref add_flat_origin(sf_p21_writer *file) {
    return sf_p21_add(file, "IFCAXIS2PLACEMENT2D(%r,$)", add_flat_point(file, 0, 0));
}

static sf_ref add_disk(sf_p21_writer *file, double radius) {
    return sf_p21_add(file, "IFCCIRCLEPROFILEDEF(.AREA.,$,%r,%f)", add_flat_origin(file), radius);
}

static sf_ifc_body extrude(sf_p21_writer *file, sf_ref profile, sf_vec3 base, const sf_frame *frame, double depth) {
    sf_ref position = sf_p21_placement(file, base, frame), up = sf_p21_direction(file, (sf_vec3){0, 0, 1});
    return (sf_ifc_body){sf_p21_add(file, "IFCEXTRUDEDAREASOLID(%r,%r,%r,%f)", profile, position, up, depth), SWEPT};
}

/* Turns a profile, which lies across the ring, about the line x = -`reach`, so that it sets off along the ring's axis.
 */
static sf_ifc_body revolve(sf_p21_writer *file, sf_ref profile, const sf_ring *ring, double reach, double degrees) {
    sf_ref position = sf_p21_placement(file, ring->center, &ring->frame);
    sf_ref point = sf_p21_point(file, (sf_vec3){-reach, 0, 0});
    sf_ref axis = sf_p21_add(file, "IFCAXIS1PLACEMENT(%r,%r)", point, sf_p21_direction(file, (sf_vec3){0, -1, 0}));
    sf_ref solid =
        sf_p21_add(file, "IFCREVOLVEDAREASOLID(%r,%r,%r,%f)", profile, position, axis, degrees / 180 * SF_PI);
    return (sf_ifc_body){solid, SWEPT};
}

static sf_ifc_body add_cylinder(sf_p21_writer *file, const sf_shape *shape) {
    sf_ring start = sf_tube_end(shape, 0);
    return extrude(file, add_disk(file, start.radius), start.center, &start.frame,
                   sf_distance(shape->cylinder.start, shape->cylinder.end));
}

static sf_ifc_body add_cuboid(sf_p21_writer *file, const sf_shape *shape) {
    const sf_cuboid *box = &shape->cuboid;
    sf_ref profile = sf_p21_add(file, "IFCRECTANGLEPROFILEDEF(.AREA.,$,%r,%f,%f)", add_flat_origin(file), box->size[0],
                                box->size[1]);
    sf_vec3 base = sf_add_scaled(box->center, box->rotation.axis[2], -box->size[2] / 2);
    return extrude(file, profile, base, &box->rotation, box->size[2]);
}

static sf_ifc_body add_cone(sf_p21_writer *file, const sf_shape *shape) {
    const sf_cone *cone = &shape->cone;
    double length = sf_distance(cone->start, cone->end);
    sf_buffer corners = {0};
    sf_ref first = add_flat_point(file, 0, 0);
    sf_p21_item(file, &corners, "%r", first);
    if (cone->start_radius > 0) sf_p21_item(file, &corners, "%r", add_flat_point(file, cone->start_radius, 0));
    if (cone->end_radius > 0) sf_p21_item(file, &corners, "%r", add_flat_point(file, cone->end_radius, length));
    sf_p21_item(file, &corners, "%r,%r", add_flat_point(file, 0, length), first);
    sf_ref outline = sf_p21_add(file, "IFCPOLYLINE(%l)", &corners);
    free(corners.bytes);
    sf_frame along = sf_tube_end(shape, 0).frame;
    sf_ring section = {.center = cone->start, .frame = {{along.axis[1], along.axis[2], along.axis[0]}}};
    return revolve(file, sf_p21_add(file, "IFCARBITRARYCLOSEDPROFILEDEF(.AREA.,$,%r)", outline), &section, 0, 360);
}

static sf_ifc_body add_triangles(sf_p21_writer *file, const sf_shape *shape) {
    sf_arena arena = {0};
    sf_buffer list = {0};
    sf_mesh mesh;
    sf_ifc_body body = {0, TESSELLATED};
    if (sf_shape_ops_of(shape->type)->tessellate(&arena, shape, &mesh)) {
        for (size_t i = 0; i < mesh.vertex_count; i++) sf_p21_item(file, &list, "%v", mesh.positions[i]);
        sf_ref points = sf_p21_add(file, "IFCCARTESIANPOINTLIST3D(%l)", &list);
        for (size_t i = 0; i < mesh.triangle_count; i++) {
            const uint32_t *corner = mesh.triangles[i].corner;
            sf_p21_item(file, &list, "(%u,%u,%u)", corner[0] + UINT64_C(1), corner[1] + UINT64_C(1),
                        corner[2] + UINT64_C(1));
        }
        body.item = sf_p21_add(file, "IFCTRIANGULATEDFACESET(%r,$,$,%l,$)", points, &list);
    }
    free(list.bytes);
    sf_arena_release(&arena);
    return body;
}

/* A revolved profile may not cross its axis, as that of a torus thicker than its bend would. */
static sf_ifc_body add_torus(sf_p21_writer *file, const sf_shape *shape) {
    const sf_torus *bend = &shape->torus;
    if (bend->minor_radius > bend->major_radius) return add_triangles(file, shape);
    sf_ring start = sf_tube_end(shape, 0);
    return revolve(file, add_disk(file, start.radius), &start, bend->major_radius, bend->sweep_deg);
}

static sf_ifc_body add_sphere(sf_p21_writer *file, const sf_shape *shape) {
    sf_ref position = sf_p21_placement(file, shape->sphere.center, &SF_NO_MOTION.rotation);
    sf_ref ball = sf_p21_add(file, "IFCSPHERE(%r,%f)", position, shape->sphere.radius);
    return (sf_ifc_body){sf_p21_add(file, "IFCCSGSOLID(%r)", ball), "CSG"};
}

/* Adds a loop's vertices to `points`, and their numbers, which go on from `count`, to `numbers`. */
static void list_loop(sf_p21_writer *file, const sf_polygon *loop, sf_buffer *points, uint64_t *count,
                      sf_buffer *numbers) {
    for (size_t i = 0; i < loop->count; i++) {
        sf_p21_item(file, points, "%v", loop->vertices[i]);
        sf_p21_item(file, numbers, "%u", ++*count);
    }
}

static sf_ifc_body add_plane(sf_p21_writer *file, const sf_shape *shape) {
    const sf_plane *plane = &shape->plane;
    sf_buffer points = {0}, boundary = {0}, hole = {0}, holes = {0};
    uint64_t count = 0;
    list_loop(file, &plane->boundary, &points, &count, &boundary);
    for (size_t i = 0; i < plane->holes.count; i++) {
        list_loop(file, &plane->holes.items[i], &points, &count, &hole);
        sf_p21_item(file, &holes, "%l", &hole);
    }
    sf_ref list = sf_p21_add(file, "IFCCARTESIANPOINTLIST3D(%l)", &points);
    sf_ref face = plane->holes.count ? sf_p21_add(file, "IFCINDEXEDPOLYGONALFACEWITHVOIDS(%l,%l)", &boundary, &holes)
                                     : sf_p21_add(file, "IFCINDEXEDPOLYGONALFACE(%l)", &boundary);
    free(points.bytes);
    free(boundary.bytes);
    free(hole.bytes);
    free(holes.bytes);
    return (sf_ifc_body){sf_p21_add(file, "IFCPOLYGONALFACESET(%r,.F.,(%r),$)", list, face), TESSELLATED};
}

static sf_ifc_body (*const ADD_BODY[SF_SHAPE_TYPES])(sf_p21_writer *, const sf_shape *) = {
    [SF_PLANE] = add_plane, [SF_CYLINDER] = add_cylinder, [SF_SPHERE] = add_sphere,
    [SF_CONE] = add_cone,   [SF_TORUS] = add_torus,       [SF_CUBOID] = add_cuboid,
};

sf_ifc_body sf_ifc_add_body(sf_p21_writer *file, const sf_shape *shape) {
    return (ADD_BODY[shape->type] ? ADD_BODY[shape->type] : add_triangles)(file, shape);
}
