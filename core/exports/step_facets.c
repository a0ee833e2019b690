/* A mesh repeats a vertex at each crease, where a solid's faces must share one point, so the vertices are welded. */
#include <stdlib.h>

#include "core/base/vec.h"
#include "core/exports/step_bodies.h"
#include "core/shapes/shapes.h"

/* Millimetres. Far above the rounding at a seam, and far below the accuracy that the file declares. */
static const double WELD = 1e-6;

typedef struct {
    double cell[3];
    uint32_t vertex;
} place;

static int by_cell(const void *left, const void *right) {
    const double *a = ((const place *)left)->cell, *b = ((const place *)right)->cell;
    int axis = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
    return (a[axis] > b[axis]) - (a[axis] < b[axis]);
}

/* Returns each vertex's point, or NULL. */
static sf_ref *add_points(sf_p21_writer *file, sf_arena *arena, const sf_mesh *mesh) {
    place *places = sf_arena_alloc(arena, mesh->vertex_count, sizeof *places);
    sf_ref *points = sf_arena_alloc(arena, mesh->vertex_count, sizeof *points), latest = 0;
    if (arena->failed) return NULL;
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        sf_vec3 at = sf_scale(mesh->positions[i], 1 / WELD);
        places[i] = (place){{round(at.x), round(at.y), round(at.z)}, i};
    }
    qsort(places, mesh->vertex_count, sizeof *places, by_cell);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        if (i == 0 || by_cell(&places[i - 1], &places[i]) != 0)
            latest = sf_p21_point(file, mesh->positions[places[i].vertex]);
        points[places[i].vertex] = latest;
    }
    return points;
}

static void add_face(sf_p21_writer *file, const sf_mesh *mesh, const sf_ref *points, const uint32_t corner[3],
                     sf_buffer *faces) {
    sf_ref a = points[corner[0]], b = points[corner[1]], c = points[corner[2]];
    if (a == b || b == c || c == a) return;
    sf_vec3 origin = mesh->positions[corner[0]];
    sf_vec3 area = sf_cross(sf_sub(mesh->positions[corner[1]], origin), sf_sub(mesh->positions[corner[2]], origin));
    sf_frame frame = sf_frame_about(sf_normalize(area));
    sf_ref plane = sf_p21_add(file, "PLANE('',%r)", sf_p21_placement(file, origin, &frame));
    sf_ref bound =
        sf_p21_add(file, "FACE_OUTER_BOUND('',%r,.T.)", sf_p21_add(file, "POLY_LOOP('',(%r,%r,%r))", a, b, c));
    sf_p21_item(file, faces, "%r", sf_p21_add(file, "FACE_SURFACE('',(%r),%r,.T.)", bound, plane));
}

sf_ref sf_step_facets(sf_p21_writer *file, const sf_shape *shape) {
    sf_arena arena = {0};
    sf_buffer faces = {0};
    sf_mesh mesh;
    bool tessellated = sf_shape_ops_of(shape->type)->tessellate(&arena, shape, &mesh);
    const sf_ref *points = tessellated ? add_points(file, &arena, &mesh) : NULL;
    for (size_t i = 0; points && i < mesh.triangle_count; i++)
        add_face(file, &mesh, points, mesh.triangles[i].corner, &faces);
    file->out->failed |= !points;
    sf_ref shell = sf_p21_add(file, "CLOSED_SHELL('',%l)", &faces);
    free(faces.bytes);
    sf_arena_release(&arena);
    return sf_p21_add(file, "FACETED_BREP(%t,%r)", shape->id, shell);
}
