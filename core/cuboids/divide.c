#include "core/cuboids/divide.h"

#include <stdlib.h>

#include "core/base/parallel.h"
#include "core/cuboids/gather.h"

enum {
    STEP_BINS = 32,     /* along an edge; the fit then finds the exact place */
    SHARP_BINS = 3,     /* on each side of a step, that count as next to it */
    SLIT_BINS = 512,    /* along an edge; a millimetre or two on a carton */
    LEAST_POINTS = 25,  /* of one face on each side of a step */
    MOST_POINTS = 8192, /* that are looked at */
};

/* Tolerances: a face's points lie within these of it, outside and inside. Other things stand outside. */
static const double OUTSIDE = 2.2, INSIDE = 2.5;
/* A step exceeds so many standard deviations, so many of its own standard errors, and a share of the middle edge, which
 * a dent or a flap stays under. */
static const double STEP_NOISES = 0.8, STEP_ERRORS = 7, STEP_SHARE = 0.035;
/* The share of its height that a step must gain at once. */
static const double SHARP = 0.6;
/* Each part is at least this share of the middle edge long, and so many tolerances. */
static const double LEAST_PART = 0.3, LEAST_PART_TOLERANCES = 3;
/* The share of an edge that a part's face may move in by, which keeps the edge positive. */
static const double MOST_SETBACK = 0.25;
/* A slit has less than this share of the mean density, and is wider than this many point spacings. */
static const double SLIT_DENSITY = 0.1, SLIT_SPACINGS = 1.5;
/* On each side, for so many of its widths, there are so many points a width, and no gap of this share of it. */
enum { SLIT_SURROUNDINGS = 4, LEAST_MISSING = 16 };
static const double LINE_GAP = 0.55;

/* Of the points of one face, along one axis: their number, and sums of the place `u` and the height `h`. */
typedef struct {
    double count, u, uu, h, uh;
} sums;

typedef struct {
    sums steps[SF_BOX_SIDES][STEP_BINS];
    int slits[SLIT_BINS];
} profile;

typedef struct {
    int axis;
    double from, to; /* what lies between the parts, about the centre */
    double merit;    /* 0 for no cut */
} cut;

static sums added(sums a, sums b) {
    return (sums){a.count + b.count, a.u + b.u, a.uu + b.uu, a.h + b.h, a.uh + b.uh};
}

static sums total_of(const sums *bins, int first, int end) {
    sums total = {0};
    for (int k = first; k < end; k++) total = added(total, bins[k]);
    return total;
}

static void add_point(const sf_guess *guess, sf_vec3 point, profile profiles[3]) {
    const sf_region *block = &guess->block;
    sf_vec3 at = sf_into_frame(&block->rotation, sf_sub(point, block->center));
    const double local[3] = {at.x, at.y, at.z};
    bool lone = sf_guess_faces(guess) == 1;
    int axis = 2;
    for (int a = 0; a < 2 && !lone; a++)
        if (fabs(local[a]) - block->size[a] / 2 > fabs(local[axis]) - block->size[axis] / 2) axis = a;
    int side = local[axis] < 0 && !lone ? axis + 3 : axis;
    double height = (side < 3 ? local[axis] : -local[axis]) - block->size[axis] / 2;
    if (height < -INSIDE * guess->tolerance) return;
    bool clear = true; /* of the rims, which are rounded and shared with other faces */
    for (int a = 0; a < 3; a++) clear &= a == axis || fabs(local[a]) < block->size[a] / 2 - guess->tolerance;
    for (int a = 0; a < 3; a++) {
        double u = local[a], share = u / block->size[a] + 0.5;
        if (a == axis || share <= 0 || share >= 1) continue;
        profiles[a].slits[(int)(share * SLIT_BINS)] += fabs(height) < guess->tolerance;
        sums *bin = &profiles[a].steps[side][(int)(share * STEP_BINS)];
        if (clear) *bin = added(*bin, (sums){1, u, u * u, height, u * height});
    }
}

/* The height of a step between two stretches of a face that share a slope, and its weight: one over its variance, in
 * units of a point's. */
static double step_between(sums a, sums b, double *weight) {
    *weight = 0;
    if (a.count < LEAST_POINTS || b.count < LEAST_POINTS) return 0;
    double spread = a.uu - a.u * a.u / a.count + b.uu - b.u * b.u / b.count, apart = b.u / b.count - a.u / a.count;
    if (!(spread > 0)) return 0;
    double slope = (a.uh - a.u * a.h / a.count + b.uh - b.u * b.h / b.count) / spread;
    *weight = 1 / (1 / a.count + 1 / b.count + apart * apart / spread);
    return b.h / b.count - a.h / a.count - slope * apart;
}

/* A bend or a bulge can pass for a step between whole stretches, but not between the points next to it. */
static bool is_sharp(const sums bins[STEP_BINS], int at, double step) {
    sums a = {0}, b = {0};
    for (int k = at - 1; k >= 0 && (a.count < LEAST_POINTS || k >= at - SHARP_BINS); k--) a = added(a, bins[k]);
    for (int k = at; k < STEP_BINS && (b.count < LEAST_POINTS || k < at + SHARP_BINS); k++) b = added(b, bins[k]);
    return (b.h / b.count - a.h / a.count) / step > SHARP;
}

static bool leaves_two_parts(const sf_guess *guess, const cut *where) {
    double least = fmax(LEAST_PART * sf_middle_of(guess->block.size), LEAST_PART_TOLERANCES * guess->tolerance);
    return guess->block.size[where->axis] / 2 - fmax(-where->from, where->to) > least;
}

static cut best_step(const sf_guess *guess, const profile *along, int axis) {
    double least = fmax(STEP_NOISES * guess->noise, STEP_SHARE * sf_middle_of(guess->block.size));
    sums before[SF_BOX_SIDES] = {0};
    cut best = {0};
    for (int k = 1; k < STEP_BINS; k++) {
        double at = ((double)k / STEP_BINS - 0.5) * guess->block.size[axis];
        cut trial = {axis, at, at, 0};
        bool high = false;
        for (int side = 0; side < SF_BOX_SIDES; side++) {
            before[side] = added(before[side], along->steps[side][k - 1]);
            double weight = 0, step = step_between(before[side], total_of(along->steps[side], k, STEP_BINS), &weight);
            trial.merit += weight * pow(step / guess->noise, 2);
            high |= weight > 0 && fabs(step) > least && is_sharp(along->steps[side], k, step);
        }
        if (high && trial.merit > fmax(best.merit, STEP_ERRORS * STEP_ERRORS) && leaves_two_parts(guess, &trial))
            best = trial;
    }
    return best;
}

/* The next run of empty bins from `*end` on, which becomes its end. Returns its length; 0 if there is none. */
static int next_slit(const int bins[SLIT_BINS], double most, int *end) {
    while (*end < SLIT_BINS && bins[*end] > most) ++*end;
    int first = *end;
    while (*end < SLIT_BINS && bins[*end] <= most) ++*end;
    return *end - first;
}

/* Whether the points beside a slit lie so closely that neither chance nor the scan's own lines could leave it. */
static bool stands_out(const int bins[SLIT_BINS], double most, int first, int width) {
    for (int way = -1; way <= 1; way += 2) {
        int count = 0, empty = 0, k = way < 0 ? first - 1 : first + width;
        for (int step = 0; step < SLIT_SURROUNDINGS * width && k >= 0 && k < SLIT_BINS; step++, k += way) {
            count += bins[k];
            empty = bins[k] > most ? 0 : empty + 1;
            if (empty > LINE_GAP * width) return false;
        }
        if (count < SLIT_SURROUNDINGS * LEAST_MISSING) return false;
    }
    return true;
}

static cut best_slit(const sf_guess *guess, const profile *along, int axis) {
    double count = 0, area = 0, size = guess->block.size[axis];
    for (int k = 0; k < SLIT_BINS; k++) count += along->slits[k];
    for (int side = 0; side < SF_BOX_SIDES; side++) area += side % 3 == axis ? 0 : guess->covered[side];
    double most = SLIT_DENSITY * count / SLIT_BINS, least = SLIT_SPACINGS * sqrt(area / fmax(count, 1));
    for (int end = 0, width = 0; (width = next_slit(along->slits, most, &end));) {
        cut slit = {axis, ((double)(end - width) / SLIT_BINS - 0.5) * size, ((double)end / SLIT_BINS - 0.5) * size,
                    INFINITY};
        if (slit.to - slit.from > least && leaves_two_parts(guess, &slit) &&
            stands_out(along->slits, most, end - width, width))
            return slit;
    }
    return (cut){0};
}

/* What lies towards `side` of the cut, with its faces moved onto their points. */
static sf_guess part_of(const sf_guess *whole, const profile *along, const cut *where, int side) {
    sf_guess part = *whole;
    double size = whole->block.size[where->axis];
    int inner = (side + 3) % SF_BOX_SIDES, bin = (int)lround((where->from / size + 0.5) * STEP_BINS);
    sf_guess_cut(&part, inner, size / 2 + (side < 3 ? where->to : -where->from));
    for (int face = 0; face < SF_BOX_SIDES; face++) {
        sums own = side < 3 ? total_of(along->steps[face], bin, STEP_BINS) : total_of(along->steps[face], 0, bin);
        if (face % 3 == where->axis || own.count < LEAST_POINTS || whole->covered[face] == 0) continue;
        sf_region_move_side(&part.block, face, fmax(own.h / own.count, -MOST_SETBACK * part.block.size[face % 3]));
        part.covered[face] *= part.block.size[where->axis] / size;
    }
    return part;
}

typedef struct {
    const sf_stage *stage;
    sf_guesses wholes;
    sf_balls index;    /* of those */
    sf_guesses *parts; /* for each; the items are from malloc */
} dividing;

/* The points of a guess, less those that lie nearer to another, or on the floor. */
static sf_sample own_points(const dividing *work, const sf_guess *whole, sf_arena *arena) {
    double margin = OUTSIDE * whole->tolerance;
    sf_sample points = sf_points_near(&work->stage->scene->tree, &whole->block, margin, work->stage->labels, arena).at;
    size_t stride = points.count / MOST_POINTS + 1, count = 0;
    for (size_t i = 0; i < points.count; i += stride) sf_sample_set(points, count++, sf_sample_point(points, i));
    sf_indices near = sf_nearby(&work->index, &whole->block, margin, arena);
    for (size_t k = 0; k < near.count; k++) {
        const sf_guess *other = &work->wholes.items[near.items[k]];
        if (other == whole || !sf_blocks_are_near(&whole->block, &other->block, margin)) continue;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            sf_vec3 point = sf_sample_point(points, i);
            sf_sample_set(points, kept, point);
            kept += sf_region_outside(&other->block, point) > other->tolerance;
        }
        count = kept;
    }
    return sf_sample_prefix(points, count);
}

/* Cuts a guess in two if its points call for it. */
static bool halve(sf_guess *guess, sf_sample points, bool steps, sf_guess *other) {
    profile profiles[3] = {0};
    for (size_t i = 0; i < points.count; i++) {
        sf_vec3 point = sf_sample_point(points, i);
        if (sf_region_outside(&guess->block, point) < OUTSIDE * guess->tolerance) add_point(guess, point, profiles);
    }
    cut best = {0};
    for (int a = 0; a < 3; a++) {
        cut step = steps ? best_step(guess, &profiles[a], a) : (cut){0}, slit = best_slit(guess, &profiles[a], a);
        if (step.merit > best.merit) best = step;
        if (slit.merit > best.merit) best = slit;
    }
    if (best.merit == 0) return false;
    *other = part_of(guess, &profiles[best.axis], &best, best.axis);
    *guess = part_of(guess, &profiles[best.axis], &best, best.axis + 3);
    return true;
}

static size_t divide_among(const dividing *work, const sf_guess *whole, bool steps, sf_guess parts[SF_MOST_PARTS]) {
    sf_arena arena = {0};
    sf_sample points = own_points(work, whole, &arena);
    size_t count = !arena.failed;
    for (size_t k = 0; k < count; k++)
        while (count < SF_MOST_PARTS && halve(&parts[k], points, steps, &parts[count])) count++;
    sf_arena_release(&arena);
    return count;
}

size_t sf_guess_divide_at_slits(const sf_stage *stage, sf_guess parts[SF_MOST_PARTS]) {
    return divide_among(&(dividing){.stage = stage}, parts, false, parts);
}

static sf_status divide(void *context, size_t index, int thread) {
    (void)thread;
    const dividing *work = context;
    sf_guess parts[SF_MOST_PARTS] = {work->wholes.items[index]};
    size_t count = divide_among(work, &work->wholes.items[index], true, parts);
    sf_guesses *kept = &work->parts[index];
    kept->items = count ? malloc(count * sizeof *parts) : NULL;
    for (; kept->items && kept->count < count; kept->count++) kept->items[kept->count] = parts[kept->count];
    return kept->items ? SF_OK : SF_NO_MEMORY;
}

sf_status sf_guesses_divide(sf_task *task, const sf_stage *stage, sf_arena *arena, sf_guesses *guesses) {
    dividing work = {
        .stage = stage, .wholes = *guesses, .parts = sf_arena_zeroed(arena, guesses->count, sizeof(sf_guesses))};
    sf_status status =
        sf_index_blocks(task, &guesses->items->block, guesses->count, sizeof(sf_guess), arena, &work.index);
    if (status != SF_OK) return status;
    status = sf_parallel_for(task, work.wholes.count, divide, &work);
    *guesses = sf_guesses_join(work.parts, work.wholes.count, arena);
    return arena->failed ? SF_NO_MEMORY : status;
}
