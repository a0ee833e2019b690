#include "core/reconstruct/split.h"

#include "core/base/parallel.h"

static const double IN_LINE = 0.2; /* radians; a short fit may tilt this much */

/* A piece's cylinder from its first point to its last, which may lie far past its ends. */
static sf_part stretch_of(const sf_assembly *assembly, const sf_piece *piece) {
    sf_part stretch = piece->part;
    sf_part_bound(&stretch, assembly->graph->points, assembly->members + piece->first, piece->count);
    return stretch;
}

/* How far noise may carry a point past the end of a piece, or two fits of one surface apart. */
static double slack_of(const sf_piece *piece) {
    return 2 * SF_BAND * piece->sigma;
}

/* Whether `other` lies on the stretch or carries it on. Parts that were designed in one place do not count. */
static bool divides(const sf_piece *other, const sf_piece *piece, const sf_part *stretch) {
    sf_vec3 center = sf_part_center(&other->part), nearest = sf_spine_nearest(stretch, center);
    double apart = sf_distance(nearest, sf_spine_nearest(&other->part, nearest)), radius = sf_part_radius(stretch),
           slack = slack_of(piece) + slack_of(other);
    return other != piece && apart <= slack + radius / 2 && fabs(sf_part_radius(&other->part) - radius) <= slack &&
           sf_parts_angle(&other->part, stretch) < IN_LINE &&
           (piece->design == SF_NONE || sf_part_beyond(&other->part, sf_part_center(&piece->part)) > 0);
}

typedef struct {
    const sf_assembly *assembly;
    sf_atlas atlas;       /* of the designed cylinders */
    sf_ranking *dividers; /* for each piece */
} division;

/* Lists the pieces that divide a stale cylinder, in order along its axis. */
static sf_status list_dividers(void *context, size_t index, int thread) {
    (void)thread;
    const division *work = context;
    const sf_assembly *assembly = work->assembly;
    const sf_piece *piece = &assembly->pieces.items[index];
    if (piece->dead || !piece->stale || piece->part.surface.type != SF_CYLINDER) return SF_OK;
    sf_ranking *dividers = &work->dividers[index];
    sf_part stretch = stretch_of(assembly, piece);
    sf_indices near = {0};
    sf_status status = sf_atlas_near_part(&work->atlas, &stretch, 2 * slack_of(piece), &near);
    for (size_t i = 0; i < near.count && status == SF_OK; i++) {
        const sf_piece *other = &assembly->pieces.items[near.items[i]];
        if (divides(other, piece, &stretch))
            status = SF_PUSH(dividers,
                             (sf_ranked){sf_part_along(&piece->part, sf_part_center(&other->part)), near.items[i]});
    }
    SF_SORT(dividers, sf_lowest_first);
    free(near.items);
    return status;
}

/* The divider on either side of a point that it lies on or at the rim of, or SF_NONE. */
static int32_t divider_under(const sf_assembly *assembly, const sf_ranking *dividers, size_t side, sf_vec3 point) {
    for (size_t k = side ? side - 1 : 0; k <= side && k < dividers->count; k++) {
        const sf_piece *divider = &assembly->pieces.items[dividers->items[k].index];
        if (sf_part_distance(&divider->part, point) <= slack_of(divider)) return (int32_t)dividers->items[k].index;
    }
    return SF_NONE;
}

/* The piece keeps the side that its middle is on. A side with too few points dies like any other piece. */
static sf_status split(sf_assembly *assembly, int32_t index, const sf_ranking *dividers) {
    const sf_piece whole = assembly->pieces.items[index],
                   rest = {.part = whole.part, .sigma = whole.sigma, .design = SF_NONE, .stale = true, .heir = SF_NONE};
    int32_t *sides = malloc((dividers->count + 1) * sizeof *sides); /* the piece on each, once it has a point */
    if (!sides) return SF_NO_MEMORY;
    for (size_t k = 0; k <= dividers->count; k++) sides[k] = SF_NONE;
    sides[sf_count_below(dividers->items, dividers->count, sf_part_middle(&whole.part))] = index;
    sf_status status = SF_OK;
    for (size_t m = whole.first; m < whole.first + whole.count && status == SF_OK; m++) {
        uint32_t member = assembly->members[m];
        sf_vec3 point = sf_graph_point(assembly->graph, member);
        size_t side = sf_count_below(dividers->items, dividers->count, sf_part_along(&whole.part, point));
        bool is_own = whole.design != SF_NONE && sf_part_beyond(&whole.part, point) <= slack_of(&whole);
        int32_t divider = is_own ? SF_NONE : divider_under(assembly, dividers, side, point);
        if (divider == SF_NONE && sides[side] == SF_NONE) {
            sides[side] = (int32_t)assembly->pieces.count;
            status = SF_PUSH(&assembly->pieces, rest);
        }
        if (status == SF_OK) assembly->owners[member] = divider == SF_NONE ? sides[side] : divider;
    }
    free(sides);
    return status;
}

sf_status sf_split_remainders(sf_assembly *assembly, bool *changed) {
    sf_arena arena = {0};
    size_t count = assembly->pieces.count;
    division work = {assembly, .dividers = sf_arena_zeroed(&arena, count, sizeof(sf_ranking))};
    sf_status status =
        work.dividers ? sf_assembly_atlas(assembly, sf_is_designed_cylinder, &arena, &work.atlas) : SF_NO_MEMORY;
    if (status == SF_OK && work.atlas.balls.tree.count)
        status = sf_parallel_for(assembly->task, count, list_dividers, &work);
    for (size_t p = 0; work.dividers && p < count; free(work.dividers[p++].items))
        if (status == SF_OK && work.dividers[p].count)
            *changed = true, status = split(assembly, (int32_t)p, &work.dividers[p]);
    sf_arena_release(&arena);
    return status;
}
