/* Finds the boxes of each pile roughly, on the sketch. */
#ifndef SF_CUBOIDS_PROPOSE_H
#define SF_CUBOIDS_PROPOSE_H

#include "core/cuboids/sweep.h"

/* Moves lists whose items are from malloc into one that belongs to the arena. */
sf_guesses sf_guesses_join(const sf_guesses *lists, size_t count, sf_arena *arena);

/* The guesses belong to the arena. */
sf_status sf_propose_boxes(sf_task *task, const sf_stage *stage, sf_arena *arena, sf_guesses *guesses);

#endif
