#include "core/base/vec.h"
#include "core/shapes/shapes.h"

static const sf_field FIELDS[] = {
    {"center", SF_FIELD_POINT, offsetof(sf_shape, cuboid.center)},
    {"size", SF_FIELD_LENGTHS, offsetof(sf_shape, cuboid.size)},
    {"rotation", SF_FIELD_ROTATION, offsetof(sf_shape, cuboid.rotation)},
    {"volume", SF_FIELD_VOLUME, offsetof(sf_shape, cuboid.volume)},
    {"size_sigma", SF_FIELD_LENGTHS, offsetof(sf_shape, cuboid.size_sigma)},
    {"size_status", SF_FIELD_EDGE_STATUS, offsetof(sf_shape, cuboid.size_status)},
    {"face_points", SF_FIELD_FACE_COUNTS, offsetof(sf_shape, cuboid.face_points)},
    {0},
};

static double distance(const sf_shape *shape, sf_vec3 point) {
    const sf_cuboid *box = &shape->cuboid;
    sf_vec3 q = sf_into_frame(&box->rotation, sf_sub(point, box->center));
    sf_vec3 beyond = {fabs(q.x) - box->size[0] / 2, fabs(q.y) - box->size[1] / 2, fabs(q.z) - box->size[2] / 2};
    double outside = sf_norm((sf_vec3){fmax(beyond.x, 0), fmax(beyond.y, 0), fmax(beyond.z, 0)});
    return outside - fmin(fmax(beyond.x, fmax(beyond.y, beyond.z)), 0);
}

static const char *flaw(const sf_shape *shape) {
    const double *size = shape->cuboid.size;
    return size[0] > 0 && size[1] > 0 && size[2] > 0 ? NULL : "size must be three lengths above 0";
}

static bool tessellate(sf_arena *arena, const sf_shape *shape, sf_mesh *mesh) {
    static const double SQUARE[4][2] = {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}};
    const sf_cuboid *box = &shape->cuboid;
    if (!sf_mesh_reserve(arena, 6 * 4, 6 * 2, mesh)) return false;
    for (int face = 0; face < 6; face++) {
        int w = face % 3, u = (w + 1) % 3, v = (w + 2) % 3;
        double side = face < 3 ? 1 : -1;
        sf_vec3 normal = sf_scale(box->rotation.axis[w], side);
        sf_vec3 middle = sf_add_scaled(box->center, normal, box->size[w] / 2);
        uint32_t first = (uint32_t)mesh->vertex_count;
        for (int k = 0; k < 4; k++) {
            sf_vec3 along = sf_add_scaled(middle, box->rotation.axis[u], side * SQUARE[k][0] * box->size[u] / 2);
            sf_mesh_add_vertex(mesh, sf_add_scaled(along, box->rotation.axis[v], SQUARE[k][1] * box->size[v] / 2),
                               normal);
        }
        sf_mesh_add_triangle(mesh, first, first + 1, first + 2);
        sf_mesh_add_triangle(mesh, first, first + 2, first + 3);
    }
    return true;
}

const sf_shape_ops sf_cuboid_ops = {
    .name = "cuboid", .fields = FIELDS, .flaw = flaw, .tessellate = tessellate, .distance = distance};
