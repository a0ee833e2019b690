#ifndef SF_MODEL_SPREAD_H
#define SF_MODEL_SPREAD_H

#include "core/model/fit.h"
#include "core/model/labels.h"

/* From a fit to a thinned cloud, labels each record of the whole, in one pass over its caches. The shapes' `points`,
 * `rms`, `p85` and `face_points` become those of all their points. */
sf_status sf_spread_labels(sf_task *task, const sf_cloud *thinned, sf_fit *fit, sf_label_sink sink);
/* Drops the shapes that would get fewer than so many points of the whole, which takes a pass of its own. */
sf_status sf_spread_drop_small(sf_task *task, const sf_cloud *thinned, size_t min_points, sf_fit *fit);

#endif
