#include "core/priors/geometry/sweep.h"

#include "core/priors/geometry/skin.h"

static const sf_vec3 X = {1, 0, 0}, Y = {0, 1, 0};

/* Radians, or a share of a length. Files round the angles and centres that they work out, and repeat sizes exactly. */
static const double ROUNDED = 1e-4, EXACT = 1e-6;

/* Where the profile stands along the way. */
typedef SF_WORK_LIST(sf_affine) stations;

void sf_profile_add(sf_work *work, sf_profile *profile, const sf_path *loop) {
    bool round = profile->loops.count == 0 && sf_path_is_closed(loop);
    double radius = round ? sf_distance(loop->items[1].at, loop->items[1].center) : 0;
    for (size_t i = 1; round && i < loop->count; i++)
        round = loop->items[i].way == SF_BY_ARC &&
                sf_distance(loop->items[i].center, loop->items[1].center) < ROUNDED * radius;
    if (round) profile->center = loop->items[1].center, profile->radius = radius;
    SF_APPEND(work, &profile->loops, sf_path_loop(work, loop));
}

sf_profile sf_round_profile(sf_work *work, double radius, double bore) {
    sf_profile profile = {0};
    for (int k = 0; k < 1 + (bore > 0 && bore < radius); k++) {
        sf_path circle = {0};
        sf_path_add_conic(work, &circle, (sf_vec3){0}, sf_scale(X, k ? bore : radius), sf_scale(Y, k ? bore : radius),
                          0, SF_TURN);
        sf_profile_add(work, &profile, &circle);
    }
    return profile;
}

void sf_profile_map(sf_profile *profile, const sf_affine *map) {
    const sf_vec3 *axis = map->rotation.axis;
    for (size_t i = 0; i < profile->loops.count; i++)
        for (size_t k = 0; k < profile->loops.items[i].count; k++)
            profile->loops.items[i].vertices[k] = sf_move(map, profile->loops.items[i].vertices[k]);
    profile->center = sf_move(map, profile->center);
    profile->radius *= fabs(sf_norm(axis[0]) - sf_norm(axis[1])) < EXACT * sf_norm(axis[0]) ? sf_norm(axis[0]) : 0;
}

/* The loops at a station, a `share` of the way from the first profile to the last. */
static sf_polygons section(sf_work *work, const sf_profile *first, const sf_profile *last, double share,
                           const sf_affine *at) {
    sf_polygons loops = {sf_take(work, first->loops.count, sizeof(sf_polygon)), 0};
    for (; loops.items && loops.count < first->loops.count; loops.count++) {
        sf_polygon from = first->loops.items[loops.count], to = last->loops.items[loops.count];
        sf_polygon *loop = &loops.items[loops.count];
        loop->vertices = sf_take(work, from.count, sizeof(sf_vec3));
        for (size_t i = 0; loop->vertices && i < from.count; i++)
            loop->vertices[loop->count++] =
                sf_move(at, sf_add_scaled(from.vertices[i], sf_sub(to.vertices[i], from.vertices[i]), share));
    }
    return loops;
}

static bool corresponds(const sf_profile *first, const sf_profile *last) {
    for (size_t i = 0; i < first->loops.count; i++)
        if (i >= last->loops.count || first->loops.items[i].count != last->loops.items[i].count) return false;
    return true;
}

typedef enum { WALLS = 1, ENDS = 2 } skins;

static void loft(sf_work *work, const sf_profile *first, const sf_profile *last, const stations *way, unsigned wanted,
                 sf_body *body) {
    sf_skin mesh = {0};
    sf_polygons before = {0};
    if (!corresponds(first, last)) {
        sf_problem(work, "the two ends of a tapered solid have different outlines");
        return;
    }
    for (size_t i = 0; i < way->count && way->count > 1; i++) {
        bool at_an_end = i == 0 || i + 1 == way->count;
        if (!at_an_end && !(wanted & WALLS)) continue;
        sf_polygons loops = section(work, first, last, (double)i / (double)(way->count - 1), &way->items[i]);
        if (work->stopped) return;
        /* The bore of a round profile is hidden. */
        for (size_t k = 0; wanted & WALLS && k < before.count && (k == 0 || first->radius == 0); k++)
            sf_skin_add_strip(work, &mesh, before.items[k].vertices, loops.items[k].vertices, loops.items[k].count,
                              true);
        for (size_t k = 0; i == 0 && wanted & ENDS && k < loops.count; k++) sf_polygon_reverse(loops.items[k]);
        if (at_an_end && wanted & ENDS) sf_skin_add_face(work, &mesh, loops);
        for (size_t k = 0; i == 0 && wanted & ENDS && k < loops.count; k++) sf_polygon_reverse(loops.items[k]);
        before = loops;
    }
    sf_skin_recover(work, &mesh, body);
}

/* A tube that leans a little is an eccentric reducer, which is taken as the cone between the middles of its ends. */
void sf_extrude(sf_work *work, const sf_profile *first, const sf_profile *last, sf_vec3 shift, sf_body *body) {
    static const double MOST_LEAN = 0.9; /* a cosine */
    sf_affine ends[] = {SF_NO_MOTION, {SF_NO_MOTION.rotation, shift}};
    sf_vec3 end = sf_add(last->center, shift);
    bool tube = first->radius > 0 && last->radius > 0 && fabs(sf_normalize(sf_sub(end, first->center)).z) > MOST_LEAN;
    if (tube) sf_body_add_straight(work, body, first->center, end, first->radius, last->radius);
    loft(work, first, last, &(stations){ends, 2, 2}, tube ? ENDS : WALLS | ENDS, body);
}

void sf_revolve(sf_work *work, const sf_profile *first, const sf_profile *last, sf_vec3 pivot, sf_vec3 axis,
                double angle, sf_body *body) {
    bool whole = !(fabs(angle) < SF_TURN - ROUNDED);
    bool tube = first->radius > 0 && fabs(first->radius - last->radius) < EXACT * first->radius;
    if (whole) angle = SF_TURN;
    int steps = (int)fmax(ceil(fabs(angle) / SF_TURN * SF_CIRCLE_STEPS), 4);
    stations way = {0};
    for (int i = 0; i <= steps; i++) {
        sf_affine at = SF_NO_MOTION;
        for (int k = 0; k < 3; k++)
            at.rotation.axis[k] = sf_rotate(at.rotation.axis[k], sf_scale(axis, angle * i / steps));
        at.translation = sf_sub(pivot, sf_out_of_frame(&at.rotation, pivot));
        SF_APPEND(work, &way, at);
    }
    if (tube) sf_body_add_bend(work, body, first->center, pivot, axis, angle, first->radius);
    loft(work, first, last, &way, (tube ? 0 : WALLS) | (whole ? 0 : ENDS), body);
}

/* The direction of the step that ends at `stop`, at its start or its end. */
static sf_vec3 heading(const sf_stop *stop, bool at_end) {
    sf_vec3 chord = sf_sub(stop->at, stop[-1].at);
    if (stop->way != SF_BY_ARC) return sf_normalize(chord);
    return sf_normalize(sf_reject(chord, sf_normalize(sf_sub(stop[at_end ? 0 : -1].at, stop->center))));
}

sf_vec3 sf_path_heading(const sf_path *path) {
    return heading(&path->items[1], false);
}

/* Carries `x` through the least turn from one direction to another. */
static sf_vec3 carry(sf_vec3 x, sf_vec3 from, sf_vec3 to) {
    sf_vec3 axis = sf_cross(from, to);
    return sf_rotate(x, sf_scale(sf_normalize(axis), atan2(sf_norm(axis), sf_dot(from, to))));
}

/* At a corner the profile is projected onto the mitre's plane. */
static stations stations_along(sf_work *work, const sf_path *path, sf_vec3 reference) {
    /* One plus the cosine of a turn of 154 degrees. The mitre of a sharper one would reach far past the corner. */
    static const double SHARPEST_MITRE = 0.1;
    stations way = {0};
    sf_vec3 ahead = sf_path_heading(path), x = sf_reject(reference, ahead);
    x = sf_norm(x) > EXACT ? sf_normalize(x) : sf_frame_about(ahead).axis[0];
    for (size_t i = 0; i < path->count && sf_spend(work, 200); i++) {
        sf_vec3 in = i > 0 ? heading(&path->items[i], true) : ahead;
        sf_vec3 on = i + 1 < path->count ? heading(&path->items[i + 1], false) : in, mitre = sf_add(in, on);
        x = carry(x, ahead, in);
        sf_affine at = {{{x, sf_cross(in, x), in}}, path->items[i].at};
        for (int k = 0; k < 2 && sf_dot(in, mitre) > SHARPEST_MITRE; k++)
            at.rotation.axis[k] =
                sf_add_scaled(at.rotation.axis[k], in, -sf_dot(at.rotation.axis[k], mitre) / sf_dot(in, mitre));
        SF_APPEND(work, &way, at);
        x = carry(x, in, on);
        ahead = on;
    }
    return way;
}

/* One tube for each line, and one for each run of steps along an arc. */
static void add_tubes(sf_work *work, const sf_profile *profile, const sf_path *path, const stations *way,
                      sf_body *body) {
    for (size_t i = 1; i < way->count; i++) {
        const sf_stop *stop = &path->items[i];
        sf_vec3 start = sf_move(&way->items[i - 1], profile->center);
        if (stop->way != SF_BY_ARC) {
            sf_body_add_straight(work, body, start, sf_move(&way->items[i], profile->center), profile->radius,
                                 profile->radius);
            continue;
        }
        sf_vec3 axis = sf_normalize(sf_cross(sf_sub(stop[-1].at, stop->center), sf_sub(stop->at, stop->center)));
        double angle = 0;
        for (const sf_stop *next = stop;
             i < way->count && next->way == SF_BY_ARC && sf_distance(next->center, stop->center) == 0; next++, i++)
            angle += sf_angle_about(axis, sf_sub(next[-1].at, stop->center), sf_sub(next->at, stop->center));
        i--;
        sf_body_add_bend(work, body, start, stop->center, axis, angle, profile->radius);
    }
}

void sf_sweep(sf_work *work, const sf_profile *profile, const sf_path *given, sf_vec3 reference, sf_body *body) {
    sf_path path = {0};
    bool tube = profile->radius > 0;
    for (size_t i = 0; i < given->count; i++) {
        if (i == 0 || sf_distance(given->items[i].at, given->items[i - 1].at) > 0)
            SF_APPEND(work, &path, given->items[i]);
        tube &= given->items[i].way != SF_BY_CURVE;
    }
    if (path.count < 2) return;
    stations way = stations_along(work, &path, reference);
    if (tube) add_tubes(work, profile, &path, &way, body);
    loft(work, profile, profile, &way, (tube ? 0 : WALLS) | (sf_path_is_closed(&path) ? 0 : ENDS), body);
}
