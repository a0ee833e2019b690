#include "core/priors/geometry/tidy.h"

#include "core/priors/geometry/overlaps.h"

/* Places and radii within this share of the radius are the same. Surfaces fitted to splines differ by up to half. */
static const double SAME = 0.01;
/* Radians. A wall that reaches this far round hides what is inside it. */
static const double CLOSED = 0.8 * SF_TURN;
/* The cosine of 8 degrees. It keeps a short tube, whose ends are both near any line through it, from lying across. */
static const double PARALLEL = 0.99;
/* The cosine of 60 degrees. A steeper tube is a hole in a wall, and a steeper plane no end of a pipe. */
static const double STEEP = 0.5;

typedef struct {
    double low, high;
} interval;

typedef struct {
    uint32_t piece;
    interval along;
} cover;

typedef struct {
    sf_work *work;
    sf_body *body;
    bool changed;
    SF_WORK_LIST(cover) covers;
} tidying;

static void each_near_pair(tidying *state, bool with_planes, sf_pair_visitor visit, void *context) {
    const sf_body *body = state->body;
    sf_ball *balls = body->count > 1 ? sf_take(state->work, body->count, sizeof *balls) : NULL;
    for (size_t i = 0; balls && i < body->count; i++) {
        balls[i] = sf_ball_around(&body->items[i].shape);
        if (body->items[i].shape.type == SF_PLANE && !with_planes) balls[i].radius = -1;
    }
    if (balls) sf_overlapping_pairs(state->work, balls, body->count, visit, context);
}

static double widest(const sf_tube *tube) {
    return fmax(tube->radius[0], tube->radius[1]);
}

static double height_on(const sf_tube *tube, sf_vec3 point) {
    return sf_dot(sf_sub(point, tube->end[0]), tube->outward[1]);
}

static double radius_at(const sf_tube *tube, double height) {
    return tube->radius[0] + (tube->radius[1] - tube->radius[0]) * height / tube->length;
}

static bool holds_axis_of(const sf_tube *a, const sf_tube *b, double slack) {
    for (int k = 0; k < 2; k++)
        if (sf_norm(sf_reject(sf_sub(b->end[k], a->end[0]), a->outward[1])) > slack) return false;
    return fabs(sf_dot(a->outward[1], b->outward[1])) > PARALLEL;
}

/* Where `other` lies along the centre line of `base`, as lengths from its start; false unless they share that line. */
static bool runs_along(const sf_shape *base, const sf_shape *other, double slack, interval *along) {
    sf_tube a = sf_tube_of(base), b = sf_tube_of(other);
    if (sf_is_straight(base) && sf_is_straight(other)) {
        double first = height_on(&a, b.end[0]), last = height_on(&a, b.end[1]);
        *along = (interval){fmin(first, last), fmax(first, last)};
        return a.length > b.length ? holds_axis_of(&a, &b, slack) : holds_axis_of(&b, &a, slack);
    }
    if (base->type != SF_TORUS || other->type != SF_TORUS) return false;
    const sf_torus *bend = &base->torus;
    double major = bend->major_radius, turn = SF_TURN * major, facing = sf_dot(bend->axis, other->torus.axis);
    if (sf_distance(bend->center, other->torus.center) > 3 * slack ||
        fabs(major - other->torus.major_radius) > 3 * slack ||
        sf_norm(sf_cross(bend->axis, other->torus.axis)) * major > 3 * slack)
        return false;
    double low = major * sf_angle_about(bend->axis, bend->start_direction, sf_sub(b.end[facing < 0], bend->center));
    double length = b.length * major / other->torus.major_radius;
    /* Of its two places on the unrolled circle, the one that shares more with the base. */
    if (fmin(low + length - turn, a.length) > fmin(low + length, a.length) - low) low -= turn;
    *along = (interval){low, low + length};
    return true;
}

static void set_extent(sf_shape *shape, interval along) {
    sf_tube tube = sf_tube_of(shape);
    sf_vec3 start = sf_add_scaled(tube.end[0], tube.outward[1], along.low);
    sf_vec3 end = sf_add_scaled(tube.end[0], tube.outward[1], along.high);
    if (shape->type == SF_CYLINDER) {
        shape->cylinder.start = start, shape->cylinder.end = end;
    } else if (shape->type == SF_CONE) {
        shape->cone =
            (sf_cone){start, end, fmax(radius_at(&tube, along.low), 0), fmax(radius_at(&tube, along.high), 0)};
    } else {
        sf_torus *bend = &shape->torus;
        bend->start_direction = sf_rotate(bend->start_direction, sf_scale(bend->axis, along.low / bend->major_radius));
        bend->sweep_deg = fmin((along.high - along.low) / bend->major_radius / SF_PI * 180, 360);
    }
}

static bool same_wall(const sf_shape *a, const sf_shape *b, double slack) {
    sf_tube first = sf_tube_of(a), second = sf_tube_of(b);
    for (int k = 0; k < 2; k++) {
        double radius = a->type == SF_CONE ? radius_at(&first, height_on(&first, second.end[k])) : first.radius[0];
        if (fabs(radius - second.radius[k]) > slack) return false;
    }
    return true;
}

static bool absorb(sf_piece *a, const sf_piece *b) {
    if (a->shape.type == SF_SPHERE) {
        const sf_sphere *ball = &a->shape.sphere, *other = &b->shape.sphere;
        return sf_distance(ball->center, other->center) + fabs(ball->radius - other->radius) <= SAME * ball->radius;
    }
    sf_tube tube = sf_tube_of(&a->shape);
    double slack = SAME * widest(&tube);
    interval along;
    if (!same_wall(&a->shape, &b->shape, slack) || !runs_along(&a->shape, &b->shape, slack, &along)) return false;
    if (along.low > tube.length + slack || along.high < -slack) return false;
    interval both = {fmin(along.low, 0), fmax(along.high, tube.length)};
    a->around =
        fmin((a->around * tube.length + b->around * (along.high - along.low)) / (both.high - both.low), SF_TURN);
    set_extent(&a->shape, both);
    return true;
}

/* The larger piece keeps its surface. */
static void merge_pair(void *context, size_t first, size_t second) {
    tidying *state = context;
    sf_piece *a = &state->body->items[first], *b = &state->body->items[second];
    if (a->gone || b->gone || a->shape.type != b->shape.type || !sf_spend(state->work, 100)) return;
    bool swap = sf_ball_around(&a->shape).radius * a->around < sf_ball_around(&b->shape).radius * b->around;
    if (absorb(swap ? b : a, swap ? a : b)) (swap ? a : b)->gone = state->changed = true;
}

void sf_body_merge(sf_work *work, sf_body *body) {
    for (tidying state = {.work = work, .body = body, .changed = true}; state.changed;) {
        state.changed = false;
        each_near_pair(&state, false, merge_pair, &state);
        sf_body_sweep_up(body);
    }
}

/* The stretch of `inner` that `outer` hides. A wide, shallow ring hides nothing: a hub shows inside its rim. */
static bool hides(const sf_piece *outer, const sf_piece *inner, interval *along) {
    if (outer->around < CLOSED || !sf_is_tube(&outer->shape) || !sf_is_tube(&inner->shape)) return false;
    sf_tube wall = sf_tube_of(&outer->shape), core = sf_tube_of(&inner->shape);
    double slack = SAME * widest(&wall), gaps[2] = {wall.radius[0] - core.radius[0], wall.radius[0] - core.radius[0]};
    if (!runs_along(&inner->shape, &outer->shape, 3 * slack, along)) return false;
    *along = (interval){fmax(along->low, 0), fmin(along->high, core.length)};
    for (int k = 0; k < 2 && sf_is_straight(&inner->shape); k++) {
        double height = k ? along->high : along->low;
        sf_vec3 point = sf_add_scaled(core.end[0], core.outward[1], height);
        gaps[k] = radius_at(&wall, height_on(&wall, point)) - radius_at(&core, height);
    }
    double least = fmin(gaps[0], gaps[1]), most = fmax(gaps[0], gaps[1]);
    return along->high - along->low > slack && least > -slack && most > slack / 10 && most + least > 0 &&
           (least < wall.length || least < widest(&core) / 2);
}

bool sf_tube_encloses(const sf_piece *outer, const sf_piece *inner) {
    interval along;
    return hides(outer, inner, &along);
}

/* Whether a thin cylinder lies wholly within the outline of a thick one, as a hole drilled through its wall does. */
static bool is_drilled(const sf_piece *outer, const sf_piece *inner) {
    if (outer->around < CLOSED || outer->shape.type != SF_CYLINDER || inner->shape.type != SF_CYLINDER) return false;
    sf_tube wall = sf_tube_of(&outer->shape), hole = sf_tube_of(&inner->shape);
    for (int k = 0; k < 2; k++) {
        double height = height_on(&wall, hole.end[k]);
        double reach = sf_norm(sf_reject(sf_sub(hole.end[k], wall.end[0]), wall.outward[1]));
        if (height < hole.radius[k] || height > wall.length - hole.radius[k] || reach > (1 + SAME) * wall.radius[0])
            return false;
    }
    return hole.radius[0] < wall.radius[0] && fabs(sf_dot(wall.outward[1], hole.outward[1])) < STEEP;
}

static void note_covers(void *context, size_t a, size_t b) {
    tidying *state = context;
    sf_piece *pieces = state->body->items;
    interval along;
    if (!sf_spend(state->work, 200)) return;
    pieces[a].gone |= is_drilled(&pieces[b], &pieces[a]);
    pieces[b].gone |= is_drilled(&pieces[a], &pieces[b]);
    if (hides(&pieces[a], &pieces[b], &along))
        SF_APPEND(state->work, &state->covers, (cover){(uint32_t)b, along});
    else if (hides(&pieces[b], &pieces[a], &along))
        SF_APPEND(state->work, &state->covers, (cover){(uint32_t)a, along});
}

/* A bore overshoots its pipe at a mitre or a tee, so a stub of under half a radius goes too. */
static void trim(tidying *state, const sf_ranked *covers, size_t count) {
    sf_piece *piece = &state->body->items[state->covers.items[covers[0].index].piece];
    sf_tube tube = sf_tube_of(&piece->shape);
    double stub = widest(&tube) / 2;
    interval shown = {0, tube.length};
    for (bool moved = true; moved && sf_spend(state->work, 5 * count);) {
        moved = false;
        for (size_t i = 0; i < count; i++) {
            interval along = state->covers.items[covers[i].index].along;
            if (along.low <= shown.low + stub && along.high > shown.low) shown.low = along.high, moved = true;
            if (along.high >= shown.high - stub && along.low < shown.high) shown.high = along.low, moved = true;
        }
    }
    piece->gone |= shown.high - shown.low < fmin(stub, tube.length / 2);
    if (!piece->gone) set_extent(&piece->shape, shown);
}

void sf_body_hollow(sf_work *work, sf_body *body) {
    tidying state = {.work = work, .body = body};
    sf_work_ranking by_piece = {0};
    each_near_pair(&state, false, note_covers, &state);
    for (uint32_t i = 0; i < state.covers.count; i++)
        SF_APPEND(work, &by_piece, (sf_ranked){state.covers.items[i].piece, i});
    sf_rank(work, &by_piece);
    for (size_t first = 0, end = 0; first < by_piece.count; first = end) {
        end = sf_rank_find(&by_piece, by_piece.items[first].key + 1);
        trim(&state, by_piece.items + first, end - first);
    }
    sf_body_sweep_up(body);
}

/* The tubes that end at a plane, and have all of it within their rim. */
typedef struct {
    int sides;      /* 1 for one behind it, 2 for one in front, 3 for both */
    bool on_a_pipe; /* one is longer than a flange */
} capping;

typedef struct {
    tidying tidy;
    capping *caps;
} uncapping;

static void note_cap(void *context, size_t a, size_t b) {
    uncapping *state = context;
    const sf_piece *pieces = state->tidy.body->items;
    size_t flat = pieces[a].shape.type == SF_PLANE ? a : b, round = a + b - flat;
    if (pieces[flat].shape.type != SF_PLANE || !sf_is_tube(&pieces[round].shape) || pieces[round].around < CLOSED)
        return;
    const sf_plane *plane = &pieces[flat].shape.plane;
    sf_tube tube = sf_tube_of(&pieces[round].shape);
    for (int k = 0; k < 2; k++) {
        /* A mitre at 45 degrees reaches 1.41 radii from its middle, which lies one radius short of the tube's end. */
        double facing = sf_dot(plane->normal, tube.outward[k]), slack = 5 * SAME * widest(&tube);
        double short_by = sf_dot(sf_sub(tube.end[k], plane->center), plane->normal) / facing;
        double lean = sqrt(fmax(1 - facing * facing, 0)) / fabs(facing);
        bool inside = fabs(facing) > STEEP && fabs(short_by) <= tube.radius[k] * lean + fmin(slack, tube.length / 4) &&
                      sf_spend(state->tidy.work, 10 * plane->boundary.count);
        for (size_t i = 0; inside && i < plane->boundary.count; i++)
            inside = sf_norm(sf_reject(sf_sub(plane->boundary.vertices[i], tube.end[k]), tube.outward[k])) <=
                     tube.radius[k] + slack;
        if (!inside) continue;
        state->caps[flat].sides |= facing > 0 ? 1 : 2;
        state->caps[flat].on_a_pipe |= tube.length > tube.radius[k] / 2;
    }
}

static double area_of(const sf_piece *piece) {
    if (sf_is_tube(&piece->shape)) {
        sf_tube tube = sf_tube_of(&piece->shape);
        return tube.length * piece->around * (tube.radius[0] + tube.radius[1]) / 2;
    }
    if (piece->shape.type != SF_PLANE) return 0;
    const sf_plane *plane = &piece->shape.plane;
    double area = sf_norm(sf_polygon_area(plane->boundary));
    for (size_t i = 0; i < plane->holes.count; i++) area -= sf_norm(sf_polygon_area(plane->holes.items[i]));
    return area;
}

void sf_body_uncap(sf_work *work, sf_body *body, sf_element_kind kind) {
    static const double SLIGHT = 0.1; /* of the tubes' area */
    uncapping state = {{.work = work, .body = body}, sf_take(work, body->count, sizeof(capping))};
    if (!state.caps) return;
    each_near_pair(&state.tidy, true, note_cap, &state);
    size_t tubes = 0, caps = 0;
    double tube_area = 0;
    for (size_t i = 0; i < body->count; i++) {
        caps += state.caps[i].sides != 0;
        if (sf_is_tube(&body->items[i].shape)) tubes++, tube_area += area_of(&body->items[i]);
    }
    bool lone_tube = tubes == 1 && caps + 1 == body->count;
    for (size_t i = 0; i < body->count; i++) {
        capping cap = state.caps[i];
        bool of_pipe = kind == SF_PIPEWORK ? cap.on_a_pipe || lone_tube : cap.on_a_pipe && lone_tube;
        body->items[i].gone = cap.sides == 3 || (cap.sides && kind != SF_RIGID &&
                                                 (of_pipe || area_of(&body->items[i]) < SLIGHT * tube_area));
    }
    sf_body_sweep_up(body);
}

void sf_body_make_cuboid(sf_body *body) {
    enum { FACES = 6, CORNERS = 4 };
    if (body->count != FACES) return;
    sf_cuboid box = {0};
    for (size_t i = 0; i < FACES; i++) {
        const sf_shape *face = &body->items[i].shape;
        if (face->type != SF_PLANE || face->plane.boundary.count != CORNERS || face->plane.holes.count) return;
        box.center = sf_add_scaled(box.center, face->plane.center, 1.0 / FACES);
    }
    const sf_plane *first = &body->items[0].shape.plane;
    sf_vec3 edge = sf_normalize(sf_sub(first->boundary.vertices[1], first->boundary.vertices[0]));
    box.rotation = (sf_frame){{edge, sf_cross(first->normal, edge), first->normal}};
    sf_vec3 half = sf_into_frame(&box.rotation, sf_sub(first->boundary.vertices[0], box.center));
    half = (sf_vec3){fabs(half.x), fabs(half.y), fabs(half.z)};
    double slack = SAME * fmin(half.x, fmin(half.y, half.z));
    for (size_t i = 0; i < (size_t)FACES * CORNERS; i++) {
        sf_vec3 corner = body->items[i / CORNERS].shape.plane.boundary.vertices[i % CORNERS];
        sf_vec3 q = sf_into_frame(&box.rotation, sf_sub(corner, box.center));
        if (!(sf_distance((sf_vec3){fabs(q.x), fabs(q.y), fabs(q.z)}, half) < slack)) return;
    }
    box.size[0] = 2 * half.x, box.size[1] = 2 * half.y, box.size[2] = 2 * half.z;
    box.volume = box.size[0] * box.size[1] * box.size[2];
    body->items[0] = (sf_piece){.shape = {.type = SF_CUBOID, .cuboid = box}};
    body->count = 1;
}
