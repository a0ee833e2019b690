/* Two pipes fix all of the fitting between them but an elbow's bend radius, or where a reducer starts and ends. Those
 * are searched for, on the whole path of pipe, fitting and pipe, so that a handful of points is enough. */
#include "core/base/minimise.h"
#include "core/reconstruct/birth.h"
#include "core/reconstruct/pipework.h"
#include "core/segment/evidence.h"
#include "core/shapes/elbow.h"

/* Shares of the wider radius. */
static const double WIDEST_MISS = 0.4, ELBOW_STEP = 0.25, LEAST_REDUCTION = 0.08, MOST_REDUCTION = 0.75;
/* In radii: how far a fitted pipe may have run on into its fitting, which is tangent to it or nearly so. */
static const double ELBOW_OVERRUN = 4, REDUCER_OVERRUN = 10;
/* In radii. A cylinder that is wider than long may be a slice of the very fitting that is looked for, so its pairs rank
 * after those of the pipes on either side. */
static const double STUB_TRAVEL = 10;
static const double STEEPEST_REDUCER = 1.2, MOST_KINK = 0.1; /* slope; radians */

typedef struct {
    sf_section ends[2];
    double lengths[2];    /* of the pipes */
    double sigma, radius; /* their means */
} gap;

/* Takes the points that lie near the plane of a corner. */
typedef struct {
    sf_vec3 corner, normal;
    double height;
    sf_indices found;
} gathering;

static bool add_point(void *context, const sf_tree_point *ball) {
    gathering *near = context;
    return fabs(sf_dot(sf_sub(sf_tree_position(ball), near->corner), near->normal)) >= near->height ||
           SF_PUSH(&near->found, ball->index) == SF_OK;
}

static sf_status find_elbow(const sf_assembly *assembly, const gap *between, const double ahead[2], sf_part *elbow) {
    const sf_section *ends = between->ends;
    sf_corner corner = {sf_scale(sf_add(sf_add_scaled(ends[0].center, ends[0].direction, ahead[0]),
                                        sf_add_scaled(ends[1].center, ends[1].direction, ahead[1])),
                                 0.5),
                        {sf_scale(ends[0].direction, -1), sf_scale(ends[1].direction, -1)},
                        between->radius};
    double turn = acos(-sf_dot(ends[0].direction, ends[1].direction)), band = SF_BAND * between->sigma;
    double setback = fmin(fmin(ahead[0], ahead[1]) + ELBOW_OVERRUN * corner.radius,
                          fmin(ahead[0] + between->lengths[0], ahead[1] + between->lengths[1]));
    double widest = setback / tan(turn / 2);
    if (widest <= SF_TIGHTEST_BEND * corner.radius) return SF_OK;
    gathering near = {
        corner.point, sf_normalize(sf_cross(ends[0].direction, ends[1].direction)), corner.radius + band, {0}};
    bool gathered = sf_balls_near(&assembly->points, corner.point, hypot(setback, corner.radius), add_point, &near);
    sf_block blocks[SF_PATH_BLOCKS];
    size_t block_count = sf_graph_sample(assembly->graph, near.found.items, near.found.count, SF_PATH_BLOCKS, blocks);
    free(near.found.items);
    sf_surface torus = sf_fit_elbow(&corner, widest, blocks, block_count, band);
    *elbow = (sf_part){.surface = torus, .zero = sf_cross(ends[0].direction, torus.axis), .span = {0, turn}};
    return gathered ? SF_OK : SF_NO_MEMORY;
}

/* Where pipe `k`'s axis is, at a distance along the first's. */
static sf_vec3 axis_at(const gap *between, int k, double along) {
    const sf_section *first = &between->ends[0], *end = &between->ends[k];
    return sf_add_scaled(end->center, end->direction,
                         (along - sf_dot(sf_sub(end->center, first->center), first->direction)) /
                             sf_dot(end->direction, first->direction));
}

typedef struct {
    const gap *between;
    sf_view views[SF_PATH_BLOCKS]; /* of the points, about the first pipe's end */
    size_t view_count;
    double bounds[2]; /* the reducer's ends, as distances from there towards the second pipe */
    int moving;       /* the one that is being searched for */
} reducer_search;

/* The reducer's far end lies `eccentricity` off the view's axis. */
SF_KERNEL static double view_cost(const gap *between, const sf_view *view, double from, double to,
                                  sf_vec3 eccentricity) {
    double radius = between->ends[0].radius, growth = between->ends[1].radius - radius, per_length = 1 / (to - from);
    float cosine = (float)((to - from) / hypot(to - from, growth)), band = (float)(SF_BAND * between->sigma), sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < view->count; i++) {
        float share = sf_minf(sf_maxf((float)((view->h[i] - from) * per_length), 0), 1);
        float u = (float)(view->u[i] - share * eccentricity.x), v = (float)(view->v[i] - share * eccentricity.y);
        float distance = sqrtf(u * u + v * v) - (float)(radius + share * growth);
        sum += sf_path_loss(distance * (share * (1 - share) > 0 ? cosine : 1), band);
    }
    return sum;
}

static double reducer_cost(const void *context, double moved) {
    const reducer_search *search = context;
    double from = search->moving ? search->bounds[0] : moved, to = search->moving ? moved : search->bounds[1], sum = 0;
    sf_vec3 eccentricity = sf_sub(axis_at(search->between, 1, to), axis_at(search->between, 0, to));
    for (const sf_view *view = search->views; view < search->views + search->view_count; view++)
        sum += view_cost(search->between, view, from, to, sf_into_frame(&view->frame, eccentricity));
    return sum;
}

/* Views the points that lie between the two radii, from `low` to `high` along the first pipe. */
static sf_status view_sleeve(const sf_assembly *assembly, double low, double high, reducer_search *search) {
    static const double STEPS_WIDE = 1.5; /* half a step to either radius, and a whole one for an eccentric reducer */
    const sf_section *ends = search->between->ends;
    sf_part sleeve = {
        .surface = {SF_CYLINDER, ends[0].center, ends[0].direction, {(ends[0].radius + ends[1].radius) / 2}},
        .span = {low, high}};
    double band = STEPS_WIDE * fabs(ends[1].radius - ends[0].radius) + SF_BAND * search->between->sigma;
    sf_indices near = {0};
    sf_status status = sf_balls_on_part(&assembly->points, &sleeve, band, &near);
    sf_block blocks[SF_PATH_BLOCKS];
    search->view_count = sf_graph_sample(assembly->graph, near.items, near.count, SF_PATH_BLOCKS, blocks);
    for (size_t b = 0; b < search->view_count; b++)
        sf_view_about(ends[0].center, ends[0].direction, &blocks[b], &search->views[b]);
    free(near.items);
    return status;
}

static sf_status find_reducer(const sf_assembly *assembly, const gap *between, sf_part *reducer) {
    enum { SWEEPS = 4 };                  /* each end twice, as it depends a little on the other */
    static const double MOST_TAKEN = 0.7; /* of a pipe's length */
    static const double SLOPED = 1.05;    /* of the shortest allowed, which is a step between two sizes */
    const sf_section *ends = between->ends;
    double apart = sf_dot(sf_sub(ends[1].center, ends[0].center), ends[0].direction),
           step = fabs(ends[1].radius - ends[0].radius);
    double overrun = REDUCER_OVERRUN * fmax(ends[0].radius, ends[1].radius), shortest = step / STEEPEST_REDUCER;
    double low = -fmin(overrun, MOST_TAKEN * between->lengths[0]),
           high = apart + fmin(overrun, MOST_TAKEN * between->lengths[1]);
    if (high - low < 3 * shortest) return SF_OK;
    reducer_search search;
    search.between = between;
    sf_status status = view_sleeve(assembly, low, high, &search);
    double *bounds = search.bounds;
    bounds[1] = fmin(fmax(fmax(apart, 0) + shortest, low + 2 * shortest), high);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        int k = search.moving = sweep % 2;
        bounds[k] = sf_minimise(reducer_cost, &search, k ? bounds[0] + shortest : low, k ? high : bounds[1] - shortest);
    }
    sf_cone cone = {axis_at(between, 0, bounds[0]), axis_at(between, 1, bounds[1]), ends[0].radius, ends[1].radius};
    if (bounds[1] - bounds[0] > SLOPED * shortest) *reducer = sf_part_of(&(sf_shape){.type = SF_CONE, .cone = cone});
    return status;
}

static bool is_stub(const sf_part *pipe) {
    return sf_part_length(pipe) < 2 * sf_part_radius(pipe);
}

static bool could_take_fitting(const sf_part *a, const sf_part *b, double slack, sf_joint *joint) {
    if (a->surface.type != SF_CYLINDER || b->surface.type != SF_CYLINDER) return false;
    sf_section first = sf_part_end(a, joint->end[0]), second = sf_part_end(b, joint->end[1]);
    sf_vec3 between = sf_sub(second.center, first.center);
    double widest = fmax(first.radius, second.radius), step = fabs(first.radius - second.radius), ahead[2];
    double cosine = fmin(-sf_dot(first.direction, second.direction), 1);
    joint->travel = sf_norm(between) / widest + (is_stub(a) + is_stub(b)) * STUB_TRAVEL;
    if (cosine > cos(MOST_KINK)) {
        double miss = sf_norm(sf_reject(between, first.direction));
        bool reduces = step > LEAST_REDUCTION * widest && step < MOST_REDUCTION * widest && miss < step + slack &&
                       sf_dot(between, first.direction) > -2 * widest && !sf_pipes_nest(a, b, joint);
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
    if (!sf_part_is_tube(&fitting->part) || !same_kind) return status;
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
