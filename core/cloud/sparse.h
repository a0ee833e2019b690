#ifndef SF_CLOUD_SPARSE_H
#define SF_CLOUD_SPARSE_H

#include "core/cloud/pieces.h"

/* What sf_cloud_needs_units asks, of summarised pieces that thinning to `spacing` has cut down. */
sf_status sf_pieces_are_sparse(sf_task *task, const sf_pieces *pieces, double spacing, bool *sparse);

#endif
