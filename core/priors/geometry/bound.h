/* From a curved surface and the edges of a face on it to a bounded shape. */
#ifndef SF_PRIORS_GEOMETRY_BOUND_H
#define SF_PRIORS_GEOMETRY_BOUND_H

#include "core/priors/geometry/body.h"

/* Two points of the surface, with face all the way between them. */
typedef struct {
    sf_vec3 a, b;
} sf_chord;
typedef SF_WORK_LIST(sf_chord) sf_chords;

/* Adds the least shape that holds the chords. */
void sf_body_add_spanned(sf_work *work, sf_body *body, const sf_surface *surface, const sf_chords *chords);

/* The same for a face whose closed loops each have it on their left, seen from the side that the surface's distance is
 * positive on. Loops that go right round a torus's tube or a cone's axis leave a choice, which their sense settles. */
void sf_body_add_face(sf_work *work, sf_body *body, const sf_surface *surface, sf_polygons loops);

#endif
