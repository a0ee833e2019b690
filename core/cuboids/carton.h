/* One box of a scene, from its guess to its result. */
#ifndef SF_CUBOIDS_CARTON_H
#define SF_CUBOIDS_CARTON_H

#include "core/cuboid/edges.h"
#include "core/cuboid/survey.h"
#include "core/cuboids/gather.h"
#include "core/cuboids/sweep.h"

/* A box that rests on nothing seen may reach this many times its diagonal further down. */
#define SF_DEEPEST 3.0

typedef struct {
    sf_guess guess;
    bool dropped;
    sf_indices neighbours, panels;  /* that lie within SF_DEEPEST diagonals of the guess; it is among the first */
    int32_t rests_on[SF_BOX_SIDES]; /* the panel behind each side that bounds it, or -1 */

    /* As its neighbours see it, in the cloud's frame. It changes only between parallel loops. */
    sf_mixture shown;
    double population; /* the points that its weights are shares of */

    sf_sample_space space; /* of all that follows */
    sf_sample points;
    float *crowding;
    sf_box_fit fit;
    sf_box_survey survey;
    sf_backdrop supports;
    sf_box_edges edges;
    sf_arena memory;
} sf_carton;

typedef struct {
    sf_carton *items;
    size_t count;
} sf_cartons;

/* How far from its guess a box's points may lie. */
static inline double sf_carton_margin(const sf_carton *carton) {
    return 2 * carton->guess.tolerance + carton->guess.reach / 2;
}

/* How near a surface must be for a box to touch it, if `band` holds that surface's points. */
static inline double sf_contact_distance(const sf_carton *carton, double band) {
    return band + carton->guess.tolerance + carton->guess.reach / 2;
}

/* Fits the mixture of each box to the points near it that are not set aside, with its neighbours competing for them.
 * Drops the boxes whose faces prove not to be flat. */
sf_status sf_cartons_fit(sf_task *task, const sf_stage *stage, sf_cartons cartons);
/* Brings `shown` up to date with each fit. */
void sf_cartons_show(sf_cartons cartons);

#endif
