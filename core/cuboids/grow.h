/* Grows a box from one point of a face, by sweeping each side in turn and turning it onto its points. */
#ifndef SF_CUBOIDS_GROW_H
#define SF_CUBOIDS_GROW_H

#include "core/cuboids/sweep.h"

/* `seed` is a position in the pile. The frame's third axis is normal to the seed's face, which is some `width` across.
 */
sf_guess sf_guess_grow(sf_sweeper *sweeper, size_t seed, sf_frame frame, double width);
/* Moves the hidden sides of an axis to their best places, for a part of a guess that has been divided. */
void sf_guess_deepen(sf_sweeper *sweeper, sf_guess *guess, int axis);

#endif
