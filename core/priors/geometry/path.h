/* Curves, as points that lie on them. */
#ifndef SF_PRIORS_GEOMETRY_PATH_H
#define SF_PRIORS_GEOMETRY_PATH_H

#include "core/priors/geometry/body.h"

/* Steps in a full circle. */
enum { SF_CIRCLE_STEPS = 32 };

typedef enum { SF_BY_LINE, SF_BY_ARC, SF_BY_CURVE } sf_way;

typedef struct {
    sf_vec3 at;
    double parameter;
    sf_way way;     /* from the stop before */
    sf_vec3 center; /* of that arc */
} sf_stop;

typedef SF_WORK_LIST(sf_stop) sf_path;

void sf_path_line_to(sf_work *work, sf_path *path, sf_vec3 point);
/* Adds the ellipse `center` + cos(t) `x` + sin(t) `y`, from t = `start` on, counter-clockwise if `sweep` is positive.
 */
void sf_path_add_conic(sf_work *work, sf_path *path, sf_vec3 center, sf_vec3 x, sf_vec3 y, double start, double sweep);
/* Adds the arc through three points, or their lines if they have none. */
void sf_path_add_arc(sf_work *work, sf_path *path, sf_vec3 start, sf_vec3 through, sf_vec3 end);
/* Adds another path, in either direction. */
void sf_path_append(sf_work *work, sf_path *path, const sf_path *more, bool forward);
/* The parameter of the point that is nearest. */
double sf_path_locate(sf_work *work, const sf_path *path, sf_vec3 point);
/* The stretch between two parameters. On a closed path it passes the seam if `to` is not above `from`. */
sf_path sf_path_between(sf_work *work, const sf_path *path, double from, double to);
bool sf_path_is_closed(const sf_path *path);
/* Rounds each corner of a polyline that has room for it. */
sf_path sf_path_rounded(sf_work *work, const sf_path *path, double radius);
/* Its points, without a last one that repeats the first. */
sf_polygon sf_path_loop(sf_work *work, const sf_path *path);

#endif
