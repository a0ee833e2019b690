#ifndef SF_EXPORTS_JOINTS_H
#define SF_EXPORTS_JOINTS_H

#include "core/shapes/tube.h"

/* Where two tubes meet, as the first sees it. */
typedef struct {
    int end;       /* of the first; -1 if the second branches from its side */
    int other_end; /* likewise */
    sf_vec3 point, outward;
} sf_joint;

/* For a tangent connection or a tee between tubes, as seen from the shape `own`. */
sf_joint sf_joint_of(const sf_shape *shapes, const sf_connection *connection, size_t own);

#endif
