/* Made things have few directions, so matching the design's main directions with the scan's leaves a few dozen
 * rotations. Under each, parts of one size vote for the translations that join their centres. The best of those are
 * refined, and judged by how many pieces then lie on the design. */
#include "core/reconstruct/align.h"

#include "core/base/parallel.h"
#include "core/base/task.h"

enum {
    MOST_BUILT = 160,     /* pieces that take part */
    MOST_DESIGNED = 6000, /* parts, where no position narrows them down */
    MOST_VOTES = 1500,    /* each is compared with every other */
    STARTS = 8,           /* translations refined for each rotation */
    DIRECTIONS = 5,       /* three square ones, and two diagonals */
};

static const double SAME_DIRECTION = 0.06;                /* radians */
static const double SAME_RADIUS = 0.12, SAME_SIZE = 0.35; /* shares */
/* What another place must score, over the given one. */
static const double CLEARLY_BETTER = 1.15;

typedef struct {
    sf_motion motion;
    double score;
} placing;

typedef struct {
    const sf_design *design;
    const sf_assembly *assembly;
    sf_alignment alignment;
    sf_ranking built, designed; /* the largest first */
    double fine, coarse;        /* offsets that count as a fit, once refined and as voted */
    SF_LIST(placing) placings;  /* one for each rotation */
} aligning;

static const sf_part *built_part(const aligning *search, size_t rank) {
    return &search->assembly->pieces.items[search->built.items[rank].index].part;
}

static const sf_part *designed_part(const aligning *search, size_t rank) {
    return &search->design->parts[search->designed.items[rank].index].part;
}

static bool are_alike(double a, double b, double share) {
    return fabs(a - b) <= share * fmax(a, b);
}

/* Lists the pairs that agree in all but position, grouped by piece, and the votes of those that are of one size. */
static sf_status list_pairs(const aligning *search, const sf_motion *rotation, sf_matches *pairs, sf_matches *votes) {
    const sf_limits *limits = &search->design->limits;
    bool anywhere = search->alignment == SF_ALIGN_ANYWHERE;
    double least_cosine = cos(search->alignment == SF_ALIGN_NEARBY ? limits->max_angle : SAME_DIRECTION);
    sf_status status = SF_OK;
    for (size_t b = 0; b < search->built.count; b++) {
        const sf_part *built = built_part(search, b);
        sf_vec3 axis = sf_into_frame(&rotation->rotation, built->surface.axis), center = sf_part_center(built);
        for (size_t d = 0; d < search->designed.count && status == SF_OK; d++) {
            const sf_part *design = designed_part(search, d);
            if (design->surface.type != built->surface.type ||
                (sf_part_has_axis(built) && fabs(sf_dot(axis, design->surface.axis)) < least_cosine) ||
                !are_alike(sf_part_radius(design), sf_part_radius(built), SAME_RADIUS) ||
                (!anywhere && sf_distance(center, sf_spine_nearest(design, center)) > limits->max_shift))
                continue;
            status = SF_PUSH(pairs, (sf_match){design, built, 1});
            bool votes_too = are_alike(sf_part_reach(design), sf_part_reach(built), SAME_SIZE) &&
                             (anywhere || sf_distance(center, sf_part_center(design)) <= limits->max_shift);
            if (status == SF_OK && votes_too && votes->count < MOST_VOTES)
                status = SF_PUSH(votes, pairs->items[pairs->count - 1]);
        }
    }
    return status;
}

/* Picks each piece's best partner, and returns the number of pieces that lie on theirs, give or take `scale`. */
static double choose_partners(const sf_matches *pairs, const sf_motion *motion, double scale, sf_match *chosen,
                              size_t *count) {
    sf_motion inverse = sf_motion_inverse(motion);
    double score = 0;
    *count = 0;
    for (size_t i = 0; i < pairs->count;) {
        const sf_part *built = pairs->items[i].built;
        sf_part moved = sf_part_moved(built, &inverse);
        sf_vec3 center = sf_part_center(&moved);
        double least = 3 * scale, slide = sf_part_reach(built) / 2;
        const sf_match *best = NULL;
        for (; i < pairs->count && pairs->items[i].built == built; i++) {
            const sf_part *design = pairs->items[i].design;
            if (sf_distance(center, sf_spine_nearest(design, center)) > least + slide) continue;
            double residual = sf_match_residual(design, &moved);
            if (residual < least) least = residual, best = &pairs->items[i];
        }
        if (best) chosen[(*count)++] = *best, score += exp(-least * least / (2 * scale * scale));
    }
    return score;
}

static placing refined(const aligning *search, const sf_matches *pairs, sf_motion motion, double coarse) {
    enum { ROUNDS = 3 };
    sf_match chosen[MOST_BUILT];
    size_t count = 0;
    double narrowing = pow(search->fine / coarse, 1.0 / ROUNDS), scale = coarse;
    for (int round = 0; round < ROUNDS; round++, scale *= narrowing) {
        choose_partners(pairs, &motion, scale, chosen, &count);
        sf_fit_motion(chosen, count,
                      (sf_motion_search){scale, scale * narrowing / 2, search->alignment != SF_ALIGN_SHIFT}, &motion);
    }
    /* A vote may have slid the design in a direction that nothing pins. */
    if (search->alignment == SF_ALIGN_SHIFT) {
        sf_motion_search afresh = {search->design->limits.max_shift, search->fine / 2, false};
        choose_partners(pairs, &motion, search->fine, chosen, &count);
        motion = SF_NO_MOTION;
        sf_fit_motion(chosen, count, afresh, &motion);
    }
    return (placing){motion, choose_partners(pairs, &motion, search->fine, chosen, &count)};
}

/* Replaces the votes by the centres of their densest clusters, and returns how many. */
static size_t find_peaks(sf_vec3 *votes, size_t count, double radius, sf_vec3 peaks[STARTS]) {
    uint16_t company[MOST_VOTES] = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k <= i; k++) {
            sf_vec3 between = sf_sub(votes[i], votes[k]);
            if (sf_dot(between, between) < radius * radius) company[i]++, company[k]++;
        }
    size_t found = 0;
    for (; found < STARTS; found++) {
        size_t best = 0;
        for (size_t i = 0; i < count; i++) best = company[i] > company[best] ? i : best;
        if (company[best] == 0) break;
        peaks[found] = votes[best];
        for (size_t i = 0; i < count; i++)
            if (sf_distance(votes[i], peaks[found]) < radius) company[i] = 0;
    }
    return found;
}

/* The first rotation is the identity, and competes as it stands too. */
static sf_status try_rotation(void *context, size_t index, int thread) {
    (void)thread;
    const aligning *search = context;
    placing *best = &search->placings.items[index];
    const sf_motion rotation = best->motion;
    sf_matches pairs = {0}, voters = {0};
    sf_vec3 votes[MOST_VOTES], peaks[STARTS];
    sf_match chosen[MOST_BUILT];
    size_t count = 0;
    sf_status status = list_pairs(search, &rotation, &pairs, &voters);
    if (index == 0) {
        *best = search->alignment == SF_ALIGN_SHIFT
                    ? (placing){rotation, choose_partners(&pairs, &rotation, search->fine, chosen, &count)}
                    : refined(search, &pairs, rotation, search->coarse);
        best->score *= CLEARLY_BETTER;
    }
    for (size_t i = 0; i < voters.count; i++)
        votes[i] =
            sf_sub(sf_part_center(voters.items[i].built), sf_move(&rotation, sf_part_center(voters.items[i].design)));
    count = find_peaks(votes, voters.count, search->coarse, peaks);
    for (size_t k = 0; k < count + (index == 0); k++) {
        placing tried = k < count ? refined(search, &pairs, (sf_motion){rotation.rotation, peaks[k]}, search->coarse)
                                  : refined(search, &pairs, rotation, search->design->limits.max_shift / 2);
        bool allowed = search->alignment != SF_ALIGN_SHIFT ||
                       sf_norm(tried.motion.translation) <= search->design->limits.max_shift;
        if (allowed && tried.score > best->score) *best = tried;
    }
    free(pairs.items);
    free(voters.items);
    return status;
}

typedef struct {
    sf_vec3 items[DIRECTIONS];
    size_t count;
} directions;

/* The axes that most parts share, weighted by size. */
static directions main_directions(const aligning *search, size_t count,
                                  const sf_part *(*part_at)(const aligning *, size_t)) {
    enum { CLUSTERS = 64 };
    sf_vec3 sums[CLUSTERS];
    sf_ranked order[CLUSTERS];
    uint32_t clusters = 0;
    for (size_t i = 0; i < count; i++) {
        const sf_part *part = part_at(search, i);
        uint32_t c = 0;
        while (c < clusters && fabs(sf_dot(sf_normalize(sums[c]), part->surface.axis)) < cos(SAME_DIRECTION)) c++;
        if (c == CLUSTERS || !sf_part_has_axis(part)) continue;
        if (c == clusters) sums[clusters++] = (sf_vec3){0, 0, 0};
        sums[c] = sf_add_scaled(sums[c], part->surface.axis,
                                copysign(sf_part_reach(part), sf_dot(sums[c], part->surface.axis)));
    }
    for (uint32_t c = 0; c < clusters; c++) order[c] = (sf_ranked){-sf_norm(sums[c]), c};
    qsort(order, clusters, sizeof *order, sf_lowest_first);
    directions found = {.count = clusters < DIRECTIONS ? clusters : DIRECTIONS};
    for (size_t k = 0; k < found.count; k++) found.items[k] = sf_normalize(sums[order[k].index]);
    if (found.count == 1) found.items[found.count++] = sf_frame_about(found.items[0]).axis[0];
    return found;
}

static sf_frame frame_of(sf_vec3 first, sf_vec3 second) {
    sf_vec3 across = sf_normalize(sf_reject(second, first));
    return (sf_frame){{first, across, sf_cross(first, across)}};
}

static sf_status add_rotation(aligning *search, const sf_frame *from, const sf_frame *to) {
    sf_motion rotation = sf_motion_between(from, (sf_vec3){0, 0, 0}, to, (sf_vec3){0, 0, 0});
    for (size_t i = 1; i < search->placings.count; i++) {
        const sf_vec3 *known = search->placings.items[i].motion.rotation.axis, *axes = rotation.rotation.axis;
        if (sf_distance(known[0], axes[0]) + sf_distance(known[1], axes[1]) < SAME_DIRECTION / 2) return SF_OK;
    }
    return SF_PUSH(&search->placings, (placing){rotation, 0});
}

/* Takes each two of the design's directions, with each sign, to the scan's first and one of its next two. */
static sf_status list_rotations(aligning *search) {
    static const double MOST_COSINE = 0.95; /* two directions within 18 degrees fix a rotation badly */
    directions built = main_directions(search, search->built.count, built_part),
               designed = main_directions(search, search->designed.count, designed_part);
    sf_status status = SF_OK;
    for (size_t b = 1; b < built.count && b < 3; b++) {
        double cosine = sf_dot(built.items[0], built.items[b]);
        sf_frame to = frame_of(built.items[0], built.items[b]);
        for (size_t i = 0; i < 2 * designed.count && fabs(cosine) < MOST_COSINE; i++)
            for (size_t k = 0; k < 2 * designed.count && status == SF_OK; k++) {
                sf_vec3 first = sf_scale(designed.items[i / 2], i % 2 ? -1 : 1),
                        second = sf_scale(designed.items[k / 2], k % 2 ? -1 : 1);
                sf_frame from = frame_of(first, second);
                if (i / 2 != k / 2 && fabs(sf_dot(first, second) - cosine) < SAME_DIRECTION)
                    status = add_rotation(search, &from, &to);
            }
    }
    return status;
}

static sf_status rank_parts(aligning *search) {
    const sf_assembly *assembly = search->assembly;
    sf_status status = SF_OK;
    for (uint32_t p = 0; p < assembly->pieces.count && status == SF_OK; p++)
        if (!assembly->pieces.items[p].dead)
            status = SF_PUSH(&search->built, (sf_ranked){-(double)assembly->pieces.items[p].count, p});
    for (uint32_t i = 0; i < search->design->count && status == SF_OK; i++)
        status = SF_PUSH(&search->designed, (sf_ranked){-sf_part_area(&search->design->parts[i].part), i});
    SF_SORT(&search->built, sf_lowest_first);
    SF_SORT(&search->designed, sf_lowest_first);
    if (search->built.count > MOST_BUILT) search->built.count = MOST_BUILT;
    if (search->designed.count > MOST_DESIGNED && search->alignment == SF_ALIGN_ANYWHERE)
        search->designed.count = MOST_DESIGNED;
    return status;
}

sf_status sf_align_design(sf_design *design, const sf_assembly *assembly, sf_alignment alignment) {
    /* Of the scan's longest side: how far a piece's centre may be from its part's, and a rough rotation may take it. */
    static const double VOTE_SCATTER = 0.005;
    if (assembly->points.tree.count == 0) return SF_OK;
    aligning search = {design, assembly, alignment, .fine = 2 * assembly->noise};
    search.coarse = fmax(VOTE_SCATTER * sf_box_longest_side(&assembly->points.tree.nodes->box), 2 * search.fine);
    if (alignment != SF_ALIGN_ANYWHERE)
        search.coarse = fmin(search.coarse, fmax(design->limits.tolerance, 2 * search.fine));
    sf_status status = rank_parts(&search);
    if (status == SF_OK) status = SF_PUSH(&search.placings, (placing){SF_NO_MOTION, 0});
    if (status == SF_OK && alignment == SF_ALIGN_ANYWHERE) status = list_rotations(&search);
    if (status == SF_OK) status = sf_parallel_for(assembly->task, search.placings.count, try_rotation, &search);
    if (status == SF_OK) {
        const placing *best = search.placings.items;
        for (size_t i = 1; i < search.placings.count; i++)
            if (search.placings.items[i].score > best->score) best = &search.placings.items[i];
        sf_design_move(design, &best->motion);
        if (alignment == SF_ALIGN_SHIFT) design->shift = best->motion.translation;
    }
    free(search.built.items);
    free(search.designed.items);
    free(search.placings.items);
    return status;
}
