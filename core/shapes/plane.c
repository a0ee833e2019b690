#include "core/shapes/linear.h"
#include "core/shapes/outline.h"
#include "core/shapes/shapes.h"

static const sf_field FIELDS[] = {
    {"center", SF_FIELD_POINT, offsetof(sf_shape, plane.center)},
    {"normal", SF_FIELD_DIRECTION, offsetof(sf_shape, plane.normal)},
    {"boundary", SF_FIELD_POLYGON, offsetof(sf_shape, plane.boundary)},
    {"holes", SF_FIELD_POLYGONS, offsetof(sf_shape, plane.holes)},
    {0},
};

static double offset(const double size[2], double rho, double h) {
    (void)size, (void)rho;
    return h;
}

SF_KERNEL static void profile(const double size[2], sf_view *view) {
    size_t count = sf_block_padded(view->count);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        view->distance[i] = offset(size, view->rho[i], view->h[i]);
        view->by_h[i] = 1;
        view->by_rho[i] = view->by_size[0][i] = view->by_size[1][i] = 0;
    }
}

static bool guess(const sf_block *points, const sf_axis *axis, sf_surface *surface) {
    static const double A_LINE = 1e-8; /* the ratio of variances below which the points fix no normal */
    (void)axis;
    *surface = (sf_surface){.type = SF_PLANE};
    sf_spread spread = sf_block_spread(points, &surface->origin);
    surface->axis = spread.frame.axis[2];
    return spread.variance[1] > A_LINE * spread.variance[0];
}

static bool is_valid(const double size[2]) {
    (void)size;
    return true;
}

static double distinctness(const double size[2], sf_turns turns) {
    (void)size, (void)turns;
    return INFINITY;
}

static sf_status bound(const sf_surface *surface, const sf_support *support, sf_shape *shape) {
    sf_vec3 sum = {0};
    for (size_t i = 0; i < support->count; i++)
        sum = sf_add(sum, (sf_vec3){support->x[i], support->y[i], support->z[i]});
    sf_vec3 centroid = sf_scale(sum, 1 / (double)support->count);
    shape->plane.center = sf_add(surface->origin, sf_reject(sf_sub(centroid, surface->origin), surface->axis));
    shape->plane.normal = surface->axis;
    return sf_plane_outline(support->x, support->y, support->z, support->count, support->gap, &shape->plane);
}

static sf_surface surface_of(const sf_shape *shape) {
    return (sf_surface){SF_PLANE, shape->plane.center, shape->plane.normal, {0}};
}

static bool tessellate(sf_arena *arena, const sf_shape *shape, sf_mesh *mesh) {
    return sf_mesh_fill(arena, &shape->plane, mesh);
}

const sf_shape_ops sf_plane_ops = {
    .name = "plane",
    .fields = FIELDS,
    .tessellate = tessellate,
    .parameters = 1 << SF_MOVE_ALONG | 1 << SF_TILT_U | 1 << SF_TILT_V,
    .axis = SF_AXIS_NONE,
    .sample_size = 3,
    .offset = offset,
    .profile = profile,
    .guess = guess,
    .is_valid = is_valid,
    .price = 3,
    .distinctness = distinctness,
    .bound = bound,
    .surface = surface_of,
    .spine = SF_SPINE_PLANE,
};
