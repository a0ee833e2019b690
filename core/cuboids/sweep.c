#include "core/cuboids/sweep.h"

#include "core/base/parallel.h"

enum {
    BINS = 384,          /* along a sweep */
    TOLERANCE_BINS = 3,  /* in one tolerance */
    DEEP_BINS = 4,       /* a point further than this behind every face is inside */
    LEAST_POINTS = 6,    /* on a seen face */
    CHECKED_REACHES = 4, /* nearest neighbours that limit a point's area, so that a stray has no more than they */
};

/* A face pays this share of its area. Things that stand on it or before it may hide the rest. */
static const double FACE_PRICE = 0.22;
/* Lengthening a face costs less, so that a box follows the narrow ledge round another that stands on it. */
static const double LENGTH_PRICE = 0.1;
/* Points inside cost more than the three faces that a neighbour could add by being swallowed. */
static const double INSIDE_PRICE = 4;
/* Points on a parallel surface, up to so many tolerances off a face, count this much against it. */
static const float BESIDE = 3, BESIDE_PRICE = 1;
/* The squared cosine at which a point's normal starts to suit a face, and that at which it fully does. */
static const float UNSUITED = 0.2F, SUITED = 0.7F;
static const float DEEP = (float)DEEP_BINS / TOLERANCE_BINS;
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
    for (int g = 0; g < SF_GAINS; g++) s.gains[g] = sf_arena_alloc(arena, s.pile.count, sizeof(float));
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

void sf_sweep_load(sf_sweeper *s, const sf_region *block, double margin, sf_vec3 origin) {
    s->count = 0;
    sf_visit_nearby(&s->runs, block, margin, load_ball, &(loading){s, origin, &block->rotation});
}

/* 1 on a face, and 0 from one tolerance away. */
SF_INLINE float closeness(float tolerances) {
    return sf_greater(1 - tolerances * tolerances, 0);
}

/* The same, but negative a little further off, where a parallel surface shows the face to be misplaced. */
SF_INLINE float contrast(float tolerances) {
    return closeness(tolerances) - BESIDE_PRICE * closeness(fabsf(tolerances) - (BESIDE - 1));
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
    float *on_first = s->gains[SF_GAIN_ON_FIRST], *on_second = s->gains[SF_GAIN_ON_SECOND],
          *on_cap = s->gains[SF_GAIN_ON_CAP];
    float *inside = s->gains[SF_GAIN_INSIDE];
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
        slots[i] = 4 * (int32_t)(sf_maxf(past - BESIDE, -depth) < 0 ? bin : BINS) + faces;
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
            b->faces[s->slots[i] & 1] += s->gains[SF_GAIN_ON_FIRST][i];
            b->faces[2 + (s->slots[i] >> 1 & 1)] += s->gains[SF_GAIN_ON_SECOND][i];
            b->cap += s->gains[SF_GAIN_ON_CAP][i];
            b->inside += s->gains[SF_GAIN_INSIDE][i];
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

double sf_sweep_side(const sf_sweeper *s, sf_guess *guess, sf_vec3 seed, int side) {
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
    float *gains = s->gains[SF_GAIN_ON_CAP], *inside = s->gains[SF_GAIN_INSIDE];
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

void sf_sweep_score(const sf_sweeper *s, sf_guess *guess, sf_vec3 origin) {
    find_sides(s, guess, origin);
    double covered[SF_BOX_SIDES] = {0}, inside = 0, area = 0, count = 0;
    size_t points[SF_BOX_SIDES] = {0};
    for (size_t i = 0; i < s->count; i++) {
        inside += s->gains[SF_GAIN_INSIDE][i];
        if (s->slots[i] < 0) continue;
        covered[s->slots[i]] += s->gains[SF_GAIN_ON_CAP][i];
        if (s->gains[SF_GAIN_ON_CAP][i] < 0) {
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

void sf_sweep_tally(sf_sweeper *s, sf_guess *guess, double margin) {
    sf_sweep_load(s, &guess->block, margin, guess->block.center);
    sf_sweep_score(s, guess, guess->block.center);
}

void sf_guess_cut(sf_guess *guess, int side, double by) {
    guess->score *= 1 - by / guess->block.size[side % 3];
    sf_region_move_side(&guess->block, side, -by);
    guess->covered[side] = 0;
    guess->points[side] = 0;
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
