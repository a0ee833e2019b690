#ifndef SF_RECONSTRUCT_RIGID_H
#define SF_RECONSTRUCT_RIGID_H

#include "core/reconstruct/design.h"

/* Puts the pieces of each rigid element where one motion takes its parts, unless their points object. Leaves the
 * assembly settled and the design refreshed. */
sf_status sf_stiffen_elements(sf_design *design, sf_assembly *assembly);

#endif
