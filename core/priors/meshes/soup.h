/* The faces of an STL or OBJ file, which become elements by the file's own groups or, if it has just one, by touching.
 */
#ifndef SF_PRIORS_MESHES_SOUP_H
#define SF_PRIORS_MESHES_SOUP_H

#include "core/priors/design.h"
#include "core/priors/geometry/skin.h"

typedef struct {
    const char *name; /* may be NULL */
    uint32_t first_face;
} sf_group;

typedef struct {
    sf_skin mesh;
    SF_WORK_LIST(sf_group) groups;
    uint32_t *faces, *first_edges; /* the faces in order of element, and where each face's edges start */
} sf_soup;

/* An empty one, which becomes the design's reader; NULL if memory runs out. */
sf_soup *sf_soup_new(sf_design *design);
/* The faces that follow belong to a new group. Groups of one name are one element. */
void sf_soup_begin_group(sf_design *design, sf_soup *soup, const char *name);
void sf_soup_finish(sf_design *design, sf_soup *soup);

#endif
