#ifndef SF_CUBOID_LABEL_H
#define SF_CUBOID_LABEL_H

#include "core/cuboid/backdrop.h"
#include "core/model/fit.h"

/* How far past a face's end, along an axis, its points may lie. */
double sf_box_slack(const sf_mixture *box, int axis);

/* The seen face that each point lies on, or -1, and its distance from the box. The rest is as below. */
void sf_box_find_faces(sf_sample points, sf_sample_space space, const sf_mixture *box, const sf_backdrop *backdrop,
                       int32_t *faces, float *distances);

/* Labels as shape 0 the points of the cloud that lie on a seen face, and no nearer to the backdrop. Sets their
 * distances, and counts them for each face. The box and the backdrop are in `space`. */
sf_status sf_box_label(sf_task *task, sf_sample cloud, sf_sample_space space, const sf_mixture *box,
                       const sf_backdrop *backdrop, sf_fit *fit, uint64_t face_points[SF_BOX_SIDES]);

#endif
