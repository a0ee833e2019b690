#include "core/reconstruct/sight.h"

enum { MOST_STATIONS = 8 }; /* the nearest; further ones see too coarsely to prove a place empty */

/* The radius of the surface that a point stands for. */
static double disc_of(const sf_assembly *assembly, uint32_t point) {
    return sf_minf(assembly->points.radii[point], SF_DISC_PER_REACH * assembly->graph->locales[point].reach);
}

typedef struct {
    const sf_assembly *assembly;
    sf_vec3 start, direction;
    double length;
    double spread; /* radians */
} ray;

/* A line that skims a surface passes it, and one that crosses it does not. A station's rows of points lie far apart on
 * a surface that it sees at a glance, so the disc is drawn out along the line by as much. */
static bool passes(void *context, const sf_tree_point *ball) {
    static const double FLATTEST = 0.03; /* cosine */
    const ray *line = context;
    const sf_assembly *assembly = line->assembly;
    const sf_piece *owner = sf_owner(assembly, ball->index);
    const sf_part *plane = owner && owner->part.surface.type == SF_PLANE ? &owner->part : NULL;
    sf_vec3 normal = plane ? plane->surface.axis : sf_graph_normal(assembly->graph, ball->index);
    sf_vec3 offset = sf_sub(sf_tree_position(ball), line->start);
    double aside = sf_norm(sf_reject(offset, line->direction));
    if (!owner && aside < line->spread * sf_dot(offset, line->direction)) return false;
    if (aside > assembly->points.radii[ball->index]) return true;
    double cosine = sf_dot(line->direction, normal), along = sf_dot(offset, normal) / cosine,
           disc = disc_of(assembly, ball->index);
    sf_vec3 crossing = sf_scale(line->direction, along);
    bool crosses = along >= 0 && along <= line->length &&
                   sf_distance(crossing, offset) * fmax(fabs(cosine), FLATTEST) <= assembly->points.radii[ball->index];
    if (crosses && plane && sf_part_beyond(plane, sf_add(line->start, crossing)) == 0) return false;
    bool is_flat = assembly->graph->locales[ball->index].thickness < SF_TRUSTED_THICKNESS;
    return (is_flat && !crosses) || aside > disc;
}

static bool is_clear(ray line) {
    double margin = line.spread > 0 ? line.spread * line.length : 0;
    return sf_balls_on_ray(&line.assembly->points, line.start, line.direction, line.length, margin, passes, &line);
}

/* A surface that was seen too sparsely to become a shape has no discs to speak of. Its points are still a step of the
 * scanner apart as the station sees them, so a line as wide as that cannot slip between them. */
static double spread_of(const sf_cloud *cloud) {
    static const double OF_A_STEP = 0.85; /* half a diagonal, and a little for a grid that is denser overhead */
    return OF_A_STEP * sqrt(4 * SF_PI * (double)cloud->station_count / (double)cloud->count);
}

static sf_sight sight_from(const sf_assembly *assembly, sf_vec3 station, sf_vec3 place) {
    sf_vec3 direction = sf_normalize(sf_sub(place, station));
    double length = sf_distance(place, station) + 2 * SF_BAND * assembly->noise;
    if (!is_clear((ray){assembly, station, direction, length, spread_of(assembly->cloud)})) return SF_HIDDEN;
    ray onwards = {assembly, sf_add_scaled(station, direction, length), direction, INFINITY, 0};
    return is_clear(onwards) ? SF_UNSCANNED : SF_SEEN_THROUGH;
}

static bool is_in_box(const sf_box *box, sf_vec3 p) {
    return p.x >= box->min[0] && p.y >= box->min[1] && p.z >= box->min[2] && p.x <= box->max[0] && p.y <= box->max[1] &&
           p.z <= box->max[2];
}

static bool is_in_scan(const sf_assembly *assembly, sf_vec3 place) {
    return assembly->points.tree.count > 0 && is_in_box(&assembly->points.tree.nodes->box, place) &&
           sf_cloud_region_holds(assembly->cloud, place, 0);
}

double sf_share_in_scan(const sf_assembly *assembly, const sf_part *part) {
    enum { SAMPLES = 5, STRIDE = 2 }; /* a Fibonacci lattice */
    int inside = 0;
    for (int k = 0; k < SAMPLES; k++)
        inside +=
            is_in_scan(assembly, sf_surface_point(part, (k + 0.5) / SAMPLES, (k * STRIDE % SAMPLES + 0.5) / SAMPLES));
    return (double)inside / SAMPLES;
}

sf_sight sf_sight_of(const sf_assembly *assembly, sf_vec3 place) {
    const sf_cloud *cloud = assembly->cloud;
    if (!is_in_scan(assembly, place)) return SF_UNSCANNED;
    sf_sight best = SF_UNSCANNED;
    double previous = -1;
    for (int round = 0; round < MOST_STATIONS && best != SF_SEEN_THROUGH; round++) {
        const sf_vec3 *next = NULL;
        double nearest = INFINITY;
        for (size_t s = 0; s < cloud->station_count; s++) {
            double distance = sf_distance(cloud->stations[s], place);
            if (distance > previous && distance < nearest) nearest = distance, next = &cloud->stations[s];
        }
        if (!next) break;
        previous = nearest;
        sf_sight sight = sight_from(assembly, *next, place);
        if (sight > best) best = sight;
    }
    return best;
}

typedef struct {
    const sf_assembly *assembly;
    int32_t piece;
    sf_vec3 place;
} wanted;

static bool misses(void *context, const sf_tree_point *ball) {
    const wanted *own = context;
    return own->assembly->owners[ball->index] != own->piece ||
           sf_distance(sf_tree_position(ball), own->place) > disc_of(own->assembly, ball->index);
}

bool sf_is_covered(const sf_assembly *assembly, int32_t piece, sf_vec3 place) {
    return !sf_balls_near(&assembly->points, place, 0, misses, &(wanted){assembly, piece, place});
}
