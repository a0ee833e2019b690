#include "core/segment/contacts.h"

#include <stdlib.h>

#include "core/base/parallel.h"

/* Points. A larger patch looks for its contacts from a sample; a small neighbour that it misses still finds it. */
enum { CONTACT_PROBES = 512 };

static void add_contact(sf_patch *patch, int32_t other, uint32_t point) {
    int k = 0;
    while (k < patch->contact_count && patch->contacts[k].patch != other) k++;
    if (k == SF_MAX_CONTACTS) return;
    if (k == patch->contact_count) patch->contacts[patch->contact_count++] = (sf_contact){other, 0, point};
    patch->contacts[k].links++;
}

static int most_links_first(const void *a, const void *b) {
    const sf_contact *first = a, *second = b;
    return first->links != second->links ? (first->links < second->links ? 1 : -1) : first->patch - second->patch;
}

/* The labels of every `stride`-th neighbour that is on another patch. They are sifted without a branch, which could not
 * be predicted. */
SF_INLINE int foreign_labels(const sf_partition *partition, uint32_t point, int stride, int32_t others[SF_NEIGHBOURS]) {
    int32_t own = partition->labels[point];
    int count = 0;
    for (int k = stride - 1; k < SF_NEIGHBOURS; k += stride) {
        int32_t label = others[count] = partition->labels[partition->graph->neighbours[point][k]];
        count += (label != own) & (label != SF_CLUTTER);
    }
    return count;
}

static sf_status list_contacts(void *context, size_t index, int thread) {
    enum { AHEAD = 8 }; /* probes: they lie far apart in memory, so their links are fetched early */
    (void)thread;
    const sf_partition *partition = context;
    sf_patch *patch = &partition->patches[index];
    const uint32_t *members = partition->members + patch->first;
    if (patch->contacts_known) return SF_OK;
    for (size_t m = 0, stride = patch->count / CONTACT_PROBES + 1; m < patch->count; m += stride) {
        if (m + AHEAD * stride < patch->count)
            __builtin_prefetch(partition->graph->neighbours[members[m + AHEAD * stride]]);
        int32_t others[SF_NEIGHBOURS];
        for (int k = 0, links = foreign_labels(partition, members[m], 2, others); k < links; k++)
            add_contact(patch, others[k], members[m]);
    }
    qsort(patch->contacts, (size_t)patch->contact_count, sizeof(sf_contact), most_links_first);
    patch->contacts_known = true;
    return SF_OK;
}

sf_status sf_list_contacts(sf_partition *partition) {
    return sf_parallel_for(partition->task, partition->count, list_contacts, partition);
}

int sf_patches_beside(const sf_partition *partition, uint32_t point, const sf_patch *beside[SF_NEIGHBOURS]) {
    int32_t others[SF_NEIGHBOURS];
    int count = 0;
    for (int k = 0, links = foreign_labels(partition, point, 1, others); k < links; k++) {
        int32_t label = others[k];
        int known = 0;
        while (known < count && beside[known] != &partition->patches[label]) known++;
        if (known == count) beside[count++] = &partition->patches[label];
    }
    return count;
}

bool sf_point_is_inner(const sf_partition *partition, uint32_t point) {
    const sf_patch *beside[SF_NEIGHBOURS];
    for (int k = sf_patches_beside(partition, point, beside); k-- > 0;)
        if (fabs(sf_surface_distance(&beside[k]->surface, sf_graph_point(partition->graph, point))) <
            SF_WIDEST_BAND * beside[k]->sigma)
            return false;
    return true;
}
