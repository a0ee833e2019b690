/* Given its axis, each type is a linear fit. Axes come from the normals, the points' spread, the caller's hints and the
 * simpler types' results; each type's best start is then refined. */
#include "core/shapes/choose.h"

#include <float.h>

#include "core/shapes/linear.h"

/* Real walls bow and real pipes sag. An error of form up to this share of a patch's width, and this many standard
 * deviations of the noise, earns no more complex type. */
static const double FORM_PER_WIDTH = 0.003, FORM_PER_NOISE = 4;
/* Points. A patch with fewer has less of that allowance, since it may be the start of a surface that really is curved.
 */
static const double FORM_POPULATION = 1500;
/* The cosine of one degree: axes that close give the same start. */
static const double PARALLEL = 0.99985;

enum { REFINE_STEPS = 10 };

void sf_axes_add(sf_axes *axes, sf_axis axis, double near) {
    if (axis.kind == SF_AXIS_NONE || axes->count == SF_MAX_AXES) return;
    for (int i = 0; i < axes->count; i++) {
        const sf_axis *known = &axes->items[i];
        if (known->kind < axis.kind || fabs(sf_dot(known->direction, axis.direction)) < PARALLEL) continue;
        if (axis.kind == SF_AXIS_DIRECTION ||
            sf_norm(sf_reject(sf_sub(axis.origin, known->origin), axis.direction)) <= near)
            return;
    }
    axes->items[axes->count++] = axis;
}

sf_axis sf_surface_axis(const sf_surface *surface) {
    /* A surface that can tilt has a direction, and one that can also move sideways a line. */
    unsigned parameters = sf_shape_ops_of(surface->type)->parameters;
    sf_axis_kind kind = !(parameters & 1 << SF_TILT_U) ? SF_AXIS_NONE
                        : parameters & 1 << SF_MOVE_U  ? SF_AXIS_LINE
                                                       : SF_AXIS_DIRECTION;
    return (sf_axis){kind, surface->origin, surface->axis};
}

bool sf_axis_serves(const sf_axes *axes, int index, sf_shape_type type) {
    sf_axis_kind needed = sf_shape_ops_of(type)->axis;
    if (needed == SF_AXIS_NONE) return index == 0;
    if (index >= axes->count || axes->items[index].kind < needed) return false;
    for (int i = 0; i < index && needed == SF_AXIS_DIRECTION; i++)
        if (fabs(sf_dot(axes->items[i].direction, axes->items[index].direction)) >= PARALLEL) return false;
    return true;
}

/* Chance gives a needless parameter half a nat. The part that grows with the points keeps a trace of a neighbouring
 * surface from buying one. */
double sf_surface_price(sf_shape_type type, size_t count) {
    static const double NATS = 2.5, NATS_PER_POINT = 0.015;
    return sf_shape_ops_of(type)->price * (NATS + NATS_PER_POINT * (double)count);
}

/* Every normal of a surface of revolution meets its axis, which is linear in the axis's direction d and moment m:
 * d.(p x n) + m.n = 0 (Pottmann and Randrup, 1998). A cylinder's normals are also all perpendicular to it. */
static void add_axes_of_normals(const sf_evidence *evidence, sf_vec3 centroid, sf_axes *axes) {
    sf_moments normals = {0}, moments = {0};
    sf_vec3 mixed[3] = {{0}}; /* the sum of n (p x n)', by rows */
    for (size_t i = 0; i < evidence->points.count; i++) {
        sf_vec3 n = evidence->normals[i], moment = sf_cross(sf_sub(sf_block_point(&evidence->points, i), centroid), n);
        sf_moments_add(&normals, n);
        sf_moments_add(&moments, moment);
        mixed[0] = sf_add_scaled(mixed[0], moment, n.x);
        mixed[1] = sf_add_scaled(mixed[1], moment, n.y);
        mixed[2] = sf_add_scaled(mixed[2], moment, n.z);
    }
    sf_spread spread = sf_spread_of(normals.products);
    if (!(spread.variance[1] > 0)) return;
    sf_axes_add(axes, (sf_axis){SF_AXIS_DIRECTION, centroid, spread.frame.axis[2]}, 0);
    if (!(spread.variance[2] > 1e-9 * spread.variance[0])) return;

    /* Eliminates m along each principal axis of the normals. */
    sf_symmetric reduced = moments.products;
    sf_vec3 coupling[3], moment = {0};
    for (int k = 0; k < 3; k++) {
        sf_vec3 c = coupling[k] = sf_out_of_frame(&(sf_frame){{mixed[0], mixed[1], mixed[2]}}, spread.frame.axis[k]);
        sf_vec3 s = sf_scale(c, 1 / spread.variance[k]);
        reduced.xx -= s.x * c.x, reduced.yy -= s.y * c.y, reduced.zz -= s.z * c.z;
        reduced.xy -= s.x * c.y, reduced.xz -= s.x * c.z, reduced.yz -= s.y * c.z;
    }
    sf_vec3 direction = sf_spread_of(reduced).frame.axis[2];
    for (int k = 0; k < 3; k++)
        moment = sf_add_scaled(moment, spread.frame.axis[k], -sf_dot(coupling[k], direction) / spread.variance[k]);
    sf_axes_add(axes, (sf_axis){SF_AXIS_LINE, sf_add(centroid, sf_cross(direction, moment)), direction}, 0);
}

/* If a cylinder's points really lie on a bent tube, their distances grow with the square of the height, on the side
 * that it bends to. Returns the axis of that bend. */
static sf_axis axis_of_bend(const sf_surface *cylinder, const sf_block *points) {
    /* A share of the equations' trace. A narrow strip says nothing of a bend along its own width. */
    static const double RIDGE = 0.01;
    sf_view view;
    sf_surface_view(cylinder, points, &view);
    sf_moments heights = sf_column_moments(view.h, view.h, view.h, view.count), sums = {0};
    double middle = view.h[0] + sf_moments_mean(&heights).x, variance = sf_moments_covariance(&heights).xx;
    for (size_t i = 0; i < view.count; i++) {
        double sag = ((view.h[i] - middle) * (view.h[i] - middle) - variance) / (2 * view.rho[i]);
        sf_moments_add(&sums, (sf_vec3){sag * view.u[i], sag * view.v[i], view.distance[i]});
    }
    sf_symmetric p = sums.products;
    double ridge = RIDGE * (p.xx + p.yy), uu = p.xx + ridge, vv = p.yy + ridge, determinant = uu * vv - p.xy * p.xy;
    sf_vec3 bend = {(vv * p.xz - p.xy * p.yz) / determinant, (uu * p.yz - p.xy * p.xz) / determinant, 0};
    double curvature = sf_norm(bend);
    if (!(curvature * SF_LARGEST_RADIUS * sqrt(variance) > 1)) return (sf_axis){.kind = SF_AXIS_NONE};
    sf_vec3 inward = sf_out_of_frame(&view.frame, sf_scale(bend, 1 / curvature));
    sf_vec3 center = sf_add_scaled(sf_add_scaled(cylinder->origin, cylinder->axis, middle), inward, 1 / curvature);
    return (sf_axis){SF_AXIS_LINE, center, sf_cross(cylinder->axis, inward)};
}

static void keep_better(sf_choice *best, const sf_surface *start, const sf_evidence *evidence) {
    sf_residual residual = sf_surface_residual(start, &evidence->points, sf_least_sigma(evidence->noise));
    if (residual.misfit < best->residual.misfit) *best = (sf_choice){*start, residual, 0};
}

/* The misfit is infinite if the type has no start. */
static sf_choice fit_type(sf_shape_type type, const sf_evidence *evidence, const sf_axes *axes) {
    sf_choice best = {.residual = {INFINITY, INFINITY}};
    for (int i = 0; i < evidence->start_count; i++)
        if (evidence->starts[i].type == type) keep_better(&best, &evidence->starts[i], evidence);
    for (int i = 0; i < axes->count; i++) {
        sf_surface start;
        if (sf_axis_serves(axes, i, type) && sf_shape_ops_of(type)->guess(&evidence->points, &axes->items[i], &start))
            keep_better(&best, &start, evidence);
    }
    if (isfinite(best.residual.misfit))
        best.residual =
            sf_surface_refine(&best.surface, &evidence->points, 1, sf_least_sigma(evidence->noise), REFINE_STEPS);
    return best;
}

/* Of unit vectors, from their sum. */
static double angular_deviation(sf_vec3 sum, size_t count) {
    return sqrt(fmax(1 - sf_dot(sum, sum) / (double)(count * count), 0));
}

sf_turns sf_surface_turns(const sf_surface *surface, const sf_block *points) {
    sf_view view;
    sf_surface_view(surface, points, &view);
    sf_vec3 around = {0}, across = {0}, overall = {0};
    for (size_t i = 0; i < view.count; i++) {
        sf_vec3 outward = sf_scale((sf_vec3){view.u[i], view.v[i], 0}, 1 / (view.rho[i] + (double)FLT_MIN));
        around = sf_add(around, outward);
        across = sf_add(across, (sf_vec3){view.by_rho[i], view.by_h[i], 0});
        overall = sf_add(overall, sf_add_scaled((sf_vec3){0, 0, view.by_h[i]}, outward, view.by_rho[i]));
    }
    return (sf_turns){angular_deviation(around, view.count), angular_deviation(across, view.count),
                      angular_deviation(overall, view.count)};
}

/* Nats. A type that is used only for a trace of what sets it apart, like a torus of a hundred times the points' width,
 * is mimicking some blend of simpler faces, unless it fits far better. */
static double mimicry_of(const sf_surface *surface, const sf_block *points) {
    static const double DISTINCT = 0.06, MIMIC_NATS = 0.5; /* radians; for each point */
    double distinctness =
        sf_shape_ops_of(surface->type)->distinctness(surface->size, sf_surface_turns(surface, points));
    return (double)points->count * MIMIC_NATS * fmax(1 - distinctness / DISTINCT, 0);
}

static double cost_of(sf_shape_type type, double misfit, double tolerance, size_t count) {
    return (double)count * log(hypot(misfit, tolerance)) + sf_surface_price(type, count);
}

sf_choice sf_choose_surface(const sf_evidence *evidence) {
    /* No type is expected to fit better than this share of the noise, so one that would have to is not tried. */
    static const double BEST_CASE = 0.8;
    /* The share of a cylinder's price that two neighbouring pipes pay towards their elbow. */
    static const double IMPLIED = 0.8;
    size_t count = evidence->points.count;
    sf_vec3 centroid;
    sf_spread spread = sf_block_spread(&evidence->points, &centroid);
    double tolerance = fmin(FORM_PER_WIDTH * sqrt(12 * spread.variance[1]), FORM_PER_NOISE * evidence->noise);
    tolerance *= fmin((double)evidence->population / FORM_POPULATION, 1);
    sf_axes axes = evidence->hints;
    for (int k = 0; k < 2; k++) sf_axes_add(&axes, (sf_axis){SF_AXIS_DIRECTION, centroid, spread.frame.axis[k]}, 0);

    sf_choice best = {{SF_PLANE, centroid, spread.frame.axis[2], {0}}, {INFINITY, INFINITY}, 0};
    double best_cost = INFINITY;
    for (sf_shape_type type = 0; type < (sf_shape_type)SF_SURFACE_TYPES; type++) {
        double rebate = type == SF_TORUS && evidence->elbow ? sf_surface_price(SF_CYLINDER, count) * IMPLIED : 0;
        if (cost_of(type, BEST_CASE * evidence->noise, tolerance, count) - rebate >= best_cost) continue;
        if (!sf_is_among(evidence->types, type)) continue;
        if (type != SF_PLANE && count < 2 * (size_t)sf_surface_dof(type)) continue;
        if (type == SF_CYLINDER) add_axes_of_normals(evidence, centroid, &axes);
        sf_choice choice = fit_type(type, evidence, &axes);
        if (!isfinite(choice.residual.misfit)) continue;
        double cost = cost_of(type, choice.residual.misfit, tolerance, count) - rebate;
        if (cost < best_cost && type != SF_PLANE) cost += mimicry_of(&choice.surface, &evidence->points);
        if (cost < best_cost) best = choice, best_cost = cost;
        if (type != SF_PLANE) sf_axes_add(&axes, sf_surface_axis(&choice.surface), 0);
        if (type == SF_CYLINDER) sf_axes_add(&axes, axis_of_bend(&choice.surface, &evidence->points), 0);
    }
    best.tolerance = tolerance;
    return best;
}
