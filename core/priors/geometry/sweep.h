/* Solids made by moving a flat profile. A circle gives its tube exactly; any other profile gives a mesh, whose
 * primitives are then recovered. */
#ifndef SF_PRIORS_GEOMETRY_SWEEP_H
#define SF_PRIORS_GEOMETRY_SWEEP_H

#include "core/priors/geometry/path.h"

/* In the xy plane. */
typedef struct {
    SF_WORK_LIST(sf_polygon) loops; /* the outline, then any holes */
    sf_vec3 center;
    double radius; /* 0 unless the outline is a circle */
} sf_profile;

/* A `bore` of 0 gives a disc. */
sf_profile sf_round_profile(sf_work *work, double radius, double bore);
/* Adds a loop, and notes if it is the first and a circle. */
void sf_profile_add(sf_work *work, sf_profile *profile, const sf_path *loop);
/* Moves the profile's own points. */
void sf_profile_map(sf_profile *profile, const sf_affine *map);

/* In these two the profile turns evenly into `last`, which may be itself. */
void sf_extrude(sf_work *work, const sf_profile *first, const sf_profile *last, sf_vec3 shift, sf_body *body);
void sf_revolve(sf_work *work, const sf_profile *first, const sf_profile *last, sf_vec3 pivot, sf_vec3 axis,
                double angle, sf_body *body);
/* The profile starts square to the path with its x axis towards `reference`, and does not twist. */
void sf_sweep(sf_work *work, const sf_profile *profile, const sf_path *given, sf_vec3 reference, sf_body *body);

/* The unit direction in which a path of two stops or more sets out. */
sf_vec3 sf_path_heading(const sf_path *path);

#endif
