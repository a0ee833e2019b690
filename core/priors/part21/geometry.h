/* The geometry of ISO 10303-42, which STEP and IFC share. */
#ifndef SF_PRIORS_PART21_GEOMETRY_H
#define SF_PRIORS_PART21_GEOMETRY_H

#include "core/priors/geometry/path.h"
#include "core/priors/geometry/spline.h"
#include "core/priors/part21/values.h"

/* ---- places.c ---- */

/* A point, or a vertex's. */
sf_vec3 sf_read_point(const sf_reader *reader, sf_value reference);
/* Of length 1, unless it is a vector with a magnitude. */
sf_vec3 sf_read_direction(const sf_reader *reader, sf_value reference, sf_vec3 otherwise);
/* An axis placement or a transformation operator; no motion if it is not set. */
sf_affine sf_read_placement(const sf_reader *reader, sf_value reference);
/* Only for a rotation and a shift. */
sf_affine sf_inverse_motion(const sf_affine *motion);
/* A unit's size in metres or radians; 0 if it has none. */
double sf_read_unit(const sf_reader *reader, sf_value reference);

/* ---- splines.c ---- */

bool sf_is_spline_curve(sf_entity_type type);
bool sf_is_spline_surface(sf_entity_type type);
/* One that is not valid is a problem. */
bool sf_read_spline(const sf_reader *reader, sf_entity entity, sf_spline *spline);

/* ---- curves.c ---- */

/* Where a curve starts or ends. A point counts before a parameter; with neither, the curve's own end does. */
typedef struct {
    bool has_point, has_parameter;
    sf_vec3 point;
    double parameter;
} sf_trim;

typedef struct {
    sf_trim from, to;
    bool backward; /* against the curve's own sense */
} sf_stretch;

sf_path sf_read_curve(const sf_reader *reader, sf_value reference, sf_stretch stretch);

/* ---- faces.c ---- */

/* Adds the shapes of a boundary representation, surface model or tessellation. False if the entity is none of those. */
bool sf_read_faces(const sf_reader *reader, sf_entity item, sf_body *body);

/* ---- surfaces.c ---- */

/* Adds a face on a surface: to `planes` if it is flat. The loops have it on their left, seen from the surface's front.
 */
void sf_read_surface(const sf_reader *reader, sf_value reference, sf_polygons loops, sf_skin *planes, sf_body *body);

/* ---- triangles.c ---- */

/* The list of points that was read last, which all the faces of a solid may share. Starts as {0}. */
typedef struct {
    uint32_t record;
    sf_points points;
} sf_point_list;

/* False if the entity is no set of indexed faces. */
bool sf_read_indexed_faces(const sf_reader *reader, sf_entity item, sf_point_list *latest, sf_skin *mesh);
sf_points sf_read_point_list(const sf_reader *reader, sf_value reference);

#endif
