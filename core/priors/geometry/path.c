#include "core/priors/geometry/path.h"

/* Points closer than this share of the step beside them are one. */
static const double TOUCHING = 1e-4;
/* The same where two curves meet, as each was rounded on its own. */
static const double MEETING = 1e-2;
/* Lengths within this share of each other are equal, and an angle with a smaller sine is none. */
static const double EXACT = 1e-9;

static void add_stop(sf_work *work, sf_path *path, sf_stop stop) {
    if (!sf_in_range(stop.at))
        sf_problem(work, "a coordinate is out of range");
    else if (sf_spend(work, 30))
        SF_APPEND(work, path, stop);
}

void sf_path_line_to(sf_work *work, sf_path *path, sf_vec3 point) {
    add_stop(work, path, (sf_stop){.at = point, .parameter = (double)path->count});
}

/* Even a short arc gets four steps, the fewest from which a mesh's cylinder is recovered. */
void sf_path_add_conic(sf_work *work, sf_path *path, sf_vec3 center, sf_vec3 x, sf_vec3 y, double start, double sweep) {
    static const double LEAST_STEPS = 4, OVERHANG = 0.01; /* of a step: a rounded quarter turn takes no extra one */
    if (!(fabs(sweep) <= 2 * SF_TURN)) return;
    int steps = (int)fmax(ceil(fabs(sweep) / SF_TURN * SF_CIRCLE_STEPS - OVERHANG), LEAST_STEPS);
    sf_way way = fabs(sf_norm(x) - sf_norm(y)) <= EXACT * sf_norm(x) ? SF_BY_ARC : SF_BY_CURVE;
    sf_path arc = {0};
    for (int i = 0; i <= steps; i++) {
        double t = start + sweep * i / steps;
        add_stop(work, &arc, (sf_stop){sf_add_scaled(sf_add_scaled(center, x, cos(t)), y, sin(t)), t, way, center});
    }
    sf_path_append(work, path, &arc, true);
}

void sf_path_add_arc(sf_work *work, sf_path *path, sf_vec3 start, sf_vec3 through, sf_vec3 end) {
    sf_vec3 a = sf_sub(through, start), b = sf_sub(end, start), normal = sf_cross(a, b);
    if (sf_norm(normal) <= EXACT * sf_norm(a) * sf_norm(b)) {
        sf_path_line_to(work, path, start);
        sf_path_line_to(work, path, end);
        return;
    }
    sf_vec3 sum = sf_sub(sf_scale(b, sf_dot(a, a)), sf_scale(a, sf_dot(b, b)));
    sf_vec3 center = sf_add_scaled(start, sf_cross(sum, normal), 0.5 / sf_dot(normal, normal));
    sf_vec3 axis = sf_normalize(normal), x = sf_sub(start, center);
    sf_path_add_conic(work, path, center, x, sf_cross(axis, x), 0, sf_angle_about(axis, x, sf_sub(end, center)));
}

void sf_path_append(sf_work *work, sf_path *path, const sf_path *more, bool forward) {
    for (size_t i = 0; i < more->count; i++) {
        size_t at = forward ? i : more->count - 1 - i;
        sf_stop stop = more->items[i == 0 || forward ? at : at + 1];
        stop.at = more->items[at].at;
        if (i == 0) stop.way = SF_BY_LINE;
        if (i == 0 && path->count > 0 && more->count > 1) {
            double step = sf_distance(stop.at, more->items[forward ? 1 : at - 1].at);
            if (sf_distance(stop.at, path->items[path->count - 1].at) <= MEETING * step) continue;
        }
        stop.parameter = (double)path->count;
        add_stop(work, path, stop);
    }
}

double sf_path_locate(sf_work *work, const sf_path *path, sf_vec3 point) {
    double least = INFINITY, parameter = 0;
    for (size_t i = 1; i < path->count && sf_spend(work, 10); i++) {
        const sf_stop *a = &path->items[i - 1], *b = a + 1;
        sf_vec3 span = sf_sub(b->at, a->at);
        double share = fmin(fmax(sf_dot(sf_sub(point, a->at), span) / sf_dot(span, span), 0), 1);
        double distance = sf_distance(point, sf_add_scaled(a->at, span, share));
        if (distance < least) least = distance, parameter = a->parameter + share * (b->parameter - a->parameter);
    }
    return parameter;
}

bool sf_path_is_closed(const sf_path *path) {
    const sf_stop *stops = path->items;
    return path->count > 2 &&
           sf_distance(stops[0].at, stops[path->count - 1].at) <= TOUCHING * sf_distance(stops[0].at, stops[1].at);
}

static sf_stop stop_between(const sf_stop *a, const sf_stop *b, double parameter) {
    sf_stop stop = *b;
    stop.at = sf_add_scaled(a->at, sf_sub(b->at, a->at), (parameter - a->parameter) / (b->parameter - a->parameter));
    if (b->way == SF_BY_ARC)
        stop.at = sf_add_scaled(b->center, sf_normalize(sf_sub(stop.at, b->center)), sf_distance(b->at, b->center));
    return stop;
}

static void add_stretch(sf_work *work, sf_path *out, const sf_path *path, double from, double to) {
    for (size_t i = 1; i < path->count && sf_spend(work, 5); i++) {
        const sf_stop *a = &path->items[i - 1], *b = a + 1;
        double low = fmax(from, a->parameter), high = fmin(to, b->parameter);
        if (!(high - low > TOUCHING * (b->parameter - a->parameter))) continue;
        if (out->count == 0) add_stop(work, out, stop_between(a, b, low));
        add_stop(work, out, stop_between(a, b, high));
    }
}

sf_path sf_path_between(sf_work *work, const sf_path *path, double from, double to) {
    sf_path out = {0};
    bool wraps = to <= from && sf_path_is_closed(path);
    add_stretch(work, &out, path, wraps ? from : fmin(from, to), wraps ? INFINITY : fmax(from, to));
    if (wraps) add_stretch(work, &out, path, -INFINITY, to);
    if (wraps || from <= to) return out;
    sf_path reversed = {0};
    sf_path_append(work, &reversed, &out, false);
    return reversed;
}

sf_path sf_path_rounded(sf_work *work, const sf_path *path, double radius) {
    sf_path out = {0};
    for (size_t i = 0; i < path->count; i++) {
        sf_vec3 corner = path->items[i].at;
        bool inner = out.count > 0 && i + 1 < path->count;
        sf_vec3 in = inner ? sf_sub(corner, out.items[out.count - 1].at) : (sf_vec3){0};
        sf_vec3 on = inner ? sf_sub(path->items[i + 1].at, corner) : (sf_vec3){0}, axis = sf_cross(in, on);
        double angle = atan2(sf_norm(axis), sf_dot(in, on)), leg = radius * tan(angle / 2);
        if (!(leg > TOUCHING * radius && leg <= (1 + TOUCHING) * fmin(sf_norm(in), sf_norm(on)))) {
            sf_path_line_to(work, &out, corner);
            continue;
        }
        sf_vec3 ahead = sf_normalize(in), x = sf_scale(sf_normalize(sf_cross(ahead, axis)), radius);
        sf_path_add_conic(work, &out, sf_sub(sf_add_scaled(corner, ahead, -leg), x), x, sf_scale(ahead, radius), 0,
                          angle);
    }
    return out;
}

sf_polygon sf_path_loop(sf_work *work, const sf_path *path) {
    size_t count = path->count - sf_path_is_closed(path);
    sf_polygon loop = {sf_take(work, count, sizeof(sf_vec3)), 0};
    for (; loop.vertices && loop.count < count; loop.count++) loop.vertices[loop.count] = path->items[loop.count].at;
    return loop;
}
