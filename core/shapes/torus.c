#include <float.h>

#include "core/shapes/extent.h"
#include "core/shapes/linear.h"

static const sf_field FIELDS[] = {
    {"center", SF_FIELD_POINT, offsetof(sf_shape, torus.center)},
    {"axis", SF_FIELD_DIRECTION, offsetof(sf_shape, torus.axis)},
    {"major_radius", SF_FIELD_LENGTH, offsetof(sf_shape, torus.major_radius)},
    {"minor_radius", SF_FIELD_LENGTH, offsetof(sf_shape, torus.minor_radius)},
    {"start_direction", SF_FIELD_DIRECTION, offsetof(sf_shape, torus.start_direction)},
    {"sweep_deg", SF_FIELD_DEGREES, offsetof(sf_shape, torus.sweep_deg)},
    {0},
};

static double offset(const double size[2], double rho, double h) {
    return sqrt((rho - size[1]) * (rho - size[1]) + h * h) - size[0];
}

SF_KERNEL static void profile(const double size[2], sf_view *view) {
    const double own[2] = {size[0], size[1]};
    size_t count = sf_block_padded(view->count);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        view->distance[i] = offset(own, view->rho[i], view->h[i]);
        double inverse = 1 / (view->distance[i] + own[0] + (double)FLT_MIN);
        view->by_rho[i] = (view->rho[i] - own[1]) * inverse;
        view->by_h[i] = view->h[i] * inverse;
        view->by_size[0][i] = -1;
        view->by_size[1][i] = -view->by_rho[i];
    }
}

static bool is_valid(const double size[2]) {
    return size[0] > 0 && size[1] > 0;
}

static bool guess(const sf_block *points, const sf_axis *axis, sf_surface *surface) {
    sf_view view;
    sf_circle circle;
    sf_view_about(axis->origin, axis->direction, points, &view);
    if (!sf_fit_circle(view.rho, view.h, view.count, &circle)) return false;
    sf_vec3 center = sf_add_scaled(axis->origin, axis->direction, circle.y);
    *surface = (sf_surface){SF_TORUS, center, axis->direction, {circle.radius, circle.x}};
    return is_valid(surface->size);
}

static double distinctness(const double size[2], sf_turns turns) {
    (void)size;
    return fmin(turns.around, turns.across) / 2;
}

/* An elbow may sweep half a window. */
static bool is_shallow(sf_turns turns, size_t count) {
    (void)count;
    return turns.across < SF_LEAST_WINDOW || turns.around < SF_LEAST_WINDOW / 2;
}

static sf_status bound(const sf_surface *surface, const sf_support *support, sf_shape *shape) {
    sf_arc arc = sf_arc_around(surface, support, surface->size[1]);
    shape->torus = (sf_torus){surface->origin,  surface->axis, surface->size[1],
                              surface->size[0], arc.start,     arc.sweep / SF_PI * 180};
    return SF_OK;
}

static sf_surface surface_of(const sf_shape *shape) {
    const sf_torus *ring = &shape->torus;
    return (sf_surface){SF_TORUS, ring->center, ring->axis, {ring->minor_radius, ring->major_radius}};
}

static sf_course course(const sf_shape *shape) {
    const sf_torus *ring = &shape->torus;
    return (sf_course){{0, ring->sweep_deg * SF_PI / 180}, sf_normalize(sf_reject(ring->start_direction, ring->axis))};
}

static void store(const sf_surface *surface, const sf_section ends[2], double span, sf_shape *shape) {
    sf_vec3 start = sf_normalize(sf_sub(ends[0].center, surface->origin));
    shape->torus = (sf_torus){surface->origin,  surface->axis, surface->size[1],
                              surface->size[0], start,         fmin(span * 180 / SF_PI, 360)};
}

/* A tube thicker than its bend, as on a dished head, would pass through the axis, and is cut off there. */
static void stop_at_axis(const sf_torus *torus, sf_mesh *mesh) {
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        double reach = torus->minor_radius * cos(2 * SF_PI * (double)(i % SF_MESH_SIDES) / SF_MESH_SIDES);
        if (reach >= -torus->major_radius) continue;
        double height = sf_dot(sf_sub(mesh->positions[i], torus->center), torus->axis);
        double pole = sqrt(torus->minor_radius * torus->minor_radius - torus->major_radius * torus->major_radius);
        mesh->positions[i] = sf_add_scaled(torus->center, torus->axis, copysign(pole, height));
    }
}

static const char *flaw(const sf_shape *shape) {
    /* Cosine. Directions typed to two decimals pass. */
    static const double SQUARE = 0.02;
    const sf_torus *torus = &shape->torus;
    if (torus->major_radius == 0) return "major_radius must be above 0";
    if (torus->minor_radius == 0) return "minor_radius must be above 0";
    if (torus->sweep_deg == 0 || torus->sweep_deg > 360.001) return "sweep_deg must be above 0 and at most 360";
    return fabs(sf_dot(torus->axis, torus->start_direction)) < SQUARE ? NULL
                                                                      : "start_direction must be perpendicular to axis";
}

static bool tessellate(sf_arena *arena, const sf_shape *shape, sf_mesh *mesh) {
    const sf_torus *torus = &shape->torus;
    double turns = fmin(torus->sweep_deg / 360, 1);
    size_t bands = (size_t)fmax(ceil(turns * SF_MESH_SIDES), 1);
    sf_ring rings[SF_MESH_SIDES + 1];
    for (size_t i = 0; i <= bands; i++) rings[i] = sf_torus_ring(torus, 2 * SF_PI * turns * (double)i / (double)bands);
    if (!sf_mesh_loft(arena, rings, bands + 1, turns < 1, mesh)) return false;
    if (torus->minor_radius > torus->major_radius) stop_at_axis(torus, mesh);
    return true;
}

const sf_shape_ops sf_torus_ops = {
    .name = "torus",
    .fields = FIELDS,
    .flaw = flaw,
    .tessellate = tessellate,
    .parameters = (1 << SF_MAX_DOF) - 1,
    .axis = SF_AXIS_LINE,
    .sample_size = 3,
    .offset = offset,
    .profile = profile,
    .guess = guess,
    .is_valid = is_valid,
    .price = 7.5,
    .distinctness = distinctness,
    .is_shallow = is_shallow,
    .bound = bound,
    .surface = surface_of,
    .spine = SF_SPINE_CIRCLE,
    .course = course,
    .store = store,
};
