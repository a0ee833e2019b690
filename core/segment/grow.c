#include "core/segment/grow.h"

/* Standard deviations from the surface within which a point may join. */
static const double BAND = 2.8;
/* Nats. A point leaves its patch only for this much, or noise alone would hand over half of it. */
static const double LOYALTY = 0.7;
/* A trusted normal further than this cosine (40 degrees) from the surface's belongs to a face that crosses it. */
static const double CROSSING = 0.766;
/* In neighbourhood reaches. Inside so thin a band a crossing face has next to no points, so normals are not asked. */
static const double DECISIVE_SIGMA = 0.01;
/* In reaches. A young patch of exact points may be this far from its surface while its type is still unclear. */
static const double YOUNG_SIGMA = 0.02;
/* A patch may be this much rougher than expected. */
static const double ROUGHER = 1.5;
/* Distances that fill the widest band evenly come from a slab through clutter, which would grow for ever. */
static const double HOPELESS = 1.3;

enum {
    MAX_ROUNDS = 16,     /* enough to reach any size, and then to settle */
    GROWTH = 3,          /* a patch grows by at most this factor between fits, since a small fit extrapolates badly */
    FIRST_LIMIT = 48,    /* points that a patch may gain beyond that: three neighbourhoods */
    FEWEST_ROUGH = 120,  /* points; a wide band through fewer fits almost anything */
    FEWEST_FLOOR = 2000, /* points; no slab through clutter stays thin for so long */
    /* One point in this many. A patch that gains fewer keeps its fit, or its type. */
    SETTLED_FIT = 16,
    SETTLED_TYPE = 8,
    REFIT_STEPS = 3, /* of the solver, which starts from the last round's fit */
};

double sf_roughness_at(const sf_partition *partition, const sf_sowing *plan, uint32_t point) {
    /* The second is for exact points, whose noise says nothing of a coarse mesh's facets. */
    static const double ROUGH_PER_NOISE = 2.5, ROUGH_PER_REACH = 0.005;
    double noise = sf_point_noise(partition, point);
    return plan->rough ? fmax(ROUGH_PER_NOISE * noise, ROUGH_PER_REACH * partition->graph->locales[point].reach)
                       : noise;
}

void sf_walk_clear(sf_walk *walk) {
    sf_walk own = *walk;
    for (size_t i = 0; i < own.visited_count; i++) own.state[own.visited[i]] = SF_UNSEEN;
    walk->visited_count = walk->count = 0;
}

/* Nats saved by moving a point, at this distance from the sprout, to it. */
static double saving_of(const sf_partition *partition, const sf_patch *sprout, uint32_t point, double distance) {
    double cost = sf_patch_cost(sprout, distance);
    if (partition->labels[point] == SF_CLUTTER) return sf_clutter_cost(&partition->graph->locales[point]) - cost;
    const sf_patch *owner = &partition->patches[partition->labels[point]];
    return sf_patch_cost(owner, sf_surface_distance(&owner->surface, sf_graph_point(partition->graph, point))) - cost -
           LOYALTY;
}

static bool admits(const sf_partition *partition, const sf_patch *sprout, uint32_t point, const sf_view *view,
                   size_t i) {
    if (fabs(view->distance[i]) > BAND * sprout->sigma) return false;
    const sf_locale *locale = &partition->graph->locales[point];
    if (locale->thickness < SF_TRUSTED_THICKNESS && sprout->sigma > DECISIVE_SIGMA * locale->reach &&
        fabs(sf_dot(sf_graph_normal(partition->graph, point), sf_view_normal(view, i))) < CROSSING)
        return false;
    return partition->labels[point] == SF_CLUTTER || saving_of(partition, sprout, point, view->distance[i]) > 0;
}

/* Takes as many of the points as fit, and asks for what the flood will need of them. */
static void load_block(const sf_graph *graph, const uint32_t *points, size_t count, sf_block *block) {
    block->count = (count < SF_BLOCK ? count : SF_BLOCK) - 1;
    for (size_t i = 0; i < block->count; i++) {
        const float *at = graph->points[points[i]].at;
        block->x[i] = at[0], block->y[i] = at[1], block->z[i] = at[2];
        __builtin_prefetch(graph->neighbours[points[i]]);
        __builtin_prefetch(&graph->locales[points[i]]);
    }
    sf_block_add(block, sf_graph_point(graph, points[block->count])); /* which also pads it */
}

/* Breadth first, a block of points at a time. */
static void flood(const sf_partition *partition, const sf_patch *sprout, const uint32_t *starts, size_t start_count,
                  size_t limit, sf_walk *walk) {
    const sf_graph *graph = partition->graph;
    sf_block block;
    sf_view view;
    sf_walk_clear(walk);
    sf_walk_visit(walk, starts, start_count);
    for (size_t tested = 0; tested < walk->visited_count && walk->count < limit; tested += block.count) {
        const uint32_t *points = walk->visited + tested;
        load_block(graph, points, walk->visited_count - tested, &block);
        sf_surface_view(&sprout->surface, &block, &view);
        for (size_t i = 0; i < block.count && walk->count < limit; i++) {
            if (!admits(partition, sprout, points[i], &view, i)) continue;
            walk->state[points[i]] = SF_MEMBER;
            walk->members[walk->count++] = points[i];
            sf_walk_visit(walk, graph->neighbours[points[i]], SF_NEIGHBOURS);
        }
    }
}

static double worth_of(const sf_partition *partition, const sf_patch *sprout, const sf_walk *walk) {
    const sf_graph *graph = partition->graph;
    size_t stride = walk->count / (4 * (size_t)SF_BLOCK) + 1, sampled = 0;
    double saved = 0, precision = 0;
    for (size_t m = 0; m < walk->count; m += stride, sampled++) {
        uint32_t point = walk->members[m];
        int own = 0, clutter = 0;
        for (int k = 0; k < SF_NEIGHBOURS; k++) {
            uint32_t other = graph->neighbours[point][k];
            own += walk->state[other] == SF_MEMBER;
            clutter += walk->state[other] != SF_MEMBER && partition->labels[other] == SF_CLUTTER;
        }
        saved +=
            saving_of(partition, sprout, point, sf_surface_distance(&sprout->surface, sf_graph_point(graph, point)));
        saved += sf_membership(own, clutter);
        precision += sf_clutter_cost(&graph->locales[point]) - sprout->log_sigma;
    }
    return saved * (double)walk->count / (double)sampled -
           sf_patch_price(sprout->surface.type, walk->count, precision / (double)sampled);
}

/* A plane that has grown this far is real, however it warps. Were it refused, seed after seed would flood it again. */
static bool is_floor(const sf_sprout *sprout, const sf_walk *walk) {
    return sprout->surface.type == SF_PLANE && walk->count >= FEWEST_FLOOR;
}

void sf_grow(const sf_partition *partition, const uint32_t *starts, size_t start_count, const sf_axes *hints,
             const sf_sowing *plan, sf_walk *walk, sf_sprout *sprout) {
    double roughness = sf_roughness_at(partition, plan, starts[0]);
    double roughest = fmax(ROUGHER * roughness, YOUNG_SIGMA * partition->graph->locales[starts[0]].reach);
    size_t limit = FIRST_LIMIT + start_count, fitted = 0, chosen = start_count;
    sf_patch patch = {.noise = sf_point_noise(partition, starts[0])};
    sf_evidence evidence;
    sprout->worth = -INFINITY;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        sf_patch_set(partition, &patch, &sprout->surface, fmin(fmax(sprout->sigma, roughness), roughest));
        flood(partition, &patch, starts, start_count, limit, walk);
        if (walk->count < SF_SMALLEST_PATCH) return;
        bool stalled = walk->count < limit, settled = stalled && walk->count <= fitted + fitted / SETTLED_FIT;
        if (settled && (walk->count <= chosen + chosen / SETTLED_TYPE)) break;
        sf_evidence_reset(&evidence, roughness);
        sf_evidence_add(&evidence, partition->graph, walk->members, walk->count, SF_BLOCK);
        if (settled || walk->count > 2 * chosen || sprout->sigma > ROUGHER * roughness) {
            evidence.hints = *hints;
            evidence.types = plan->types;
            evidence.starts[evidence.start_count++] = sprout->surface;
            sf_choice choice = sf_choose_surface(&evidence);
            sprout->surface = choice.surface, sprout->sigma = choice.residual.sigma;
            chosen = walk->count;
        } else {
            sprout->sigma =
                sf_surface_refine(&sprout->surface, &evidence.points, 1, sf_least_sigma(roughness), REFIT_STEPS).sigma;
        }
        if (sprout->sigma > HOPELESS * roughest && !is_floor(sprout, walk)) return;
        fitted = walk->count;
        limit = FIRST_LIMIT + walk->count * (walk->count > 4 * (size_t)SF_BLOCK ? GROWTH * GROWTH : GROWTH);
    }
    if (sprout->sigma > ROUGHER * roughness && !is_floor(sprout, walk)) return;
    if (plan->rough && walk->count < FEWEST_ROUGH) return;
    sf_patch_set(partition, &patch, &sprout->surface, sprout->sigma);
    sprout->worth = worth_of(partition, &patch, walk);
}
