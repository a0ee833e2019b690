#include "core/priors/geometry/body.h"

#include <string.h>

/* A map may stretch a circle by this share before it counts as oval. Matrices in files often have four decimals. */
static const double MAX_OVALITY = 0.01;
/* Of a radius. A length or a difference below this is the rounding of doubles. */
static const double ROUNDING = 1e-9;

sf_vec3 sf_polygon_area(sf_polygon polygon) {
    sf_vec3 sum = {0};
    const sf_vec3 *p = polygon.vertices;
    for (size_t i = 2; i < polygon.count; i++) sum = sf_add(sum, sf_cross(sf_sub(p[i - 1], p[0]), sf_sub(p[i], p[0])));
    return sf_scale(sum, 0.5);
}

void sf_polygon_reverse(sf_polygon polygon) {
    for (size_t i = 0; i < polygon.count / 2; i++) {
        sf_vec3 first = polygon.vertices[i];
        polygon.vertices[i] = polygon.vertices[polygon.count - 1 - i];
        polygon.vertices[polygon.count - 1 - i] = first;
    }
}

double sf_angle_about(sf_vec3 axis, sf_vec3 from, sf_vec3 to) {
    double angle = atan2(sf_dot(axis, sf_cross(from, to)), sf_dot(sf_reject(from, axis), to));
    return angle < 0 ? angle + SF_TURN : angle;
}

sf_ball sf_ball_around(const sf_shape *shape) {
    if (shape->type == SF_SPHERE) return (sf_ball){shape->sphere.center, shape->sphere.radius};
    if (shape->type == SF_CUBOID) {
        const double *size = shape->cuboid.size;
        return (sf_ball){shape->cuboid.center, sf_norm((sf_vec3){size[0], size[1], size[2]}) / 2};
    }
    if (shape->type == SF_PLANE) {
        sf_ball ball = {shape->plane.center, 0};
        for (size_t i = 0; i < shape->plane.boundary.count; i++)
            ball.radius = fmax(ball.radius, sf_distance(ball.center, shape->plane.boundary.vertices[i]));
        return ball;
    }
    sf_tube tube = sf_tube_of(shape);
    return (sf_ball){sf_scale(sf_add(tube.end[0], tube.end[1]), 0.5),
                     tube.length / 2 + fmax(tube.radius[0], tube.radius[1])};
}

static bool has_size(const sf_shape *shape) {
    if (!sf_is_tube(shape)) return true;
    sf_tube tube = sf_tube_of(shape);
    double widest = fmax(tube.radius[0], tube.radius[1]);
    return tube.radius[0] >= 0 && tube.radius[1] >= 0 && widest > 0 && tube.length > ROUNDING * widest;
}

static bool is_in_range(const sf_shape *shape, sf_ball ball) {
    if (shape->type == SF_TORUS) ball = (sf_ball){shape->torus.center, shape->torus.major_radius + ball.radius};
    for (size_t i = 0; shape->type == SF_PLANE && i < shape->plane.holes.count; i++)
        for (size_t k = 0; k < shape->plane.holes.items[i].count; k++)
            if (!(sf_norm(shape->plane.holes.items[i].vertices[k]) <= SF_MAX_COORDINATE)) return false;
    return sf_norm(ball.center) + ball.radius <= SF_MAX_COORDINATE;
}

void sf_body_add(sf_work *work, sf_body *body, sf_piece piece) {
    sf_ball ball = sf_ball_around(&piece.shape);
    if (!is_in_range(&piece.shape, ball))
        sf_problem(work, "a coordinate is out of range");
    else if (ball.radius > 0 && has_size(&piece.shape))
        SF_APPEND(work, body, piece);
}

static sf_shape straight(sf_vec3 start, sf_vec3 end, double start_radius, double end_radius) {
    if (fabs(start_radius - end_radius) > ROUNDING * start_radius)
        return (sf_shape){.type = SF_CONE, .cone = {start, end, start_radius, end_radius}};
    return (sf_shape){.type = SF_CYLINDER, .cylinder = {.start = start, .end = end, .radius = start_radius}};
}

void sf_body_add_straight(sf_work *work, sf_body *body, sf_vec3 start, sf_vec3 end, double start_radius,
                          double end_radius) {
    sf_body_add(work, body, (sf_piece){.shape = straight(start, end, start_radius, end_radius), .around = SF_TURN});
}

void sf_body_add_bend(sf_work *work, sf_body *body, sf_vec3 start, sf_vec3 pivot, sf_vec3 axis, double angle,
                      double radius) {
    sf_vec3 arm = sf_reject(sf_sub(start, pivot), axis);
    sf_torus bend = {sf_sub(start, arm), sf_scale(axis, angle < 0 ? -1 : 1),  sf_norm(arm), radius,
                     sf_normalize(arm),  fmin(fabs(angle) / SF_PI * 180, 360)};
    sf_body_add(work, body, (sf_piece){.shape = {.type = SF_TORUS, .torus = bend}, .around = SF_TURN});
}

static void flatten(sf_polygon polygon, const sf_plane *plane) {
    for (size_t i = 0; i < polygon.count; i++) {
        sf_vec3 *vertex = &polygon.vertices[i];
        *vertex = sf_add_scaled(*vertex, plane->normal, sf_dot(sf_sub(plane->center, *vertex), plane->normal));
    }
}

void sf_body_add_plane(sf_work *work, sf_body *body, sf_polygon boundary, sf_polygons holes) {
    sf_vec3 area = sf_polygon_area(boundary), normal = sf_normalize(area), moment = {0};
    const sf_vec3 *p = boundary.vertices;
    if (!(sf_norm(area) > 0)) return;
    for (size_t i = 2; i < boundary.count; i++) {
        sf_vec3 a = sf_sub(p[i - 1], p[0]), b = sf_sub(p[i], p[0]);
        moment = sf_add_scaled(moment, sf_add(a, b), sf_dot(sf_cross(a, b), normal) / 6);
    }
    sf_plane plane = {sf_add_scaled(p[0], moment, 1 / sf_norm(area)), normal, boundary, holes};
    flatten(boundary, &plane);
    for (size_t i = 0; i < holes.count; i++) flatten(holes.items[i], &plane);
    sf_body_add(work, body, (sf_piece){.shape = {.type = SF_PLANE, .plane = plane}});
}

static bool mirrors(const sf_affine *map) {
    const sf_vec3 *axis = map->rotation.axis;
    return sf_dot(sf_cross(axis[0], axis[1]), axis[2]) < 0;
}

static sf_polygon mapped_polygon(sf_work *work, sf_polygon polygon, const sf_affine *map) {
    sf_polygon copy = {sf_take(work, polygon.count, sizeof(sf_vec3)), 0};
    for (; copy.vertices && copy.count < polygon.count; copy.count++)
        copy.vertices[copy.count] = sf_move(map, polygon.vertices[copy.count]);
    if (mirrors(map)) sf_polygon_reverse(copy);
    return copy;
}

static void place_plane(sf_work *work, sf_body *body, const sf_plane *plane, const sf_affine *map) {
    sf_polygons holes = {plane->holes.count ? sf_take(work, plane->holes.count, sizeof(sf_polygon)) : NULL, 0};
    for (; holes.items && holes.count < plane->holes.count; holes.count++)
        holes.items[holes.count] = mapped_polygon(work, plane->holes.items[holes.count], map);
    sf_body_add_plane(work, body, mapped_polygon(work, plane->boundary, map), holes);
}

/* The factor by which a map scales the first `count` axes of a frame; 0 unless it is one factor and all stay square. */
static double even_scale(const sf_affine *map, sf_frame frame, int count) {
    for (int k = 0; k < 3; k++) frame.axis[k] = sf_out_of_frame(&map->rotation, frame.axis[k]);
    double scale = sf_norm(frame.axis[0]);
    for (int k = 0; k < 3; k++) {
        if (k < count && !(fabs(sf_norm(frame.axis[k]) - scale) <= MAX_OVALITY * scale)) return 0;
        if (!(fabs(sf_dot(sf_normalize(frame.axis[k]), sf_normalize(frame.axis[(k + 1) % 3]))) <= MAX_OVALITY))
            return 0;
    }
    return scale;
}

static void place_round(sf_work *work, sf_body *body, sf_piece piece, const sf_affine *map) {
    sf_shape *shape = &piece.shape;
    sf_tube tube = sf_is_tube(shape) ? sf_tube_of(shape) : (sf_tube){0};
    double scale = sf_is_straight(shape) ? even_scale(map, sf_frame_about(tube.outward[1]), 2)
                                         : even_scale(map, SF_NO_MOTION.rotation, 3);
    if (scale == 0) {
        sf_problem(work, "an uneven scale makes a round shape oval");
        return;
    }
    if (shape->type == SF_SPHERE) {
        shape->sphere = (sf_sphere){sf_move(map, shape->sphere.center), scale * shape->sphere.radius};
    } else if (shape->type == SF_TORUS) {
        sf_torus *bend = &shape->torus;
        bend->center = sf_move(map, bend->center);
        bend->axis = sf_scale(sf_normalize(sf_out_of_frame(&map->rotation, bend->axis)), mirrors(map) ? -1 : 1);
        bend->start_direction =
            sf_normalize(sf_reject(sf_out_of_frame(&map->rotation, bend->start_direction), bend->axis));
        bend->major_radius *= scale;
        bend->minor_radius *= scale;
    } else {
        *shape = straight(sf_move(map, tube.end[0]), sf_move(map, tube.end[1]), scale * tube.radius[0],
                          scale * tube.radius[1]);
    }
    sf_body_add(work, body, piece);
}

void sf_body_place(sf_work *work, sf_body *body, const sf_body *source, const sf_affine *map) {
    for (size_t i = 0; i < source->count; i++) {
        if (source->items[i].shape.type == SF_PLANE)
            place_plane(work, body, &source->items[i].shape.plane, map);
        else
            place_round(work, body, source->items[i], map);
    }
}

void sf_body_sweep_up(sf_body *body) {
    size_t kept = 0;
    for (size_t i = 0; i < body->count; i++)
        if (!body->items[i].gone) body->items[kept++] = body->items[i];
    body->count = kept;
}

/* A hole's own record takes no more room than a vertex, and counts as one. */
size_t sf_body_vertices(const sf_body *body) {
    size_t count = 0;
    for (size_t i = 0; i < body->count; i++) {
        if (body->items[i].shape.type != SF_PLANE) continue;
        const sf_plane *plane = &body->items[i].shape.plane;
        count += plane->boundary.count;
        for (size_t k = 0; k < plane->holes.count; k++) count += 1 + plane->holes.items[k].count;
    }
    return count;
}

static void *append(char **block, const void *bytes, size_t size) {
    *block += size;
    return size ? memcpy(*block - size, bytes, size) : NULL;
}

sf_status sf_body_keep(const sf_body *body, sf_arena *arena, sf_body *copy) {
    char *block = sf_arena_alloc(arena, body->count * sizeof(sf_piece) + sf_body_vertices(body) * sizeof(sf_vec3), 1);
    if (!block) return SF_NO_MEMORY;
    *copy = (sf_body){append(&block, body->items, body->count * sizeof(sf_piece)), body->count, body->count};
    for (size_t i = 0; copy->items && i < copy->count; i++) {
        if (copy->items[i].shape.type != SF_PLANE) continue;
        sf_plane *plane = &copy->items[i].shape.plane;
        plane->holes.items = append(&block, plane->holes.items, plane->holes.count * sizeof(sf_polygon));
        plane->boundary.vertices = append(&block, plane->boundary.vertices, plane->boundary.count * sizeof(sf_vec3));
        for (size_t k = 0; plane->holes.items && k < plane->holes.count; k++) {
            sf_polygon *hole = &plane->holes.items[k];
            hole->vertices = append(&block, hole->vertices, hole->count * sizeof(sf_vec3));
        }
    }
    return SF_OK;
}
