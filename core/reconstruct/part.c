#include "core/reconstruct/part.h"

#include "core/index/moments.h"

static bool is_flat(const sf_part *part) {
    return sf_part_spine(part) == SF_SPINE_PLANE;
}

static double between(const double range[2], double share) {
    return range[0] + share * (range[1] - range[0]);
}

static double clamped(const double range[2], double value) {
    return value < range[0] ? range[0] : value > range[1] ? range[1] : value;
}

sf_frame sf_part_frame(const sf_part *part) {
    return (sf_frame){{part->zero, sf_cross(part->surface.axis, part->zero), part->surface.axis}};
}

static sf_vec3 local(const sf_part *part, sf_vec3 point) {
    sf_frame frame = sf_part_frame(part);
    return sf_into_frame(&frame, sf_sub(point, part->surface.origin));
}

static sf_vec3 global(const sf_part *part, sf_vec3 point) {
    sf_frame frame = sf_part_frame(part);
    return sf_add(part->surface.origin, sf_out_of_frame(&frame, point));
}

/* Whether it is a straight tube whose origin may lie anywhere on the axis, with size[0] as the radius there. */
static bool origin_slides(const sf_part *part) {
    return sf_part_is_straight(part) && !(sf_shape_ops_of(part->surface.type)->parameters & 1 << SF_MOVE_ALONG);
}

/* A fit tilts the axis about the origin, which therefore belongs in the middle. */
static void center_origin(sf_part *part) {
    double middle = sf_part_middle(part);
    sf_section section = sf_part_section(part, middle);
    part->surface.origin = section.center;
    part->surface.size[0] = section.radius;
    part->span[0] -= middle, part->span[1] -= middle;
}

sf_part sf_part_of(const sf_shape *shape) {
    const sf_shape_ops *ops = sf_shape_ops_of(shape->type);
    sf_course course = ops->course ? ops->course(shape) : (sf_course){0};
    sf_part part = {.surface = ops->surface(shape), .span = {course.span[0], course.span[1]}};
    part.zero = sf_part_is_bend(&part) ? course.zero : sf_frame_about(part.surface.axis).axis[0];
    if (origin_slides(&part)) center_origin(&part);
    return part;
}

void sf_part_store(const sf_part *part, sf_shape *shape) {
    sf_section ends[2] = {sf_part_end(part, 0), sf_part_end(part, 1)};
    sf_shape_ops_of(part->surface.type)->store(&part->surface, ends, part->span[1] - part->span[0], shape);
}

sf_part sf_part_moved(const sf_part *part, const sf_motion *motion) {
    sf_part moved = *part;
    moved.surface.origin = sf_move(motion, part->surface.origin);
    moved.surface.axis = sf_out_of_frame(&motion->rotation, part->surface.axis);
    moved.zero = sf_out_of_frame(&motion->rotation, part->zero);
    return moved;
}

sf_part sf_part_shifted(const sf_part *part, sf_vec3 shift) {
    sf_part shifted = *part;
    shifted.surface.origin = sf_add(part->surface.origin, shift);
    return shifted;
}

void sf_part_refit(sf_part *part, const sf_surface *surface) {
    const sf_shape_ops *ops = sf_shape_ops_of(surface->type);
    sf_vec3 origin = part->surface.origin, axis = part->surface.axis;
    part->surface = *surface;
    if (sf_dot(axis, surface->axis) < 0) {
        part->surface.axis = sf_scale(surface->axis, -1);
        if (ops->reverse) ops->reverse(part->surface.size);
    }
    part->zero = sf_normalize(sf_reject(part->zero, surface->axis));
    if (origin_slides(part)) part->surface.size[0] = sf_part_section(part, sf_part_along(part, origin)).radius;
    if (origin_slides(part) || is_flat(part)) part->surface.origin = sf_spine_foot(part, origin);
}

static void widen(double range[2], double value) {
    if (value < range[0]) range[0] = value;
    if (value > range[1]) range[1] = value;
}

/* Lays `zero` along a plane's points, or towards the middle of a bend's. */
static void orient(sf_part *part, const sf_tree_point *points, const uint32_t *chosen, size_t count) {
    static const double NO_DIRECTION = 1e-6; /* of its greatest length: a shorter vector is only rounding */
    sf_moments moments = {0};
    for (size_t i = 0; i < count; i += count / SF_BLOCK + 1)
        sf_moments_add(&moments, sf_reject(sf_sub(sf_tree_position(&points[chosen[i]]), part->surface.origin),
                                           part->surface.axis));
    sf_vec3 zero = sf_moments_mean(&moments);
    if (is_flat(part)) {
        part->surface.origin = sf_add(part->surface.origin, zero);
        zero = sf_reject(sf_spread_of(sf_moments_covariance(&moments)).frame.axis[0], part->surface.axis);
    }
    bool usable = sf_norm(zero) > NO_DIRECTION * (is_flat(part) ? 1 : part->surface.size[1]);
    part->zero = usable ? sf_normalize(zero) : sf_frame_about(part->surface.axis).axis[0];
}

void sf_part_bound(sf_part *part, const sf_tree_point *points, const uint32_t *chosen, size_t count) {
    sf_spine_kind spine = sf_part_spine(part);
    *part = (sf_part){.surface = part->surface, .zero = sf_frame_about(part->surface.axis).axis[0]};
    if (spine == SF_SPINE_POINT) return;
    if (!sf_part_is_straight(part)) orient(part, points, chosen, count);
    part->span[0] = INFINITY, part->span[1] = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        sf_vec3 q = local(part, sf_tree_position(&points[chosen[i]]));
        widen(part->span, spine == SF_SPINE_PLANE ? q.x : spine == SF_SPINE_CIRCLE ? atan2(q.y, q.x) : q.z);
        if (spine == SF_SPINE_PLANE) widen(part->breadth, q.y);
    }
    if (origin_slides(part)) center_origin(part);
}

sf_girth sf_part_girth(const sf_part *part, double at) {
    const sf_shape_ops *ops = sf_shape_ops_of(part->surface.type);
    return ops->girth ? ops->girth(part->surface.size, at) : (sf_girth){part->surface.size[0], 0};
}

sf_section sf_part_section(const sf_part *part, double at) {
    const sf_surface *surface = &part->surface;
    if (!sf_part_is_bend(part))
        return (sf_section){sf_add_scaled(surface->origin, surface->axis, at), surface->axis,
                            fmax(sf_part_girth(part, at).radius, 0)};
    sf_frame frame = sf_part_frame(part);
    sf_vec3 outward = sf_out_of_frame(&frame, (sf_vec3){cos(at), sin(at), 0});
    return (sf_section){sf_add_scaled(surface->origin, outward, surface->size[1]), sf_cross(surface->axis, outward),
                        surface->size[0]};
}

sf_section sf_part_end(const sf_part *part, int end) {
    sf_section section = sf_part_section(part, part->span[end]);
    section.direction = sf_scale(section.direction, end ? 1 : -1);
    return section;
}

double sf_part_along(const sf_part *part, sf_vec3 point) {
    if (!sf_part_is_bend(part)) return sf_dot(sf_sub(point, part->surface.origin), part->surface.axis);
    sf_vec3 q = local(part, point);
    return sf_part_middle(part) + remainder(atan2(q.y, q.x) - sf_part_middle(part), 2 * SF_PI);
}

/* By shares of the bounds, from 0 to 1. */
static sf_vec3 spine_point(const sf_part *part, double along, double across) {
    if (sf_part_is_tube(part)) return sf_part_section(part, between(part->span, along)).center;
    return global(part, (sf_vec3){between(part->span, along), between(part->breadth, across), 0});
}

sf_vec3 sf_surface_point(const sf_part *part, double along, double across) {
    double cosine = cos(2 * SF_PI * across), sine = sin(2 * SF_PI * across);
    if (is_flat(part)) return spine_point(part, along, across);
    if (!sf_part_has_axis(part)) {
        double height = 2 * along - 1, ring = sqrt(1 - height * height);
        return global(part, sf_scale((sf_vec3){ring * cosine, ring * sine, height}, part->surface.size[0]));
    }
    sf_section section = sf_part_section(part, between(part->span, along));
    sf_frame frame = sf_frame_about(section.direction);
    return sf_add_scaled(section.center, sf_out_of_frame(&frame, (sf_vec3){cosine, sine, 0}), section.radius);
}

sf_vec3 sf_part_center(const sf_part *part) {
    return spine_point(part, 0.5, 0.5);
}

sf_vec3 sf_spine_foot(const sf_part *part, sf_vec3 point) {
    if (sf_part_is_tube(part)) return sf_part_section(part, sf_part_along(part, point)).center;
    if (!sf_part_has_axis(part)) return part->surface.origin;
    return sf_add_scaled(point, part->surface.axis, -sf_part_along(part, point));
}

sf_vec3 sf_spine_nearest(const sf_part *part, sf_vec3 point) {
    if (sf_part_is_tube(part)) return sf_part_section(part, clamped(part->span, sf_part_along(part, point))).center;
    sf_vec3 q = local(part, point);
    return global(part, (sf_vec3){clamped(part->span, q.x), clamped(part->breadth, q.y), 0});
}

int sf_spine_normals(const sf_part *part, sf_vec3 point, sf_vec3 normals[3]) {
    static const int PINNED[] = {
        [SF_SPINE_PLANE] = 1, [SF_SPINE_POINT] = 3, [SF_SPINE_LINE] = 2, [SF_SPINE_CIRCLE] = 2};
    sf_frame frame = sf_part_frame(part);
    if (sf_part_is_bend(part)) frame = sf_frame_about(sf_part_section(part, sf_part_along(part, point)).direction);
    for (int k = 0; k < 3; k++) normals[k] = frame.axis[is_flat(part) ? 2 : k];
    return PINNED[sf_part_spine(part)];
}

int sf_spine_marks(const sf_part *part, sf_vec3 marks[4]) {
    static const double ALONG[4] = {0, 1, 0.5, 0.5}, ACROSS[4] = {0.5, 0.5, 0, 1};
    static const int MARKS[] = {[SF_SPINE_PLANE] = 4, [SF_SPINE_POINT] = 1, [SF_SPINE_LINE] = 2, [SF_SPINE_CIRCLE] = 3};
    int count = MARKS[sf_part_spine(part)];
    for (int k = 0; k < count; k++) marks[k] = spine_point(part, ALONG[k], ACROSS[k]);
    return count;
}

double sf_part_beyond(const sf_part *part, sf_vec3 point) {
    if (!sf_part_has_axis(part)) return 0;
    if (is_flat(part)) {
        sf_vec3 q = local(part, point);
        double u = q.x - clamped(part->span, q.x), v = q.y - clamped(part->breadth, q.y);
        return u != 0 || v != 0 ? sqrt(u * u + v * v) : part->outline ? sf_outline_beyond(part->outline, q.x, q.y) : 0;
    }
    double at = sf_part_along(part, point), past = fabs(at - clamped(part->span, at));
    if (!sf_part_is_bend(part) || past == 0) return past;
    return sf_norm(sf_reject(sf_sub(point, part->surface.origin), part->surface.axis)) * sin(fmin(past, SF_PI / 2));
}

double sf_part_distance(const sf_part *part, sf_vec3 point) {
    double off = sf_surface_distance(&part->surface, point), beyond = sf_part_beyond(part, point);
    return beyond > 0 ? sqrt(off * off + beyond * beyond) : fabs(off);
}

sf_vec3 sf_part_normal(const sf_part *part, sf_vec3 point) {
    if (is_flat(part)) return part->surface.axis;
    sf_vec3 outward = sf_normalize(sf_sub(point, sf_spine_foot(part, point)));
    if (!sf_part_tapers(part)) return outward;
    return sf_normalize(
        sf_add_scaled(outward, part->surface.axis, -sf_part_girth(part, sf_part_along(part, point)).slope));
}

double sf_part_radius(const sf_part *part) {
    if (sf_part_tapers(part)) return sf_part_section(part, sf_part_middle(part)).radius;
    return is_flat(part) ? 0 : part->surface.size[0];
}

double sf_part_length(const sf_part *part) {
    return (part->span[1] - part->span[0]) * (sf_part_is_bend(part) ? part->surface.size[1] : 1);
}

double sf_part_area(const sf_part *part) {
    double radius = sf_part_radius(part), length = sf_part_length(part);
    if (part->outline) return sf_outline_area(part->outline);
    if (is_flat(part)) return length * (part->breadth[1] - part->breadth[0]);
    if (sf_part_tapers(part)) length *= hypot(1, sf_part_girth(part, sf_part_middle(part)).slope);
    return 2 * SF_PI * radius * (sf_part_has_axis(part) ? length : 2 * radius);
}

double sf_part_reach(const sf_part *part) {
    double widest = sf_part_radius(part);
    if (sf_part_tapers(part)) widest = fmax(widest, fmax(sf_part_end(part, 0).radius, sf_part_end(part, 1).radius));
    return hypot(sf_part_length(part), part->breadth[1] - part->breadth[0]) / 2 + widest;
}

double sf_parts_angle(const sf_part *a, const sf_part *b) {
    if (!sf_part_has_axis(a)) return 0;
    return atan2(sf_norm(sf_cross(a->surface.axis, b->surface.axis)), fabs(sf_dot(a->surface.axis, b->surface.axis)));
}

double sf_parts_offset(const sf_part *design, const sf_part *built) {
    sf_vec3 marks[4];
    double furthest = 0;
    for (int k = sf_spine_marks(built, marks); k-- > 0;)
        furthest = fmax(furthest, sf_distance(marks[k], sf_spine_foot(design, marks[k])));
    return furthest;
}

static double size_of(const sf_part *part) {
    return sf_part_is_tube(part) ? sf_part_length(part) : sf_part_area(part);
}

void sf_parts_overlap(const sf_part *a, const sf_part *b, double shares[2]) {
    enum { SAMPLES = 13, STRIDE = 5 }; /* a Fibonacci lattice */
    bool swapped = size_of(a) > size_of(b);
    const sf_part *small = swapped ? b : a, *large = swapped ? a : b;
    int taken = 0, within = 0;
    for (int k = 0; k < SAMPLES; k++) {
        sf_vec3 point = spine_point(small, (k + 0.5) / SAMPLES, (k * STRIDE % SAMPLES + 0.5) / SAMPLES);
        if (small->outline && sf_part_beyond(small, point) > 0) continue;
        taken++;
        within += sf_part_beyond(large, point) == 0;
    }
    shares[swapped] = taken ? (double)within / taken : sf_part_beyond(large, sf_part_center(small)) == 0;
    shares[!swapped] = size_of(large) > 0 ? shares[swapped] * size_of(small) / size_of(large) : 0;
}
