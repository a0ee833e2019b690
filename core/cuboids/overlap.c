#include "core/cuboids/overlap.h"

/* Where boxes overlap, a seen side counts as this much harder to move, and none gives up more than a share of its edge.
 */
static const double SEEN_STIFFNESS = 4, MOST_RETREAT = 0.3;

/* Pulls back the one side, of either box, that parts them with the least harm. If none can, the lesser box goes. */
static void part(sf_carton *pair[2]) {
    sf_carton *giver = NULL;
    int given = 0;
    double least = INFINITY, retreat = 0;
    for (int k = 0; k < 2; k++) {
        sf_region own = sf_region_of(&pair[k]->shown), other = sf_region_of(&pair[!k]->shown);
        for (int side = 0; side < SF_BOX_SIDES; side++) {
            double overlap = sf_region_span(&other, own.rotation.axis[side % 3]) - sf_region_past(&other, &own, side);
            double harm = overlap * (sf_box_sees(&pair[k]->shown, side) ? SEEN_STIFFNESS : 1);
            if (overlap > MOST_RETREAT * own.size[side % 3] || harm >= least) continue;
            giver = pair[k], given = side, least = harm, retreat = overlap;
        }
    }
    if (!giver) {
        pair[pair[1]->guess.score < pair[0]->guess.score]->dropped = true;
        return;
    }
    sf_box_move_side(&giver->fit.box, given, -retreat / giver->space.scale);
    giver->edges.sigma[given % 3] = hypot(giver->edges.sigma[given % 3], retreat / giver->space.scale);
    sf_cartons_show((sf_cartons){giver, 1});
}

void sf_cartons_part(sf_cartons cartons) {
    for (sf_carton *a = cartons.items; a < cartons.items + cartons.count; a++)
        for (size_t k = 0; k < a->neighbours.count && !a->dropped; k++) {
            sf_carton *b = &cartons.items[a->neighbours.items[k]];
            sf_region first = sf_region_of(&a->shown), second = sf_region_of(&b->shown);
            double noise = fmin(sf_box_noise(&a->shown), sf_box_noise(&b->shown));
            if (b != a && !b->dropped && sf_blocks_are_near(&first, &second, -noise)) part((sf_carton *[]){a, b});
        }
}
