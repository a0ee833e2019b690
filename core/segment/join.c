#include "core/segment/join.h"

#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/segment/steps.h"

/* Nats for each point that two fits gain over one only because each has picked the points that suit it. */
static const double PICKING_GAIN = 0.06;
/* A patch is thin if it scatters by less than this share of the noise, just above sf_least_sigma. It then gains this
 * many nats for each point by luck. */
static const double THIN = 0.61, THIN_GAIN = 1.2;

static double cost_on(const sf_surface *surface, const sf_block *points, double noise, double tolerance) {
    return (double)points->count *
           log(hypot(sf_surface_residual(surface, points, sf_least_sigma(noise)).misfit, tolerance));
}

/* The smaller patch gets up to half of the sample, or the joint surface could afford to ignore it. */
double sf_join_saving(const sf_partition *partition, const sf_patch *a, const sf_patch *b, sf_choice *joint) {
    const sf_patch *pair[2] = {a->count < b->count ? a : b, a->count < b->count ? b : a};
    sf_evidence evidence;
    sf_block points[2];
    sf_evidence_reset(&evidence, pair[1]->noise);
    for (int k = 0; k < 2; k++) {
        size_t first = evidence.points.count;
        sf_evidence_add(&evidence, partition->graph, partition->members + pair[k]->first, pair[k]->count,
                        k ? SF_BLOCK - first : SF_BLOCK / 2);
        for (points[k].count = 0; first < evidence.points.count; first++)
            sf_block_add(&points[k], sf_block_point(&evidence.points, first));
        evidence.starts[evidence.start_count++] = pair[k]->surface;
        sf_axes_add(&evidence.hints, sf_surface_axis(&pair[k]->surface), pair[1]->noise);
    }
    sf_evidence_hint(&evidence, partition, pair[0]);
    *joint = sf_choose_surface(&evidence);
    /* A patch far thinner than the noise is a scan line, or seen edge-on: its fit is no evidence against another. */
    bool thin = pair[0]->scatter < THIN * pair[0]->noise && !sf_patch_is_exact(partition, pair[0]);
    double saving = (thin ? THIN_GAIN : PICKING_GAIN) * (double)points[0].count -
                    sf_surface_price(joint->surface.type, evidence.points.count);
    for (int k = 0; k < 2; k++)
        saving += sf_surface_price(pair[k]->surface.type, points[k].count) +
                  cost_on(&pair[k]->surface, &points[k], pair[1]->noise, joint->tolerance) -
                  cost_on(&joint->surface, &points[k], pair[1]->noise, joint->tolerance);
    return saving;
}

typedef struct {
    const sf_partition *partition;
    sf_proposer propose;
    const void *context;
    sf_proposal *proposals;
} joining;

static sf_status ask_patch(void *context, size_t index, int thread) {
    (void)thread;
    const joining *round = context;
    round->proposals[index] = (sf_proposal){.patch = (int32_t)index};
    round->propose(round->partition, round->context, &round->proposals[index]);
    return SF_OK;
}

static int most_merit_first(const void *a, const void *b) {
    const sf_proposal *first = a, *second = b;
    return first->merit != second->merit ? (first->merit < second->merit ? 1 : -1) : first->patch - second->patch;
}

/* The smaller patch is emptied. A proposal is void once either has changed, unless it is too small to move the larger.
 */
static bool join(sf_partition *partition, const sf_proposal *proposal) {
    enum { NEGLIGIBLE = 8 };
    sf_patch *a = &partition->patches[proposal->patch], *b = &partition->patches[proposal->partner];
    sf_patch *small = a->count < b->count ? a : b, *large = small == a ? b : a;
    bool absorbed = NEGLIGIBLE * small->count < large->count && proposal->joint.surface.type == large->surface.type;
    partition->patches[proposal->patch].fresh = true;
    if (small->count == 0 || small->joined || (large->joined && !absorbed)) return false;
    sf_patch_give_away(partition, small, (int32_t)(large - partition->patches));
    if (!absorbed) sf_patch_set(partition, large, &proposal->joint.surface, proposal->joint.residual.sigma);
    small->count = 0;
    large->joined = true;
    large->fresh |= !absorbed;
    return true;
}

sf_status sf_join_round(sf_partition *partition, sf_proposer propose, const void *context, bool *joined) {
    joining round = {partition, propose, context, malloc((partition->count + 1) * sizeof(sf_proposal))};
    *joined = false;
    sf_status status = round.proposals ? sf_list_contacts(partition) : SF_NO_MEMORY;
    if (status == SF_OK) status = sf_parallel_for(partition->task, partition->count, ask_patch, &round);
    if (status == SF_OK) {
        qsort(round.proposals, partition->count, sizeof(sf_proposal), most_merit_first);
        for (size_t p = 0; p < partition->count; p++)
            partition->patches[p].fresh = partition->patches[p].joined = false;
        for (size_t p = 0; p < partition->count && round.proposals[p].merit > 0; p++)
            *joined |= join(partition, &round.proposals[p]);
    }
    free(round.proposals);
    if (*joined) status = sf_partition_regroup_shrunk(partition);
    return *joined && status == SF_OK ? sf_refit(partition) : status;
}
