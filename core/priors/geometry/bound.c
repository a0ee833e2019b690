#include "core/priors/geometry/bound.h"

/* Radians. A narrower gap is the rounding of a seam. */
static const double LEAST_GAP = 1e-3;
/* Of a surface's size. Files print six digits or more, so a point this near the axis is on it. */
static const double ON_AXIS = 1e-6;

typedef struct {
    double start, sweep; /* of the least arc that holds everything */
    double covered;      /* the sweep, less its gaps */
} coverage;

typedef struct {
    const sf_surface *surface;
    sf_frame frame;
    bool of_tube; /* angles are taken round a torus's tube, and not round the axis */
} protractor;

/* NAN on the axis, where there is no angle. */
static double angle_of(const protractor *tool, sf_vec3 point) {
    sf_vec3 q = sf_into_frame(&tool->frame, sf_sub(point, tool->surface->origin));
    double rho = sqrt(q.x * q.x + q.y * q.y);
    if (tool->of_tube) return atan2(q.z, rho - tool->surface->size[1]);
    return rho > ON_AXIS * (fabs(tool->surface->size[0]) + fabs(q.z)) ? atan2(q.y, q.x) : NAN;
}

static double step_between(double from, double to) {
    double step = to - from;
    return isnan(step) ? 0 : step > SF_PI ? step - SF_TURN : step < -SF_PI ? step + SF_TURN : step;
}

static double step_along(const protractor *tool, sf_chord chord) {
    return step_between(angle_of(tool, chord.a), angle_of(tool, chord.b));
}

static coverage cover(sf_work *work, const protractor *tool, const sf_chords *chords) {
    enum { CHORD_STEPS = 150 };
    sf_work_ranking starts = {0};
    double *widths = sf_take(work, chords->count, sizeof *widths), reached = -INFINITY, widest = 0;
    coverage found = {0, SF_TURN, SF_TURN};
    if (!widths || !sf_spend(work, CHORD_STEPS * chords->count)) return found;
    for (uint32_t i = 0; i < chords->count; i++) {
        double a = angle_of(tool, chords->items[i].a), b = angle_of(tool, chords->items[i].b),
               step = step_between(a, b);
        double start = step < 0 ? b : a;
        if (isnan(start)) continue;
        widths[i] = fabs(step);
        reached = fmax(reached, start + widths[i] - SF_TURN);
        SF_APPEND(work, &starts, (sf_ranked){start, i});
    }
    sf_rank(work, &starts);
    for (size_t i = 0; i < starts.count; i++) {
        double start = starts.items[i].key, gap = start - reached;
        if (gap > LEAST_GAP) found.covered -= gap;
        if (gap > LEAST_GAP && gap > widest) widest = gap, found.start = start;
        reached = fmax(reached, start + widths[starts.items[i].index]);
    }
    found.sweep -= widest;
    return found;
}

static sf_vec3 direction_at(const protractor *tool, double angle) {
    return sf_out_of_frame(&tool->frame, (sf_vec3){cos(angle), sin(angle), 0});
}

static void add_straight(sf_work *work, sf_body *body, const sf_surface *surface, const sf_chords *chords) {
    double low = INFINITY, high = -INFINITY, slope = surface->type == SF_CONE ? surface->size[1] : 0;
    for (size_t i = 0; i < chords->count; i++) {
        double a = sf_dot(sf_sub(chords->items[i].a, surface->origin), surface->axis);
        double b = sf_dot(sf_sub(chords->items[i].b, surface->origin), surface->axis);
        low = fmin(low, fmin(a, b)), high = fmax(high, fmax(a, b));
    }
    if (!(low < high)) return;
    sf_body_add_straight(work, body, sf_add_scaled(surface->origin, surface->axis, low),
                         sf_add_scaled(surface->origin, surface->axis, high), fabs(surface->size[0] + slope * low),
                         fabs(surface->size[0] + slope * high));
}

void sf_body_add_spanned(sf_work *work, sf_body *body, const sf_surface *surface, const sf_chords *chords) {
    protractor tool = {surface, sf_frame_about(surface->axis), false};
    size_t before = body->count;
    if (surface->type == SF_SPHERE) {
        sf_body_add(work, body,
                    (sf_piece){.shape = {.type = SF_SPHERE, .sphere = {surface->origin, surface->size[0]}}});
        return;
    }
    if (surface->type == SF_TORUS) {
        coverage arc = cover(work, &tool, chords);
        if (arc.sweep < LEAST_GAP) arc.sweep = SF_TURN; /* its only edge is a seam */
        sf_vec3 start = sf_add_scaled(surface->origin, direction_at(&tool, arc.start), surface->size[1]);
        sf_body_add_bend(work, body, start, surface->origin, surface->axis, arc.sweep, surface->size[0]);
        tool.of_tube = true;
    } else {
        add_straight(work, body, surface, chords);
    }
    if (body->count > before) body->items[before].around = cover(work, &tool, chords).covered;
}

static sf_chord side_of(sf_polygon loop, size_t i) {
    return (sf_chord){loop.vertices[i], loop.vertices[(i + 1) % loop.count]};
}

static int winding(const protractor *tool, sf_polygon loop) {
    double sum = 0;
    for (size_t i = 0; i < loop.count; i++) sum += step_along(tool, side_of(loop, i));
    return (sum > SF_PI) - (sum < -SF_PI);
}

/* A torus that is wider than its hole has two poles, and a face on it may be bounded by arcs from one to the other. */
static void find_meridians(const protractor *tube, sf_polygon loop, const sf_vec3 *ends[2]) {
    protractor about_axis = {tube->surface, tube->frame, false};
    const sf_vec3 *found[2] = {NULL, NULL};
    for (size_t i = 0; i < loop.count; i++) {
        sf_chord side = side_of(loop, i);
        if (fabs(step_along(&about_axis, side)) > LEAST_GAP) return;
        if (!isnan(angle_of(&about_axis, side.a))) found[step_along(tube, side) > 0] = &loop.vertices[i];
    }
    ends[0] = found[0], ends[1] = found[1];
}

/* A bend between two rings lies counter-clockwise from the one that runs backwards round the tube. */
static void span_rings(sf_work *work, const sf_surface *torus, sf_polygons loops, sf_chords *chords) {
    enum { STEPS = 4 }; /* so that none is half a turn */
    protractor tube = {torus, sf_frame_about(torus->axis), true};
    const sf_vec3 *ends[2] = {NULL, NULL};
    for (size_t i = 0; i < loops.count; i++) {
        int sense = winding(&tube, loops.items[i]);
        if (sense != 0) ends[(sense > 0) ^ (ends[sense > 0] != NULL)] = loops.items[i].vertices;
    }
    if (loops.count == 1) find_meridians(&tube, loops.items[0], ends);
    if (!ends[0] || !ends[1]) return;
    sf_vec3 arm = sf_sub(*ends[0], torus->origin);
    double sweep = sf_angle_about(torus->axis, arm, sf_sub(*ends[1], torus->origin));
    for (int k = 0; k < STEPS; k++) {
        sf_vec3 next = sf_rotate(arm, sf_scale(torus->axis, (sweep < LEAST_GAP ? SF_TURN : sweep) / STEPS));
        SF_APPEND(work, chords, (sf_chord){sf_add(torus->origin, arm), sf_add(torus->origin, next)});
        arm = next;
    }
}

static void reach_apex(sf_work *work, const sf_surface *cone, sf_polygons loops, sf_chords *chords) {
    protractor tool = {cone, sf_frame_about(cone->axis), false};
    int rings = 0;
    for (size_t i = 0; i < loops.count; i++) rings += winding(&tool, loops.items[i]) != 0;
    if (rings != 1 || cone->size[1] == 0) return;
    sf_vec3 apex = sf_add_scaled(cone->origin, cone->axis, -cone->size[0] / cone->size[1]);
    SF_APPEND(work, chords, (sf_chord){apex, apex});
}

void sf_body_add_face(sf_work *work, sf_body *body, const sf_surface *surface, sf_polygons loops) {
    sf_chords chords = {0};
    for (size_t i = 0; i < loops.count; i++)
        for (size_t k = 0; loops.items[i].count > 1 && k < loops.items[i].count; k++)
            SF_APPEND(work, &chords, side_of(loops.items[i], k));
    if (surface->type == SF_TORUS) span_rings(work, surface, loops, &chords);
    if (surface->type == SF_CONE) reach_apex(work, surface, loops, &chords);
    sf_body_add_spanned(work, body, surface, &chords);
}
