#include "core/priors/geometry/facets.h"

#include "core/base/rng.h"

/* The cosine of 0.2 degrees. Faces closer than that are flat but for rounding; a circle would need 1,800 of them. */
static const double COPLANAR = 0.999994;

/* The cosine of 46 degrees. */
static const double SHARP = 0.6947;

enum { SOFT_CREASE = 1, SHARP_CREASE = 2 };

typedef struct {
    sf_vec3 area;    /* along its normal */
    double shortest; /* edge */
    uint32_t first, end;
    uint32_t facet;
    bool seen;
} face;

typedef struct {
    sf_work *work;
    const sf_vec3 *points;
    sf_edge *edges;
    size_t edge_count;
    uint32_t *twins; /* the edge that joins the same points in another face, or SF_NONE */
    face *faces;
    uint32_t face_count;
    uint32_t *queue;  /* room for every face */
    uint8_t *creases; /* the kinds that meet at each point */
} surface;

static uint64_t ends_of(sf_edge edge) {
    return edge.from < edge.to ? (uint64_t)edge.from << 32 | edge.to : (uint64_t)edge.to << 32 | edge.from;
}

/* Where more than two faces meet they pair off in order, which keeps apart solids that only touch. */
static void pair_edges(surface *mesh) {
    size_t size = 2 * mesh->edge_count + 1;
    uint32_t *slots = sf_take(mesh->work, size, sizeof *slots); /* an edge's index plus one */
    for (uint32_t i = 0; slots && i < mesh->edge_count; i++) {
        uint64_t ends = ends_of(mesh->edges[i]);
        size_t at = sf_hash(ends) % size;
        while (slots[at] && ends_of(mesh->edges[slots[at] - 1]) != ends && sf_spend(mesh->work, 10))
            at = (at + 1) % size;
        mesh->twins[i] = slots[at] && mesh->twins[slots[at] - 1] == SF_NONE ? slots[at] - 1 : SF_NONE;
        if (mesh->twins[i] != SF_NONE) mesh->twins[mesh->twins[i]] = i;
        slots[at] = i + 1;
    }
}

static sf_vec3 corner_of(const surface *mesh, const face *it) {
    return mesh->points[mesh->edges[it->first].from];
}

static void measure_faces(surface *mesh) {
    for (uint32_t i = 0; i < mesh->edge_count; i++) {
        sf_edge edge = mesh->edges[i];
        face *it = &mesh->faces[edge.face];
        if (it->end == 0) it->first = i, it->shortest = INFINITY;
        it->shortest = fmin(it->shortest, sf_distance(mesh->points[edge.from], mesh->points[edge.to]));
        it->end = i + 1;
        sf_vec3 corner = corner_of(mesh, it);
        it->area = sf_add_scaled(
            it->area, sf_cross(sf_sub(mesh->points[edge.from], corner), sf_sub(mesh->points[edge.to], corner)), 0.5);
    }
}

static void mark_creases(surface *mesh) {
    for (size_t i = 0; i < mesh->edge_count; i++) {
        sf_edge edge = mesh->edges[i], twin = mesh->edges[mesh->twins[i] == SF_NONE ? i : mesh->twins[i]];
        double facing = sf_dot(sf_normalize(mesh->faces[edge.face].area), sf_normalize(mesh->faces[twin.face].area));
        if (twin.from == edge.from) facing = mesh->twins[i] == SF_NONE ? 0 : -facing;
        mesh->creases[edge.from] |= facing < SHARP ? SHARP_CREASE : facing < COPLANAR ? SOFT_CREASE : 0;
    }
}

/* The strip along the crest of a bend lies in one plane with those of the pipes on either side. Its rungs, short edges
 * with only soft creases at their ends, keep them apart. */
static bool is_rung(const surface *mesh, sf_edge edge, uint32_t other) {
    double shortest = fmax(mesh->faces[edge.face].shortest, mesh->faces[other].shortest);
    return mesh->creases[edge.from] == SOFT_CREASE && mesh->creases[edge.to] == SOFT_CREASE &&
           sf_distance(mesh->points[edge.from], mesh->points[edge.to]) <= shortest;
}

static void flip(surface *mesh, face *it) {
    it->area = sf_scale(it->area, -1);
    for (sf_edge *edge = mesh->edges + it->first; edge < mesh->edges + it->end; edge++)
        *edge = (sf_edge){edge->to, edge->from, edge->face};
}

/* Turns the faces that hang together with `seed` all one way. */
static void orient_shell(surface *mesh, uint32_t seed) {
    size_t count = 1;
    double volume = 0;
    bool closed = true;
    sf_vec3 origin = corner_of(mesh, &mesh->faces[seed]);
    mesh->faces[mesh->queue[0] = seed].seen = true;
    for (size_t i = 0; i < count; i++) {
        const face *it = &mesh->faces[mesh->queue[i]];
        volume += sf_dot(sf_sub(corner_of(mesh, it), origin), it->area);
        for (uint32_t e = it->first; e < it->end; e++) {
            closed &= mesh->twins[e] != SF_NONE;
            if (mesh->twins[e] == SF_NONE) continue;
            sf_edge twin = mesh->edges[mesh->twins[e]];
            if (mesh->faces[twin.face].seen) continue;
            mesh->faces[mesh->queue[count++] = twin.face].seen = true;
            if (twin.from == mesh->edges[e].from) flip(mesh, &mesh->faces[twin.face]);
        }
    }
    for (size_t i = 0; closed && volume < 0 && i < count; i++) flip(mesh, &mesh->faces[mesh->queue[i]]);
}

/* A sliver's normal is mostly rounding, so its corners decide. */
static bool lies_in(const surface *mesh, const face *it, sf_vec3 origin, sf_vec3 normal, double precision) {
    double facing = sf_dot(it->area, normal), area = sf_norm(it->area), width = 0;
    if (area > 0 && facing >= COPLANAR * area) return true;
    if (!sf_spend(mesh->work, 5 * (it->end - it->first))) return false;
    for (uint32_t e = it->first; e < it->end; e++) {
        sf_vec3 point = mesh->points[mesh->edges[e].from];
        if (fabs(sf_dot(sf_sub(point, origin), normal)) > precision) return false;
        width = fmax(width, sf_distance(point, corner_of(mesh, it)));
    }
    return facing > 0 || area <= precision * width;
}

/* Its sides name the faces across them, until all facets are known. */
static void grow_facet(surface *mesh, uint32_t seed, sf_facets *out) {
    sf_vec3 origin = corner_of(mesh, &mesh->faces[seed]), normal = sf_normalize(mesh->faces[seed].area);
    sf_vec3 area = {0}, moment = {0};
    double outline = 0;
    uint32_t count = 1, number = (uint32_t)out->facets.count, first_side = (uint32_t)out->sides.count;
    mesh->faces[mesh->queue[0] = seed].facet = number;
    for (size_t i = 0; i < count; i++) {
        const face *it = &mesh->faces[mesh->queue[i]];
        area = sf_add(area, it->area);
        for (uint32_t e = it->first; e < it->end; e++) {
            sf_edge edge = mesh->edges[e];
            sf_vec3 a = sf_sub(mesh->points[edge.from], origin), b = sf_sub(mesh->points[edge.to], origin);
            moment = sf_add_scaled(moment, sf_add(a, b), sf_dot(sf_cross(a, b), normal) / 6);
            uint32_t other = mesh->twins[e] == SF_NONE ? SF_NONE : mesh->edges[mesh->twins[e]].face;
            if (other != SF_NONE && mesh->faces[other].facet == SF_NONE && !is_rung(mesh, edge, other) &&
                lies_in(mesh, &mesh->faces[other], origin, normal, out->precision))
                mesh->faces[mesh->queue[count++] = other].facet = number;
            if (other != SF_NONE && mesh->faces[other].facet == number) continue;
            SF_APPEND(mesh->work, &out->sides, (sf_side){edge.from, edge.to, other});
            outline += sf_distance(a, b);
        }
    }
    sf_vec3 centroid = sf_norm(area) > 0 ? sf_add_scaled(origin, moment, 1 / sf_norm(area)) : origin;
    SF_APPEND(mesh->work, &out->facets,
              (sf_facet){sf_normalize(area), centroid, sf_norm(area), 2 * sf_norm(area) / outline, first_side,
                         (uint32_t)out->sides.count - first_side, count});
}

sf_facets sf_facets_of(sf_work *work, sf_skin *source) {
    sf_facets out = {
        .precision = sf_skin_weld(work, source), .points = source->points.items, .point_count = source->points.count};
    surface mesh = {.work = work,
                    .points = source->points.items,
                    .edges = source->edges.items,
                    .edge_count = source->edges.count,
                    .twins = sf_take(work, source->edges.count, sizeof(uint32_t)),
                    .faces = sf_take(work, source->face_count, sizeof(face)),
                    .face_count = source->face_count,
                    .creases = sf_take(work, source->points.count, 1),
                    .queue = sf_take(work, source->face_count, sizeof(uint32_t))};
    if (!mesh.twins || !mesh.faces || !mesh.queue || !mesh.creases) return out;
    pair_edges(&mesh);
    if (work->stopped) return out;
    measure_faces(&mesh);
    mark_creases(&mesh);
    sf_work_ranking largest_first = {0};
    for (uint32_t i = 0; i < mesh.face_count; i++) {
        mesh.faces[i].facet = SF_NONE;
        if (sf_norm(mesh.faces[i].area) > 0)
            SF_APPEND(work, &largest_first, (sf_ranked){-sf_norm(mesh.faces[i].area), i});
    }
    sf_rank(work, &largest_first);
    for (size_t i = 0; i < largest_first.count && !work->stopped; i++) {
        uint32_t seed = largest_first.items[i].index;
        if (!mesh.faces[seed].seen) orient_shell(&mesh, seed);
        if (mesh.faces[seed].facet == SF_NONE) grow_facet(&mesh, seed, &out);
    }
    for (sf_side *side = out.sides.items; side && side < out.sides.items + out.sides.count; side++)
        if (side->across != SF_NONE) side->across = mesh.faces[side->across].facet;
    return out;
}

static bool in_line(sf_vec3 a, sf_vec3 b, sf_vec3 c, double precision) {
    return sf_norm(sf_cross(sf_sub(b, a), sf_sub(c, a))) <= precision * sf_distance(a, c);
}

/* Follows sides from the one at `at`, strikes them from the ranking, and keeps the points where they turn. */
static sf_polygon follow_loop(sf_work *work, const sf_facets *facets, sf_work_ranking *by_start, size_t at) {
    sf_points loop = {0};
    uint32_t first = facets->sides.items[by_start->items[at].index].from;
    for (bool open = true; open;) {
        sf_side side = facets->sides.items[by_start->items[at].index];
        by_start->items[at].index = SF_NONE;
        sf_vec3 point = facets->points[side.from];
        if (loop.count == 0 || !in_line(loop.items[loop.count - 1], point, facets->points[side.to], facets->precision))
            SF_APPEND(work, &loop, point);
        at = sf_rank_find(by_start, side.to);
        while (at < by_start->count && by_start->items[at].index == SF_NONE && side.to != first && sf_spend(work, 2))
            at++;
        open = side.to != first && at < by_start->count && by_start->items[at].key == side.to && !work->stopped;
    }
    bool spare = loop.count > 3 && in_line(loop.items[loop.count - 1], loop.items[0], loop.items[1], facets->precision);
    return spare ? (sf_polygon){loop.items + 1, loop.count - 1} : (sf_polygon){loop.items, loop.count};
}

void sf_facet_add_plane(sf_work *work, const sf_facets *facets, const sf_facet *facet, sf_body *body) {
    sf_work_ranking by_start = {0};
    SF_WORK_LIST(sf_polygon) holes = {0};
    sf_polygon outline = {0};
    for (uint32_t i = facet->first_side; i < facet->first_side + facet->side_count; i++)
        if (facets->sides.items[i].across != (uint32_t)(facet - facets->facets.items))
            SF_APPEND(work, &by_start, (sf_ranked){facets->sides.items[i].from, i});
    sf_rank(work, &by_start);
    double largest = 0;
    for (size_t i = 0; i < by_start.count; i++) {
        if (by_start.items[i].index == SF_NONE) continue;
        sf_polygon loop = follow_loop(work, facets, &by_start, i);
        double area = sf_dot(sf_polygon_area(loop), facet->normal);
        if (area < 0) SF_APPEND(work, &holes, loop);
        if (area > 0) sf_body_add_plane(work, body, area > largest ? outline : loop, (sf_polygons){0});
        if (area > largest) largest = area, outline = loop;
    }
    sf_body_add_plane(work, body, outline, (sf_polygons){holes.items, holes.count});
}
