/* A prior as a reconstruction sees it: parts in the cloud's local frame and units, each linked to those that it is
 * likely to have moved with. */
#ifndef SF_RECONSTRUCT_DESIGN_H
#define SF_RECONSTRUCT_DESIGN_H

#include "core/reconstruct/assembly.h"
#include "core/reconstruct/motion.h"

enum { SF_WHOLE = -1, SF_MOST_NEIGHBOURS = 10 };

typedef struct {
    sf_part part;
    uint32_t shape, element; /* the prior's */
    int face;                /* of a cuboid, in the order of `face_points`; else SF_WHOLE */
    bool rigid;              /* it is one of several that move as one */
    int32_t piece;           /* as of the last sf_design_refresh, or SF_NONE */
} sf_planned;

typedef struct {
    const sf_model *prior;
    sf_limits limits;
    double scale;        /* from the prior's units to the cloud's */
    sf_motion placement; /* of the scaled prior, to where the parts are */
    sf_vec3 shift;       /* how much of that is a common shift, which the report counts as a move */
    sf_planned *parts;   /* by element, the largest first */
    size_t count;
    uint32_t *first_part;         /* of each element, and one more to end the last */
    uint32_t *first_link, *links; /* likewise: each part's linked parts */
    sf_arena memory;
} sf_design;

/* Release the design's memory even after a failure. */
sf_status sf_design_init(const sf_assembly *assembly, const sf_model *prior, const sf_limits *limits,
                         const sf_motion *transform, sf_design *design);
void sf_design_move(sf_design *design, const sf_motion *motion);
/* Looks up each part's piece, and returns how many have one. */
size_t sf_design_refresh(sf_design *design, const sf_assembly *assembly);

/* Makes a piece the one of part `index`, or an addition again. */
void sf_identify_piece(const sf_design *design, uint32_t index, sf_piece *piece);
void sf_forget_piece(sf_piece *piece);

/* Lists the parts nearest to one by links, without it, and returns how many. */
size_t sf_design_neighbours(const sf_design *design, uint32_t part, uint32_t neighbours[SF_MOST_NEIGHBOURS]);

/* How an element has moved, by its largest parts that have pieces. False if none has. */
bool sf_element_motion(const sf_design *design, const sf_assembly *assembly, uint32_t element, sf_motion *motion);

/* What the built neighbours of a part, and its own piece, say about it. */
typedef struct {
    sf_motion motion;
    double growth; /* their radii over the designed ones */
    size_t witnesses;
} sf_forecast;

sf_forecast sf_design_forecast(const sf_design *design, const sf_assembly *assembly, uint32_t part);

/* A copy of one of the prior's shapes, placed like the parts and then moved. Release it even after a failure. */
sf_status sf_design_shape(const sf_design *design, uint32_t shape, const sf_motion *motion, sf_shape *copy);

#endif
