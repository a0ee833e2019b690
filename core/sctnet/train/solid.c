#include "core/sctnet/train/solid.h"

static bool is_level(const sf_edge *side) {
    return side->sweep == 0 && fabs(side->start.y - side->end.y) < 1e-12;
}

static void bound_contour(const sf_contour *contour, sf_vec3 *low, sf_vec3 *high) {
    enum { PROBES = 16 };
    *low = *high = contour->edges[0].start;
    for (const sf_edge *edge = contour->edges; edge < contour->edges + contour->count; edge++)
        for (int k = 0; k < (edge->sweep ? PROBES : 1); k++) {
            sf_vec3 p = sf_edge_point(edge, (double)k / PROBES, edge->sweep > 0 ? 0.02 * edge->radius : 0);
            *low = (sf_vec3){fmin(low->x, p.x), fmin(low->y, p.y), 0};
            *high = (sf_vec3){fmax(high->x, p.x), fmax(high->y, p.y), 0};
        }
}

void sf_solid_bound(sf_solid *solid) {
    sf_vec3 plan_low, plan_high, side_low, side_high;
    bound_contour(&solid->plan, &plan_low, &plan_high);
    bound_contour(&solid->side, &side_low, &side_high);
    solid->low = (sf_vec3){plan_low.x - side_high.x, plan_low.y - side_high.x, side_low.y};
    solid->high = (sf_vec3){plan_high.x + side_high.x, plan_high.y + side_high.x, side_high.y};
}

int32_t sf_face_of(const sf_body *body, int solid, int plan_edge, int side_edge) {
    if (is_level(&body->solids[solid].side.edges[side_edge])) plan_edge = 0;
    return (solid * SF_MAX_EDGES + plan_edge) * SF_MAX_EDGES + side_edge;
}

sf_shape_type sf_face_type(const sf_body *body, int32_t face) {
    const sf_solid *solid = &body->solids[face / (SF_MAX_EDGES * SF_MAX_EDGES)];
    const sf_edge *plan = &solid->plan.edges[face / SF_MAX_EDGES % SF_MAX_EDGES];
    const sf_edge *side = &solid->side.edges[face % SF_MAX_EDGES];
    if (is_level(side)) return SF_PLANE;
    if (!plan->sweep) return side->sweep ? SF_CYLINDER : SF_PLANE;
    if (!side->sweep) return fabs(side->start.x - side->end.x) < 1e-9 ? SF_CYLINDER : SF_CONE;
    return fabs(side->centre.x + copysign(plan->radius, plan->sweep)) < 1e-6 ? SF_SPHERE : SF_TORUS;
}

/* A point further than `enough` from the solid's box gets that distance, and no face. */
static double solid_distance(const sf_body *body, int index, sf_vec3 point, double enough, int32_t *face) {
    const sf_solid *solid = &body->solids[index];
    sf_vec3 p = sf_into_frame(&solid->frame, sf_sub(point, solid->origin));
    const double beyond[] = {solid->low.x - p.x,  solid->low.y - p.y,  solid->low.z - p.z,
                             p.x - solid->high.x, p.y - solid->high.y, p.z - solid->high.z};
    for (int k = 0; k < 6; k++)
        if (beyond[k] > enough) return beyond[k];
    int plan_edge = 0, side_edge = 0;
    double offset = sf_contour_distance(&solid->plan, (sf_vec3){p.x, p.y, 0}, &plan_edge);
    double distance = sf_contour_distance(&solid->side, (sf_vec3){offset, p.z, 0}, &side_edge);
    *face = sf_face_of(body, index, plan_edge, side_edge);
    return distance;
}

bool sf_body_shows(const sf_body *body, int solid, sf_vec3 point) {
    int32_t face = 0;
    for (int s = body->count; s-- > 0;)
        if (s != solid && solid_distance(body, s, point, 0, &face) < 0)
            return s < solid && body->solids[s].cuts != body->solids[solid].cuts;
    return !body->solids[solid].cuts;
}

double sf_body_distance(const sf_body *body, sf_vec3 point, int32_t *face) {
    static const double NEAR = 0.1;
    double distance = INFINITY;
    for (int s = 0; s < body->count; s++) {
        int32_t own_face = 0;
        double own = solid_distance(body, s, point, NEAR, &own_face);
        bool cuts = body->solids[s].cuts;
        if (cuts ? -own > distance : own < distance) distance = cuts ? -own : own, *face = own_face;
    }
    return distance;
}
