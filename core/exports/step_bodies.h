/* Shapes as the boundary representations of ISO 10303-42. */
#ifndef SF_EXPORTS_STEP_BODIES_H
#define SF_EXPORTS_STEP_BODIES_H

#include "core/exports/part21.h"

/* Each kind of body belongs in its own kind of representation. A type with no exact body becomes facets. */
typedef enum { SF_STEP_SOLID, SF_STEP_SHEET, SF_STEP_FACETS, SF_STEP_KINDS } sf_step_kind;

sf_step_kind sf_step_kind_of(const sf_shape *shape);
sf_ref sf_step_body(sf_p21_writer *file, const sf_shape *shape);

/* A FACETED_BREP of any solid's triangles. */
sf_ref sf_step_facets(sf_p21_writer *file, const sf_shape *shape);

#endif
