#ifndef SF_CUBOIDS_OVERLAP_H
#define SF_CUBOIDS_OVERLAP_H

#include "core/cuboids/carton.h"

/* Parts the boxes that overlap by more than their noise. */
void sf_cartons_part(sf_cartons cartons);

#endif
