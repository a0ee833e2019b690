#include "core/segment/join.h"
#include "core/segment/steps.h"

/* Cosines of the angle at which two patches may meet and still be tried. A small one's normal means little. */
static const double SMOOTH_JOINT = 0.82, SMALL_JOINT = 0.25;

enum {
    SMALL = 100,    /* points */
    MAX_ROUNDS = 8, /* each can halve the pieces of a surface */
    MOST_TRIED = 6, /* contacts; each costs a fit of every type */
};

static bool touches(const sf_patch *patch, int32_t other) {
    for (int k = 0; k < patch->contact_count && k < MOST_TRIED; k++)
        if (patch->contacts[k].patch == other) return true;
    return false;
}

/* A pair is tried by its smaller patch, unless only the larger knows of the contact. */
static void propose(const sf_partition *partition, const void *unused, sf_proposal *best) {
    (void)unused;
    const sf_patch *patch = &partition->patches[best->patch];
    for (int k = 0; k < patch->contact_count && k < MOST_TRIED; k++) {
        sf_proposal next = {.patch = best->patch, .partner = patch->contacts[k].patch};
        const sf_patch *other = &partition->patches[next.partner];
        bool larger = sf_patch_is_larger(patch, other);
        if ((!patch->fresh && !other->fresh) || (larger && touches(other, next.patch))) continue;
        sf_vec3 at = sf_graph_point(partition->graph, patch->contacts[k].point);
        double cosine = fabs(sf_dot(sf_surface_normal(&patch->surface, at), sf_surface_normal(&other->surface, at)));
        if (cosine < ((larger ? patch : other)->count < SMALL ? SMALL_JOINT : SMOOTH_JOINT)) continue;
        next.merit = sf_join_saving(partition, patch, other, &next.joint);
        if (next.merit > best->merit) *best = next;
    }
}

sf_status sf_merge(sf_partition *partition) {
    sf_status status = SF_OK;
    bool joined = true;
    for (int round = 0; round < MAX_ROUNDS && joined && status == SF_OK; round++)
        status = sf_join_round(partition, propose, NULL, &joined);
    return status;
}
