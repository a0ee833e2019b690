/* A guess grows on faces alone. If its box stands on another, or beside it, and they have one face's plane in common,
 * it follows that plane into the other. */
#ifndef SF_CUBOIDS_WITHDRAW_H
#define SF_CUBOIDS_WITHDRAW_H

#include "core/cuboids/sweep.h"

/* Shortens each guess that ends inside another, so that it ends on it. */
sf_status sf_guesses_withdraw(sf_task *task, sf_guesses guesses);

#endif
