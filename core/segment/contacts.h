/* Which patches touch each other, and which lie beside a point. */
#ifndef SF_SEGMENT_CONTACTS_H
#define SF_SEGMENT_CONTACTS_H

#include "core/segment/partition.h"

/* Lists the contacts of each patch whose own are not known, those with most links first. */
sf_status sf_list_contacts(sf_partition *partition);

/* Lists the other patches that a point's neighbours lie on, and returns their number. */
int sf_patches_beside(const sf_partition *partition, uint32_t point, const sf_patch *beside[SF_NEIGHBOURS]);
/* Whether a point is off the surfaces of all those, so that it can only be where it is. */
bool sf_point_is_inner(const sf_partition *partition, uint32_t point);

#endif
