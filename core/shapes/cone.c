/* The sizes are the radius at the origin and its growth for each unit of height, so that a cylinder is a cone of slope
 * zero and not a limit. */
#include "core/shapes/extent.h"
#include "core/shapes/linear.h"

/* A cone this steep is within two degrees of a plane. */
static const double STEEPEST = 30;

static const sf_field FIELDS[] = {
    {"start", SF_FIELD_POINT, offsetof(sf_shape, cone.start)},
    {"end", SF_FIELD_POINT, offsetof(sf_shape, cone.end)},
    {"start_radius", SF_FIELD_LENGTH, offsetof(sf_shape, cone.start_radius)},
    {"end_radius", SF_FIELD_LENGTH, offsetof(sf_shape, cone.end_radius)},
    {0},
};

static double offset(const double size[2], double rho, double h) {
    return (rho - size[0] - size[1] * h) * (1 / sqrt(1 + size[1] * size[1]));
}

SF_KERNEL static void profile(const double size[2], sf_view *view) {
    const double own[2] = {size[0], size[1]}, slope = size[1], cosine = 1 / sqrt(1 + slope * slope);
    size_t count = sf_block_padded(view->count);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        view->distance[i] = offset(own, view->rho[i], view->h[i]);
        view->by_rho[i] = cosine;
        view->by_h[i] = -slope * cosine;
        view->by_size[0][i] = -cosine;
        view->by_size[1][i] = -cosine * (view->h[i] + view->distance[i] * slope * cosine);
    }
}

static bool is_valid(const double size[2]) {
    return fabs(size[1]) < STEEPEST;
}

static bool guess(const sf_block *points, const sf_axis *axis, sf_surface *surface) {
    sf_view view;
    sf_view_about(axis->origin, axis->direction, points, &view);
    sf_moments moments = sf_column_moments(view.h, view.rho, view.rho, view.count);
    sf_symmetric spread = sf_moments_covariance(&moments);
    sf_vec3 mean = sf_moments_mean(&moments), origin = sf_add_scaled(axis->origin, axis->direction, view.h[0] + mean.x);
    double half = (spread.xx - spread.yy) / 2, slope = spread.xy / (half + sqrt(half * half + spread.xy * spread.xy));
    *surface = (sf_surface){SF_CONE, origin, axis->direction, {view.rho[0] + mean.y, slope}};
    return is_valid(surface->size);
}

static double distinctness(const double size[2], sf_turns turns) {
    static const double OF_TAPER = 1.5; /* it counts for more, as a reducer tapers by only a few degrees */
    return fmin(turns.around, fmin(OF_TAPER * fabs(size[1]), 1 / fabs(size[1])));
}

static bool is_shallow(sf_turns turns, size_t count) {
    (void)count;
    return turns.around < SF_LEAST_WINDOW;
}

static sf_status bound(const sf_surface *surface, const sf_support *support, sf_shape *shape) {
    double radius = surface->size[0], slope = surface->size[1];
    sf_span span = sf_span_along(surface, support);
    double at_low = radius + slope * span.low, at_high = radius + slope * span.high;
    if (at_low < 0 && at_high > 0) span.low = -radius / slope; /* noise carries points past the apex */
    if (at_high < 0 && at_low > 0) span.high = -radius / slope;
    shape->cone = (sf_cone){sf_add_scaled(surface->origin, surface->axis, span.low),
                            sf_add_scaled(surface->origin, surface->axis, span.high),
                            fmax(radius + slope * span.low, 0), fmax(radius + slope * span.high, 0)};
    return SF_OK;
}

static sf_surface surface_of(const sf_shape *shape) {
    const sf_cone *cone = &shape->cone;
    sf_vec3 span = sf_sub(cone->end, cone->start);
    double slope = (cone->end_radius - cone->start_radius) / sf_norm(span);
    return (sf_surface){SF_CONE, cone->start, sf_normalize(span), {cone->start_radius, slope}};
}

static sf_girth girth(const double size[2], double h) {
    return (sf_girth){size[0] + size[1] * h, size[1]};
}

static void reverse(double size[2]) {
    size[1] = -size[1];
}

static sf_course course(const sf_shape *shape) {
    return (sf_course){.span = {0, sf_distance(shape->cone.start, shape->cone.end)}};
}

static void store(const sf_surface *surface, const sf_section ends[2], double span, sf_shape *shape) {
    (void)surface, (void)span;
    shape->cone = (sf_cone){ends[0].center, ends[1].center, ends[0].radius, ends[1].radius};
}

static const char *flaw(const sf_shape *shape) {
    const sf_cone *cone = &shape->cone;
    if (sf_distance(cone->start, cone->end) == 0) return "end must differ from start";
    return cone->start_radius + cone->end_radius > 0 ? NULL : "start_radius or end_radius must be above 0";
}

static bool tessellate(sf_arena *arena, const sf_shape *shape, sf_mesh *mesh) {
    const sf_cone *cone = &shape->cone;
    return sf_mesh_loft(arena, (sf_ring[]){sf_cone_ring(cone, 0), sf_cone_ring(cone, 1)}, 2, true, mesh);
}

const sf_shape_ops sf_cone_ops = {
    .name = "cone",
    .fields = FIELDS,
    .flaw = flaw,
    .tessellate = tessellate,
    .parameters = 1 << SF_MOVE_U | 1 << SF_MOVE_V | 1 << SF_TILT_U | 1 << SF_TILT_V | 1 << SF_SIZE_0 | 1 << SF_SIZE_1,
    .axis = SF_AXIS_LINE,
    .sample_size = 2,
    .offset = offset,
    .profile = profile,
    .guess = guess,
    .is_valid = is_valid,
    .price = 6,
    .distinctness = distinctness,
    .is_shallow = is_shallow,
    .bound = bound,
    .surface = surface_of,
    .spine = SF_SPINE_LINE,
    .girth = girth,
    .reverse = reverse,
    .course = course,
    .store = store,
};
