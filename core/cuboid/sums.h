/* The mixture's inner loops, in floats: each point's density, and the sums over points that a step is made from. */
#ifndef SF_CUBOID_SUMS_H
#define SF_CUBOID_SUMS_H

#include "core/cuboid/mixture.h"

/* A box as the loops need it. */
typedef struct {
    float center[3], axis[3][3], half[3], per_blur[3];
    float rim_outer[3], rim_inner[3]; /* signed distances from a side */
    float face[SF_BOX_SIDES];         /* weight over area */
    float wide_peak, narrow_peak, wide_precision, stray;
} sf_box_terms;

/* The sums of each side come first. Force is the gradient by the side's offset, and stiffness the curvature. U and V
 * are the coordinates along the next two axes. */
enum {
    SF_SUM_POINTS,
    SF_SUM_RIM,
    SF_SUM_FORCE,
    SF_SUM_SCATTER,
    SF_SUM_STIFFNESS,
    SF_SUM_STIFFNESS_U,
    SF_SUM_STIFFNESS_V,
    SF_SUM_STIFFNESS_BLUR,
    SF_SUMS_PER_SIDE
};
/* Then come those of each axis, and those of the whole box. */
enum {
    SF_SUM_FORCE_U,
    SF_SUM_FORCE_V,
    SF_SUM_STIFFNESS_UU,
    SF_SUM_STIFFNESS_UV,
    SF_SUM_STIFFNESS_VV,
    SF_SUM_BLUR_FORCE,
    SF_SUM_BLUR_STIFFNESS,
    SF_SUMS_PER_AXIS
};
enum {
    SF_AXIS_SUMS = SF_BOX_SIDES * SF_SUMS_PER_SIDE,
    SF_SUM_LOG_DENSITY = SF_AXIS_SUMS + 3 * SF_SUMS_PER_AXIS,
    SF_SUM_WIDE_POINTS,
    SF_SUM_SQUARES,
    SF_BOX_SUMS
};

/* The same bits on every instruction set. `crowding` is as in sf_mixture. */
void sf_terms_sum(const sf_box_terms *terms, sf_sample points, const float *crowding, float totals[SF_BOX_SUMS]);
/* Adds `factor` times the density of the faces at each point to `sums`. */
void sf_terms_add_density(const sf_box_terms *terms, sf_sample points, float factor, float *sums);

#endif
