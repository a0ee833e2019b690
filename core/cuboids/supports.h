/* What the guessed boxes stand on and lean against. */
#ifndef SF_CUBOIDS_SUPPORTS_H
#define SF_CUBOIDS_SUPPORTS_H

#include "core/cuboids/carton.h"

/* Lists what is near each guess, notes the panels that it rests on, sets their points aside, and finds the way up. */
sf_status sf_cartons_find_supports(sf_task *task, sf_stage *stage, sf_cartons cartons);

#endif
