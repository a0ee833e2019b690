/* What bounds the hidden sides of boxes: the surfaces that they rest on, each other, and the edge of the picture. */
#ifndef SF_CUBOIDS_BOUNDS_H
#define SF_CUBOIDS_BOUNDS_H

#include "core/cuboids/carton.h"

/* After the fit, moves the hidden sides to where they must be, and assesses the edges. */
sf_status sf_cartons_bound(sf_task *task, const sf_stage *stage, sf_cartons cartons);

#endif
