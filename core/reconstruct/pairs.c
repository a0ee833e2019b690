#include "core/reconstruct/pairs.h"

#include "core/base/parallel.h"
#include "core/reconstruct/sight.h"

/* The believability at which a match is as good as none. */
static const double LEAST_BELIEF = 0.22;
/* Radians: how far a run may turn about its own pipes unnoticed, which moves distant neighbours. */
static const double UNSEEN_TURN = 0.02;

double sf_radius_likeness(const sf_part *design, const sf_part *built) {
    static const double THINNEST = 0.45, THICKEST = 3.5; /* ratios: two sizes down, and a thin pipe in thick lagging */
    static const double FALL = 1.2;                      /* the next size, some 1.4 times as wide, is 0.7 alike */
    if (design->surface.type == SF_PLANE) return 1;
    double ratio = sf_part_radius(built) / sf_part_radius(design);
    return ratio > THINNEST && ratio < THICKEST ? 1 / (1 + FALL * fabs(log(ratio))) : 0;
}

/* Shadows shorten a piece, and one piece may be several parts, but one of the two should lie mostly in the other. */
static double extent_likeness(const sf_part *placed, const sf_part *built) {
    static const double LEAST_SHARE = 0.35;
    static const double FLOOR = 0.4; /* what a short stretch of a long pipe is still worth */
    double shares[2];
    sf_parts_overlap(placed, built, shares);
    return fmax(shares[0], shares[1]) < LEAST_SHARE ? 0 : FLOOR + (1 - FLOOR) * sqrt(shares[0] * shares[1]);
}

/* What takes a place on a designed spine to the built one. */
static sf_vec3 offset_at(const sf_part *design, const sf_part *built, sf_vec3 place) {
    if (!sf_part_is_bend(design)) return sf_sub(sf_spine_foot(built, place), place);
    return sf_spans_more(built, design) ? sf_sub(built->surface.origin, design->surface.origin)
                                        : sf_sub(sf_part_center(built), sf_part_center(design));
}

typedef struct {
    const sf_design *design;
    const sf_assembly *assembly;
    sf_atlas atlas;
    sf_pairs *nearest; /* each part's, valued on their own */
    sf_pairs *pairs;
} pairing;

static void insert(sf_pairs *pairs, sf_pair pair) {
    int at = pairs->count < SF_MOST_PAIRS ? pairs->count++ : SF_MOST_PAIRS;
    for (; at > 0 && pairs->items[at - 1].value < pair.value; at--)
        if (at < SF_MOST_PAIRS) pairs->items[at] = pairs->items[at - 1];
    if (at < SF_MOST_PAIRS) pairs->items[at] = pair;
}

static sf_status list_nearest(void *context, size_t index, int thread) {
    (void)thread;
    const pairing *pair = context;
    const sf_limits *limits = &pair->design->limits;
    const sf_part *part = &pair->design->parts[index].part;
    sf_indices near = {0};
    sf_status status = sf_atlas_near_part(&pair->atlas, part, limits->max_shift, &near);
    pair->nearest[index].count = 0;
    for (size_t i = 0; i < near.count; i++) {
        const sf_part *built = &pair->assembly->pieces.items[near.items[i]].part;
        if (built->surface.type != part->surface.type || sf_parts_angle(part, built) > limits->max_angle) continue;
        sf_vec3 place = sf_spine_nearest(part, sf_part_center(built)), shift = offset_at(part, built, place);
        sf_vec3 middle = sf_part_center(part);
        double apart = fmax(sf_norm(shift), sf_distance(place, sf_spine_nearest(built, place)));
        double sizes =
            fmin(sf_part_reach(part), sf_part_reach(built)) / fmax(sf_part_reach(part), sf_part_reach(built));
        double value = sf_radius_likeness(part, built) * (1 + sizes) /
                       (1 + 2 * (apart + sf_distance(middle, sf_spine_nearest(built, middle)) / 4) / limits->max_shift);
        if (apart <= limits->max_shift && value > 0)
            insert(&pair->nearest[index], (sf_pair){(int32_t)near.items[i], shift, value});
    }
    free(near.items);
    return status;
}

/* A Kalman filter on a translation, which follows the tilt of the pair that it started from. */
typedef struct {
    sf_motion tilt;
    sf_vec3 shift, covariance[3];
} belief;

/* Returns the squared error, in standard deviations, of an offset that is measured along the spine's normals. */
static double observe(belief *state, const sf_part *part, sf_vec3 place, sf_vec3 offset, double sigma) {
    sf_vec3 normals[3];
    double surprise = 0;
    int count = sf_spine_normals(part, place, normals);
    if (sf_part_is_bend(part)) normals[count++] = sf_cross(normals[0], normals[1]);
    for (int n = 0; n < count; n++) {
        sf_vec3 *c = state->covariance,
                spread = {sf_dot(c[0], normals[n]), sf_dot(c[1], normals[n]), sf_dot(c[2], normals[n])};
        double variance = sf_dot(spread, normals[n]) + sigma * sigma,
               error = sf_dot(sf_sub(offset, state->shift), normals[n]);
        surprise += error * error / variance;
        state->shift = sf_add_scaled(state->shift, spread, error / variance);
        for (int k = 0; k < 3; k++)
            c[k] = sf_add_scaled(c[k], spread, -(k == 0 ? spread.x : k == 1 ? spread.y : spread.z) / variance);
    }
    return surprise;
}

/* A bend's centre moves with its size, and with how much of it was seen. */
static double doubt_of(const sf_limits *limits, const sf_part *built) {
    return limits->tolerance / 3 + (sf_part_is_bend(built) ? sf_part_radius(built) : 0);
}

static belief first_belief(const sf_limits *limits, const sf_part *part, const sf_part *built, sf_vec3 shift) {
    double wide = limits->max_shift * limits->max_shift / 4;
    sf_vec3 place = sf_spine_nearest(part, sf_part_center(built)), turn = {0, 0, 0};
    if (part->surface.type == SF_CYLINDER)
        turn = sf_scale(sf_cross(part->surface.axis, built->surface.axis),
                        copysign(1, sf_dot(part->surface.axis, built->surface.axis)));
    belief state = {
        sf_motion_about(place, turn, (sf_vec3){0, 0, 0}), {0, 0, 0}, {{wide, 0, 0}, {0, wide, 0}, {0, 0, wide}}};
    observe(&state, part, place, shift, doubt_of(limits, built));
    return state;
}

/* How well a neighbour's best piece agrees with a belief, 0 to 1. The belief learns from one that agrees. */
static double agreement(const pairing *pair, const sf_part *seed, double growth, uint32_t neighbour, belief *state) {
    static const double TELLING = 0.3;      /* a weaker agreement may be chance, and must not move the belief */
    static const double SAME_GROWTH = 0.15; /* a share of the radius; less than one step of the standard sizes */
    static const double OTHER_GROWTH = 0.4; /* what is left of an agreement where only one of the two was resized */
    sf_part part = sf_part_moved(&pair->design->parts[neighbour].part, &state->tilt);
    sf_vec3 from = sf_spine_nearest(seed, sf_part_center(&part));
    belief learnt = *state;
    double best = 0;
    for (int k = 0; k < pair->nearest[neighbour].count; k++) {
        const sf_part *built = &pair->assembly->pieces.items[pair->nearest[neighbour].items[k].piece].part;
        sf_vec3 place = sf_spine_nearest(&part, from);
        belief tried = *state;
        double sigma = doubt_of(&pair->design->limits, built) + UNSEEN_TURN * sf_distance(place, from);
        double value = exp(-observe(&tried, &part, place, offset_at(&part, built, place), sigma) / 8);
        if (value <= best) continue;
        sf_part placed = sf_part_shifted(&part, tried.shift);
        double ratio = part.surface.type == SF_PLANE ? 1 : sf_part_radius(built) / sf_part_radius(&part);
        value *= extent_likeness(&placed, built) *
                 (fmin(fabs(ratio - 1), fabs(ratio / growth - 1)) < SAME_GROWTH ? 1 : OTHER_GROWTH);
        if (value > best) best = value, learnt = tried;
    }
    if (best > TELLING) *state = learnt;
    return best;
}

static sf_pair judged(const pairing *pair, uint32_t index, sf_pair candidate) {
    /* With no neighbours the coherence is one half; one that agrees outweighs that. */
    static const double PRIOR_NEIGHBOURS = 0.6;
    /* How far being in place makes up for neighbours that disagree. */
    static const double IN_PLACE = 0.6;
    /* The shares of its value that a pair loses at the limits of shift and angle, so that the nearer of two wins. */
    static const double SHIFT_LOSS = 0.5, TURN_LOSS = 0.3;
    const sf_limits *limits = &pair->design->limits;
    const sf_part *part = &pair->design->parts[index].part,
                  *built = &pair->assembly->pieces.items[candidate.piece].part;
    belief state = first_belief(limits, part, built, candidate.shift);
    double growth = part->surface.type == SF_PLANE ? 1 : sf_part_radius(built) / sf_part_radius(part);
    double agreed = PRIOR_NEIGHBOURS / 2, asked = PRIOR_NEIGHBOURS;
    uint32_t neighbours[SF_MOST_NEIGHBOURS];
    for (size_t k = 0, count = sf_design_neighbours(pair->design, index, neighbours); k < count; k++) {
        const sf_part *next = &pair->design->parts[neighbours[k]].part;
        if (sf_part_is_bend(next) || sf_part_tapers(next)) continue; /* too often unseen for their absence to tell */
        double agrees = agreement(pair, part, growth, neighbours[k], &state);
        sf_part expected = sf_part_shifted(next, state.shift);
        agreed += agrees;
        bool in_place = pair->design->parts[neighbours[k]].piece != SF_NONE;
        /* What was not scanned cannot object. */
        asked += in_place ? 1 : fmax(sf_share_in_scan(pair->assembly, &expected), agrees);
    }
    sf_part placed = sf_part_shifted(part, state.shift);
    double distance = sf_norm(state.shift),
           near = exp(-distance * distance / (8 * limits->tolerance * limits->tolerance));
    double coherence = agreed / asked, turn = sf_parts_angle(part, built) / limits->max_angle;
    double value = sf_radius_likeness(part, built) * extent_likeness(&placed, built) *
                   (coherence + (1 - coherence) * near * IN_PLACE) *
                   (1 - SHIFT_LOSS * fmin(distance / limits->max_shift, 1)) * (1 - TURN_LOSS * turn);
    return (sf_pair){candidate.piece, state.shift, value - LEAST_BELIEF};
}

/* A part that was found exactly in its place has a strong claim. Only a whole rack that has moved can beat a pipe's. */
static sf_status judge_pairs(void *context, size_t index, int thread) {
    (void)thread;
    static const double PIPE_IN_PLACE = 0.35, RIGID_IN_PLACE = 1;
    const pairing *pair = context;
    const sf_planned *planned = &pair->design->parts[index];
    pair->pairs[index].count = 0;
    if (planned->piece != SF_NONE) {
        sf_pair held = {planned->piece, {0, 0, 0}, RIGID_IN_PLACE};
        if (!planned->rigid) held.value = fmax(judged(pair, (uint32_t)index, held).value, PIPE_IN_PLACE);
        insert(&pair->pairs[index], held);
    }
    for (int k = 0; k < pair->nearest[index].count && !(planned->rigid && planned->piece != SF_NONE); k++) {
        if (pair->nearest[index].items[k].piece == planned->piece) continue;
        sf_pair candidate = judged(pair, (uint32_t)index, pair->nearest[index].items[k]);
        if (candidate.value > 0) insert(&pair->pairs[index], candidate);
    }
    return SF_OK;
}

sf_status sf_list_pairs(const sf_design *design, const sf_assembly *assembly, sf_pairs *pairs) {
    sf_arena arena = {0};
    pairing pair = {design, assembly, .nearest = sf_arena_alloc(&arena, design->count, sizeof(sf_pairs)),
                    .pairs = pairs};
    sf_status status = pair.nearest ? sf_assembly_atlas(assembly, sf_is_alive, &arena, &pair.atlas) : SF_NO_MEMORY;
    if (status == SF_OK) status = sf_parallel_for(assembly->task, design->count, list_nearest, &pair);
    if (status == SF_OK) status = sf_parallel_for(assembly->task, design->count, judge_pairs, &pair);
    sf_arena_release(&arena);
    return status;
}
