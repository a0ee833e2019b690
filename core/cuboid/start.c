/* Orientations come from pairs of rough planes at right angles, from a plane and its outline, and from the principal
 * axes. Each is optimised briefly, and the likelihood chooses. */
#include "core/cuboid/start.h"

#include "core/base/parallel.h"
#include "core/base/quantile.h"
#include "core/cuboid/planes.h"

enum {
    POINTS = 512, /* a narrow face still has a few, and a pass takes 3 microseconds */
    PASSES = 14,  /* these two only bound the time; most fits converge in half */
    SETTLING_PASSES = 30,
    MOST_FRAMES = 5,     /* for each attempt */
    LEAST_ATTEMPTS = 2,  /* each finds its own planes */
    MOST_ATTEMPTS = 16,  /* fewer points make each attempt cheaper and less sure */
    OUTLINE_ANGLES = 45, /* in a quarter turn */
};

/* The rough noise is too high on thin boxes and sparse ones, so attempts take turns with these shares of it. */
static const double NOISE_SHARES[] = {1, 0.4};
/* Cosines. Planes are at right angles within 15 degrees; frames within 6 degrees would end in the same box. */
static const double PERPENDICULAR = 0.26, SAME_AXIS = 0.9945, ALIGNED = 0.966;
/* The share of points that the first box leaves out at each side, and a second try. */
static const double TRIM = 0.03, LEAST_TRIM = 0.002;
/* The log-likelihood by which that second try must win. */
static const double BETTER = 5;
/* The first blur as a share of its edge: wide, so that the side can travel. */
static const double FIRST_BLUR = 0.04;
/* Deviations. An exact sheet still needs a thickness to divide by. */
static const double LEAST_FIRST_SIZE = 0.01;
/* Shares of the points. A start may be far off, so many begin as strays or in the wide Gaussian. */
static const double FIRST_STRAYS = 0.1, FIRST_WIDE_SHARE = 0.5;
/* Strays fill this many deviations along each principal axis, of which none counts as less than a share of the longest.
 */
static const double STRAY_SPAN = 5, STRAY_THICKNESS = 0.1;

typedef struct {
    sf_task *task;
    sf_sample points;
    sf_sample_spread spread;
    double noise;
    uint64_t seed;
    struct {
        sf_mixture box;
        double log_likelihood;
    } best[MOST_ATTEMPTS];
} search;

typedef struct {
    sf_frame frame[MOST_FRAMES];
    int count;
} frames;

static bool has_axis(const sf_frame *frame, sf_vec3 direction, double cosine) {
    sf_vec3 along = sf_into_frame(frame, direction);
    return fmax(fabs(along.x), fmax(fabs(along.y), fabs(along.z))) > cosine;
}

static void add_frame(frames *list, sf_vec3 first, sf_vec3 second) {
    second = sf_normalize(sf_reject(second, first));
    for (int i = 0; i < list->count; i++)
        if (has_axis(&list->frame[i], first, SAME_AXIS) && has_axis(&list->frame[i], second, SAME_AXIS)) return;
    if (list->count < MOST_FRAMES) list->frame[list->count++] = (sf_frame){{first, second, sf_cross(first, second)}};
}

/* The mean of (u cos + v sin)^4, from the means of u^(4-k) v^k. */
static double fourth_moment(const double m[5], double c, double s) {
    return c * c * (c * c * m[0] + 4 * c * s * m[1] + 6 * s * s * m[2]) + s * s * s * (4 * c * m[3] + s * m[4]);
}

/* The direction in a plane along which its points form a rectangle: there the fourth moments' product is least. */
static sf_vec3 outline_direction(sf_sample members, sf_vec3 normal) {
    sf_frame frame = sf_frame_about(normal);
    sf_vec3 mean = sf_sample_spread_of(members, NULL).mean;
    double m[5] = {0}, least = INFINITY, best = 0;
    for (size_t i = 0; i < members.count; i++) {
        sf_vec3 q = sf_into_frame(&frame, sf_sub(sf_sample_point(members, i), mean));
        double uu = q.x * q.x, uv = q.x * q.y, vv = q.y * q.y;
        m[0] += uu * uu, m[1] += uu * uv, m[2] += uu * vv, m[3] += uv * vv, m[4] += vv * vv;
    }
    for (int i = 0; i < OUTLINE_ANGLES; i++) {
        double angle = i * SF_PI / 2 / OUTLINE_ANGLES, c = cos(angle), s = sin(angle);
        double product = fourth_moment(m, c, s) * fourth_moment(m, -s, c);
        if (product >= least) continue;
        least = product;
        best = angle;
    }
    return sf_out_of_frame(&frame, (sf_vec3){cos(best), sin(best), 0});
}

static frames suggest_frames(const search *s, const sf_rough_planes *planes, bool principal) {
    frames list = {0};
    for (size_t j = 1; j < planes->count; j++)
        for (size_t i = 0; i < j && list.count < MOST_FRAMES - 2; i++)
            if (fabs(sf_dot(planes->slab[i].normal, planes->slab[j].normal)) < PERPENDICULAR)
                add_frame(&list, planes->slab[i].normal, planes->slab[j].normal);
    if (planes->count > 0)
        add_frame(&list, planes->slab[0].normal, outline_direction(planes->members[0], planes->slab[0].normal));
    if (principal || list.count == 0) add_frame(&list, s->spread.axes.axis[0], s->spread.axes.axis[2]);
    return list;
}

/* Where the points end along a direction. Those on the frame's own planes speak for all, as few of them are strays. */
static void extent(const search *s, const sf_rough_planes *planes, const sf_frame *frame, int axis, double ends[2]) {
    float along[POINTS];
    size_t count = 0;
    for (size_t p = 0; p < planes->count; p++) {
        if (!has_axis(frame, planes->slab[p].normal, ALIGNED)) continue;
        for (size_t i = 0; i < planes->members[p].count; i++)
            along[count++] = sf_dot(sf_sample_point(planes->members[p], i), frame->axis[axis]);
    }
    if (2 * count < s->points.count)
        for (count = 0; count < s->points.count; count++)
            along[count] = sf_dot(sf_sample_point(s->points, count), frame->axis[axis]);
    ends[0] = sf_quantile(along, count, TRIM);
    ends[1] = sf_quantile(along, count, 1 - TRIM);
}

/* A box between the given ends of each axis, with every face seen. */
static sf_mixture first_box(const search *s, const sf_frame *frame, double ends[3][2], double noise) {
    sf_mixture box = {.frame = *frame, .wide_share = FIRST_WIDE_SHARE, .stray_weight = FIRST_STRAYS, .stray_volume = 1};
    double area = 0;
    for (int a = 0; a < 3; a++) {
        box.size[a] = fmax(ends[a][1] - ends[a][0], LEAST_FIRST_SIZE * noise);
        box.center = sf_add_scaled(box.center, frame->axis[a], (ends[a][0] + ends[a][1]) / 2);
        box.blur[a] = FIRST_BLUR * box.size[a];
        box.stray_volume *= STRAY_SPAN * fmax(s->spread.deviation[a], STRAY_THICKNESS * s->spread.deviation[2]);
    }
    /* Narrow enough for opposite faces to lie four wide deviations apart. */
    box.sigma = fmin(noise / 2, sf_least_of(box.size) / (4 * SF_BOX_WIDE));
    for (int side = 0; side < SF_BOX_SIDES; side++) area += sf_box_area(&box, side);
    for (int side = 0; side < SF_BOX_SIDES; side++)
        box.weight[side] = (1 - FIRST_STRAYS) * sf_box_area(&box, side) / area;
    return box;
}

static sf_status attempt(void *context, size_t index, int thread) {
    (void)thread;
    search *s = context;
    sf_arena arena = {0};
    sf_rng rng = sf_rng_stream(s->seed, index);
    double noise = s->noise * NOISE_SHARES[index % 2];
    sf_rough_planes planes = sf_rough_planes_find(s->points, noise, &rng, &arena);
    frames list = suggest_frames(s, &planes, index == 0);
    sf_status status = arena.failed ? SF_NO_MEMORY : SF_OK;
    for (int i = 0; i < list.count && status == SF_OK; i++) {
        double ends[3][2];
        for (int a = 0; a < 3; a++) extent(s, &planes, &list.frame[i], a, ends[a]);
        sf_box_fit fit = {.box = first_box(s, &list.frame[i], ends, s->noise)};
        status = sf_box_optimise(s->task, s->points, PASSES, &fit);
        if (i > 0 && fit.evidence.log_likelihood <= s->best[index].log_likelihood) continue;
        s->best[index].box = fit.box;
        s->best[index].log_likelihood = fit.evidence.log_likelihood;
    }
    sf_arena_release(&arena);
    return status;
}

/* Trimming can lose the narrow faces of a thin box, or the sparse far end of a long one. If the fit leaves points
 * over, this tries it again from a box round nearly all of them. */
static sf_status try_untrimmed(const search *s, sf_sample points, sf_box_fit *fit) {
    const sf_mixture *box = &fit->box;
    bool flat = box->size_held[0] || box->size_held[1] || box->size_held[2];
    if (!flat && box->stray_weight * (double)points.count < fmax(1, LEAST_TRIM * (double)points.count)) return SF_OK;
    double ends[3][2];
    for (int a = 0; a < 3; a++) {
        float along[SF_BOX_SEARCH_POINTS];
        for (size_t i = 0; i < points.count; i++) along[i] = sf_dot(sf_sample_point(points, i), box->frame.axis[a]);
        ends[a][0] = sf_quantile(along, points.count, LEAST_TRIM);
        ends[a][1] = sf_quantile(along, points.count, 1 - LEAST_TRIM);
    }
    sf_box_fit wider = {.box = first_box(s, &box->frame, ends, sf_box_noise(box))};
    sf_status status = sf_box_optimise(s->task, points, PASSES, &wider);
    if (status != SF_OK || wider.box.stray_weight > box->stray_weight + LEAST_TRIM) return status;
    status = sf_box_choose_faces(s->task, points, SETTLING_PASSES, &wider);
    if (wider.evidence.log_likelihood > fit->evidence.log_likelihood + BETTER) *fit = wider;
    return status;
}

sf_status sf_box_search(sf_task *task, sf_sample points, uint64_t seed, sf_box_fit *fit) {
    points = sf_sample_prefix(points, SF_BOX_SEARCH_POINTS);
    search s = {.task = task,
                .points = sf_sample_prefix(points, POINTS),
                .spread = sf_sample_core_spread(points),
                .noise = sf_rough_noise(points),
                .seed = seed};
    size_t attempts = (size_t)fmin((double)(LEAST_ATTEMPTS * POINTS) / (double)s.points.count, MOST_ATTEMPTS), best = 0;
    sf_status status = sf_parallel_for(task, attempts, attempt, &s);
    if (status != SF_OK) return status;
    for (size_t i = 1; i < attempts; i++)
        if (s.best[i].log_likelihood > s.best[best].log_likelihood) best = i;
    fit->box = s.best[best].box;
    status = sf_box_choose_faces(task, points, SETTLING_PASSES, fit);
    return status == SF_OK ? try_untrimmed(&s, points, fit) : status;
}
