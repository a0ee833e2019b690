/* The curved surfaces that a mesh's facets stand for. */
#ifndef SF_PRIORS_GEOMETRY_REGIONS_H
#define SF_PRIORS_GEOMETRY_REGIONS_H

#include "core/priors/geometry/facets.h"

typedef struct {
    sf_surface surface;
    double radius; /* that tolerances are a share of */
    double area;
    bool loose; /* it has the widest tolerance in every pass */
} sf_curved_region;

/* Its arrays are the work's. */
typedef struct {
    sf_facets mesh;
    sf_work_ranking largest_first; /* the facets */
    const uint32_t *owners;        /* each facet's region, or SF_NONE */
    const sf_curved_region *items;
} sf_curved_regions;

/* The mesh needs a side or more. The result means nothing if the work was given up. */
sf_curved_regions sf_find_curved_regions(sf_work *work, sf_facets mesh);

#endif
