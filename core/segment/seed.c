/* Inside a smooth face, a plain fit to the seed's neighbours will do. A face that is narrower than a neighbourhood is
 * found by consensus among minimal samples instead. Those need no normals, which are useless there: the patches around
 * the face supply the axis. */
#include "core/segment/seed.h"

#include "core/base/rng.h"

enum {
    TRIALS = 10,       /* for each type and axis */
    PLANE_TRIALS = 24, /* a plane has no hint to help it */
    MAX_TOUCHED = 6,   /* patches that give hints; each pair of planes adds another */
};

/* A plain fit will do if it misses by less than this many times the roughness or, on a smooth face, this many reaches.
 */
static const double GOOD_PER_ROUGHNESS = 1.3, GOOD_PER_REACH = 0.005;
/* The sine of 12 degrees. Planes that meet at less fix their edge badly. */
static const double CLEAR_EDGE = 0.2;

typedef struct {
    int32_t patches[MAX_TOUCHED];
    int count;
} touched;

static void touch(touched *around, int32_t patch) {
    for (int i = 0; i < around->count; i++)
        if (around->patches[i] == patch) return;
    if (around->count < MAX_TOUCHED) around->patches[around->count++] = patch;
}

/* A fillet or chamfer between two planes runs along their intersection. */
static void add_hints(const sf_partition *partition, const touched *around, sf_axes *hints) {
    enum { MAX_HINTS = 6 };
    hints->count = 0;
    for (int i = 0; i < around->count; i++) {
        const sf_surface *surface = &partition->patches[around->patches[i]].surface;
        sf_axes_add(hints, sf_surface_axis(surface), partition->patches[around->patches[i]].sigma);
    }
    for (int i = 0; i < around->count; i++)
        for (int j = 0; j < i && hints->count < MAX_HINTS; j++) {
            const sf_surface *a = &partition->patches[around->patches[i]].surface,
                             *b = &partition->patches[around->patches[j]].surface;
            sf_vec3 edge = sf_cross(a->axis, b->axis);
            if (a->type == SF_PLANE && b->type == SF_PLANE && sf_norm(edge) > CLEAR_EDGE)
                sf_axes_add(hints, (sf_axis){SF_AXIS_DIRECTION, a->origin, sf_normalize(edge)}, 0);
        }
}

static void lay_bed(const sf_partition *partition, uint32_t seed, size_t wanted, sf_walk *walk, sf_seedbed *bed) {
    touched around = {0};
    sf_walk_clear(walk);
    sf_walk_visit(walk, &seed, 1);
    bed->count = 0;
    for (size_t v = 0; v < walk->visited_count && bed->count < wanted; v++) {
        uint32_t point = walk->visited[v];
        if (partition->labels[point] != SF_CLUTTER) {
            touch(&around, partition->labels[point]);
            continue;
        }
        bed->points[bed->count++] = point;
        sf_walk_visit(walk, partition->graph->neighbours[point], SF_NEIGHBOURS);
    }
    add_hints(partition, &around, &bed->hints);
}

typedef struct {
    const sf_block *points;
    double roughness;
    double saving; /* nats for a point right on a surface */
    sf_surface best;
    double best_score;
} consensus;

SF_KERNEL static double total_saving(const sf_view *view, double roughness, double saving) {
    double total = 0, precision = 1 / (2 * roughness * roughness);
#pragma omp simd reduction(+ : total)
    for (size_t i = 0; i < view->count; i++) {
        double saved = saving - view->distance[i] * view->distance[i] * precision;
        total += saved > 0 ? saved : 0;
    }
    return total;
}

/* `spent` points were used up to fix the surface, and prove nothing. */
static void consider(consensus *vote, const sf_surface *surface, int spent) {
    sf_view view;
    sf_surface_view(surface, vote->points, &view);
    double score =
        total_saving(&view, vote->roughness, vote->saving) - spent * vote->saving - sf_surface_dof(surface->type);
    if (score > vote->best_score) vote->best = *surface, vote->best_score = score;
}

static void try_samples(consensus *vote, sf_shape_type type, const sf_axis *axis, sf_rng *rng) {
    const sf_shape_ops *ops = sf_shape_ops_of(type);
    sf_block sample;
    for (int trial = 0; trial < (type == SF_PLANE ? PLANE_TRIALS : TRIALS); trial++) {
        /* Nearer points are likelier to share the seed's face; farther ones fix it better. */
        size_t among = trial % 2 ? vote->points->count : (vote->points->count + SF_SMALLEST_PATCH) / 3;
        sample.count = 0;
        sf_block_add(&sample, sf_block_point(vote->points, 0));
        while ((int)sample.count < ops->sample_size)
            sf_block_add(&sample, sf_block_point(vote->points, 1 + sf_rng_below(rng, among - 1)));
        sf_surface surface;
        if (ops->guess(&sample, axis, &surface)) consider(vote, &surface, ops->sample_size);
    }
}

static bool find_consensus(const sf_evidence *evidence, const sf_locale *locale, const sf_choice *fitted, sf_rng rng,
                           sf_sprout *sprout) {
    consensus vote = {&evidence->points, evidence->noise, sf_clutter_cost(locale) - log(evidence->noise),
                      fitted->surface, 0};
    consider(&vote, &fitted->surface, sf_surface_dof(fitted->surface.type));
    try_samples(&vote, SF_PLANE, NULL, &rng);
    for (sf_shape_type type = 0; type < (sf_shape_type)SF_SURFACE_TYPES; type++)
        for (int i = 0; i < evidence->hints.count && sf_shape_ops_of(type)->axis != SF_AXIS_NONE; i++)
            if (sf_is_among(evidence->types, type) && sf_axis_serves(&evidence->hints, i, type))
                try_samples(&vote, type, &evidence->hints.items[i], &rng);
    *sprout = (sf_sprout){vote.best, evidence->noise, 0};
    return vote.best_score > 0;
}

bool sf_germinate(const sf_partition *partition, uint32_t seed, const sf_sowing *plan, sf_walk *walk, sf_seedbed *bed,
                  sf_sprout *sprout) {
    double roughness = sf_roughness_at(partition, plan, seed);
    const sf_locale *locale = &partition->graph->locales[seed];
    bool smooth = locale->thickness < SF_TRUSTED_THICKNESS;
    for (int k = 0; k < SF_NEIGHBOURS; k++)
        smooth &= partition->labels[partition->graph->neighbours[seed][k]] == SF_CLUTTER;
    lay_bed(partition, seed, smooth ? SF_NEIGHBOURS + 1 : SF_SEED_POINTS, walk, bed);
    if (bed->count < SF_SMALLEST_PATCH || (plan->rough && !smooth)) return false;
    sf_evidence evidence;
    sf_evidence_reset(&evidence, roughness);
    sf_evidence_add(&evidence, partition->graph, bed->points, bed->count, SF_BLOCK);
    evidence.hints = bed->hints;
    evidence.types = plan->types;
    sf_choice fitted = sf_choose_surface(&evidence);
    *sprout = (sf_sprout){fitted.surface, fitted.residual.sigma, 0};
    if (fitted.residual.misfit < GOOD_PER_ROUGHNESS * roughness ||
        (smooth && fitted.residual.misfit < GOOD_PER_REACH * locale->reach))
        return true;
    return find_consensus(&evidence, locale, &fitted, sf_rng_stream(plan->seed, seed), sprout);
}
