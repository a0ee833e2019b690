/* Tells boxes from the other things that a sweep can settle on. */
#ifndef SF_CUBOIDS_VET_H
#define SF_CUBOIDS_VET_H

#include "core/cuboids/sweep.h"

/* Tallies a guess, which leaves its points in the sweeper, and says whether it is a box. */
bool sf_guess_vet(sf_sweeper *sweeper, sf_guess *guess);

#endif
