/* A facet is a mesh's faces that touch and lie in one plane. */
#ifndef SF_PRIORS_GEOMETRY_FACETS_H
#define SF_PRIORS_GEOMETRY_FACETS_H

#include "core/priors/geometry/skin.h"

/* One edge of a facet's outline. */
typedef struct {
    uint32_t from, to; /* the mesh's points */
    uint32_t across;   /* the facet on its other side, or SF_NONE */
} sf_side;

typedef struct {
    sf_vec3 normal, centroid;
    double area, width; /* the latter is twice the area over the outline */
    uint32_t first_side, side_count, face_count;
} sf_facet;

typedef struct {
    const sf_vec3 *points;
    size_t point_count;
    double precision; /* the distance that the points can be trusted to */
    double smooth;    /* the cosine of the sharpest crease that may lie inside a curved surface */
    SF_WORK_LIST(sf_side) sides;
    SF_WORK_LIST(sf_facet) facets; /* those that touch face the same way: outward, where they enclose something */
} sf_facets;

/* Rewrites the mesh's edges. The result means nothing if the work was given up. */
sf_facets sf_facets_of(sf_work *work, sf_skin *source);
void sf_facet_add_plane(sf_work *work, const sf_facets *facets, const sf_facet *facet, sf_body *body);

#endif
