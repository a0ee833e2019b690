/* Connections between shapes: wherever pipework meets end to end, at the tees inside an element, and for each two
 * elements that the file says are joined. */
#include "core/priors/design.h"
#include "core/priors/geometry/overlaps.h"

/* Ends meet if they are within this share of the smaller radius, and face each other to within 25 degrees. */
static const double MEETING = 0.25, FACING = -0.9;
/* The cosine of 20 degrees: a branch leaves at a wider angle. */
static const double BRANCHING = 0.94;

enum { CONNECTION_STEPS = 100, PAIR_STEPS = 200 };

typedef struct {
    sf_work *work;
    sf_model *model;
    sf_work_indices ends;   /* twice a shape's index, plus 1 for its far end */
    size_t first;           /* the shape that an element's balls start at */
    sf_work_ranking joined; /* connections, by their two elements */
    sf_status status;
} joining;

static double key_of(const sf_model *model, size_t a, size_t b) {
    size_t first = model->shapes[a].element, second = model->shapes[b].element;
    return (double)(first < second ? first * model->element_count + second : second * model->element_count + first);
}

static void add(joining *state, sf_connection connection) {
    if (state->status == SF_OK && sf_spend(state->work, CONNECTION_STEPS))
        state->status = sf_model_add_connection(state->model, connection);
}

static void join_ends(void *context, size_t first, size_t second) {
    joining *state = context;
    uint32_t a = state->ends.items[first], b = state->ends.items[second];
    sf_tube one = sf_tube_of(&state->model->shapes[a / 2]), other = sf_tube_of(&state->model->shapes[b / 2]);
    double reach = MEETING * fmin(fmin(one.radius[a % 2], other.radius[b % 2]), fmin(one.length, other.length));
    if (a / 2 != b / 2 && sf_dot(one.outward[a % 2], other.outward[b % 2]) < FACING &&
        sf_distance(one.end[a % 2], other.end[b % 2]) <= reach)
        add(state, (sf_connection){a / 2, b / 2, SF_TANGENT});
}

static void join_pipework(joining *state) {
    const sf_model *model = state->model;
    SF_WORK_LIST(sf_ball) balls = {0};
    for (uint32_t i = 0; i < model->shape_count; i++) {
        if (!model->elements[model->shapes[i].element].pipework) continue;
        sf_tube tube = sf_tube_of(&model->shapes[i]);
        for (uint32_t k = 0; k < 2; k++) {
            SF_APPEND(state->work, &state->ends, 2 * i + k);
            SF_APPEND(state->work, &balls, (sf_ball){tube.end[k], MEETING * tube.radius[k] / 2});
        }
    }
    sf_overlapping_pairs(state->work, balls.items, balls.count, join_ends, state);
}

/* Whether one end of `branch` lies in or on the side of the cylinder `run`. */
static bool branches(const sf_shape *branch, const sf_shape *run) {
    if (!sf_is_tube(branch) || run->type != SF_CYLINDER) return false;
    sf_tube side = sf_tube_of(branch), main = sf_tube_of(run);
    for (int k = 0; k < 2; k++) {
        sf_vec3 offset = sf_sub(side.end[k], main.end[0]);
        double along = sf_dot(offset, main.outward[1]), margin = side.radius[k] / 2;
        if (along > margin && along < main.length - margin &&
            fabs(sf_dot(side.outward[k], main.outward[1])) < BRANCHING &&
            sf_norm(sf_reject(offset, main.outward[1])) <= (1 + MEETING) * main.radius[0])
            return true;
    }
    return false;
}

static void join_tee(void *context, size_t first, size_t second) {
    joining *state = context;
    const sf_shape *shapes = state->model->shapes;
    size_t a = state->first + first, b = state->first + second;
    if (branches(&shapes[a], &shapes[b]))
        add(state, (sf_connection){a, b, SF_TEE});
    else if (branches(&shapes[b], &shapes[a]))
        add(state, (sf_connection){b, a, SF_TEE});
}

static void join_tees(joining *state, size_t first, size_t end) {
    const sf_model *model = state->model;
    if (end - first < 2 || !model->elements[model->shapes[first].element].pipework) return;
    sf_ball *balls = sf_take(state->work, end - first, sizeof *balls);
    for (size_t i = first; balls && i < end; i++) balls[i - first] = sf_ball_around(&model->shapes[i]);
    state->first = first;
    if (balls) sf_overlapping_pairs(state->work, balls, end - first, join_tee, state);
}

/* A tube's ends, or any other shape's middle. */
static sf_tube ports_of(const sf_shape *shape) {
    sf_vec3 middle = sf_ball_around(shape).center;
    return sf_is_tube(shape) ? sf_tube_of(shape) : (sf_tube){.end = {middle, middle}};
}

/* Joins the shapes of two elements at a tee, or else where they come closest. */
static void join_elements(joining *state, const size_t *a, const size_t *b) {
    const sf_shape *shapes = state->model->shapes;
    sf_connection best = {a[0], b[0], SF_CONTACT};
    double least = INFINITY;
    for (size_t i = a[0]; i < a[1]; i++)
        for (size_t k = b[0]; k < b[1] && sf_spend(state->work, PAIR_STEPS); k++) {
            bool first_branches = branches(&shapes[i], &shapes[k]);
            if (first_branches || branches(&shapes[k], &shapes[i])) {
                add(state, (sf_connection){first_branches ? i : k, first_branches ? k : i, SF_TEE});
                return;
            }
            sf_tube one = ports_of(&shapes[i]), other = ports_of(&shapes[k]);
            for (int e = 0; e < 4; e++) {
                double distance = sf_distance(one.end[e / 2], other.end[e % 2]);
                if (distance < least) least = distance, best.a = i, best.b = k;
            }
        }
    add(state, best);
}

static void join_links(joining *state, const sf_design *design, const size_t *first_shapes) {
    const sf_model *model = state->model;
    sf_work_ranking links = {0};
    for (uint32_t i = 0; design->links.count > 0 && i < model->connection_count; i++)
        SF_APPEND(state->work, &state->joined,
                  (sf_ranked){key_of(model, model->connections[i].a, model->connections[i].b), i});
    for (uint32_t i = 0; i < design->links.count; i++) {
        const size_t *a = first_shapes + design->links.items[i].a, *b = first_shapes + design->links.items[i].b;
        if (a != b && a[0] < a[1] && b[0] < b[1]) SF_APPEND(state->work, &links, (sf_ranked){key_of(model, *a, *b), i});
    }
    sf_rank(state->work, &state->joined);
    sf_rank(state->work, &links);
    for (size_t i = 0; i < links.count; i++) {
        double key = links.items[i].key;
        sf_link link = design->links.items[links.items[i].index];
        if ((i == 0 || key != links.items[i - 1].key) && sf_rank_lookup(&state->joined, key) == SF_NONE)
            join_elements(state, first_shapes + link.a, first_shapes + link.b);
    }
}

sf_status sf_design_connect(sf_design *design, const size_t *first_shapes, sf_model *model) {
    joining state = {.work = &design->work, .model = model};
    join_pipework(&state);
    for (size_t i = 0; i < design->entries.count; i++) join_tees(&state, first_shapes[i], first_shapes[i + 1]);
    join_links(&state, design, first_shapes);
    if (design->work.stopped) sf_warn(&model->warnings, "so many shapes overlap that not all connections were found");
    return state.status == SF_OK ? design->work.status : state.status;
}
