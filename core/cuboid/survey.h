/* Whether a fitted box really is what the points show. */
#ifndef SF_CUBOID_SURVEY_H
#define SF_CUBOID_SURVEY_H

#include "core/cuboid/mixture.h"

/* The share of the points, floor and walls aside, that must lie on a box. */
#define SF_BOX_LEAST_SHARE 0.55

typedef struct {
    double on_faces, inside; /* shares of the points */
    double warp;             /* how far the faces bend from flat, as a standard deviation; 0 unless it beats chance */
    double warp_share;       /* the part of the distances' variance that the warp explains */
    double longest_break;    /* the longest stretch of an edge without points on any face, as a share of it */
    bool only_rim[SF_BOX_SIDES]; /* the face is no more than the last scan line of a neighbour */
} sf_box_survey;

sf_box_survey sf_box_survey_of(const sf_mixture *box, sf_sample points);

/* False for a drum, a ball or a blob. */
bool sf_box_is_flat_faced(const sf_mixture *box, const sf_box_survey *survey);

/* Fails with SF_NO_FIT, and says why, unless the survey shows one box. */
sf_status sf_box_judge(sf_task *task, const sf_mixture *box, const sf_box_survey *survey);

#endif
