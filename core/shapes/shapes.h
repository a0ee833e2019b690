/* The table of shape types. A type is one file, which defines its row. */
#ifndef SF_SHAPES_SHAPES_H
#define SF_SHAPES_SHAPES_H

#include "core/shapes/mesh.h"
#include "core/shapes/surface.h"

/* How much of an axis is known, or needed. */
typedef enum { SF_AXIS_NONE, SF_AXIS_DIRECTION, SF_AXIS_LINE } sf_axis_kind;

typedef struct {
    sf_axis_kind kind;
    sf_vec3 origin, direction;
} sf_axis;

/* Radians: the standard deviations of a surface's normals at its points. */
typedef struct {
    double around, across; /* the axis, and the profile */
    double overall;
} sf_turns;

/* Radians, likewise: a window of some 55 degrees. A smaller one on a sphere, cone or torus fits almost any smooth
 * casting, however many points it has, and implies a large shape that is not there. */
#define SF_LEAST_WINDOW 0.27

/* The points that a shape is bounded to. */
typedef struct {
    const float *x, *y, *z;
    size_t count; /* at least 1 */
    double gap;   /* the widest empty space that their sampling explains */
} sf_support;

/* What a change of a surface's size leaves in place. About a line or a circle the surface is a tube. */
typedef enum {
    SF_SPINE_PLANE,  /* the surface itself */
    SF_SPINE_POINT,  /* the origin, at the distance size[0] */
    SF_SPINE_LINE,   /* the axis */
    SF_SPINE_CIRCLE, /* of radius size[1] about the axis, at the distance size[0] */
} sf_spine_kind;

/* A tube's cross-section. */
typedef struct {
    sf_vec3 center, direction;
    double radius;
} sf_section;

/* A straight tube's radius at some height, and its growth there for each unit of height. */
typedef struct {
    double radius, slope;
} sf_girth;

/* The part of its spine that a tube takes: heights along a line, or radians round a circle from `zero`. */
typedef struct {
    double span[2];
    sf_vec3 zero;
} sf_course;

typedef struct {
    const char *name;
    const sf_field *fields;
    /* As sf_shape_flaw; NULL for a type whose fields cannot disagree. */
    const char *(*flaw)(const sf_shape *shape);
    /* The closed solid that it bounds, or a plane's sheet. False if the arena runs out. */
    bool (*tessellate)(sf_arena *arena, const sf_shape *shape, sf_mesh *mesh);
    /* Only for a type that is not one surface. */
    double (*distance)(const sf_shape *shape, sf_vec3 point);

    /* The rest is only for surfaces. */
    unsigned parameters; /* 1 << each that changes it */
    sf_axis_kind axis;   /* what its own axis fixes, which is also what `guess` needs */
    int sample_size;     /* the fewest points for `guess` */
    double (*offset)(const double size[2], double rho, double h);
    /* Fills a view from `distance` on. */
    void (*profile)(const double size[2], sf_view *view);
    /* A linear fit about a given axis; false if it is degenerate. */
    bool (*guess)(const sf_block *points, const sf_axis *axis, sf_surface *surface);
    bool (*is_valid)(const double size[2]);
    double price; /* in parameters: its own, and more where it is rare in made things */
    /* Radians: the least of the turns that set it apart from simpler types. */
    double (*distinctness)(const double size[2], sf_turns turns);
    /* Whether `count` points of a scan turn too little to prove the type. The plane, as the simplest, has none. */
    bool (*is_shallow)(sf_turns turns, size_t count);
    /* Only for a type that reports the standard error of its radius: sets that, and what follows from it. */
    void (*gauge)(const sf_surface *surface, double radius_sigma, sf_unit units, sf_shape *shape);
    /* Sets a shape's parameters. */
    sf_status (*bound)(const sf_surface *surface, const sf_support *support, sf_shape *shape);
    sf_surface (*surface)(const sf_shape *shape);

    sf_spine_kind spine;
    /* Only for a tube about a line, and then only if its radius is not size[0] throughout. */
    sf_girth (*girth)(const double size[2], double h);
    /* Only if it matters which way the axis points: changes the sizes to suit the opposite one. */
    void (*reverse)(double size[2]);
    /* Only for a tube: where a shape lies on its `surface`. */
    sf_course (*course)(const sf_shape *shape);
    /* For all but the plane: sets the parameters that define a shape. A tube's `ends` are `span` apart. */
    void (*store)(const sf_surface *surface, const sf_section ends[2], double span, sf_shape *shape);
} sf_shape_ops;

extern const sf_shape_ops sf_plane_ops, sf_cylinder_ops, sf_sphere_ops, sf_cone_ops, sf_torus_ops, sf_cuboid_ops;

/* The types below this are surfaces, in order of their number of parameters but for the commoner cylinder. */
enum { SF_SURFACE_TYPES = SF_CUBOID };

extern const sf_shape_ops *const sf_shape_table[SF_SHAPE_TYPES];

static inline const sf_shape_ops *sf_shape_ops_of(sf_shape_type type) {
    return sf_shape_table[type];
}

/* A set of types holds each as 1 << its type; the empty set stands for all. */
static inline bool sf_is_among(unsigned types, sf_shape_type type) {
    return types == 0 || types >> type & 1;
}

/* What is wrong with a shape whose fields are each well formed, starting with the field's name; or NULL. */
const char *sf_shape_flaw(const sf_shape *shape);

/* Moves a shape. */
void sf_shape_translate(sf_shape *shape, sf_vec3 shift);
void sf_shape_move(sf_shape *shape, const sf_motion *motion);
/* Multiplies every coordinate and length by a positive factor. */
void sf_shape_scale(sf_shape *shape, double factor);
/* Makes a copy that owns its texts and polygons. Release it even after a failure. */
sf_status sf_shape_copy(const sf_shape *shape, sf_shape *copy);
/* Frees what a shape points to. */
void sf_shape_release(sf_shape *shape);

#endif
