/* Shapes as IFC4 representation items. */
#ifndef SF_EXPORTS_IFC_BODIES_H
#define SF_EXPORTS_IFC_BODIES_H

#include "core/exports/part21.h"

typedef struct {
    sf_ref item;      /* 0 if memory ran out */
    const char *kind; /* the RepresentationType that it belongs to */
} sf_ifc_body;

/* A type with no exact item becomes its triangles. */
sf_ifc_body sf_ifc_add_body(sf_p21_writer *file, const sf_shape *shape);

#endif
