/* Candidates from the prior. Each step leaves the assembly settled and the design refreshed. */
#ifndef SF_RECONSTRUCT_GUIDED_H
#define SF_RECONSTRUCT_GUIDED_H

#include "core/reconstruct/design.h"

/* Tries each part where the design has it. */
sf_status sf_seed_in_place(sf_design *design, sf_assembly *assembly);
/* Matches parts and pieces one to one, wherever within the limits they lie. */
sf_status sf_match_pieces(sf_design *design, sf_assembly *assembly);
/* Looks for each missing part where its neighbours, or the rest of its element, say that it has gone. */
sf_status sf_follow_neighbours(sf_design *design, sf_assembly *assembly);

#endif
