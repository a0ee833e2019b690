/* Where tubes meet, from their geometry alone. */
#ifndef SF_RECONSTRUCT_JOINTS_H
#define SF_RECONSTRUCT_JOINTS_H

#include "core/reconstruct/atlas.h"

enum { SF_NONE = -1 };

typedef struct {
    uint32_t part[2];
    int end[2];   /* at a tee the second is SF_NONE */
    double at[2]; /* where those ends belong, in the units of the spans */
    sf_connection_kind kind;
    double travel; /* how far the ends are from there, or from each other */
    double energy;
} sf_joint;

typedef SF_LIST(sf_joint) sf_joints;

/* Completes a joint whose parts and ends are set, or returns false. `slack` is the error of the fits. */
typedef bool (*sf_joint_test)(const sf_part *a, const sf_part *b, double slack, sf_joint *joint);

/* Replaces a list by the pairs of nearby ends that pass a test, least travel first. Parts may be NULL. */
sf_status sf_pair_ends(sf_task *task, const sf_part *const *parts, size_t count, double slack, sf_joint_test test,
                       sf_joints *pairs);
/* Replaces a list by the joints, with each end in one at the most. */
sf_status sf_find_joints(sf_task *task, const sf_part *const *parts, size_t count, double slack, sf_joints *joints);

/* How far a tube may go on unseen, behind something or inside a valve. */
double sf_longest_shadow(const sf_part *tube);
/* How far along each of two sections' lines they come closest. False if they are about parallel. */
bool sf_closest_approach(const sf_section *a, const sf_section *b, double ahead[2]);

/* Whether two cylinders in line overlap at the joint's ends by most of the narrower. That one is then the other's
 * bore, and does not continue it. */
bool sf_pipes_nest(const sf_part *a, const sf_part *b, const sf_joint *joint);

#endif
