#include "core/priors/geometry/cut.h"

/* Distances below this share of a body's size are nothing: an opening that is flush with its wall goes through. */
static const double FLUSH = 1e-5;
/* A body counts as convex if this share of its planes' area is on its hull, as a wall's is after a few openings. */
static const double MOSTLY = 0.75;

enum { ROUND_SIDES = 24 };

static double height_over(const sf_half_space *half, sf_vec3 point) {
    return sf_dot(sf_sub(point, half->point), half->normal);
}

static sf_ball ball_of(const sf_body *body) {
    sf_ball all = body->count ? sf_ball_around(&body->items[0].shape) : (sf_ball){0};
    for (size_t i = 1; i < body->count; i++) {
        sf_ball ball = sf_ball_around(&body->items[i].shape);
        all.radius = fmax(all.radius, sf_distance(all.center, ball.center) + ball.radius);
    }
    return all;
}

/* 1 if the body's corners lie behind the plane, -1 if in front, and 0 if on both sides. */
static int side_of_body(sf_work *work, const sf_body *body, const sf_half_space *half, double slack) {
    bool behind = false, in_front = false;
    for (size_t i = 0; i < body->count && !(behind && in_front); i++) {
        if (body->items[i].shape.type != SF_PLANE) continue;
        sf_polygon outline = body->items[i].shape.plane.boundary;
        if (!sf_spend(work, 3 * outline.count)) return 0;
        for (size_t k = 0; k < outline.count; k++) {
            behind |= height_over(half, outline.vertices[k]) < -slack;
            in_front |= height_over(half, outline.vertices[k]) > slack;
        }
    }
    return behind - in_front;
}

/* The faces of a body that have all of it behind them. Returns the share of its planes' area that they make up. */
static double convex_of(sf_work *work, const sf_body *body, sf_convex *hull) {
    double slack = FLUSH * ball_of(body).radius, on_hull = 0, all = 0;
    for (size_t i = 0; i < body->count; i++) {
        const sf_shape *shape = &body->items[i].shape;
        if (shape->type == SF_PLANE) {
            sf_half_space half = {shape->plane.center, shape->plane.normal, false};
            int side = side_of_body(work, body, &half, slack);
            double area = sf_norm(sf_polygon_area(shape->plane.boundary));
            all += area, on_hull += side ? area : 0;
            if (side) SF_APPEND(work, hull, (sf_half_space){half.point, sf_scale(half.normal, side), false});
        }
        if (shape->type != SF_CYLINDER) continue;
        sf_frame frame = sf_frame_about(sf_tube_of(shape).outward[1]);
        for (int k = 0; k < ROUND_SIDES; k++) {
            sf_vec3 out = sf_rotate(frame.axis[0], sf_scale(frame.axis[2], SF_TURN * k / ROUND_SIDES));
            sf_half_space half = {sf_add_scaled(shape->cylinder.start, out, shape->cylinder.radius), out, true};
            if (side_of_body(work, body, &half, slack) > 0) SF_APPEND(work, hull, half);
        }
    }
    return all > 0 ? on_hull / all : 0;
}

/* The part of a polygon that is no more than `level` above a plane (Sutherland and Hodgman). */
static sf_polygon clip(sf_work *work, sf_polygon polygon, const sf_half_space *half, double level) {
    sf_points kept = {0};
    for (size_t i = 0; i < polygon.count && sf_spend(work, 10); i++) {
        sf_vec3 a = polygon.vertices[i], b = polygon.vertices[(i + 1) % polygon.count];
        double over_a = height_over(half, a) - level, over_b = height_over(half, b) - level;
        if (over_a <= 0) SF_APPEND(work, &kept, a);
        if (over_a * over_b < 0) SF_APPEND(work, &kept, sf_add_scaled(a, sf_sub(b, a), over_a / (over_a - over_b)));
    }
    return (sf_polygon){kept.items, kept.count};
}

static bool crosses(sf_polygon polygon, const sf_half_space *half, double level) {
    for (size_t i = 0; i < polygon.count; i++)
        if (height_over(half, polygon.vertices[i]) > level) return true;
    return false;
}

/* A plane that the polygon only touches, within the slack, leaves it whole. */
static sf_polygon clip_to(sf_work *work, sf_polygon polygon, const sf_convex *convex, double slack) {
    for (size_t i = 0; i < convex->count && sf_spend(work, 3 * polygon.count); i++)
        if (crosses(polygon, &convex->items[i], slack)) polygon = clip(work, polygon, &convex->items[i], 0);
    return polygon;
}

static double area_of(sf_polygon polygon) {
    return sf_norm(sf_polygon_area(polygon));
}

static void keep_in_front(sf_work *work, const sf_plane *plane, sf_half_space half, double slack, sf_body *out) {
    SF_WORK_LIST(sf_polygon) holes = {0};
    half.normal = sf_scale(half.normal, -1);
    for (size_t i = 0; i < plane->holes.count; i++) {
        sf_polygon hole = clip(work, plane->holes.items[i], &half, -slack);
        if (area_of(hole) > 0) SF_APPEND(work, &holes, hole);
    }
    sf_body_add_plane(work, out, clip(work, plane->boundary, &half, 0), (sf_polygons){holes.items, holes.count});
}

/* A notch, as for a door, becomes a hole that stops just short of the outline, so that no two loops touch. */
static void punch(sf_work *work, sf_plane plane, sf_polygon lost, double slack, sf_body *out) {
    SF_WORK_LIST(sf_polygon) holes = {0};
    sf_points hole = {0};
    sf_vec3 middle = {0};
    for (size_t i = 0; i < plane.holes.count; i++) SF_APPEND(work, &holes, plane.holes.items[i]);
    for (size_t i = 0; i < lost.count; i++) middle = sf_add_scaled(middle, lost.vertices[i], 1 / (double)lost.count);
    for (size_t i = lost.count; i-- > 0;)
        SF_APPEND(work, &hole, sf_add_scaled(lost.vertices[i], sf_normalize(sf_sub(middle, lost.vertices[i])), slack));
    SF_APPEND(work, &holes, (sf_polygon){hole.items, hole.count});
    sf_body_add_plane(work, out, plane.boundary, (sf_polygons){holes.items, holes.count});
}

/* These two add what is left of a piece to `out`, or return false if it is untouched. */

static bool cut_plane(sf_work *work, const sf_plane *plane, const sf_convex *tool, double slack, sf_body *out) {
    for (size_t i = 0; i < tool->count; i++) {
        sf_half_space outside = {tool->items[i].point, sf_scale(tool->items[i].normal, -1), false};
        if (!crosses(plane->boundary, &outside, -slack)) return false;
    }
    sf_polygon lost = clip_to(work, plane->boundary, tool, slack);
    double area = area_of(lost), whole = area_of(plane->boundary), nothing = 4 * slack * sqrt(whole);
    /* A tool that only touches the face from outside takes nothing. */
    for (size_t i = 0; i < tool->count; i++)
        if (sf_dot(tool->items[i].normal, plane->normal) < FLUSH - 1 &&
            fabs(height_over(&tool->items[i], plane->center)) < slack)
            area = 0;
    if (area <= nothing) return false;
    if (area >= whole - nothing) return true;
    for (size_t i = 0; i < tool->count; i++) {
        if (area_of(clip(work, plane->boundary, &tool->items[i], 0)) > area + nothing) continue;
        keep_in_front(work, plane, tool->items[i], slack, out);
        return true;
    }
    punch(work, *plane, lost, slack, out);
    return true;
}

/* A straight tube loses the stretch where all of its cross-section is in the tool, so a bore takes nothing. */
static bool cut_straight(sf_work *work, const sf_piece *piece, const sf_convex *tool, double slack, sf_body *out) {
    sf_tube tube = sf_tube_of(&piece->shape);
    double low = 0, high = tube.length, taper = (tube.radius[1] - tube.radius[0]) / tube.length;
    for (size_t i = 0; i < tool->count; i++) {
        const sf_half_space *half = &tool->items[i];
        double rise = sf_dot(half->normal, tube.outward[1]), lean = sf_norm(sf_cross(half->normal, tube.outward[1]));
        double over = height_over(half, tube.end[0]) + lean * tube.radius[0];
        rise += lean * taper;
        if (fabs(rise) < FLUSH && over > slack) high = -1;
        if (rise >= FLUSH) high = fmin(high, -over / rise);
        if (rise <= -FLUSH) low = fmax(low, -over / rise);
    }
    if (high - low <= slack) return false;
    if (low > slack)
        sf_body_add_straight(work, out, tube.end[0], sf_add_scaled(tube.end[0], tube.outward[1], low), tube.radius[0],
                             tube.radius[0] + taper * low);
    if (high < tube.length - slack)
        sf_body_add_straight(work, out, sf_add_scaled(tube.end[0], tube.outward[1], high), tube.end[1],
                             tube.radius[0] + taper * high, tube.radius[1]);
    return true;
}

/* The faces that a tool lays bare: its own, as far as they lie inside the body. */
static void add_reveals(sf_work *work, const sf_convex *hull, const sf_convex *tool, sf_ball ball, sf_body *out) {
    double slack = FLUSH * ball.radius;
    for (const sf_half_space *half = tool->items; half && half < tool->items + tool->count; half++) {
        sf_frame frame = sf_frame_about(sf_scale(half->normal, -1));
        sf_vec3 middle = sf_add_scaled(ball.center, half->normal, -height_over(half, ball.center)), square[4];
        for (int k = 0; k < 4; k++)
            square[k] = sf_add_scaled(middle, frame.axis[k % 2], (k < 2 ? 2 : -2) * ball.radius);
        bool flush = half->curved;
        for (size_t i = 0; i < hull->count; i++)
            flush |= sf_norm(sf_cross(hull->items[i].normal, half->normal)) < FLUSH &&
                     fabs(height_over(&hull->items[i], half->point)) < slack;
        if (flush || !sf_spend(work, 10 * hull->count)) continue;
        sf_polygon face = clip_to(work, clip_to(work, (sf_polygon){square, 4}, tool, slack), hull, slack);
        if (face.vertices != square && area_of(face) > slack * ball.radius)
            sf_body_add_plane(work, out, face, (sf_polygons){0});
    }
}

void sf_body_cut(sf_work *work, sf_body *body, const sf_convex *tool) {
    if (!sf_spend(work, (10 + tool->count) * (sf_body_vertices(body) + body->count))) return;
    sf_ball ball = ball_of(body);
    sf_body out = {0};
    sf_convex hull = {0};
    for (size_t i = 0; i < body->count; i++) {
        sf_piece *piece = &body->items[i];
        if (piece->shape.type == SF_PLANE)
            piece->gone = cut_plane(work, &piece->shape.plane, tool, FLUSH * ball.radius, &out);
        else if (sf_is_straight(&piece->shape) && piece->around > SF_PI)
            piece->gone = cut_straight(work, piece, tool, FLUSH * ball.radius, &out);
    }
    if (convex_of(work, body, &hull) > MOSTLY && hull.count > 3) add_reveals(work, &hull, tool, ball, &out);
    sf_body_sweep_up(body);
    for (size_t i = 0; i < out.count; i++) SF_APPEND(work, body, out.items[i]);
}

void sf_body_subtract(sf_work *work, sf_body *body, const sf_body *tool) {
    sf_convex convex = {0};
    if (convex_of(work, tool, &convex) > 1 - FLUSH && convex.count > 3)
        sf_body_cut(work, body, &convex);
    else
        sf_problem(work, "an opening or cut that is not convex was left uncut");
}
