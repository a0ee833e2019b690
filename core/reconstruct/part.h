/* A part is a surface with bounds, as designed or as built. Its geometry follows from the kind of its spine, and from
 * its type's row in the table of shapes. */
#ifndef SF_RECONSTRUCT_PART_H
#define SF_RECONSTRUCT_PART_H

#include "core/index/tree.h"
#include "core/reconstruct/outline.h"
#include "core/shapes/shapes.h"

typedef struct {
    sf_surface surface;
    sf_vec3 zero;      /* a unit vector across the axis */
    double span[2];    /* along a straight tube's axis, in radians from `zero` round a bend's, or along `zero` */
    double breadth[2]; /* of a plane, along axis x zero */
    const sf_outline *outline; /* of a designed plane, within that rectangle; else NULL */
} sf_part;

static inline sf_spine_kind sf_part_spine(const sf_part *part) {
    return sf_shape_ops_of(part->surface.type)->spine;
}

static inline bool sf_part_has_axis(const sf_part *part) {
    return sf_part_spine(part) != SF_SPINE_POINT;
}

static inline bool sf_part_is_straight(const sf_part *part) {
    return sf_part_spine(part) == SF_SPINE_LINE;
}

/* Whether it is a straight tube whose radius changes. */
static inline bool sf_part_tapers(const sf_part *part) {
    return sf_shape_ops_of(part->surface.type)->girth;
}

static inline bool sf_part_is_bend(const sf_part *part) {
    return sf_part_spine(part) == SF_SPINE_CIRCLE;
}

static inline bool sf_part_is_tube(const sf_part *part) {
    return sf_part_is_straight(part) || sf_part_is_bend(part);
}

static inline double sf_part_middle(const sf_part *part) {
    return (part->span[0] + part->span[1]) / 2;
}

/* `zero`, axis x zero, and the axis. */
sf_frame sf_part_frame(const sf_part *part);

/* Not for cuboids. A plane gets no bounds. */
sf_part sf_part_of(const sf_shape *shape);
/* Sets the defining parameters of a shape of the part's type, which is not a plane. */
void sf_part_store(const sf_part *part, sf_shape *shape);
sf_part sf_part_moved(const sf_part *part, const sf_motion *motion);
sf_part sf_part_shifted(const sf_part *part, sf_vec3 shift);
/* Puts the part on a surface that has been refitted, or that lies close by. */
void sf_part_refit(sf_part *part, const sf_surface *surface);
/* Bounds a part to one or more of the `points`. */
void sf_part_bound(sf_part *part, const sf_tree_point *points, const uint32_t *chosen, size_t count);

/* Of a tube, at a place along it. Past an apex the radius is negative. */
sf_girth sf_part_girth(const sf_part *part, double at);
/* The direction is that in which `at` rises. */
sf_section sf_part_section(const sf_part *part, double at);
/* End 0 or 1; the direction leads out of the tube. */
sf_section sf_part_end(const sf_part *part, int end);
/* Where a point lies along a tube, in the unit of its span. */
double sf_part_along(const sf_part *part, sf_vec3 point);

/* A point of the surface, by shares of the bounds from 0 to 1. A plane's may be outside its outline. */
sf_vec3 sf_surface_point(const sf_part *part, double along, double across);
sf_vec3 sf_part_center(const sf_part *part);
/* The nearest point of the spine, taken without its bounds or with them. */
sf_vec3 sf_spine_foot(const sf_part *part, sf_vec3 point);
sf_vec3 sf_spine_nearest(const sf_part *part, sf_vec3 point);
/* The directions in which the spine, near a point, is pinned: 1 to 3 perpendicular unit vectors. Returns how many. */
int sf_spine_normals(const sf_part *part, sf_vec3 point, sf_vec3 normals[3]);
/* A few points that fix the spine. Returns how many. */
int sf_spine_marks(const sf_part *part, sf_vec3 marks[4]);

/* How far a point lies past the bounds, along the surface. */
double sf_part_beyond(const sf_part *part, sf_vec3 point);
/* From a point to the bounded surface. */
double sf_part_distance(const sf_part *part, sf_vec3 point);
sf_vec3 sf_part_normal(const sf_part *part, sf_vec3 point);

/* At the middle; 0 for a plane. */
double sf_part_radius(const sf_part *part);
/* Of a tube's centre line, or a plane's first side. */
double sf_part_length(const sf_part *part);
double sf_part_area(const sf_part *part);
/* The radius of a ball about its centre that holds it. */
double sf_part_reach(const sf_part *part);

/* These compare two parts of one type. */

/* Radians between their axes, 0 to a right angle. */
double sf_parts_angle(const sf_part *a, const sf_part *b);
/* The furthest that the marks of `built` lie from the spine of `design`. */
double sf_parts_offset(const sf_part *design, const sf_part *built);
/* The share of each that lies alongside the other. */
void sf_parts_overlap(const sf_part *a, const sf_part *b, double shares[2]);

#endif
