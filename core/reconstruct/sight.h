/* What the stations could see. Each point of the sketch is a disc of the surface that it stands for, and lines of sight
 * are cast among those, so it does not matter which station took which point. */
#ifndef SF_RECONSTRUCT_SIGHT_H
#define SF_RECONSTRUCT_SIGHT_H

#include "core/reconstruct/assembly.h"

/* From least to most telling. */
typedef enum {
    SF_UNSCANNED,    /* beyond the cloud, or with nothing in front of it or behind */
    SF_HIDDEN,       /* something is there, or in the way */
    SF_SEEN_THROUGH, /* a station saw something behind it */
    SF_SIGHTS
} sf_sight;

/* Roughly how much of a part lies within the bounds of the scan, seen or not. */
double sf_share_in_scan(const sf_assembly *assembly, const sf_part *part);
/* The most telling view of a place from the nearest stations. */
sf_sight sf_sight_of(const sf_assembly *assembly, sf_vec3 place);
/* Whether a place on a piece has some of its points. */
bool sf_is_covered(const sf_assembly *assembly, int32_t piece, sf_vec3 place);

#endif
