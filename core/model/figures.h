#ifndef SF_MODEL_FIGURES_H
#define SF_MODEL_FIGURES_H

#include "core/model/fit.h"

#define SF_PERCENTILE 0.85

/* Sets each shape's `points`, `rms` and `p85` from the labels and distances of `count` points. */
sf_status sf_fit_figures(sf_task *task, sf_fit *fit, size_t count);

#endif
