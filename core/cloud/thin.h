#ifndef SF_CLOUD_THIN_H
#define SF_CLOUD_THIN_H

#include "core/cloud/cloud.h"
#include "core/cloud/pieces.h"

/* Makes a cloud of some of the summarised pieces' own points, evenly apart on a surface, and sets its `spacing`.
 * `*thinned` stays as it is where the options ask for no thinning, or for one that would keep more than about half of
 * the points, and the memory holds them all. The caller frees it. */
sf_status sf_pieces_thin(sf_task *task, const sf_pieces *pieces, const sf_load_options *options, sf_unit units,
                         sf_cloud **thinned);

#endif
