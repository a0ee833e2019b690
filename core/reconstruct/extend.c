#include "core/reconstruct/birth.h"
#include "core/reconstruct/pipework.h"
#include "core/reconstruct/sight.h"

/* Radians: how far a fitted axis may stray, so that the band widens beyond the pipe's end. */
static const double AXIS_ERROR = 0.005;
/* What a stretch costs: points for each radius of its length, and a share of what the pipe has on such a length. */
static const double GAP_PRICE = 0.4, LEAST_DENSITY = 0.06;
/* Points: the least that an extension must gain, and the most that near misses may cost it. */
static const double LEAST_GAIN = 3, MOST_MISSES = 9;

typedef struct {
    const sf_assembly *assembly;
    const sf_piece *pipe;
    sf_section end;
    sf_indices *points; /* those to refit it on */
} extension;

static double ahead_of(const extension *search, uint32_t point) {
    return sf_dot(sf_sub(sf_graph_point(search->assembly->graph, point), search->end.center), search->end.direction);
}

static double band_at(const extension *search, double ahead) {
    return SF_BAND * search->pipe->sigma + AXIS_ERROR * fabs(ahead);
}

static bool lies_on_pipe(const extension *search, uint32_t point) {
    double distance = sf_surface_distance(&search->pipe->part.surface, sf_graph_point(search->assembly->graph, point));
    return fabs(distance) <= band_at(search, ahead_of(search, point));
}

/* Whether another piece, of any type, is only a fragment of the pipe. */
static bool is_fragment(const extension *search, const sf_piece *other) {
    enum { PROBES = 24, NEEDED = 20 }; /* a few may be a valve's or a fitting's */
    int agreeing = 0;
    for (size_t k = 0; k < PROBES && other->count; k++)
        agreeing += lies_on_pipe(search, search->assembly->members[other->first + k * other->count / PROBES]);
    return agreeing >= NEEDED;
}

static bool is_seen_empty(const extension *search, double from, double to) {
    static const double SHORTEST = 4; /* radii; a shorter gap may be a dark band or a lost return */
    if (to - from < SHORTEST * search->end.radius) return false;
    for (int k = 1; k <= 3; k++)
        if (sf_sight_of(search->assembly, sf_add_scaled(search->end.center, search->end.direction,
                                                        from + k * (to - from) / 4)) != SF_SEEN_THROUGH)
            return false;
    return true;
}

/* Walks out along the points ahead, and returns how far it pays to go; below 0 if none are worth having. */
static double best_reach(const extension *search, const sf_ranking *ahead) {
    const sf_piece *judged = NULL;
    bool fragment = false;
    double price =
        GAP_PRICE / search->end.radius + LEAST_DENSITY * search->pipe->count / sf_part_length(&search->pipe->part);
    double gain = 0, misses = 0, best = LEAST_GAIN, reach = -1, last = 0;
    for (size_t i = 0; i < ahead->count; i++) {
        uint32_t point = ahead->items[i].index;
        double at = ahead->items[i].key;
        const sf_piece *owner = sf_owner(search->assembly, point);
        if (owner && owner != judged) fragment = is_fragment(search, judged = owner);
        if (owner && fragment && owner->design != SF_NONE && (owner->rigid || search->pipe->design != SF_NONE)) break;
        if (owner && (!fragment || owner->design != SF_NONE)) continue;
        if (!lies_on_pipe(search, point)) {
            misses = fmin(misses + !owner, MOST_MISSES); /* or a valve would end the pipe */
            continue;
        }
        bool leaves_design = search->pipe->design != SF_NONE && at - last > SF_OVERRUN * search->end.radius;
        if (leaves_design || is_seen_empty(search, last, at)) break;
        gain += 1 - price * (at - last);
        last = at;
        if (gain - misses > best) best = gain -= misses, misses = 0, reach = at;
    }
    return reach;
}

/* Lists the points ahead of an end, if it is open. Those of other pieces along its half of the pipe count as just
 * ahead, since stations on opposite sides may each have given a fragment. */
static sf_status list_ahead(const extension *search, int end, bool open, sf_ranking *ahead) {
    const sf_assembly *assembly = search->assembly;
    sf_part probe = search->pipe->part;
    double shadow = open ? sf_longest_shadow(&probe) : 0;
    probe.span[!end] = sf_part_middle(&probe);
    probe.span[end] += end ? shadow : -shadow;
    sf_indices near = {0};
    sf_status status = sf_balls_on_part(&assembly->points, &probe, 2 * SF_BAND * search->pipe->sigma, &near);
    for (size_t i = 0; i < near.count && status == SF_OK; i++) {
        const sf_piece *owner = sf_owner(assembly, near.items[i]);
        if (owner == search->pipe) continue;
        double at = ahead_of(search, near.items[i]);
        if ((at > 0 ? open : owner != NULL) && sf_faces_like(assembly, &probe, near.items[i]))
            status = SF_PUSH(ahead, (sf_ranked){fmax(at, 0), near.items[i]});
    }
    SF_SORT(ahead, sf_lowest_first);
    free(near.items);
    return status;
}

/* Adds the points up to `reach`, with the whole of any fragment that they end in. */
static sf_status take_points(const extension *search, const sf_ranking *ahead, double reach) {
    const sf_piece *last = NULL;
    sf_status status = SF_OK;
    for (size_t i = 0; i < ahead->count && ahead->items[i].key <= reach && status == SF_OK; i++) {
        const sf_piece *owner = sf_owner(search->assembly, ahead->items[i].index);
        if (owner && (owner != last && !is_fragment(search, owner))) continue;
        if (owner) last = owner;
        if (lies_on_pipe(search, ahead->items[i].index)) status = SF_PUSH(search->points, ahead->items[i].index);
    }
    for (size_t m = 0; last && last->design == SF_NONE && m < last->count && status == SF_OK; m++) {
        uint32_t point = search->assembly->members[last->first + m];
        if (ahead_of(search, point) > reach) status = SF_PUSH(search->points, point);
    }
    return status;
}

static bool is_open(const sf_assembly *assembly, const sf_piece *pipe, int end) {
    if (pipe->joined[end] == SF_NONE) return true;
    const sf_piece *partner = &assembly->pieces.items[pipe->joined[end]];
    bool tee =
        partner->joined[0] != pipe - assembly->pieces.items && partner->joined[1] != pipe - assembly->pieces.items;
    return partner->dead || (!tee && !partner->held && partner->design == SF_NONE);
}

static sf_status make_longer(const sf_assembly *assembly, const void *context, size_t index, sf_candidate *candidate) {
    uint32_t chosen = ((const sf_ranking *)context)->items[index].index;
    const sf_piece *pipe = &assembly->pieces.items[chosen];
    sf_indices points = {0};
    sf_ranking ahead = {0};
    sf_status status = SF_OK;
    for (int end = 0; end < 2 && status == SF_OK && !pipe->dead; end++) {
        extension search = {assembly, pipe, sf_part_end(&pipe->part, end), &points};
        ahead.count = 0;
        status = list_ahead(&search, end, is_open(assembly, pipe, end), &ahead);
        if (status == SF_OK) status = take_points(&search, &ahead, best_reach(&search, &ahead));
    }
    for (size_t m = 0; points.count && m < pipe->count && status == SF_OK; m++)
        status = SF_PUSH(&points, assembly->members[pipe->first + m]);
    if (status == SF_OK && points.count) {
        *candidate = (sf_candidate){.piece = *pipe, .replaces = (int32_t)chosen, .cuts = true, .seen = true};
        sf_assembly_fit(assembly, &candidate->piece.part, points.items, points.count, NULL);
        sf_part_bound(&candidate->piece.part, assembly->graph->points, points.items, points.count);
    }
    free(points.items);
    free(ahead.items);
    return status;
}

sf_status sf_extend_pipes(sf_assembly *assembly) {
    sf_ranking pipes = {0};
    sf_status status = SF_OK;
    for (uint32_t p = 0; p < assembly->pieces.count && status == SF_OK; p++) {
        const sf_piece *piece = &assembly->pieces.items[p];
        if (sf_is_pipework(piece) && !piece->rigid && piece->part.surface.type == SF_CYLINDER)
            status = SF_PUSH(&pipes, (sf_ranked){-(double)piece->count, p});
    }
    SF_SORT(&pipes, sf_lowest_first);
    if (status == SF_OK) status = sf_try_births(assembly, pipes.count, make_longer, &pipes);
    free(pipes.items);
    return status == SF_OK ? sf_assembly_settle(assembly) : status;
}
