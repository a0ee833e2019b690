#include "core/segment/partition.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/list.h"
#include "core/base/parallel.h"
#include "core/index/members.h"

enum { CHUNK_SIZE = 1 << 14 }; /* points for each parallel item */

sf_status sf_partition_init(sf_task *task, const sf_graph *graph, double noise, sf_arena *arena,
                            sf_partition *partition) {
    *partition = (sf_partition){.task = task,
                                .graph = graph,
                                .noise = noise,
                                .labels = sf_arena_alloc(arena, graph->count, sizeof(int32_t)),
                                .spare = sf_arena_alloc(arena, graph->count, sizeof(int32_t)),
                                .members = sf_arena_alloc(arena, graph->count, sizeof(uint32_t))};
    if (arena->failed) return SF_NO_MEMORY;
    for (size_t i = 0; i < graph->count; i++) partition->labels[i] = SF_CLUTTER;
    return SF_OK;
}

void sf_patch_set(const sf_partition *partition, sf_patch *patch, const sf_surface *surface, double sigma) {
    patch->surface = *surface;
    patch->scatter = sigma;
    patch->noise = fmax(patch->noise, partition->noise);
    patch->sigma = fmax(sigma, patch->noise);
    patch->log_sigma = log(patch->sigma);
}

sf_status sf_partition_add(sf_partition *partition, const sf_surface *surface, double sigma) {
    sf_patch added = {0};
    sf_patch_set(partition, &added, surface, sigma);
    if (!sf_list_grow(&partition->patches, partition->count, sizeof added)) return SF_NO_MEMORY;
    partition->patches[partition->count++] = added;
    return SF_OK;
}

typedef struct {
    const sf_partition *partition;
    const int32_t *numbers; /* each old patch's new one */
} renumbering;

static sf_status renumber_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const renumbering *work = context;
    int32_t *labels = work->partition->labels;
    for (size_t i = chunk * CHUNK_SIZE, end = sf_chunk_end(chunk, work->partition->graph->count, CHUNK_SIZE); i < end;
         i++)
        if (labels[i] != SF_CLUTTER) labels[i] = work->numbers[labels[i]];
    return SF_OK;
}

/* A patch's contacts stand unless its own points have changed, or a patch that it touches has lost some. */
static bool contacts_stand(const sf_partition *partition, const sf_patch *patch, uint32_t new_count) {
    bool stand =
        patch->contacts_known && !patch->shrunk && patch->count == new_count && patch->contact_count < SF_MAX_CONTACTS;
    for (int k = 0; k < patch->contact_count && stand; k++)
        stand = !partition->patches[patch->contacts[k].patch].shrunk;
    return stand;
}

static void drop_empty_patches(sf_partition *partition, const uint32_t *starts, int32_t *numbers) {
    sf_patch *patches = partition->patches;
    int32_t kept = 0;
    for (size_t p = 0; p < partition->count; p++) {
        numbers[p] = starts[p + 1] > starts[p] ? kept++ : SF_CLUTTER;
        patches[p].contacts_known = contacts_stand(partition, &patches[p], starts[p + 1] - starts[p]);
    }
    for (size_t p = 0; p < partition->count; p++) {
        if (numbers[p] == SF_CLUTTER) continue;
        sf_patch *patch = memmove(&patches[numbers[p]], &patches[p], sizeof *patch);
        patch->first = starts[p];
        patch->count = starts[p + 1] - starts[p];
        patch->noise = sf_point_noise(partition, partition->members[patch->first + patch->count / 2]);
        patch->shrunk = false;
        if (!patch->contacts_known) patch->contact_count = 0;
        for (int k = 0; k < patch->contact_count; k++) patch->contacts[k].patch = numbers[patch->contacts[k].patch];
    }
    partition->count = (size_t)kept;
}

sf_status sf_partition_regroup_shrunk(sf_partition *partition) {
    sf_arena arena = {0};
    size_t before = partition->count, points = partition->graph->count;
    uint32_t *starts = sf_arena_alloc(&arena, before + 1, sizeof *starts);
    int32_t *numbers = sf_arena_alloc(&arena, before, sizeof *numbers);
    sf_status status =
        arena.failed ? SF_NO_MEMORY
                     : sf_list_members(partition->task, partition->labels, points, before, starts, partition->members);
    if (status == SF_OK) drop_empty_patches(partition, starts, numbers);
    if (status == SF_OK && partition->count < before)
        status = sf_parallel_for(partition->task, sf_chunk_count(points, CHUNK_SIZE), renumber_chunk,
                                 &(renumbering){partition, numbers});
    sf_arena_release(&arena);
    return status;
}

sf_status sf_partition_regroup(sf_partition *partition) {
    for (size_t p = 0; p < partition->count; p++) partition->patches[p].shrunk = true;
    return sf_partition_regroup_shrunk(partition);
}

void sf_patch_give_away(const sf_partition *partition, sf_patch *patch, int32_t label) {
    for (size_t m = patch->first; m < patch->first + patch->count; m++)
        partition->labels[partition->members[m]] = label;
    patch->shrunk = true;
}

bool sf_patch_is_exact(const sf_partition *partition, const sf_patch *patch) {
    /* Well above the floor of the noise estimate, and below any scanner's. */
    static const double EXACT_PER_REACH = 0.002;
    return patch->sigma <
           EXACT_PER_REACH * partition->graph->locales[partition->members[patch->first + patch->count / 2]].reach;
}
