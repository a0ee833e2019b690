#include "core/shapes/tube.h"

#include "core/base/vec.h"

static sf_cone as_cone(const sf_shape *straight) {
    const sf_cylinder *pipe = &straight->cylinder;
    return straight->type == SF_CONE ? straight->cone : (sf_cone){pipe->start, pipe->end, pipe->radius, pipe->radius};
}

sf_tube sf_tube_of(const sf_shape *shape) {
    if (shape->type == SF_TORUS) {
        const sf_torus *bend = &shape->torus;
        double sweep = bend->sweep_deg / 180 * SF_PI;
        sf_vec3 first = bend->start_direction, last = sf_rotate(first, sf_scale(bend->axis, sweep));
        return (sf_tube){{sf_add_scaled(bend->center, first, bend->major_radius),
                          sf_add_scaled(bend->center, last, bend->major_radius)},
                         {sf_cross(first, bend->axis), sf_cross(bend->axis, last)},
                         {bend->minor_radius, bend->minor_radius},
                         sweep * bend->major_radius};
    }
    sf_cone cone = as_cone(shape);
    sf_vec3 axis = sf_normalize(sf_sub(cone.end, cone.start));
    return (sf_tube){{cone.start, cone.end},
                     {sf_scale(axis, -1), axis},
                     {cone.start_radius, cone.end_radius},
                     sf_distance(cone.start, cone.end)};
}

sf_ring sf_tube_end(const sf_shape *tube, int end) {
    if (tube->type == SF_TORUS) return sf_torus_ring(&tube->torus, end * tube->torus.sweep_deg / 180 * SF_PI);
    sf_cone cone = as_cone(tube);
    return sf_cone_ring(&cone, end);
}

sf_vec3 sf_tube_foot(const sf_shape *tube, sf_vec3 point) {
    if (tube->type == SF_TORUS) {
        const sf_torus *bend = &tube->torus;
        sf_vec3 out = sf_normalize(sf_reject(sf_sub(point, bend->center), bend->axis));
        return sf_add_scaled(bend->center, out, bend->major_radius);
    }
    sf_ring start = sf_tube_end(tube, 0);
    return sf_sub(point, sf_reject(sf_sub(point, start.center), start.frame.axis[2]));
}
