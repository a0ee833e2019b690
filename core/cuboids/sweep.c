#include "core/cuboids/sweep.h"

#include "core/base/linalg.h"
#include "core/base/parallel.h"

enum {
    BINS = 384,          /* along a sweep */
    TOLERANCE_BINS = 3,  /* in one tolerance */
    DEEP_BINS = 4,       /* a point further than this behind every face is inside */
    ROUNDS = 5,          /* of six sweeps and a turn */
    LEAST_POINTS = 6,    /* on a seen face */
    CHECKED_REACHES = 4, /* nearest neighbours that limit a point's area, so that a stray has no more than they */
};

/* The tolerance is so many standard deviations, plus a share of the middle edge, by which cartons bulge. */
static const double TOLERANCE_NOISES = 2.4, TOLERANCE_SHARE = 0.012;
/* Noise-free points still need bins that span a face: a share of their neighbourhoods' reach. */
static const double LEAST_TOLERANCE = 0.08;
/* A face pays this share of its area. Things that stand on it or before it may hide the rest. */
static const double FACE_PRICE = 0.22;
/* Lengthening a face costs less, so that a box follows the narrow ledge round another that stands on it. */
static const double LENGTH_PRICE = 0.1;
/* Points inside cost more than the three faces that a neighbour could add by being swallowed. */
static const double INSIDE_PRICE = 4;
static const float BESIDE_PRICE = 1;
/* The squared cosine at which a point's normal starts to suit a face, and that at which it fully does. */
static const float UNSUITED = 0.2F, SUITED = 0.7F;
static const float DEEP = (float)DEEP_BINS / TOLERANCE_BINS;
/* Diagonals of a part, that it may deepen by. */
static const double DEEPEST = 2;
/* Radians: a turn below this has converged. */
static const double SETTLED_TURN = 0.01;

enum { ON_FIRST, ON_SECOND, ON_CAP, INSIDE }; /* the gains */

static double point_area(const sf_graph *graph, uint32_t point) {
    float reach = graph->locales[point].reach;
    for (int k = 0; k < CHECKED_REACHES; k++) reach = sf_minf(reach, graph->locales[graph->neighbours[point][k]].reach);
    return SF_PI * reach * reach / (SF_NEIGHBOURS - 1);
}

sf_sweeper sf_sweeper_fork(const sf_sweeper *sweeper, sf_arena *arena) {
    sf_sweeper s = *sweeper;
    s.near = sf_arena_alloc(arena, s.pile.count, sizeof *s.near);
    s.area = sf_arena_alloc(arena, s.pile.count, sizeof(float));
    s.slots = sf_arena_alloc(arena, s.pile.count, sizeof *s.slots);
    for (int a = 0; a < 3; a++) {
        s.local[a] = sf_arena_alloc(arena, s.pile.count, sizeof(float));
        s.facing[a] = sf_arena_alloc(arena, s.pile.count, sizeof(float));
    }
    for (int g = 0; g <= INSIDE; g++) s.gains[g] = sf_arena_alloc(arena, s.pile.count, sizeof(float));
    return s;
}

sf_status sf_sweeper_init(sf_task *task, const sf_stage *stage, sf_pile pile, sf_arena *arena, sf_sweeper *s) {
    *s = sf_sweeper_fork(&(sf_sweeper){.stage = stage,
                                       .pile = pile,
                                       .at = sf_sample_new(arena, pile.count),
                                       .normals = sf_sample_new(arena, pile.count),
                                       .areas = sf_arena_alloc(arena, pile.count, sizeof(float)),
                                       .taken = sf_arena_zeroed(arena, pile.count, sizeof(bool))},
                         arena);
    if (arena->failed) return SF_NO_MEMORY;
    const sf_graph *graph = stage->scene->partition.graph;
    for (size_t i = 0; i < pile.count; i++) {
        sf_sample_set(s->at, i, sf_graph_point(graph, pile.points[i]));
        sf_sample_set(s->normals, i, sf_graph_normal(graph, pile.points[i]));
        s->areas[i] = (float)point_area(graph, pile.points[i]);
    }
    return sf_index_runs(task, graph, pile.points, pile.count, arena, &s->runs);
}

/* Appends a run of the pile to the near points. */
SF_KERNEL static void load_run(sf_sweeper *s, size_t first, size_t count, sf_vec3 origin, const sf_frame *frame) {
    const float *x = s->at.x + first, *y = s->at.y + first, *z = s->at.z + first, *areas = s->areas + first;
    const float *nx = s->normals.x + first, *ny = s->normals.y + first, *nz = s->normals.z + first;
    float ox = origin.x, oy = origin.y, oz = origin.z, offered[SF_RUN];
    const uint8_t *taken = (const uint8_t *)s->taken + first; /* gcc does not vectorise loads of bool */
    uint32_t *near = s->near + s->count;
    float *area = s->area + s->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        area[i] = areas[i];
        offered[i] = areas[i] * (float)(1 - taken[i]);
        near[i] = (uint32_t)(first + i);
    }
    for (int a = 0; a < 3; a++) {
        float ax = frame->axis[a].x, ay = frame->axis[a].y, az = frame->axis[a].z;
        float *local = s->local[a] + s->count, *facing = s->facing[a] + s->count;
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            float cosine = nx[i] * ax + ny[i] * ay + nz[i] * az;
            local[i] = (x[i] - ox) * ax + (y[i] - oy) * ay + (z[i] - oz) * az;
            facing[i] =
                offered[i] * sf_lesser(sf_greater((cosine * cosine - UNSUITED) * (1 / (SUITED - UNSUITED)), 0), 1);
        }
    }
    s->count += count;
}

typedef struct {
    sf_sweeper *sweeper;
    sf_vec3 origin;
    const sf_frame *frame;
} loading;

static bool load_ball(void *context, const sf_tree_point *run) {
    const loading *work = context;
    size_t first = (size_t)run->index * SF_RUN, end = sf_chunk_end(run->index, work->sweeper->pile.count, SF_RUN);
    load_run(work->sweeper, first, end - first, work->origin, work->frame);
    return true;
}

static void load_near(sf_sweeper *s, const sf_region *block, double margin, sf_vec3 origin) {
    s->count = 0;
    sf_visit_nearby(&s->runs, block, margin, load_ball, &(loading){s, origin, &block->rotation});
}

/* 1 on a face, and 0 from one tolerance away. */
SF_INLINE float closeness(float tolerances) {
    return sf_greater(1 - tolerances * tolerances, 0);
}

/* The same, but negative a little further off, where a parallel surface shows the face to be misplaced. */
SF_INLINE float contrast(float tolerances) {
    return closeness(tolerances) - BESIDE_PRICE * closeness(fabsf(tolerances) - 2);
}

/* One side's sweep. Lengths are in the frame of the near points, and bins count outwards from `start`. */
typedef struct {
    int axis[3]; /* the side's own, then the other two */
    float sign, middle[3], half[3];
    float back, start, tolerance; /* `back` is where the opposite side lies */
} sweep;

/* Sets each point's gains, and its slot: its bin, and in the lowest bits its face of each pair. */
SF_KERNEL static void weigh_points(const sf_sweeper *s, const sweep *given) {
    const sweep w = *given;
    const float *along = s->local[w.axis[0]], *first = s->local[w.axis[1]], *second = s->local[w.axis[2]];
    const float *to_cap = s->facing[w.axis[0]], *to_first = s->facing[w.axis[1]], *to_second = s->facing[w.axis[2]];
    const float *area = s->area, per = 1 / w.tolerance;
    float *on_first = s->gains[ON_FIRST], *on_second = s->gains[ON_SECOND], *on_cap = s->gains[ON_CAP];
    float *inside = s->gains[INSIDE];
    int32_t *slots = s->slots;
    size_t count = s->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        float u = w.sign * along[i], depth = (u - w.back) * per, b = first[i] - w.middle[1],
              c = second[i] - w.middle[2];
        float past_b = (fabsf(b) - w.half[1]) * per, past_c = (fabsf(c) - w.half[2]) * per,
              past = sf_maxf(past_b, past_c);
        float gain_b = to_first[i] * contrast(past_b), gain_c = to_second[i] * contrast(past_c);
        float cap = to_cap[i], whole = area[i];
        on_first[i] = past_c < 0 ? gain_b : 0;
        on_second[i] = past_b < 0 ? gain_c : 0;
        on_cap[i] = past < 0 ? cap : 0;
        inside[i] = sf_maxf(past, -depth) < -DEEP ? whole : 0;
        float bin = sf_lesser(sf_greater((u - w.start) * per * TOLERANCE_BINS, 0), BINS);
        int32_t faces = (b < 0 ? 1 : 0) + (c < 0 ? 2 : 0);
        slots[i] = 4 * (int32_t)(sf_maxf(past - 3, -depth) < 0 ? bin : BINS) + faces;
    }
}

typedef struct {
    float faces[4], cap, inside;
} bin;

static void fill_bins(const sf_sweeper *s, bin bins[BINS]) {
    uint32_t live[SF_RUN];
    for (size_t first = 0; first < s->count; first += SF_RUN) {
        size_t count = 0;
        for (size_t i = first; i < first + SF_RUN && i < s->count; i++) {
            live[count] = (uint32_t)i;
            count += s->slots[i] < 4 * BINS;
        }
        for (size_t k = 0; k < count; k++) {
            uint32_t i = live[k];
            bin *b = &bins[s->slots[i] / 4];
            b->faces[s->slots[i] & 1] += s->gains[ON_FIRST][i];
            b->faces[2 + (s->slots[i] >> 1 & 1)] += s->gains[ON_SECOND][i];
            b->cap += s->gains[ON_CAP][i];
            b->inside += s->gains[INSIDE][i];
        }
    }
}

static bool may_be_seen(const sf_sweeper *s, const sf_guess *guess, int side) {
    sf_vec3 normal = sf_region_normal(&guess->block, side);
    sf_vec3 behind = sf_add_scaled(sf_region_face_center(&guess->block, side), normal, -guess->tolerance);
    return sf_viewpoints_face(&s->stage->view, behind, normal);
}

static sweep plan_sweep(const sf_guess *guess, sf_vec3 seed, int side) {
    sweep w = {.sign = side < 3 ? 1 : -1, .tolerance = guess->tolerance};
    for (int k = 0; k < 3; k++) {
        int a = w.axis[k] = (side + k) % 3;
        w.middle[k] = sf_dot(sf_sub(guess->block.center, seed), guess->block.rotation.axis[a]);
        w.half[k] = guess->block.size[a] / 2;
    }
    w.back = w.sign * w.middle[0] - w.half[0];
    w.start = sf_maxf(w.back, w.back + 2 * w.half[0] - w.tolerance * BINS / TOLERANCE_BINS / 2);
    return w;
}

/* What a face at the far end of a bin would gain. */
static float cap_gain(const bin bins[BINS], int last) {
    float gain = 0;
    for (int k = 1 - TOLERANCE_BINS; k <= TOLERANCE_BINS; k++)
        gain += bins[last + k].cap * closeness(((float)k - 0.5F) / TOLERANCE_BINS);
    return gain;
}

/* Moves a side to its best place past the seed and short of the first gap. Returns the score there, but for that of the
 * opposite face. */
static double sweep_side(const sf_sweeper *s, sf_guess *guess, sf_vec3 seed, int side) {
    sweep w = plan_sweep(guess, seed, side);
    bin bins[BINS] = {0};
    weigh_points(s, &w);
    fill_bins(s, bins);
    float sums[4] = {0}, prices[4], visible[4], inside = 0, best = -INFINITY, size = 2 * w.half[0], last_filled = 0;
    for (int f = 0; f < 4; f++) {
        prices[f] = (float)LENGTH_PRICE * 2 * w.half[2 - f / 2];
        visible[f] = may_be_seen(s, guess, w.axis[1 + f / 2] + 3 * (f % 2));
    }
    float cap_visible = may_be_seen(s, guess, side), cap_price = FACE_PRICE * sf_region_face_area(&guess->block, side);
    for (int k = 0; k < BINS - TOLERANCE_BINS; k++) {
        float end = w.start + (float)(k + 1) * w.tolerance / TOLERANCE_BINS, score = 0, filled = 0;
        for (int f = 0; f < 4; f++) {
            sums[f] += bins[k].faces[f] * visible[f];
            float gain = sums[f] - prices[f] * (end - w.back);
            score += sf_maxf(gain, 0);
            filled = sf_maxf(filled, bins[k].faces[f]);
        }
        if (filled > 0 || k == 0 || end < 0) last_filled = sf_maxf(end, 0);
        if (end - last_filled > guess->reach + w.tolerance / TOLERANCE_BINS && best > -INFINITY) break;
        if (k < DEEP_BINS) continue;
        inside += bins[k - DEEP_BINS].inside;
        score += sf_maxf(cap_visible * cap_gain(bins, k) - cap_price, 0) - (float)INSIDE_PRICE * inside;
        if (end < -w.tolerance || score <= best) continue;
        best = score;
        size = end - w.back;
    }
    sf_region_move_side(&guess->block, side, size - 2 * w.half[0]);
    return best;
}

/* Sets each near point's side, and its gain there. */
SF_KERNEL static void find_sides(const sf_sweeper *s, const sf_guess *guess, sf_vec3 origin) {
    sf_vec3 middle = sf_into_frame(&guess->block.rotation, sf_sub(guess->block.center, origin));
    const float mx = middle.x, my = middle.y, mz = middle.z, per = 1 / guess->tolerance;
    const float hx = guess->block.size[0] / 2, hy = guess->block.size[1] / 2, hz = guess->block.size[2] / 2;
    const float *x = s->local[0], *y = s->local[1], *z = s->local[2], *area = s->area;
    const float *fx = s->facing[0], *fy = s->facing[1], *fz = s->facing[2];
    float *gains = s->gains[ON_CAP], *inside = s->gains[INSIDE];
    int32_t *sides = s->slots;
    size_t count = s->count;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        float px = (fabsf(x[i] - mx) - hx) * per, py = (fabsf(y[i] - my) - hy) * per,
              pz = (fabsf(z[i] - mz) - hz) * per;
        float gx = fx[i] * contrast(px), gy = fy[i] * contrast(py), gz = fz[i] * contrast(pz), whole = area[i];
        gx = sf_maxf(py, pz) < (gx > 0 ? 1.0F : 0) ? gx : 0, gy = sf_maxf(pz, px) < (gy > 0 ? 1.0F : 0) ? gy : 0,
        gz = sf_maxf(px, py) < (gz > 0 ? 1.0F : 0) ? gz : 0;
        float most = sf_maxf(gx, sf_maxf(gy, gz)), gain = most > 0 ? most : sf_minf(gx, sf_minf(gy, gz));
        int32_t on_x = x[i] < mx ? 3 : 0, on_y = y[i] < my ? 4 : 1, on_z = z[i] < mz ? 5 : 2;
        int32_t side = gain == gx ? on_x : gain == gy ? on_y : on_z;
        sides[i] = gain != 0 ? side : -1;
        gains[i] = gain;
        inside[i] = sf_maxf(px, sf_maxf(py, pz)) < -DEEP ? whole : 0;
    }
}

static void score_guess(const sf_sweeper *s, sf_guess *guess, sf_vec3 origin) {
    find_sides(s, guess, origin);
    double covered[SF_BOX_SIDES] = {0}, inside = 0, area = 0, count = 0;
    size_t points[SF_BOX_SIDES] = {0};
    for (size_t i = 0; i < s->count; i++) {
        inside += s->gains[INSIDE][i];
        if (s->slots[i] < 0) continue;
        covered[s->slots[i]] += s->gains[ON_CAP][i];
        if (s->gains[ON_CAP][i] < 0) {
            s->slots[i] = -1;
            continue;
        }
        points[s->slots[i]]++;
        area += s->area[i];
        count++;
    }
    guess->inside = inside;
    guess->score = -INSIDE_PRICE * inside;
    if (count > 0) guess->reach = sqrt(area / count * SF_NEIGHBOURS / SF_PI);
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        double gain = covered[side] - FACE_PRICE * sf_region_face_area(&guess->block, side);
        double width = fmin(guess->block.size[(side + 1) % 3], guess->block.size[(side + 2) % 3]);
        bool seen = width > SF_LEAST_WIDTH * guess->tolerance && gain > 0 && points[side] >= LEAST_POINTS &&
                    may_be_seen(s, guess, side);
        guess->covered[side] = seen ? covered[side] : 0;
        guess->points[side] = seen ? points[side] : 0;
        guess->score += seen ? gain : 0;
    }
}

/* Of a face's points: their weight, and their sums along its two directions and its normal. */
typedef struct {
    double total, u, v, h, uu, uv, vv, uh, vh;
} face_sums;

static void sum_faces(const sf_sweeper *s, face_sums sums[SF_BOX_SIDES]) {
    for (size_t i = 0; i < s->count; i++) {
        int side = s->slots[i];
        if (side < 0) continue;
        double w = s->gains[ON_CAP][i], h = s->local[side % 3][i];
        double u = s->local[(side + 1) % 3][i], v = s->local[(side + 2) % 3][i];
        face_sums *f = &sums[side];
        f->total += w, f->u += w * u, f->v += w * v, f->h += w * h;
        f->uu += w * u * u, f->uv += w * u * v, f->vv += w * v * v, f->uh += w * u * h, f->vh += w * v * h;
    }
}

/* Turns the seen faces onto their points by least squares, and moves them there. Returns the angle. */
static double turn_to_faces(const sf_sweeper *s, sf_guess *guess, sf_vec3 origin) {
    face_sums sums[SF_BOX_SIDES] = {0};
    sum_faces(s, sums);
    double matrix[3][3] = {0}, turn[3] = {0};
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        const face_sums *f = &sums[side];
        if (guess->covered[side] == 0) continue;
        int u = (side + 1) % 3, v = (side + 2) % 3;
        matrix[u][u] += f->vv - f->v * f->v / f->total;
        matrix[v][v] += f->uu - f->u * f->u / f->total;
        matrix[u][v] = matrix[v][u] -= f->uv - f->u * f->v / f->total;
        turn[u] += f->vh - f->v * f->h / f->total;
        turn[v] -= f->uh - f->u * f->h / f->total;
        for (int a = 0; a < 3; a++) matrix[a][a] += 1e-2 * f->total * guess->tolerance * guess->tolerance;
    }
    if (!sf_cholesky(&matrix[0][0], 3)) return 0;
    sf_cholesky_solve(&matrix[0][0], 3, turn);
    sf_region *block = &guess->block;
    const sf_frame before = block->rotation;
    sf_vec3 about = sf_out_of_frame(&before, (sf_vec3){turn[0], turn[1], turn[2]});
    for (int a = 0; a < 3; a++) block->rotation.axis[a] = sf_rotate(before.axis[a], about);
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        const face_sums *f = &sums[side];
        if (guess->covered[side] == 0) continue;
        const sf_frame own = {{before.axis[(side + 1) % 3], before.axis[(side + 2) % 3], before.axis[side % 3]}};
        sf_vec3 mean = sf_add_scaled(origin, sf_out_of_frame(&own, (sf_vec3){f->u, f->v, f->h}), 1 / f->total);
        double by = sf_dot(sf_sub(mean, sf_region_face_center(block, side)), sf_region_normal(block, side));
        sf_region_move_side(block, side, fmax(by, -block->size[side % 3] / 2));
    }
    return sf_norm(about);
}

/* A lone face has only its outline to turn by. Returns the angle. */
static double turn_to_outline(const sf_sweeper *s, sf_guess *guess) {
    if (sf_guess_faces(guess) != 1 || guess->covered[SF_SEED_SIDE] == 0) return 0;
    sf_sample face = {s->gains[ON_FIRST], s->gains[ON_SECOND], s->gains[INSIDE], 0};
    for (size_t i = 0; i < s->count; i++)
        if (s->slots[i] == SF_SEED_SIDE) sf_sample_set(face, face.count++, sf_sample_point(s->at, s->near[i]));
    sf_region *block = &guess->block;
    sf_region outline = sf_rectangle_round(face, block->center, block->rotation.axis[2]);
    sf_vec3 turned = sf_into_frame(&block->rotation, outline.rotation.axis[0]);
    outline.size[2] = block->size[2];
    if (fmin(outline.size[0], outline.size[1]) < guess->tolerance) return 0;
    *block = outline;
    return fmin(fabs(turned.x), fabs(turned.y));
}

static double tolerance_of(const sf_guess *guess, double width) {
    return fmax(TOLERANCE_NOISES * guess->noise + TOLERANCE_SHARE * width, LEAST_TOLERANCE * guess->reach);
}

/* The local estimate is too high where small things crowd. A patch's own scatter shows that. */
static double noise_at(const sf_stage *stage, uint32_t point) {
    const sf_partition *partition = &stage->scene->partition;
    double noise = sf_point_noise(partition, point);
    int32_t label = partition->labels[point];
    if (label != SF_CLUTTER) noise = fmax(fmin(noise, partition->patches[label].scatter), partition->noise);
    return fmax(noise, stage->roughness);
}

/* The same face, with the box on its other side. */
static sf_guess flipped(const sf_guess *guess) {
    sf_guess other = *guess;
    sf_region *block = &other.block;
    block->center = sf_add_scaled(block->center, block->rotation.axis[2], block->size[2]);
    for (int a = 1; a < 3; a++) block->rotation.axis[a] = sf_scale(block->rotation.axis[a], -1);
    return other;
}

/* Spreads a thin box over the seed's face, and then deepens it to the side where other faces hang from its rim. */
static sf_guess first_guess(sf_sweeper *s, size_t seed, sf_frame frame, double width) {
    const sf_partition *partition = &s->stage->scene->partition;
    sf_vec3 at = sf_sample_point(s->at, seed);
    sf_guess guess = {.noise = noise_at(s->stage, s->pile.points[seed]),
                      .reach = partition->graph->locales[s->pile.points[seed]].reach};
    guess.tolerance = tolerance_of(&guess, width / 2);
    double depth = 2 * guess.tolerance, side = 2 * fmax(guess.reach, guess.tolerance);
    guess.block = (sf_region){sf_add_scaled(at, frame.axis[2], -depth / 2), {side, side, depth}, frame};
    if (!sf_viewpoints_face(&s->stage->view, at, frame.axis[2])) guess = flipped(&guess);
    load_near(s, &guess.block, width, at);
    static const int SPREADING[] = {0, 3, 1, 4, 0, 3};
    for (size_t k = 0; k < sizeof SPREADING / sizeof *SPREADING; k++) sweep_side(s, &guess, at, SPREADING[k]);
    sf_guess other = flipped(&guess);
    double score = sweep_side(s, &guess, at, SF_BEHIND_SEED);
    if (!sf_viewpoints_face(&s->stage->view, at, other.block.rotation.axis[2])) return guess;
    load_near(s, &other.block, width, at);
    return sweep_side(s, &other, at, SF_BEHIND_SEED) > score ? other : guess;
}

sf_guess sf_sweep_grow(sf_sweeper *s, size_t seed, sf_frame frame, double width) {
    static const int ORDER[] = {SF_BEHIND_SEED, 0, 3, 1, 4};
    sf_vec3 at = sf_sample_point(s->at, seed);
    sf_guess guess = first_guess(s, seed, frame, width);
    for (int round = 0; round < ROUNDS; round++) {
        const sf_region before = guess.block;
        guess.tolerance = tolerance_of(&guess, sf_middle_of(before.size));
        load_near(s, &before, sf_region_diagonal(&before) / 2, at);
        for (size_t k = 0; k < sizeof ORDER / sizeof *ORDER && round > 0; k++) sweep_side(s, &guess, at, ORDER[k]);
        score_guess(s, &guess, at);
        double change = 0;
        for (int a = 0; a < 3; a++) change = fmax(change, fabs(guess.block.size[a] - before.size[a]));
        double turn = turn_to_faces(s, &guess, at);
        turn += turn_to_outline(s, &guess);
        if (round > 0 && turn < SETTLED_TURN && change < guess.tolerance + guess.reach / 2) break;
    }
    return guess;
}

void sf_sweep_deepen(sf_sweeper *s, sf_guess *guess, int axis) {
    sf_vec3 middle = guess->block.center;
    load_near(s, &guess->block, DEEPEST * sf_region_diagonal(&guess->block), middle);
    for (int side = axis; side < SF_BOX_SIDES; side += 3)
        if (guess->covered[side] == 0) sweep_side(s, guess, middle, side);
}

void sf_sweep_tally(sf_sweeper *s, sf_guess *guess, double margin) {
    load_near(s, &guess->block, margin, guess->block.center);
    score_guess(s, guess, guess->block.center);
}

double sf_guess_share_of(const sf_guess *guess, const sf_partition *partition, const sf_patch *patch) {
    enum { PROBES = 32 };
    double within = 0;
    for (size_t k = 0; k < PROBES; k++) {
        uint32_t point = partition->members[patch->first + k * patch->count / PROBES];
        within += fabs(sf_region_outside(&guess->block, sf_graph_point(partition->graph, point))) < guess->tolerance;
    }
    return within / PROBES;
}
