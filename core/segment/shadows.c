/* Pieces of one surface are one shape unless something ends them: a face that crosses the way from one to the other, as
 * the side of a slot does, or a tangent one that turns away, as an elbow does. A shadow leaves neither. */
#include "core/segment/join.h"
#include "core/segment/kin.h"
#include "core/segment/steps.h"

/* The cosine within which faces are tangent. */
static const double TANGENT = 0.95;

/* A round joins pieces in pairs, which leaves some three quarters of a row of them. This many mend thousands. */
enum { MAX_ROUNDS = 40 };

enum {
    COARSE_SEARCH = 512, /* points of a patch among which the walk to its nearest one starts */
    MAX_BORDERING = 8,   /* faces around one point; more do not occur but among specks */
};

/* A patch's inner point nearest to a target, or any point if it has no inner one. Its fringe may run along the edges of
 * other faces, past where it really ends. */
static uint32_t nearest_member(const sf_partition *partition, const sf_patch *patch, sf_vec3 target) {
    const sf_graph *graph = partition->graph;
    uint32_t best = partition->members[patch->first], next = best;
    double least = INFINITY;
    bool inner = false;
    for (size_t m = 0; m < patch->count; m += patch->count / COARSE_SEARCH + 1) {
        uint32_t point = partition->members[patch->first + m];
        double distance = sf_distance(sf_graph_point(graph, point), target);
        if (inner && distance >= least) continue;
        bool is_inner = sf_point_is_inner(partition, point);
        if (is_inner || (!inner && distance < least)) next = point, least = distance, inner = is_inner;
    }
    do {
        best = next;
        for (int k = 0; k < SF_NEIGHBOURS; k++) {
            uint32_t point = graph->neighbours[best][k];
            double distance = sf_distance(sf_graph_point(graph, point), target);
            if (distance < least && partition->labels[point] == partition->labels[best] &&
                (!inner || sf_point_is_inner(partition, point)))
                next = point, least = distance;
        }
    } while (next != best);
    return best;
}

/* Something small and askew on a pipe is a valve, a clamp or lagging: it hides the pipe, and does not end it. */
static bool is_lump_on(const sf_kinship *kin, int32_t face, int32_t pipe) {
    static const double LUMP_RADII = 2.5, SQUARE = 0.99; /* of the pipe; a cosine */
    const sf_surface *tube = &kin->partition->patches[pipe].surface, *lump = &kin->partition->patches[face].surface;
    if (tube->type != SF_CYLINDER || kin->balls[face].radius > LUMP_RADII * tube->size[0]) return false;
    double off_axis = sf_norm(sf_reject(sf_sub(lump->origin, tube->origin), tube->axis));
    if (lump->type == SF_SPHERE) return off_axis > SF_WIDEST_BAND * kin->partition->patches[face].sigma;
    return fabs(sf_dot(lump->axis, tube->axis)) < SQUARE && kin->balls[pipe].radius > LUMP_RADII * tube->size[0];
}

static bool face_ends_it(const sf_kinship *kin, int32_t label, uint32_t end, sf_vec3 midway) {
    /* How far a face must fall away from the gap's middle: in reaches if it is tangent or if not, and in sigmas. */
    static const double TANGENT_FALL = 0.25, STEEP_FALL = 1.5, FALL_SIGMAS = 5;
    const sf_partition *partition = kin->partition;
    const sf_patch *face = &partition->patches[label], *patch = &partition->patches[partition->labels[end]];
    sf_vec3 from = sf_graph_point(partition->graph, end);
    double here = sf_surface_distance(&face->surface, from), there = sf_surface_distance(&face->surface, midway),
           reach = partition->graph->locales[end].reach;
    double cosine = fabs(sf_dot(sf_surface_normal(&face->surface, from), sf_surface_normal(&patch->surface, from)));
    bool bend = face->surface.type == SF_TORUS && cosine > TANGENT;
    if (!bend && is_lump_on(kin, label, partition->labels[end])) return false;
    bool crosses = here * there < 0 && fabs(there) > 2 * face->sigma && fabs(here) > face->sigma;
    double fall = fmax((cosine > TANGENT ? TANGENT_FALL : STEEP_FALL) * reach, FALL_SIGMAS * face->sigma);
    return crosses || fabs(there) > fabs(here) + fall;
}

/* Whether a face that borders the point `end` lies across its way to `midway`. */
static bool is_ended(const sf_kinship *kin, uint32_t end, sf_vec3 midway, int32_t partner) {
    enum { LEAST_LINKS = 12 };
    const sf_partition *partition = kin->partition;
    const sf_graph *graph = partition->graph;
    int32_t own = partition->labels[end], faces[MAX_BORDERING];
    int links[MAX_BORDERING], count = 0;
    for (int a = 0; a < SF_NEIGHBOURS; a++)
        for (int b = 0; b < SF_NEIGHBOURS; b++) {
            int32_t label = partition->labels[graph->neighbours[graph->neighbours[end][a]][b]];
            if (label == own || label == partner || label == SF_CLUTTER) continue;
            int k = 0;
            while (k < count && faces[k] != label) k++;
            if (k == count && count < MAX_BORDERING) faces[count] = label, links[count++] = 0;
            if (k < count) links[k]++;
        }
    for (int k = 0; k < count; k++)
        if (links[k] >= LEAST_LINKS && face_ends_it(kin, faces[k], end, midway)) return true;
    return false;
}

static void propose(const sf_partition *partition, const void *context, sf_proposal *best) {
    const sf_kinship *kin = context;
    const sf_patch *small = &partition->patches[best->patch];
    const sf_kin *list = &kin->lists[best->patch];
    for (int k = 0; k < list->count; k++) {
        sf_proposal next = {.patch = best->patch, .partner = list->patches[k]};
        const sf_patch *large = &partition->patches[next.partner];
        uint32_t a = nearest_member(partition, large, kin->balls[best->patch].centre);
        uint32_t b = nearest_member(partition, small, sf_graph_point(partition->graph, a));
        a = nearest_member(partition, large, sf_graph_point(partition->graph, b));
        sf_vec3 from = sf_graph_point(partition->graph, a), to = sf_graph_point(partition->graph, b),
                midway = sf_scale(sf_add(from, to), 0.5);
        next.merit = 1 / sf_distance(from, to);
        if (next.merit <= best->merit || sf_distance(from, to) > SF_WIDEST_SHADOW * kin->balls[next.partner].radius)
            continue;
        midway = sf_add_scaled(midway, sf_surface_normal(&large->surface, midway),
                               -sf_surface_distance(&large->surface, midway));
        if (is_ended(kin, a, midway, next.patch) || is_ended(kin, b, midway, next.partner)) continue;
        if (sf_join_saving(partition, small, large, &next.joint) <= 0) continue;
        if (next.joint.surface.type == large->surface.type || next.joint.surface.type == small->surface.type)
            *best = next;
    }
}

sf_status sf_bridge_shadows(sf_partition *partition) {
    sf_status status = SF_OK;
    bool joined = partition->count > 1;
    for (size_t p = 0; p < partition->count; p++) partition->patches[p].fresh = true;
    for (int round = 0; round < MAX_ROUNDS && joined && status == SF_OK; round++) {
        sf_arena arena = {0};
        sf_kinship kin;
        status = sf_find_kin(partition, &arena, &kin);
        if (status == SF_OK) status = sf_join_round(partition, propose, &kin, &joined);
        sf_arena_release(&arena);
    }
    return status;
}
