/* A body is the bounded shapes of one part or element. Its memory is that of the work that builds it. */
#ifndef SF_PRIORS_GEOMETRY_BODY_H
#define SF_PRIORS_GEOMETRY_BODY_H

#include "core/priors/work.h"
#include "core/shapes/shapes.h"
#include "core/shapes/tube.h"

#define SF_TURN (2 * SF_PI)

/* The types of surface that a body can bound, place and compare, each as 1 << its type. */
enum { SF_BODY_SURFACES = 1 << SF_PLANE | 1 << SF_CYLINDER | 1 << SF_SPHERE | 1 << SF_CONE | 1 << SF_TORUS };

/* A motion whose axes may also be scaled, sheared or mirrored. */
typedef sf_motion sf_affine;

typedef struct {
    sf_shape shape;
    double around; /* radians that a tube's wall reaches round its centre line */
    bool gone;     /* until sf_body_sweep_up */
} sf_piece;

typedef SF_WORK_LIST(sf_piece) sf_body;

/* Adds a piece, unless it has no size or is out of range. */
void sf_body_add(sf_work *work, sf_body *body, sf_piece piece);
/* A cylinder, or a cone if the radii differ. */
void sf_body_add_straight(sf_work *work, sf_body *body, sf_vec3 start, sf_vec3 end, double start_radius,
                          double end_radius);
/* The torus whose centre line starts at `start` and turns counter-clockwise about a unit axis through `pivot`. */
void sf_body_add_bend(sf_work *work, sf_body *body, sf_vec3 start, sf_vec3 pivot, sf_vec3 axis, double angle,
                      double radius);
/* The polygon, which is borrowed, gives the normal by its sense. */
void sf_body_add_plane(sf_work *work, sf_body *body, sf_polygon boundary, sf_polygons holes);
/* Adds a mapped copy of each piece of `source`. Round ones that the map would make oval are a problem. */
void sf_body_place(sf_work *work, sf_body *body, const sf_body *source, const sf_affine *map);
/* Removes the pieces that are gone. */
void sf_body_sweep_up(sf_body *body);
size_t sf_body_vertices(const sf_body *body);
/* Copies a body into one block of an arena, to outlive its work. */
sf_status sf_body_keep(const sf_body *body, sf_arena *arena, sf_body *copy);

/* Along the normal that the polygon is counter-clockwise about, and as long as its area. */
sf_vec3 sf_polygon_area(sf_polygon polygon);
void sf_polygon_reverse(sf_polygon polygon);

/* Radians, from 0 to a turn, that take `from` to `to` counter-clockwise about a unit axis. */
double sf_angle_about(sf_vec3 axis, sf_vec3 from, sf_vec3 to);

typedef struct {
    sf_vec3 center;
    double radius;
} sf_ball;

sf_ball sf_ball_around(const sf_shape *shape);

#endif
