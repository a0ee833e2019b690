#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/base/rng.h"
#include "core/segment/steps.h"

enum {
    MOST_BLOCKS = 4, /* more points would hardly move the surface */
    STEPS = 3,       /* of the solver, which starts from the last fit */
    MUCH = 16,       /* one point in this many; a smaller change is unlikely to change the type */
};

/* A patch takes hints from its neighbours' surfaces, so none may change until all are fitted. */
typedef struct {
    const sf_partition *partition;
    sf_choice *fits; /* each patch's; its sigma stays zero where it is left alone */
} refitting;

static uint64_t signature_of(const uint32_t *members, size_t count) {
    uint64_t sum = 0;
    for (size_t m = 0; m < count; m++) sum += members[m];
    return sf_hash(sum) + count;
}

static sf_status refit_patch(void *context, size_t index, int thread) {
    (void)thread;
    const refitting *refit = context;
    const sf_partition *partition = refit->partition;
    sf_patch *patch = &partition->patches[index];
    const uint32_t *members = partition->members + patch->first;
    uint64_t signature = signature_of(members, patch->count);
    if (signature == patch->signature || patch->count < 2 * SF_MAX_DOF) return SF_OK;
    bool much_changed =
        patch->signature == 0 || MUCH * labs((long)patch->count - (long)patch->fitted_count) > (long)patch->count;
    patch->signature = signature;
    sf_surface surface = patch->surface;
    if (much_changed && !partition->types_fixed) {
        sf_evidence evidence;
        sf_evidence_reset(&evidence, patch->noise);
        sf_evidence_add(&evidence, partition->graph, members, patch->count, SF_BLOCK);
        sf_evidence_hint(&evidence, partition, patch);
        evidence.starts[evidence.start_count++] = surface;
        surface = sf_choose_surface(&evidence).surface;
        patch->fitted_count = patch->count;
        patch->fresh = true;
    }
    sf_block blocks[MOST_BLOCKS];
    size_t block_count = sf_graph_sample(partition->graph, members, patch->count, MOST_BLOCKS, blocks);
    refit->fits[index].residual = sf_surface_refine(&surface, blocks, block_count, sf_least_sigma(patch->noise), STEPS);
    refit->fits[index].surface = surface;
    return SF_OK;
}

sf_status sf_refit(sf_partition *partition) {
    refitting refit = {partition, calloc(partition->count + 1, sizeof(sf_choice))};
    sf_status status = refit.fits ? sf_list_contacts(partition) : SF_NO_MEMORY;
    if (status == SF_OK) status = sf_parallel_for(partition->task, partition->count, refit_patch, &refit);
    for (size_t p = 0; p < partition->count && status == SF_OK; p++)
        if (refit.fits[p].residual.sigma > 0)
            sf_patch_set(partition, &partition->patches[p], &refit.fits[p].surface, refit.fits[p].residual.sigma);
    free(refit.fits);
    return status;
}
