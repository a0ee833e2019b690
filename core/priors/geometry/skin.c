#include "core/priors/geometry/skin.h"

#include <float.h>

#include "core/base/rng.h"

/* Points within this share of a mesh's size are one: several float32 steps, and a tenth of a millimetre in 100 m. */
static const double WELD_SHARE = 1e-6;

static void add_loop(sf_work *work, sf_skin *mesh, sf_polygon loop, bool reversed) {
    uint32_t first = (uint32_t)mesh->points.count;
    for (size_t i = 0; i < loop.count; i++) {
        if (!sf_in_range(loop.vertices[i])) {
            sf_problem(work, "a coordinate is out of range");
            return;
        }
    }
    for (size_t i = 0; i < loop.count; i++) SF_APPEND(work, &mesh->points, loop.vertices[i]);
    for (uint32_t i = 0; i < loop.count && !work->stopped; i++) {
        uint32_t from = first + i, to = i + 1 < loop.count ? from + 1 : first;
        SF_APPEND(work, &mesh->edges, (sf_edge){reversed ? to : from, reversed ? from : to, mesh->face_count});
    }
}

void sf_skin_add_face(sf_work *work, sf_skin *mesh, sf_polygons loops) {
    size_t outline = 0;
    sf_vec3 largest = {0};
    for (size_t i = 0; loops.count > 1 && i < loops.count; i++) {
        sf_vec3 area = sf_polygon_area(loops.items[i]);
        if (sf_norm(area) > sf_norm(largest)) largest = area, outline = i;
    }
    for (size_t i = 0; i < loops.count; i++)
        if (loops.items[i].count >= 3)
            add_loop(work, mesh, loops.items[i], i != outline && sf_dot(sf_polygon_area(loops.items[i]), largest) > 0);
    mesh->face_count++;
}

void sf_skin_add_polygon(sf_work *work, sf_skin *mesh, sf_vec3 *corners, size_t count) {
    sf_skin_add_face(work, mesh, (sf_polygons){&(sf_polygon){corners, count}, 1});
}

void sf_skin_add_strip(sf_work *work, sf_skin *mesh, const sf_vec3 *row, const sf_vec3 *next, size_t count, bool ring) {
    for (size_t i = 0; i + !ring < count && !work->stopped; i++) {
        size_t k = (i + 1) % count;
        sf_skin_add_polygon(work, mesh, (sf_vec3[]){row[i], row[k], next[k], next[i]}, 4);
    }
}

typedef struct {
    sf_vec3 low;
    double step;
} grid;

/* Each of the three numbers takes 21 bits. The grid is shifted so that no round coordinate lies on a cell's edge. */
static uint64_t cell_of(const grid *cells, sf_vec3 point) {
    static const double SHIFT = 0.3819;
    sf_vec3 q = sf_scale(sf_sub(point, cells->low), 1 / cells->step);
    return (uint64_t)(q.x + SHIFT) | (uint64_t)(q.y + SHIFT) << 21 | (uint64_t)(q.z + SHIFT) << 42;
}

/* Returns the first point in each point's cell, or NULL. A large mesh's table is far larger than any cache, so each
 * point's slot is worked out beforehand, and fetched ahead. */
static const uint32_t *first_in_cells(sf_work *work, const sf_points *points, const grid *cells) {
    enum { AHEAD = 16, PROBE_STEPS = 10 };
    size_t size = 2 * points->count + 1;
    uint32_t *slots = sf_take(work, size, sizeof *slots); /* a point's index plus one */
    uint32_t *same = sf_take(work, points->count + AHEAD, sizeof *same);
    if (!slots || !same) return NULL;
    for (size_t i = 0; i < points->count; i++)
        same[i] = (uint32_t)((sf_hash(cell_of(cells, points->items[i])) >> 32) * size >> 32);
    for (uint32_t i = 0; i < points->count; i++) {
        __builtin_prefetch(&slots[same[i + AHEAD]]);
        uint64_t cell = cell_of(cells, points->items[i]);
        size_t at = same[i];
        while (slots[at] && cell_of(cells, points->items[slots[at] - 1]) != cell && sf_spend(work, PROBE_STEPS))
            at = at + 1 < size ? at + 1 : 0;
        if (!slots[at]) slots[at] = i + 1;
        same[i] = slots[at] - 1;
    }
    return same;
}

double sf_skin_weld(sf_work *work, sf_skin *mesh) {
    const sf_vec3 *points = mesh->points.items;
    sf_vec3 low = {INFINITY, INFINITY, INFINITY}, high = sf_scale(low, -1);
    for (size_t i = 0; i < mesh->points.count; i++) {
        sf_vec3 p = points[i];
        low = (sf_vec3){p.x < low.x ? p.x : low.x, p.y < low.y ? p.y : low.y, p.z < low.z ? p.z : low.z};
        high = (sf_vec3){p.x > high.x ? p.x : high.x, p.y > high.y ? p.y : high.y, p.z > high.z ? p.z : high.z};
    }
    grid cells = {low, fmax(WELD_SHARE * sf_distance(low, high), FLT_MIN)};
    const uint32_t *same = first_in_cells(work, &mesh->points, &cells);
    if (!same) return 0;
    size_t kept = 0;
    for (size_t i = 0; i < mesh->edges.count; i++) {
        sf_edge edge = mesh->edges.items[i];
        if (same[edge.from] != same[edge.to])
            mesh->edges.items[kept++] = (sf_edge){same[edge.from], same[edge.to], edge.face};
    }
    mesh->edges.count = kept;
    return fmax(cells.step, mesh->single_precision ? FLT_EPSILON * fmax(sf_norm(low), sf_norm(high)) : 0);
}
