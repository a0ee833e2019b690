/* The steps that improve a partition. Each leaves it regrouped. */
#ifndef SF_SEGMENT_STEPS_H
#define SF_SEGMENT_STEPS_H

#include "core/segment/contacts.h"
#include "core/segment/grow.h"

/* Grows new patches in the clutter, from the smoothest seeds first. */
sf_status sf_sow(sf_partition *partition, const sf_sowing *plan);
/* Gives each point to the patch around it that explains it best, or to clutter. */
sf_status sf_relabel(sf_partition *partition);
/* Makes each connected piece of a patch a patch of its own. */
sf_status sf_split(sf_partition *partition);
/* The same, and also parts pieces that hang together only by their fringes, as coplanar faces do along the edges of a
 * slot. sf_bridge_shadows then mends the cuts that no face justifies. */
sf_status sf_cut_necks(sf_partition *partition);
/* Fits the patches whose points have changed, choosing their types again if they have changed much. */
sf_status sf_refit(sf_partition *partition);
/* Joins touching patches that one surface explains. */
sf_status sf_merge(sf_partition *partition);
/* Dissolves the patches that do not earn their price against their neighbours and clutter. */
sf_status sf_prune(sf_partition *partition);
/* Returns to the clutter each patch of a versatile type whose distances have a pattern: it is likely to span several
 * simpler faces. If it does not, merging puts it together again. */
sf_status sf_dissolve_blends(sf_partition *partition, bool *any);
/* Returns to the clutter the patches that are too small or thin to tell from a chance fit to something else. */
sf_status sf_drop_specks(sf_partition *partition);
/* Makes one plane of an uneven floor or wall, and one cylinder of a sagging pipe. It goes last, since their errors of
 * form then count as noise. */
sf_status sf_level(sf_partition *partition);
/* Joins the pieces of a surface that a shadow may have parted. */
sf_status sf_bridge_shadows(sf_partition *partition);

/* The best label for a position, judged by the labels around the graph's point `near`. */
int32_t sf_best_label(const sf_partition *partition, sf_vec3 position, uint32_t near);

#endif
