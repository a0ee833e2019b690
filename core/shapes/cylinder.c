#include "core/shapes/extent.h"
#include "core/shapes/linear.h"
#include "core/shapes/nominal.h"

static const sf_field FIELDS[] = {
    {"start", SF_FIELD_POINT, offsetof(sf_shape, cylinder.start)},
    {"end", SF_FIELD_POINT, offsetof(sf_shape, cylinder.end)},
    {"radius", SF_FIELD_LENGTH, offsetof(sf_shape, cylinder.radius)},
    {"radius_sigma", SF_FIELD_LENGTH, offsetof(sf_shape, cylinder.radius_sigma)},
    {"coverage_deg", SF_FIELD_DEGREES, offsetof(sf_shape, cylinder.coverage_deg)},
    {"nominal", SF_FIELD_NOMINAL, offsetof(sf_shape, cylinder.nominal)},
    {0},
};

static double offset(const double size[2], double rho, double h) {
    (void)h;
    return rho - size[0];
}

SF_KERNEL static void profile(const double size[2], sf_view *view) {
    size_t count = sf_block_padded(view->count);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        view->distance[i] = offset(size, view->rho[i], view->h[i]);
        view->by_rho[i] = 1;
        view->by_size[0][i] = -1;
        view->by_h[i] = view->by_size[1][i] = 0;
    }
}

static bool guess(const sf_block *points, const sf_axis *axis, sf_surface *surface) {
    sf_view view;
    sf_circle circle;
    sf_vec3 origin = sf_block_point(points, points->count / 2);
    sf_view_about(origin, axis->direction, points, &view);
    if (!sf_fit_circle(view.u, view.v, view.count, &circle)) return false;
    origin = sf_add(origin, sf_out_of_frame(&view.frame, (sf_vec3){circle.x, circle.y, 0}));
    *surface = (sf_surface){SF_CYLINDER, origin, axis->direction, {circle.radius}};
    return true;
}

static bool is_valid(const double size[2]) {
    return size[0] > 0;
}

static double distinctness(const double size[2], sf_turns turns) {
    (void)size;
    return turns.around;
}

/* A short arc of few points is as likely a dent, or a corner of something else. */
static bool is_shallow(sf_turns turns, size_t count) {
    /* Points times square radians: some 70 points on a 60-degree arc, or 270 on one of 30. */
    static const double ARC_EVIDENCE = 6;
    return (double)count * turns.around * turns.around < ARC_EVIDENCE;
}

static void gauge(const sf_surface *surface, double radius_sigma, sf_unit units, sf_shape *shape) {
    shape->cylinder.radius_sigma = radius_sigma;
    shape->cylinder.nominal = sf_nominal_size(surface->size[0], radius_sigma, units);
}

static sf_status bound(const sf_surface *surface, const sf_support *support, sf_shape *shape) {
    sf_span span = sf_span_along(surface, support);
    shape->cylinder.start = sf_add_scaled(surface->origin, surface->axis, span.low);
    shape->cylinder.end = sf_add_scaled(surface->origin, surface->axis, span.high);
    shape->cylinder.radius = surface->size[0];
    shape->cylinder.coverage_deg = sf_arc_around(surface, support, surface->size[0]).covered / SF_PI * 180;
    return SF_OK;
}

static sf_surface surface_of(const sf_shape *shape) {
    const sf_cylinder *tube = &shape->cylinder;
    return (sf_surface){SF_CYLINDER, tube->start, sf_normalize(sf_sub(tube->end, tube->start)), {tube->radius}};
}

static sf_course course(const sf_shape *shape) {
    return (sf_course){.span = {0, sf_distance(shape->cylinder.start, shape->cylinder.end)}};
}

static void store(const sf_surface *surface, const sf_section ends[2], double span, sf_shape *shape) {
    (void)surface, (void)span;
    shape->cylinder.start = ends[0].center;
    shape->cylinder.end = ends[1].center;
    shape->cylinder.radius = ends[1].radius;
}

static const char *flaw(const sf_shape *shape) {
    if (sf_distance(shape->cylinder.start, shape->cylinder.end) == 0) return "end must differ from start";
    return shape->cylinder.radius > 0 ? NULL : "radius must be above 0";
}

static bool tessellate(sf_arena *arena, const sf_shape *shape, sf_mesh *mesh) {
    sf_cone cone = {shape->cylinder.start, shape->cylinder.end, shape->cylinder.radius, shape->cylinder.radius};
    return sf_mesh_loft(arena, (sf_ring[]){sf_cone_ring(&cone, 0), sf_cone_ring(&cone, 1)}, 2, true, mesh);
}

const sf_shape_ops sf_cylinder_ops = {
    .name = "cylinder",
    .fields = FIELDS,
    .flaw = flaw,
    .tessellate = tessellate,
    .parameters = 1 << SF_MOVE_U | 1 << SF_MOVE_V | 1 << SF_TILT_U | 1 << SF_TILT_V | 1 << SF_SIZE_0,
    .axis = SF_AXIS_DIRECTION,
    .sample_size = 3,
    .offset = offset,
    .profile = profile,
    .guess = guess,
    .is_valid = is_valid,
    .price = 5,
    .distinctness = distinctness,
    .is_shallow = is_shallow,
    .gauge = gauge,
    .bound = bound,
    .surface = surface_of,
    .spine = SF_SPINE_LINE,
    .course = course,
    .store = store,
};
