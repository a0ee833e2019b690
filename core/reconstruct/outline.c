#include "core/reconstruct/outline.h"

#include "core/base/simd.h"
#include "core/base/vec.h"

/* A point is tested against one strip's edges. The strips are capped, since a long edge is filed in every one. */
enum { EDGES_PER_STRIP = 4, MOST_STRIPS = 128 };

typedef struct {
    double u, v, next_u, next_v;
} edge;

struct sf_outline {
    double low, width, margin, area;
    int strips;
    size_t *first; /* of each strip's edges, and one more to end the last */
    edge *edges;
};

static int strip_at(const sf_outline *outline, double v) {
    return (int)fmin(fmax((v - outline->low) / outline->width, 0), outline->strips - 1);
}

/* Returns the loop's area. */
static double list_edges(const sf_polygon *loop, sf_vec3 center, const sf_frame *frame, edge *edges) {
    double twice = 0;
    for (size_t i = 0; i < loop->count; i++) {
        sf_vec3 a = sf_into_frame(frame, sf_sub(loop->vertices[i], center)),
                b = sf_into_frame(frame, sf_sub(loop->vertices[(i + 1) % loop->count], center));
        edges[i] = (edge){a.x, a.y, b.x, b.y};
        twice += a.x * b.y - a.y * b.x;
    }
    return fabs(twice) / 2;
}

/* Counts each strip's edges, or files them from the end of the strip once `edges` is there. */
static void file_edges(sf_outline *outline, const edge *edges, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int last = strip_at(outline, fmax(edges[i].v, edges[i].next_v) + outline->margin);
        for (int s = strip_at(outline, fmin(edges[i].v, edges[i].next_v) - outline->margin); s <= last; s++) {
            if (outline->edges)
                outline->edges[--outline->first[s]] = edges[i];
            else
                outline->first[s]++;
        }
    }
}

const sf_outline *sf_outline_new(sf_arena *arena, const sf_plane *plane, const sf_frame *frame, double margin) {
    size_t count = plane->boundary.count;
    for (size_t h = 0; h < plane->holes.count; h++) count += plane->holes.items[h].count;
    int strips = (int)fmin((double)count / EDGES_PER_STRIP + 1, MOST_STRIPS);
    edge *edges = sf_arena_alloc(arena, count, sizeof *edges);
    size_t *first = sf_arena_zeroed(arena, (size_t)strips + 1, sizeof *first), listed = plane->boundary.count;
    sf_outline *outline = sf_arena_alloc(arena, 1, sizeof *outline);
    if (!edges || !first || !outline) return NULL;
    double area = list_edges(&plane->boundary, plane->center, frame, edges), low = INFINITY, high = -INFINITY;
    for (size_t h = 0; h < plane->holes.count; listed += plane->holes.items[h++].count)
        area -= list_edges(&plane->holes.items[h], plane->center, frame, edges + listed);
    for (size_t i = 0; i < count; i++) low = fmin(low, edges[i].v), high = fmax(high, edges[i].v);
    *outline = (sf_outline){low, (high - low + margin) / strips, margin, fmax(area, 0), strips, first, NULL};
    file_edges(outline, edges, count);
    for (int s = 0; s < strips; s++) first[s + 1] += first[s];
    outline->edges = sf_arena_alloc(arena, first[strips], sizeof *edges);
    if (!outline->edges) return NULL;
    file_edges(outline, edges, count);
    return outline;
}

double sf_outline_beyond(const sf_outline *outline, double u, double v) {
    int strip = strip_at(outline, v);
    const edge *first = outline->edges + outline->first[strip], *end = outline->edges + outline->first[strip + 1];
    bool inside = false;
    for (const edge *e = first; e < end; e++)
        if ((e->v > v) != (e->next_v > v)) inside ^= u < e->u + (v - e->v) / (e->next_v - e->v) * (e->next_u - e->u);
    if (inside) return 0;
    double least = INFINITY;
    for (const edge *e = first; e < end; e++) {
        double du = e->next_u - e->u, dv = e->next_v - e->v;
        double along = fmin(fmax(((u - e->u) * du + (v - e->v) * dv) / (du * du + dv * dv), 0), 1);
        double across_u = u - e->u - along * du, across_v = v - e->v - along * dv;
        least = fmin(least, across_u * across_u + across_v * across_v);
    }
    return sqrt(least);
}

double sf_outline_area(const sf_outline *outline) {
    return outline->area;
}
