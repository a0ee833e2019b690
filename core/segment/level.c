/* No real floor is a plane to within a scanner's noise. The statistics rightly see several planes, or a sphere of fifty
 * metres, where people see one floor. */
#include "core/base/parallel.h"
#include "core/segment/join.h"
#include "core/segment/steps.h"
#include "core/shapes/linear.h"

/* Radians: a standard deviation of normals, some 4 degrees to either side. A patch that turns less is a simpler type.
 */
static const double INDISTINCT = 0.045;
/* A patch that is too shallow for its type becomes the simpler type if that is at most this much rougher. If not it is
 * clutter, unless it is a cylinder with so clean a fit, in noises, as the tip of a gear's tooth has. */
static const double STILL_FITS = 1.6, CLEAN = 1.15;
enum { CLEAN_POINTS = 100 }; /* fewer on a shallow arc may be a scan line or two */
/* The cosine of 3.5 degrees, within which the pieces of one floor or pipe meet. */
static const double ALIGNED = 0.998;
/* The step where they meet, in sigmas, and the difference of two pieces' radii, as a share. */
static const double NO_STEP = 2.5, SAME_RADIUS = 0.15;
/* The joint surface may miss the points by this share of a plane's width, or of a cylinder's radius. */
static const double PLANE_FORM = 0.012, CYLINDER_FORM = 0.04;

enum {
    MAX_ROUNDS = 12, /* each can halve the pieces of a floor */
    MOST_TRIED = 8,  /* contacts; the others hardly touch it */
};

static void sample_patch(const sf_partition *partition, const sf_patch *patch, size_t most, sf_evidence *evidence) {
    sf_evidence_add(evidence, partition->graph, partition->members + patch->first, patch->count, most);
    evidence->starts[evidence->start_count++] = patch->surface;
    sf_axes_add(&evidence->hints, sf_surface_axis(&patch->surface), 0);
}

static sf_status simplify(void *context, size_t index, int thread) {
    (void)thread;
    const sf_partition *partition = context;
    sf_patch *patch = &partition->patches[index];
    patch->fresh = true;
    if (sf_patch_is_exact(partition, patch)) return SF_OK;
    sf_evidence evidence;
    sf_evidence_reset(&evidence, patch->noise);
    sample_patch(partition, patch, SF_BLOCK, &evidence);
    while (patch->surface.type != SF_PLANE) {
        sf_turns turns = sf_surface_turns(&patch->surface, &evidence.points);
        const sf_shape_ops *ops = sf_shape_ops_of(patch->surface.type);
        double distinctness = ops->distinctness(patch->surface.size, turns);
        if (distinctness >= INDISTINCT && !ops->is_shallow(turns, patch->count)) break;
        evidence.types = (1U << patch->surface.type) - 1;
        sf_choice simpler = sf_choose_surface(&evidence);
        if (distinctness >= INDISTINCT && simpler.residual.misfit > STILL_FITS * patch->sigma) {
            if (patch->surface.type != SF_CYLINDER || patch->scatter > CLEAN * patch->noise ||
                patch->count < CLEAN_POINTS)
                sf_patch_give_away(partition, patch, SF_CLUTTER);
            break;
        }
        sf_patch_set(partition, patch, &simpler.surface, simpler.residual.misfit);
    }
    return SF_OK;
}

/* Whether a patch runs into another without a step, on average along their border. */
static bool runs_into(const sf_partition *partition, const sf_patch *patch, int32_t label) {
    enum { PROBES = 16 * SF_BLOCK }; /* many, as few of a patch's points lie on one border */
    const sf_graph *graph = partition->graph;
    const sf_surface *surface = &partition->patches[label].surface;
    double step = 0, links = 0;
    for (size_t m = 0; m < patch->count; m += patch->count / PROBES + 1) {
        uint32_t point = partition->members[patch->first + m];
        for (int k = 0; k < SF_NEIGHBOURS / 2; k++) {
            uint32_t other = graph->neighbours[point][k];
            if (partition->labels[other] != label) continue;
            step += sf_surface_distance(surface, sf_graph_point(graph, point)) -
                    sf_surface_distance(surface, sf_graph_point(graph, other));
            links++;
        }
    }
    return fabs(step) < NO_STEP * patch->noise * links;
}

static void propose(const sf_partition *partition, const void *unused, sf_proposal *best) {
    (void)unused;
    const sf_patch *small = &partition->patches[best->patch];
    sf_shape_type type = small->surface.type;
    if ((type != SF_PLANE && type != SF_CYLINDER) || sf_patch_is_exact(partition, small)) return;
    for (int k = 0; k < small->contact_count && k < MOST_TRIED && best->merit == 0; k++) {
        const sf_patch *large = &partition->patches[small->contacts[k].patch];
        if (large->surface.type != type || !sf_patch_is_larger(large, small) || (!small->fresh && !large->fresh) ||
            fabs(sf_dot(small->surface.axis, large->surface.axis)) < ALIGNED ||
            fabs(small->surface.size[0] - large->surface.size[0]) > SAME_RADIUS * large->surface.size[0] ||
            !runs_into(partition, small, small->contacts[k].patch))
            continue;
        sf_evidence evidence;
        sf_evidence_reset(&evidence, large->noise);
        sample_patch(partition, small, SF_BLOCK / 3, &evidence);
        sample_patch(partition, large, SF_BLOCK - evidence.points.count, &evidence);
        evidence.types = 1U << type;
        sf_choice joint = sf_choose_surface(&evidence);
        sf_vec3 centroid;
        double allowed = type == SF_PLANE ? PLANE_FORM * sqrt(sf_block_spread(&evidence.points, &centroid).variance[1])
                                          : CYLINDER_FORM * joint.surface.size[0];
        if (joint.residual.misfit < hypot(allowed, large->sigma))
            *best = (sf_proposal){best->patch, small->contacts[k].patch, small->contacts[k].links, joint};
    }
}

sf_status sf_level(sf_partition *partition) {
    sf_status status = sf_parallel_for(partition->task, partition->count, simplify, partition);
    if (status == SF_OK) status = sf_partition_regroup_shrunk(partition);
    bool joined = true;
    partition->types_fixed = true;
    for (int round = 0; round < MAX_ROUNDS && joined && status == SF_OK; round++)
        status = sf_join_round(partition, propose, NULL, &joined);
    partition->types_fixed = false;
    return status;
}
