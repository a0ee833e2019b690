#include "core/priors/geometry/sheet.h"

#include "core/priors/geometry/bound.h"
#include "core/shapes/choose.h"
#include "core/shapes/linear.h"

/* As shares of a face's width or radius: the error that an exact spline has, a usual one, and the most that one may. */
static const double LEAST_ERROR = 1e-9, USUAL_ERROR = 1e-3, MOST_ERROR = 0.02;

enum { SAMPLE_SIDE = 13 /* the square of which fits a block */, OUTLINE_PROBES = 64, FIT_STEPS = 100000 };
enum { REFINE_STEPS = 20 }; /* of the solver: enough to reach LEAST_ERROR from a chosen surface */

/* The rows and columns from `first` to `last`. */
typedef struct {
    size_t first[2], last[2];
} window;

static sf_vec3 node(const sf_sheet *sheet, size_t row, size_t column) {
    return sheet->points.items[row * sheet->columns + column];
}

static size_t nearest_node(const sf_sheet *sheet, sf_vec3 point) {
    size_t best = 0;
    double least = INFINITY;
    for (size_t i = 0; i < sheet->points.count; i++) {
        sf_vec3 gap = sf_sub(sheet->points.items[i], point);
        if (sf_dot(gap, gap) < least) least = sf_dot(gap, gap), best = i;
    }
    return best;
}

static bool closes(const sf_sheet *sheet, int direction) {
    enum { NARROWER = 100 }; /* times than a step of the grid, that a seam is */
    size_t row = direction ? sheet->rows / 2 : 0, column = direction ? 0 : sheet->columns / 2;
    sf_vec3 first = node(sheet, row, column), second = node(sheet, row + !direction, column + (size_t)direction);
    sf_vec3 last = direction ? node(sheet, row, sheet->columns - 1) : node(sheet, sheet->rows - 1, column);
    return sf_distance(first, last) <= sf_distance(first, second) / NARROWER;
}

/* The part of the sheet that the outline spans. Where the sheet closes, or the outline has no width, that is all. */
static window window_of(sf_work *work, const sf_sheet *sheet, sf_polygons loops) {
    window seen = {{SIZE_MAX, SIZE_MAX}, {0, 0}};
    for (const sf_polygon *loop = loops.items; loop && loop < loops.items + loops.count; loop++)
        for (size_t i = 0; i < loop->count && sf_spend(work, 2 * sheet->points.count);
             i += 1 + loop->count / OUTLINE_PROBES) {
            size_t at = nearest_node(sheet, loop->vertices[i]), place[2] = {at / sheet->columns, at % sheet->columns};
            for (int k = 0; k < 2; k++) {
                if (place[k] < seen.first[k]) seen.first[k] = place[k];
                if (place[k] > seen.last[k]) seen.last[k] = place[k];
            }
        }
    for (int k = 0; k < 2; k++)
        if (seen.last[k] < 3 || seen.first[k] > seen.last[k] - 3 || closes(sheet, k))
            seen.first[k] = 0, seen.last[k] = (k ? sheet->columns : sheet->rows) - 1;
    return seen;
}

static void gather(const sf_sheet *sheet, window part, sf_evidence *evidence) {
    for (size_t i = 0; i < (size_t)SAMPLE_SIDE * SAMPLE_SIDE; i++) {
        size_t row = part.first[0] + i / SAMPLE_SIDE * (part.last[0] - part.first[0]) / (SAMPLE_SIDE - 1);
        size_t column = part.first[1] + i % SAMPLE_SIDE * (part.last[1] - part.first[1]) / (SAMPLE_SIDE - 1);
        bool inner = row > 0 && column > 0 && row + 1 < sheet->rows && column + 1 < sheet->columns;
        if (inner)
            evidence->normals[i] =
                sf_normalize(sf_cross(sf_sub(node(sheet, row + 1, column), node(sheet, row - 1, column)),
                                      sf_sub(node(sheet, row, column + 1), node(sheet, row, column - 1))));
        sf_block_add(&evidence->points, node(sheet, row, column));
    }
}

static bool explains(const sf_surface *surface, const sf_sheet *sheet, window part, double width) {
    double radius = surface->type == SF_PLANE ? width : fabs(surface->size[0]),
           tolerance = MOST_ERROR * fmin(radius, width);
    for (size_t row = part.first[0]; row <= part.last[0]; row++)
        for (size_t column = part.first[1]; column <= part.last[1]; column++)
            if (!(fabs(sf_surface_distance(surface, node(sheet, row, column))) <= tolerance)) return false;
    return true;
}

static bool faces_inward(const sf_surface *surface, const sf_evidence *evidence) {
    sf_view view;
    double facing = 0;
    sf_surface_view(surface, &evidence->points, &view);
    for (size_t i = 0; i < view.count; i++) facing += sf_dot(sf_view_normal(&view, i), evidence->normals[i]);
    return facing < 0;
}

/* One spline may be a whole bent pipe. */
static void recover_pieces(sf_work *work, const sf_sheet *sheet, window part, sf_body *body) {
    sf_skin mesh = {.sampled = true};
    for (size_t row = part.first[0]; row < part.last[0]; row++) {
        const sf_vec3 *first = sheet->points.items + row * sheet->columns + part.first[1];
        sf_skin_add_strip(work, &mesh, first + sheet->columns, first, part.last[1] - part.first[1] + 1, false);
    }
    sf_skin_recover(work, &mesh, body);
}

void sf_sheet_recover(sf_work *work, const sf_sheet *sheet, sf_polygons loops, sf_skin *planes, sf_body *body) {
    if (sheet->rows < 2 || sheet->columns < 2 || !sf_spend(work, FIT_STEPS + 20 * sheet->points.count)) return;
    for (size_t i = 0; i < sheet->points.count; i++)
        if (!sf_in_range(sheet->points.items[i])) return;
    window part = window_of(work, sheet, loops);
    sf_evidence evidence = {.types = SF_BODY_SURFACES};
    sf_vec3 centroid;
    gather(sheet, part, &evidence);
    double width = sqrt(12 * sf_block_spread(&evidence.points, &centroid).variance[1]);
    if (!(width > 0)) return;
    evidence.noise = USUAL_ERROR * width;
    sf_surface surface = sf_choose_surface(&evidence).surface;
    sf_surface_refine(&surface, &evidence.points, 1, LEAST_ERROR * width, REFINE_STEPS);
    if (!explains(&surface, sheet, part, width)) {
        recover_pieces(work, sheet, part, body);
    } else if (surface.type == SF_PLANE) {
        sf_skin_add_face(work, planes, loops);
    } else {
        for (size_t i = 0, inward = faces_inward(&surface, &evidence); inward && i < loops.count; i++)
            sf_polygon_reverse(loops.items[i]);
        sf_body_add_face(work, body, &surface, loops);
    }
}
