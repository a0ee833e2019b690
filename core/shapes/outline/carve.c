/* Removes empty triangles, widest opening first, but never one whose far corner is already on a loop. That rule keeps
 * the loops simple and apart, and the patch in one piece. */
#include <stdlib.h>

#include "core/base/sets.h"
#include "core/shapes/outline/stages.h"

/* Gaps. A hole has the whole patch in which to arise by chance, so it must be wider than a notch. */
static const double LEAST_HOLE_WIDTH = 1.5;
/* Gaps. Pieces are joined wherever they are within this of their closest: all along a shadow of even width. */
static const double BRIDGE_SLACK = 2;

typedef struct {
    float width;
    int edge;
} opening;

/* What holds for a half-edge, or for the face on its left. */
typedef struct {
    bool carved, solid, bridge;
} edge_state;

typedef struct {
    const sf_rim *rim;
    const sf_half_edge *edges;
    int edge_count;
    edge_state *state;
    bool *on_loop; /* for each point */
    opening *heap; /* widest on top */
    int heap_count;
} carver;

typedef struct {
    sf_vec2 a, b, apex;
} triangle;

static int apex_of(const carver *c, int edge) {
    return c->edges[c->edges[edge].next ^ 1].origin;
}

static triangle left_of(const carver *c, int edge) {
    const sf_vec2 *points = c->rim->points;
    return (triangle){points[c->edges[edge].origin], points[c->edges[edge ^ 1].origin], points[apex_of(c, edge)]};
}

/* Negative where the angle at the apex is obtuse. */
static double apex_dot(triangle t) {
    return (t.a.x - t.apex.x) * (t.b.x - t.apex.x) + (t.a.y - t.apex.y) * (t.b.y - t.apex.y);
}

static sf_vec2 circumcentre(triangle t) {
    double rise = apex_dot(t) / sf_turn(t.a, t.b, t.apex);
    return (sf_vec2){(t.a.x + t.b.x - rise * (t.b.y - t.a.y)) / 2, (t.a.y + t.b.y + rise * (t.b.x - t.a.x)) / 2};
}

static double circle_width(triangle t) {
    return 2 * sf_distance2(circumcentre(t), t.a);
}

/* A triangle's circle holds no point of the rim, so it lies either within the patch or in empty space. */
static void mark_solid(carver *c) {
    for (int edge = 0; edge < c->edge_count; edge++) {
        if (c->edges[edge].origin < 0 || c->state[edge].carved) continue;
        int second = sf_edge_after(c->edges, edge), third = sf_edge_after(c->edges, second);
        if (edge > second || edge > third) continue;
        bool solid = sf_rim_covers(c->rim, circumcentre(left_of(c, edge)));
        c->state[edge].solid = c->state[second].solid = c->state[third].solid = solid;
    }
}

static void join_ends(const carver *c, int32_t *parents, int edge) {
    sf_sets_unite(parents, c->edges[edge].origin, c->edges[edge ^ 1].origin);
}

static int by_width(const void *a, const void *b) {
    const opening *p = a, *q = b;
    return p->width != q->width ? (p->width < q->width ? -1 : 1) : p->edge - q->edge;
}

/* Lists the edges that cross empty space, shortest first, and joins the ends of all others. */
static int list_spans(const carver *c, int32_t *parents, opening *spans) {
    int count = 0;
    sf_sets_reset(parents, (size_t)c->rim->count);
    for (int edge = 0; edge < c->edge_count; edge += 2) {
        if (c->edges[edge].origin < 0) continue;
        double length = sf_distance2(c->rim->points[c->edges[edge].origin], c->rim->points[c->edges[edge ^ 1].origin]);
        if (length <= c->rim->gap || c->state[edge].solid || c->state[edge ^ 1].solid)
            join_ends(c, parents, edge);
        else
            spans[count++] = (opening){(float)length, edge};
    }
    qsort(spans, (size_t)count, sizeof *spans, by_width);
    return count;
}

/* A span is a bridge unless clearly shorter ones already connect its ends. */
static void mark_bridges(carver *c, int32_t *parents, const opening *spans, int count) {
    for (int i = 0, shorter = 0; i < count; i++) {
        for (; spans[shorter].width < spans[i].width - BRIDGE_SLACK * c->rim->gap; shorter++)
            join_ends(c, parents, spans[shorter].edge);
        int edge = spans[i].edge;
        c->state[edge].bridge = c->state[edge ^ 1].bridge =
            sf_set_root(parents, c->edges[edge].origin) != sf_set_root(parents, c->edges[edge ^ 1].origin);
    }
}

static void push(carver *c, opening item) {
    int at = c->heap_count++;
    for (; at > 0 && c->heap[(at - 1) / 2].width < item.width; at = (at - 1) / 2) c->heap[at] = c->heap[(at - 1) / 2];
    c->heap[at] = item;
}

static int pop(carver *c) {
    opening top = c->heap[0], last = c->heap[--c->heap_count];
    int at = 0;
    for (int child = 1; child < c->heap_count; at = child, child = 2 * at + 1) {
        if (child + 1 < c->heap_count && c->heap[child + 1].width > c->heap[child].width) child++;
        if (c->heap[child].width <= last.width) break;
        c->heap[at] = c->heap[child];
    }
    c->heap[at] = last;
    return top.edge;
}

static bool is_removable(const carver *c, int edge) {
    edge_state state = c->state[edge];
    return !state.carved && !state.solid && !state.bridge && !c->on_loop[apex_of(c, edge)];
}

static void remove_face(carver *c, int edge) {
    for (; !c->state[edge].carved; edge = sf_edge_after(c->edges, edge))
        c->state[edge].carved = c->on_loop[c->edges[edge].origin] = true;
}

/* Queues the triangles round a removed face in which a disc one gap wide, coming from there, would touch the apex. */
static void queue_neighbours(carver *c, int first) {
    int edge = first;
    do {
        if (is_removable(c, edge ^ 1)) {
            triangle t = left_of(c, edge ^ 1);
            double width = sf_distance2(t.a, t.b);
            if (width > c->rim->gap || (apex_dot(t) < 0 && circle_width(t) > c->rim->gap))
                push(c, (opening){(float)width, edge ^ 1});
        }
        edge = sf_edge_after(c->edges, edge);
    } while (edge != first);
}

static void carve_from(carver *c, int removed) {
    queue_neighbours(c, removed);
    while (c->heap_count > 0) {
        int edge = pop(c);
        if (!is_removable(c, edge)) continue;
        remove_face(c, edge);
        queue_neighbours(c, edge);
    }
}

/* A hole starts at a wide triangle that holds its circle's centre: a place farther from the points than any near it. */
static bool starts_hole(const carver *c, int edge) {
    for (int side = 0; side < 3; side++, edge = sf_edge_after(c->edges, edge))
        if (!is_removable(c, edge) || apex_dot(left_of(c, edge)) < 0) return false;
    return circle_width(left_of(c, edge)) > LEAST_HOLE_WIDTH * c->rim->gap;
}

static int carve_holes(carver *c, const opening *spans, int span_count) {
    int holes = 0;
    for (int i = 2 * span_count - 1; i >= 0; i--) {
        int edge = spans[i / 2].edge ^ (i % 2);
        if (!starts_hole(c, edge)) continue;
        remove_face(c, edge);
        carve_from(c, edge);
        holes++;
    }
    return holes;
}

/* The first point is leftmost, so the first loop is the boundary. */
static void trace(carver *c, int *successor, sf_loop_vertex *vertices, sf_loop *loops) {
    for (int edge = 0; edge < c->edge_count; edge++)
        if (!c->state[edge].carved && c->state[edge ^ 1].carved)
            successor[c->edges[edge].origin] = c->edges[edge ^ 1].origin;
    for (int first = 0; first < c->rim->count; first++) {
        if (!c->on_loop[first]) continue;
        sf_loop loop = {vertices, 0};
        for (int point = first; c->on_loop[point]; point = successor[point]) {
            c->on_loop[point] = false;
            vertices[loop.count++] = (sf_loop_vertex){.carved = c->rim->points[point]};
        }
        vertices += loop.count;
        *loops++ = loop;
    }
}

bool sf_carve(sf_arena *arena, const sf_rim *rim, const sf_triangulation *mesh, sf_loop **loops, int *count) {
    size_t points = (size_t)rim->count, edges = (size_t)mesh->count;
    carver c = {.rim = rim, .edges = mesh->edges, .edge_count = mesh->count};
    c.state = sf_arena_zeroed(arena, edges, sizeof *c.state);
    c.on_loop = sf_arena_zeroed(arena, points, sizeof *c.on_loop);
    c.heap = sf_arena_alloc(arena, edges / 2, sizeof *c.heap);
    opening *spans = sf_arena_alloc(arena, edges / 2, sizeof *spans);
    int *links = sf_arena_alloc(arena, points, sizeof *links);
    sf_loop_vertex *vertices = sf_arena_alloc(arena, points, sizeof *vertices);
    if (arena->failed) return false;
    *count = 0;
    remove_face(&c, mesh->outside);
    if (c.state[mesh->outside ^ 1].carved) return true;
    mark_solid(&c);
    int span_count = list_spans(&c, links, spans);
    mark_bridges(&c, links, spans, span_count);
    carve_from(&c, mesh->outside);
    *count = 1 + carve_holes(&c, spans, span_count);
    *loops = sf_arena_alloc(arena, (size_t)*count, sizeof **loops);
    if (!*loops) return false;
    trace(&c, links, vertices, *loops);
    return true;
}
