#include <float.h>

#include "core/base/linalg.h"
#include "core/shapes/linear.h"
#include "core/shapes/shapes.h"

static const sf_field FIELDS[] = {
    {"center", SF_FIELD_POINT, offsetof(sf_shape, sphere.center)},
    {"radius", SF_FIELD_LENGTH, offsetof(sf_shape, sphere.radius)},
    {0},
};

static double offset(const double size[2], double rho, double h) {
    return sqrt(rho * rho + h * h) - size[0];
}

SF_KERNEL static void profile(const double size[2], sf_view *view) {
    size_t count = sf_block_padded(view->count);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        view->distance[i] = offset(size, view->rho[i], view->h[i]);
        double inverse = 1 / (view->distance[i] + size[0] + (double)FLT_MIN);
        view->by_rho[i] = view->rho[i] * inverse;
        view->by_h[i] = view->h[i] * inverse;
        view->by_size[0][i] = -1;
        view->by_size[1][i] = 0;
    }
}

/* Taubin's fit, as sf_fit_circle makes it, with one more dimension. */
static bool guess(const sf_block *points, const sf_axis *axis, sf_surface *surface) {
    (void)axis;
    sf_vec3 centroid;
    sf_spread axes = sf_block_spread(points, &centroid);
    double variance = axes.variance[0] + axes.variance[1] + axes.variance[2], spread = sqrt(variance);
    if (!(spread > 0)) return false;
    double scatter[16] = {0}, values[4], plane[16], lift = 0.5 / spread;
    for (size_t i = 0; i < points->count; i++) {
        sf_vec3 q = sf_sub(sf_block_point(points, i), centroid);
        double lifted[4] = {q.x, q.y, q.z, (sf_dot(q, q) - variance) * lift};
        for (int a = 0; a < 4; a++)
            for (int b = 0; b < 4; b++) scatter[4 * a + b] += lifted[a] * lifted[b];
    }
    sf_eigen(scatter, 4, values, plane);
    if (fabs(plane[3]) * SF_LARGEST_RADIUS < 1) return false;
    sf_vec3 center = sf_add_scaled(centroid, (sf_vec3){plane[0], plane[1], plane[2]}, -spread / plane[3]);
    *surface = (sf_surface){SF_SPHERE, center, {0, 0, 1}, {spread / fabs(plane[3])}};
    return true;
}

static bool is_valid(const double size[2]) {
    return size[0] > 0;
}

static double distinctness(const double size[2], sf_turns turns) {
    (void)size;
    return turns.overall;
}

static bool is_shallow(sf_turns turns, size_t count) {
    (void)count;
    return turns.overall < SF_LEAST_WINDOW;
}

static sf_status bound(const sf_surface *surface, const sf_support *support, sf_shape *shape) {
    (void)support;
    shape->sphere = (sf_sphere){surface->origin, surface->size[0]};
    return SF_OK;
}

static sf_surface surface_of(const sf_shape *shape) {
    return (sf_surface){SF_SPHERE, shape->sphere.center, {0, 0, 1}, {shape->sphere.radius}};
}

static void store(const sf_surface *surface, const sf_section ends[2], double span, sf_shape *shape) {
    (void)ends, (void)span;
    bound(surface, NULL, shape);
}

static const char *flaw(const sf_shape *shape) {
    return shape->sphere.radius > 0 ? NULL : "radius must be above 0";
}

static bool tessellate(sf_arena *arena, const sf_shape *shape, sf_mesh *mesh) {
    enum { BANDS = SF_MESH_SIDES / 2 };
    const sf_sphere *ball = &shape->sphere;
    sf_ring rings[BANDS + 1];
    for (int i = 0; i <= BANDS; i++) {
        double height = -cos(SF_PI * i / BANDS), width = i % BANDS ? sin(SF_PI * i / BANDS) : 0;
        rings[i] = (sf_ring){sf_add(ball->center, (sf_vec3){0, 0, height * ball->radius}), SF_NO_MOTION.rotation,
                             width * ball->radius, height};
    }
    return sf_mesh_loft(arena, rings, BANDS + 1, false, mesh);
}

const sf_shape_ops sf_sphere_ops = {
    .name = "sphere",
    .fields = FIELDS,
    .flaw = flaw,
    .tessellate = tessellate,
    .parameters = 1 << SF_MOVE_U | 1 << SF_MOVE_V | 1 << SF_MOVE_ALONG | 1 << SF_SIZE_0,
    .axis = SF_AXIS_NONE,
    .sample_size = 4,
    .offset = offset,
    .profile = profile,
    .guess = guess,
    .is_valid = is_valid,
    .price = 5.5,
    .distinctness = distinctness,
    .is_shallow = is_shallow,
    .bound = bound,
    .surface = surface_of,
    .spine = SF_SPINE_POINT,
    .store = store,
};
