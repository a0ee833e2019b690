/* A skin is a mesh of polygons that stands for primitives. */
#ifndef SF_PRIORS_GEOMETRY_SKIN_H
#define SF_PRIORS_GEOMETRY_SKIN_H

#include "core/priors/geometry/body.h"

typedef struct {
    uint32_t from, to, face;
} sf_edge;

/* A face is its directed edges, which follow one another in the list. Starts as {0}. */
typedef struct {
    sf_points points;
    SF_WORK_LIST(sf_edge) edges;
    uint32_t face_count;
    bool single_precision; /* its points were stored as float32 */
    bool sampled;          /* its faces are our own samples of a smooth surface, and no planes of the design */
} sf_skin;

/* Adds a face whose largest loop is its outline, and whose other loops, of either sense, are holes. */
void sf_skin_add_face(sf_work *work, sf_skin *mesh, sf_polygons loops);
void sf_skin_add_polygon(sf_work *work, sf_skin *mesh, sf_vec3 *corners, size_t count);
/* Adds the quadrilaterals between two rows of points; also the one that closes them, if they are rings. */
void sf_skin_add_strip(sf_work *work, sf_skin *mesh, const sf_vec3 *row, const sf_vec3 *next, size_t count, bool ring);

/* Makes the edges name one point for each place. Returns the distance that positions can be trusted to. */
double sf_skin_weld(sf_work *work, sf_skin *mesh);

/* Adds the planes, cylinders, cones, spheres and tori that the faces form, and empties the mesh. */
void sf_skin_recover(sf_work *work, sf_skin *mesh, sf_body *body);

#endif
