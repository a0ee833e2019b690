#include "core/reconstruct/joints.h"

#include "core/base/parallel.h"
#include "core/reconstruct/energy.h"

/* In radii. */
static const double WIDEST_MISS = 0.35; /* between centre lines that meet */
static const double LONGEST_WELD = 1;   /* ends further apart have something between them, and stay where they are */
static const double LONGEST_VALVE = 12, LONGEST_TEE_GAP = 3;
static const double WIDEST_RADIUS_STEP = 0.3; /* a socket or a coat of lagging; more is a flange or another thing */
static const double THINNEST_BRANCH = 0.05;
/* Radians. */
static const double SHARPEST_KINK = 0.2, FLATTEST_TEE = 0.4, LONGEST_HIDDEN_SWEEP = 1.1;
/* A step in radius ranks like this much travel, so that two pipes join the reducer between them and not each other. */
static const double STEP_TRAVEL = 30;
/* The share of a part that a joint must leave. */
static const double LEAST_KEPT = 0.25;

double sf_longest_shadow(const sf_part *tube) {
    /* Radii. Any tube may pass through a valve. A longer one points more surely, but not past a few metres. */
    static const double SHORTEST = 16, LONGEST = 60;
    return fmin(SHORTEST * sf_part_radius(tube) + sf_part_length(tube), LONGEST * sf_part_radius(tube));
}

bool sf_closest_approach(const sf_section *a, const sf_section *b, double ahead[2]) {
    static const double LEAST_SINE = 0.15; /* 9 degrees; at less, a slight tilt moves the crossing far */
    sf_vec3 between = sf_sub(b->center, a->center);
    double cosine = sf_dot(a->direction, b->direction), squared_sine = 1 - cosine * cosine;
    double along_a = sf_dot(between, a->direction), along_b = sf_dot(between, b->direction);
    if (squared_sine < LEAST_SINE * LEAST_SINE) return false;
    ahead[0] = (along_a - cosine * along_b) / squared_sine;
    ahead[1] = (cosine * along_a - along_b) / squared_sine;
    return true;
}

static double outward(int end) {
    return end ? 1 : -1;
}

/* Where a fitting's end belongs to meet a straight's: a bend where it runs parallel, a reducer where it is as wide. */
static double fitting_end(const sf_part *fitting, int end, const sf_part *straight, const sf_section *other) {
    double now = fitting->span[end];
    if (sf_part_is_bend(fitting)) {
        sf_vec3 radial = sf_scale(sf_cross(fitting->surface.axis, other->direction), outward(end));
        double turn = remainder(sf_part_along(fitting, sf_add(fitting->surface.origin, radial)) - now, 2 * SF_PI);
        return fabs(turn) < LONGEST_HIDDEN_SWEEP ? now + turn : now;
    }
    if (sf_part_tapers(straight)) return now;
    sf_girth girth = sf_part_girth(fitting, 0);
    double as_wide = (other->radius - girth.radius) / girth.slope;
    return fabs(as_wide - now) < sf_part_length(fitting) ? as_wide : now;
}

static void place_ends(const sf_part *const parts[2], sf_joint *joint) {
    int pipe = parts[0]->surface.type == SF_CYLINDER || sf_part_is_bend(parts[1]) ? 0 : 1, other = !pipe;
    for (int k = 0; k < 2; k++) joint->at[k] = parts[k]->span[joint->end[k]];
    if (!sf_part_is_straight(parts[pipe])) return;
    sf_section end = sf_part_end(parts[pipe], joint->end[pipe]);
    if (parts[other]->surface.type == SF_CYLINDER) {
        double gap = (sf_part_along(parts[other], end.center) - joint->at[other]) * outward(joint->end[other]);
        if (gap > LONGEST_WELD * end.radius) return;
        joint->at[other] += gap / 2 * outward(joint->end[other]);
    } else {
        joint->at[other] = fitting_end(parts[other], joint->end[other], parts[pipe], &end);
    }
    joint->at[pipe] = sf_part_along(parts[pipe], sf_part_section(parts[other], joint->at[other]).center);
}

/* How far an end would move, or infinity if that is not believable. */
static double travel_of(const sf_part *part, int end, double at) {
    double span = part->span[1] - part->span[0], gained = (at - part->span[end]) * outward(end);
    double length = fabs(gained) * (sf_part_is_bend(part) ? part->surface.size[1] : 1);
    return span + gained > LEAST_KEPT * span && length <= sf_longest_shadow(part) ? length : INFINITY;
}

bool sf_pipes_nest(const sf_part *a, const sf_part *b, const sf_joint *joint) {
    sf_section first = sf_part_end(a, joint->end[0]), second = sf_part_end(b, joint->end[1]);
    double overlap = sf_dot(sf_sub(first.center, second.center), first.direction);
    const sf_part *narrower = first.radius < second.radius ? a : b;
    return overlap > (1 - LEAST_KEPT) * sf_part_length(narrower);
}

/* A quick look, as most pairs are far from meeting. Moving a straight tube's end does not turn it. */
static bool could_meet(const sf_part *a, const sf_part *b, double slack, const sf_joint *joint) {
    if (!sf_part_is_straight(a) || !sf_part_is_straight(b)) return true;
    double cosine = -sf_dot(a->surface.axis, b->surface.axis) * outward(joint->end[0]) * outward(joint->end[1]);
    if (cosine < cos(2 * SHARPEST_KINK)) return false;
    if (a->surface.type != SF_CYLINDER || b->surface.type != SF_CYLINDER) return true;
    /* The miss changes no faster than this sine as the second end moves along its own axis. */
    sf_vec3 between = sf_sub(sf_part_end(b, joint->end[1]).center, sf_part_end(a, joint->end[0]).center);
    double drift = sqrt(fabs(1 - cosine * cosine)) * sf_norm(between);
    return sf_norm(sf_reject(between, a->surface.axis)) <= WIDEST_MISS * a->surface.size[0] + slack + drift &&
           !sf_pipes_nest(a, b, joint);
}

static bool ends_meet(const sf_part *a, const sf_part *b, double slack, sf_joint *joint) {
    if (!could_meet(a, b, slack, joint)) return false;
    place_ends((const sf_part *[]){a, b}, joint);
    sf_section first = sf_part_section(a, joint->at[0]), second = sf_part_section(b, joint->at[1]);
    sf_vec3 heading = sf_scale(first.direction, outward(joint->end[0])), between = sf_sub(second.center, first.center);
    double kink = acos(fmin(-sf_dot(heading, second.direction) * outward(joint->end[1]), 1));
    double miss = sf_norm(sf_reject(between, heading)), gap = sf_dot(between, heading);
    double narrowest = fmin(first.radius, second.radius), widest = fmax(first.radius, second.radius);
    bool alike = widest - narrowest <= WIDEST_RADIUS_STEP * widest;
    bool pipes = a->surface.type == SF_CYLINDER && b->surface.type == SF_CYLINDER;
    /* An eccentric reducer leans by as much as it narrows. */
    double lean = fabs(sf_part_girth(a, joint->at[0]).slope) + fabs(sf_part_girth(b, joint->at[1]).slope);
    joint->travel =
        travel_of(a, joint->end[0], joint->at[0]) + travel_of(b, joint->end[1], joint->at[1]) + fabs(gap) + miss;
    bool abuts = joint->travel <= widest + slack;
    joint->travel += STEP_TRAVEL * (widest - narrowest);
    joint->kind = alike ? SF_TANGENT : SF_CONTACT;
    bool meet = kink <= SHARPEST_KINK + fmin(lean, SHARPEST_KINK) && miss <= WIDEST_MISS * narrowest + slack &&
                narrowest > 0 && (alike ? isfinite(joint->travel) : abuts) &&
                fabs(gap) <= (pipes ? LONGEST_VALVE : LONGEST_WELD) * widest + slack;
    if (meet) joint->energy = sf_joint_energy(miss, kink, first.radius, second.radius);
    return meet;
}

/* The branch runs on to the main's centre line, as piping drawings have it. */
static bool forms_tee(const sf_part *branch, const sf_part *main, double slack, sf_joint *joint) {
    if (branch->surface.type != SF_CYLINDER || main->surface.type != SF_CYLINDER) return false;
    sf_section end = sf_part_end(branch, joint->end[0]), line = sf_part_section(main, 0);
    double ahead[2];
    if (end.radius > (1 + WIDEST_RADIUS_STEP) * line.radius || end.radius < THINNEST_BRANCH * line.radius ||
        !sf_closest_approach(&end, &line, ahead) || ahead[1] - end.radius <= main->span[0] ||
        ahead[1] + end.radius >= main->span[1] || ahead[0] < -line.radius)
        return false;
    double angle = sf_parts_angle(branch, main);
    double miss =
        sf_distance(sf_add_scaled(end.center, end.direction, ahead[0]), sf_part_section(main, ahead[1]).center);
    joint->at[0] = branch->span[joint->end[0]] + ahead[0] * outward(joint->end[0]);
    joint->kind = SF_TEE;
    joint->travel = fabs(ahead[0]) + miss;
    joint->energy = sf_joint_energy(miss, angle, end.radius, line.radius);
    return angle >= FLATTEST_TEE && miss <= WIDEST_MISS * sqrt(line.radius * end.radius) + slack &&
           ahead[0] + sf_part_length(branch) > line.radius + end.radius &&
           ahead[0] <= line.radius / sin(angle) + LONGEST_TEE_GAP * end.radius + slack;
}

typedef struct {
    const sf_part *const *parts;
    double slack;
    sf_joint_test test, side_test; /* for two ends, and for an end and a side */
    sf_atlas atlas;
    double *shadows;  /* each part's longest */
    sf_joints *found; /* for each part */
} pairing;

/* Tries one end of a part against the side and the ends of another. */
static sf_status try_pair(const pairing *pair, uint32_t own, int end, uint32_t other) {
    /* Of two ends, the one that sees further lists the pair. */
    bool listed_here =
        pair->shadows[own] != pair->shadows[other] ? pair->shadows[own] > pair->shadows[other] : own < other;
    sf_status status = SF_OK;
    for (int other_end = SF_NONE; other_end < (listed_here ? 2 : 0) && status == SF_OK; other_end++) {
        sf_joint joint = {.part = {own, other}, .end = {end, other_end}};
        sf_joint_test test = other_end == SF_NONE ? pair->side_test : pair->test;
        if (test && test(pair->parts[own], pair->parts[other], pair->slack, &joint))
            status = SF_PUSH(&pair->found[own], joint);
    }
    return status;
}

static sf_status pair_part(void *context, size_t index, int thread) {
    (void)thread;
    const pairing *pair = context;
    const sf_part *part = pair->parts[index];
    sf_indices near = {0};
    sf_status status = SF_OK;
    for (int end = 0; part && end < 2 && status == SF_OK; end++) {
        sf_section section = sf_part_end(part, end);
        double half = pair->shadows[index] / 2;
        status = sf_atlas_near_point(&pair->atlas, sf_add_scaled(section.center, section.direction, half / 2),
                                     1.5 * half, &near);
        for (size_t i = 0; i < near.count && status == SF_OK; i++)
            if (near.items[i] != index) status = try_pair(pair, (uint32_t)index, end, near.items[i]);
    }
    free(near.items);
    return status;
}

static int least_travel_first(const void *a, const void *b) {
    const sf_joint *first = a, *second = b;
    if ((first->kind == SF_TEE) != (second->kind == SF_TEE)) return first->kind == SF_TEE ? 1 : -1;
    if (first->travel != second->travel) return first->travel < second->travel ? -1 : 1;
    int order = memcmp(first->part, second->part, sizeof first->part);
    return order ? order : memcmp(first->end, second->end, sizeof first->end);
}

static sf_status list_pairs(sf_task *task, pairing pair, size_t count, sf_joints *pairs) {
    sf_arena arena = {0};
    const sf_part **tubes = sf_arena_alloc(&arena, count, sizeof(sf_part *));
    pair.shadows = sf_arena_alloc(&arena, count, sizeof *pair.shadows);
    for (size_t i = 0; !arena.failed && i < count; i++) {
        tubes[i] = pair.parts[i] && sf_part_is_tube(pair.parts[i]) ? pair.parts[i] : NULL;
        if (tubes[i]) pair.shadows[i] = sf_longest_shadow(tubes[i]);
    }
    pair.parts = tubes;
    pair.found = sf_arena_zeroed(&arena, count, sizeof *pair.found);
    sf_status status = arena.failed ? SF_NO_MEMORY : sf_atlas_build(task, tubes, count, &arena, &pair.atlas);
    if (status == SF_OK) status = sf_parallel_for(task, count, pair_part, &pair);
    pairs->count = 0;
    for (size_t i = 0; pair.found && i < count; free(pair.found[i++].items))
        for (size_t k = 0; k < pair.found[i].count && status == SF_OK; k++)
            status = SF_PUSH(pairs, pair.found[i].items[k]);
    SF_SORT(pairs, least_travel_first);
    sf_arena_release(&arena);
    return status;
}

sf_status sf_pair_ends(sf_task *task, const sf_part *const *parts, size_t count, double slack, sf_joint_test test,
                       sf_joints *pairs) {
    return list_pairs(task, (pairing){.parts = parts, .slack = slack, .test = test}, count, pairs);
}

sf_status sf_find_joints(sf_task *task, const sf_part *const *parts, size_t count, double slack, sf_joints *joints) {
    int32_t(*partners)[2] = malloc((count + 1) * sizeof *partners);
    if (!partners) return SF_NO_MEMORY;
    for (size_t i = 0; i < count; i++) partners[i][0] = partners[i][1] = SF_NONE;
    sf_status status = list_pairs(
        task, (pairing){.parts = parts, .slack = slack, .test = ends_meet, .side_test = forms_tee}, count, joints);
    size_t kept = 0;
    for (size_t i = 0; i < joints->count; i++) {
        sf_joint joint = joints->items[i];
        int32_t *first = partners[joint.part[0]], *second = partners[joint.part[1]];
        bool tee = joint.kind == SF_TEE;
        if (first[joint.end[0]] != SF_NONE || first[!joint.end[0]] == (int32_t)joint.part[1] ||
            (!tee && second[joint.end[1]] != SF_NONE))
            continue;
        first[joint.end[0]] = (int32_t)joint.part[1];
        if (!tee) second[joint.end[1]] = (int32_t)joint.part[0];
        joints->items[kept++] = joint;
    }
    joints->count = kept;
    free(partners);
    return status;
}
