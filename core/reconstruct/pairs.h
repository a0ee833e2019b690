/* Which pieces a designed part might be, and how believable each is. One pipe of a rack looks like the next, so a pair
 * is judged by whether the part's neighbours find pieces under the same motion. */
#ifndef SF_RECONSTRUCT_PAIRS_H
#define SF_RECONSTRUCT_PAIRS_H

#include "core/reconstruct/design.h"

enum { SF_MOST_PAIRS = 8 };

typedef struct {
    int32_t piece;
    sf_vec3 shift; /* of the part onto the piece; along the spine it is the neighbours' */
    double value;  /* above 0 if it is better than no match; at most 1 */
} sf_pair;

typedef struct {
    sf_pair items[SF_MOST_PAIRS]; /* the best first */
    int count;
} sf_pairs;

/* Fills the pairs of each of the design's parts. */
sf_status sf_list_pairs(const sf_design *design, const sf_assembly *assembly, sf_pairs *pairs);
/* Chooses at most one pair for each part, by index or SF_NONE, so that no two lie on the same stretch of a piece and
 * the total value is as high as chains of a few exchanges can make it. */
sf_status sf_assign_pairs(const sf_design *design, const sf_assembly *assembly, const sf_pairs *pairs, int *chosen);

/* Whether a built fitting is so much longer than a designed one, even resized, that it must be several. */
static inline bool sf_spans_more(const sf_part *built, const sf_part *design) {
    static const double MUCH_LONGER = 1.4; /* nearer to one fitting than to two */
    return built->span[1] - built->span[0] > MUCH_LONGER * (design->span[1] - design->span[0]);
}

/* From 1 for equal radii down to 0 where one cannot be the other, even lagged. */
double sf_radius_likeness(const sf_part *design, const sf_part *built);

#endif
