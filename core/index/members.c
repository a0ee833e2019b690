/* A counting sort, in slices. The outcome does not depend on how they are cut. */
#include "core/index/members.h"

#include <stdlib.h>

#include "core/base/parallel.h"

enum {
    LEAST_SLICE = 1 << 14, /* points: fewer are not worth a thread */
    POINTS_PER_TALLY = 8,  /* slices grow with the labels, which keeps the tallies to half a byte for each point */
};

typedef struct {
    const int32_t *labels;
    size_t count, label_count, slice;
    uint32_t *tallies; /* [slices][label_count]: first how many points, then where they go */
    uint32_t *members;
} sorting;

static sf_status count_slice(void *context, size_t slice, int thread) {
    (void)thread;
    const sorting *sort = context;
    const int32_t *labels = sort->labels;
    uint32_t *counts = sort->tallies + slice * sort->label_count;
    for (size_t i = slice * sort->slice, end = sf_chunk_end(slice, sort->count, sort->slice); i < end; i++)
        if (labels[i] >= 0) counts[labels[i]]++;
    return SF_OK;
}

static sf_status place_slice(void *context, size_t slice, int thread) {
    (void)thread;
    const sorting *sort = context;
    const int32_t *labels = sort->labels;
    uint32_t *places = sort->tallies + slice * sort->label_count, *members = sort->members;
    for (size_t i = slice * sort->slice, end = sf_chunk_end(slice, sort->count, sort->slice); i < end; i++)
        if (labels[i] >= 0) members[places[labels[i]]++] = (uint32_t)i;
    return SF_OK;
}

static void turn_counts_into_places(const sorting *sort, size_t slices, uint32_t *starts) {
    uint32_t next = 0;
    for (size_t label = 0; label < sort->label_count; label++) {
        starts[label] = next;
        for (size_t slice = 0; slice < slices; slice++) {
            uint32_t *tally = &sort->tallies[slice * sort->label_count + label], points = *tally;
            *tally = next;
            next += points;
        }
    }
    starts[sort->label_count] = next;
}

sf_status sf_list_members(sf_task *task, const int32_t *labels, size_t count, size_t label_count, uint32_t *starts,
                          uint32_t *members) {
    size_t slice = LEAST_SLICE + POINTS_PER_TALLY * label_count, slices = sf_chunk_count(count, slice);
    sorting sort = {labels, count, label_count, slice, calloc(slices * label_count + 1, sizeof(uint32_t)), members};
    sf_status status = sort.tallies ? sf_parallel_for(task, slices, count_slice, &sort) : SF_NO_MEMORY;
    if (status == SF_OK) turn_counts_into_places(&sort, slices, starts);
    if (status == SF_OK) status = sf_parallel_for(task, slices, place_slice, &sort);
    free(sort.tallies);
    return status;
}
