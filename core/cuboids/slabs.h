/* A box whose top is mostly under another can come out as slabs along its sides. */
#ifndef SF_CUBOIDS_SLABS_H
#define SF_CUBOIDS_SLABS_H

#include "core/cuboids/sweep.h"

/* Joins each such slab to an earlier guess of the pile. Afterwards none of the sweeper's points is taken. */
sf_status sf_join_slabs(sf_task *task, sf_sweeper *sweeper, sf_guesses *guesses);

#endif
