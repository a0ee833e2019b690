/* Two pipes fix all of the fitting between them but an elbow's bend radius, or where a reducer starts and ends. Those
 * are searched for, on the whole path of pipe, fitting and pipe, so that a handful of points is enough. */
#include "core/reconstruct/birth.h"
#include "core/reconstruct/pipework.h"
#include "core/shapes/elbow.h"

enum { MOST_POINTS = 384, STEPS = 24, ZOOMS = 3 };

/* Shares of the wider radius. */
static const double WIDEST_MISS = 0.4, ELBOW_STEP = 0.25, LEAST_REDUCTION = 0.08, MOST_REDUCTION = 0.75;
/* In radii: how far a fitted pipe may have run on into its fitting, which is tangent to it or nearly so. */
static const double ELBOW_OVERRUN = 4, REDUCER_OVERRUN = 10;
static const double TIGHTEST_BEND = 1.1;                     /* radii */
static const double STEEPEST_REDUCER = 1.2, MOST_KINK = 0.1; /* slope; radians */

typedef struct {
    sf_section ends[2];
    double lengths[2]; /* of the pipes */
    double sigma;
    sf_vec3 points[MOST_POINTS];
    size_t count;
    /* An elbow's. */
    sf_vec3 corner;
    double radius, half_turn;
    /* A reducer's ends, as distances from the first pipe's towards the second. */
    double bounds[2];
    int moving;
} gap;

typedef struct {
    const sf_assembly *assembly;
    sf_indices found;
} gathering;

static bool add_point(void *context, const sf_tree_point *ball) {
    return SF_PUSH(&((gathering *)context)->found, ball->index) == SF_OK;
}

/* Keeps an even sample of a list of points, and frees it. */
static void sample(const sf_assembly *assembly, sf_indices *points, gap *between) {
    between->count = points->count < MOST_POINTS ? points->count : MOST_POINTS;
    for (size_t k = 0; k < between->count; k++)
        between->points[k] = sf_graph_point(assembly->graph, points->items[k * points->count / between->count]);
    free(points->items);
}

/* Bounded like the data term, but with tails that lead a coarse search in. */
static double loss(const gap *between, double distance) {
    double band = SF_BAND * between->sigma;
    return distance * distance / (distance * distance + band * band);
}

static double minimise(const gap *between, double (*cost)(const gap *, double), double low, double high) {
    double best = low, from = low, to = high;
    for (int zoom = 0; zoom < ZOOMS; zoom++) {
        double least = INFINITY, step = (to - from) / (zoom ? STEPS / 3 : STEPS);
        for (int k = 0; k <= (zoom ? STEPS / 3 : STEPS); k++) {
            double value = cost(between, from + k * step);
            if (value < least) least = value, best = from + k * step;
        }
        from = fmax(best - step, low), to = fmin(best + step, high);
    }
    return best;
}

/* The elbow that leaves each pipe `setback` before the corner. */
static sf_part elbow_at(const gap *between, double setback) {
    sf_vec3 heading = between->ends[0].direction;
    sf_surface torus = sf_elbow_at(between->corner, sf_scale(heading, -1), sf_scale(between->ends[1].direction, -1),
                                   between->radius, setback / tan(between->half_turn));
    return (sf_part){.surface = torus, .zero = sf_cross(heading, torus.axis), .span = {0, 2 * between->half_turn}};
}

static double elbow_cost(const gap *between, double setback) {
    sf_part elbow = elbow_at(between, setback);
    double sum = 0;
    for (size_t i = 0; i < between->count; i++) {
        sf_vec3 offset = sf_sub(between->points[i], between->corner);
        double along[2] = {sf_dot(offset, between->ends[0].direction), sf_dot(offset, between->ends[1].direction)};
        double furthest = along[0] < along[1] ? along[0] : along[1],
               across = sf_dot(offset, offset) - furthest * furthest;
        sum += loss(between, furthest < -setback ? sqrt(fabs(across)) - between->radius
                                                 : sf_surface_distance(&elbow.surface, between->points[i]));
    }
    return sum;
}

static sf_status find_elbow(const sf_assembly *assembly, gap *between, const double ahead[2], sf_part *elbow) {
    const sf_section *ends = between->ends;
    between->corner = sf_scale(sf_add(sf_add_scaled(ends[0].center, ends[0].direction, ahead[0]),
                                      sf_add_scaled(ends[1].center, ends[1].direction, ahead[1])),
                               0.5);
    between->half_turn = acos(-sf_dot(ends[0].direction, ends[1].direction)) / 2;
    double least = TIGHTEST_BEND * between->radius * tan(between->half_turn);
    double most = fmin(fmin(ahead[0], ahead[1]) + ELBOW_OVERRUN * between->radius,
                       fmin(ahead[0] + between->lengths[0], ahead[1] + between->lengths[1]));
    if (most <= least) return SF_OK;
    gathering near = {assembly, {0}};
    bool gathered = sf_balls_near(&assembly->points, between->corner, hypot(most, between->radius), add_point, &near);
    sf_vec3 normal = sf_normalize(sf_cross(ends[0].direction, ends[1].direction));
    size_t kept = 0;
    for (size_t i = 0; i < near.found.count; i++) {
        double height = sf_dot(sf_sub(sf_graph_point(assembly->graph, near.found.items[i]), between->corner), normal);
        if (fabs(height) < between->radius + SF_BAND * between->sigma) near.found.items[kept++] = near.found.items[i];
    }
    near.found.count = kept;
    sample(assembly, &near.found, between);
    *elbow = elbow_at(between, minimise(between, elbow_cost, least, most));
    return gathered ? SF_OK : SF_NO_MEMORY;
}

/* Where pipe `k`'s axis is, at a distance along the first's. */
static sf_vec3 axis_at(const gap *between, int k, double along) {
    const sf_section *first = &between->ends[0], *end = &between->ends[k];
    return sf_add_scaled(end->center, end->direction,
                         (along - sf_dot(sf_sub(end->center, first->center), first->direction)) /
                             sf_dot(end->direction, first->direction));
}

static double reducer_cost(const gap *between, double moved) {
    const sf_section *ends = between->ends;
    double from = between->moving ? between->bounds[0] : moved, to = between->moving ? moved : between->bounds[1],
           sum = 0;
    sf_vec3 eccentricity = sf_sub(axis_at(between, 1, to), axis_at(between, 0, to));
    double cosine = (to - from) / hypot(to - from, ends[1].radius - ends[0].radius);
    for (size_t i = 0; i < between->count; i++) {
        sf_vec3 offset = sf_sub(between->points[i], ends[0].center);
        double along = sf_dot(offset, ends[0].direction), share = along <= from ? 0
                                                                  : along >= to ? 1
                                                                                : (along - from) / (to - from);
        double across = sf_norm(sf_add_scaled(sf_add_scaled(offset, ends[0].direction, -along), eccentricity, -share));
        sum += loss(between, (across - ends[0].radius - share * (ends[1].radius - ends[0].radius)) *
                                 (share > 0 && share < 1 ? cosine : 1));
    }
    return sum;
}

static sf_status find_reducer(const sf_assembly *assembly, gap *between, sf_part *reducer) {
    enum { SWEEPS = 4 };
    const sf_section *ends = between->ends;
    double apart = sf_dot(sf_sub(ends[1].center, ends[0].center), ends[0].direction),
           step = fabs(ends[1].radius - ends[0].radius);
    double overrun = REDUCER_OVERRUN * fmax(ends[0].radius, ends[1].radius), shortest = step / STEEPEST_REDUCER;
    double low = -fmin(overrun, 0.7 * between->lengths[0]), high = apart + fmin(overrun, 0.7 * between->lengths[1]);
    if (high - low < 3 * shortest) return SF_OK;
    sf_part sleeve = {
        .surface = {SF_CYLINDER, ends[0].center, ends[0].direction, {(ends[0].radius + ends[1].radius) / 2}},
        .span = {low, high}};
    sf_indices near = {0};
    sf_status status = sf_balls_on_part(&assembly->points, &sleeve, 1.5 * step + SF_BAND * between->sigma, &near);
    sample(assembly, &near, between);
    between->bounds[1] = fmin(fmax(fmax(apart, 0) + shortest, low + 2 * shortest), high);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        int k = between->moving = sweep % 2;
        between->bounds[k] = minimise(between, reducer_cost, k ? between->bounds[0] + shortest : low,
                                      k ? high : between->bounds[1] - shortest);
    }
    /* The steepest that was allowed is a step between two sizes. */
    if (between->bounds[1] - between->bounds[0] > 1.05 * shortest)
        *reducer =
            sf_part_of(&(sf_shape){.type = SF_CONE,
                                   .cone = {axis_at(between, 0, between->bounds[0]),
                                            axis_at(between, 1, between->bounds[1]), ends[0].radius, ends[1].radius}});
    return status;
}

static bool could_take_fitting(const sf_part *a, const sf_part *b, double slack, sf_joint *joint) {
    if (a->surface.type != SF_CYLINDER || b->surface.type != SF_CYLINDER) return false;
    sf_section first = sf_part_end(a, joint->end[0]), second = sf_part_end(b, joint->end[1]);
    sf_vec3 between = sf_sub(second.center, first.center);
    double widest = fmax(first.radius, second.radius), step = fabs(first.radius - second.radius), ahead[2];
    double cosine = fmin(-sf_dot(first.direction, second.direction), 1);
    joint->travel = sf_norm(between) / widest;
    if (cosine > cos(MOST_KINK)) {
        double miss = sf_norm(sf_reject(between, first.direction));
        bool reduces = step > LEAST_REDUCTION * widest && step < MOST_REDUCTION * widest && miss < step + slack &&
                       sf_dot(between, first.direction) > -2 * widest;
        if (reduces) joint->energy = 2 * sf_joint_energy(fmax(miss - step, 0), acos(cosine), widest, widest);
        return reduces;
    }
    if (step >= ELBOW_STEP * widest || !sf_closest_approach(&first, &second, ahead)) return false;
    double miss = sf_distance(sf_add_scaled(first.center, first.direction, ahead[0]),
                              sf_add_scaled(second.center, second.direction, ahead[1]));
    bool turns = miss < WIDEST_MISS * widest + slack && fmin(ahead[0], ahead[1]) > -widest &&
                 ahead[0] < sf_longest_shadow(a) && ahead[1] < sf_longest_shadow(b);
    if (turns) joint->energy = 2 * sf_joint_energy(miss / 2, acos(cosine), first.radius, second.radius);
    return turns;
}

/* Fills the sockets. False if an end is taken by something that a new fitting may not displace. */
static bool plug_in(const sf_assembly *assembly, const sf_joint *pair, sf_candidate *candidate) {
    const sf_piece *pieces = assembly->pieces.items;
    int32_t partners[2];
    for (int k = 0; k < 2; k++) {
        const sf_piece *pipe = &pieces[pair->part[k]];
        partners[k] = pipe->joined[pair->end[k]];
        candidate->sockets[candidate->socket_count++] = (sf_socket){(int32_t)pair->part[k], partners[k], pair->end[k]};
        if (pipe->dead || pipe->rigid || (partners[k] != SF_NONE && pieces[partners[k]].rigid)) return false;
    }
    if (partners[0] == partners[1] && partners[0] != SF_NONE) {
        candidate->replaces = partners[0];
        candidate->piece.design = pieces[partners[0]].design;
        candidate->piece.energy.prior = pieces[partners[0]].energy.prior;
        return true;
    }
    for (int k = 0; k < 2; k++) {
        const sf_piece *partner =
            partners[k] == SF_NONE || partners[k] == (int32_t)pair->part[!k] ? NULL : &pieces[partners[k]];
        if (partner && !partner->dead && (partner->held || partner->design != SF_NONE)) return false;
    }
    return true;
}

static sf_status make_fitting(const sf_assembly *assembly, const void *context, size_t index, sf_candidate *candidate) {
    const sf_joint *pair = &((const sf_joints *)context)->items[index];
    const sf_piece *a = &assembly->pieces.items[pair->part[0]], *b = &assembly->pieces.items[pair->part[1]];
    sf_piece *fitting = &candidate->piece;
    if (!plug_in(assembly, pair, candidate)) return SF_OK;
    gap between = {.ends = {sf_part_end(&a->part, pair->end[0]), sf_part_end(&b->part, pair->end[1])},
                   .lengths = {sf_part_length(&a->part), sf_part_length(&b->part)},
                   .sigma = (a->sigma + b->sigma) / 2};
    double ahead[2], share = (double)a->count / (a->count + b->count);
    between.radius = share * between.ends[0].radius + (1 - share) * between.ends[1].radius;
    sf_status status = sf_closest_approach(&between.ends[0], &between.ends[1], ahead)
                           ? find_elbow(assembly, &between, ahead, &fitting->part)
                           : find_reducer(assembly, &between, &fitting->part);
    bool same_kind = fitting->design == SF_NONE ||
                     assembly->pieces.items[candidate->replaces].part.surface.type == fitting->part.surface.type;
    if (!sf_is_tube(&fitting->part) || !same_kind) return status;
    fitting->sigma = between.sigma;
    fitting->radius_sigma = fmin(a->radius_sigma, b->radius_sigma);
    fitting->held = true;
    fitting->energy.topology = pair->energy;
    return status;
}

sf_status sf_add_fittings(sf_assembly *assembly) {
    sf_joints pairs = {0};
    const sf_part **parts = sf_assembly_parts(assembly, sf_is_pipework);
    sf_status status = parts ? sf_pair_ends(assembly->task, parts, assembly->pieces.count, SF_BAND * assembly->noise,
                                            could_take_fitting, &pairs)
                             : SF_NO_MEMORY;
    free(parts);
    if (status == SF_OK) status = sf_try_births(assembly, pairs.count, make_fitting, &pairs);
    free(pairs.items);
    return status == SF_OK ? sf_assembly_settle(assembly) : status;
}
