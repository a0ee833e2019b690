/* Takes convex solids out of a body: the openings in a wall, the slope of its top, the mitre of a pipe. */
#ifndef SF_PRIORS_GEOMETRY_CUT_H
#define SF_PRIORS_GEOMETRY_CUT_H

#include "core/priors/geometry/body.h"

/* All that lies behind a plane. */
typedef struct {
    sf_vec3 point, normal;
    bool curved; /* it only stands in for a strip of a cylinder */
} sf_half_space;

/* What several half-spaces have in common. */
typedef SF_WORK_LIST(sf_half_space) sf_convex;

void sf_body_cut(sf_work *work, sf_body *body, const sf_convex *tool);
/* A tool that is not convex is a problem, and cuts nothing. */
void sf_body_subtract(sf_work *work, sf_body *body, const sf_body *tool);

#endif
