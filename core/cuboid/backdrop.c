#include "core/cuboid/backdrop.h"

#include "core/base/quantile.h"
#include "core/cuboid/planes.h"

enum {
    TESTED_POINTS = 512, /* of a plane; they give a share to within 0.02 */
    SHARPENINGS = 6,
    WIDE_SHARPENINGS = 3, /* of those, with twice the reach, to catch the part that a tilted slab misses */
    DEPTH_BINS = 32,      /* the far half holds only strays */
};

/* Cosines: within 10 degrees of a right angle, and within 6 of parallel. */
static const double PERPENDICULAR = 0.17, PARALLEL = 0.9945;
/* A plane reaches past another if this share of its points lie on each side, further than this many reaches. */
static const double LEAST_PAST = 0.04, PAST_REACHES = 1.5;
/* Strays alone never make up this share. */
static const double CERTAINLY_PAST = 0.15;
/* A parallel plane of this many times the area is a floor under a box of which only the top is seen. */
static const double FLOOR_AREA = 1.5;
/* A plane with a smaller share of the points, earlier backdrops aside, does no more harm than strays. */
static const double LEAST_SHARE = 0.07;
/* A box forced onto a floor inflates its noise. A slab that needs less than this share is fitted again. */
static const double INFLATED = 0.8;
/* The most of the other points that may lie behind a floor or wall. */
static const double MOST_BEHIND = 0.2;
/* Deviations. The slab takes all of the plane's noise, since a wide floor's tails could outnumber the box. */
static const double REACH = 4;
/* The width of a bin of depths, in rough reaches. */
static const double DEPTH_STEP = 0.4;

/* The shares of the points that lie further than `margin` above and below a plane. */
static void shares_beside(sf_sample points, const sf_slab *slab, double margin, double *above, double *below) {
    size_t up = 0, down = 0;
    for (size_t i = 0; i < points.count; i++) {
        double height = sf_slab_height(slab, sf_sample_point(points, i));
        up += height > margin;
        down += height < -margin;
    }
    *above = (double)up / (double)points.count;
    *below = (double)down / (double)points.count;
}

static double rough_area(sf_sample members) {
    sf_sample_spread spread = sf_sample_spread_of(sf_sample_prefix(members, TESTED_POINTS), NULL);
    return spread.deviation[1] * spread.deviation[2];
}

/* The share of a plane's points that lie past another at right angles, or just enough if it lies under a smaller one.
 */
static double share_past(const sf_rough_planes *planes, size_t plane, size_t other) {
    const sf_slab *witness = &planes->slab[other];
    double cosine = fabs(sf_dot(planes->slab[plane].normal, witness->normal)), above = 0, below = 0;
    if (cosine > PERPENDICULAR && cosine < PARALLEL) return 0;
    shares_beside(sf_sample_prefix(planes->members[plane], TESTED_POINTS), witness, PAST_REACHES * witness->reach,
                  &above, &below);
    if (cosine <= PERPENDICULAR) return fmin(above, below);
    bool under = fmax(above, below) > 1 - LEAST_PAST &&
                 rough_area(planes->members[plane]) > FLOOR_AREA * rough_area(planes->members[other]);
    return under ? LEAST_PAST : 0;
}

/* Fits the slab to its own noise, which it returns. The noise varies across a wide floor, so the slab reaches to where
 * its tail sinks into the strays. That is read behind the plane, where nothing stands. */
static double sharpen(sf_slab *slab, sf_sample points) {
    double reach = slab->reach;
    for (int round = 0; round < SHARPENINGS; round++) {
        slab->reach = round < WIDE_SHARPENINGS ? 2 * reach : reach;
        sf_slab_refit(slab, points);
    }
    double step = DEPTH_STEP * slab->reach, counts[DEPTH_BINS] = {0}, squares[DEPTH_BINS] = {0}, strays = 0;
    for (size_t i = 0; i < points.count; i++) {
        double depth = -sf_slab_height(slab, sf_sample_point(points, i));
        if (depth < 0 || depth >= step * (DEPTH_BINS - 1)) continue;
        counts[(int)(depth / step)]++;
        squares[(int)(depth / step)] += depth * depth;
    }
    for (int bin = DEPTH_BINS / 2; bin < DEPTH_BINS; bin++) strays += counts[bin] * 2 / DEPTH_BINS;
    double count = counts[0], sum = squares[0];
    int bin = 1;
    for (; bin < DEPTH_BINS / 2 && counts[bin] > strays + 2 * sqrt(strays); bin++) {
        count += counts[bin];
        sum += squares[bin];
    }
    double noise = sqrt(sum / fmax(count, 1));
    slab->reach = fmax(bin * step, REACH * noise);
    return noise;
}

/* Turns the slab towards the other points. False if they lie on both sides of it. */
static bool face_the_rest(sf_slab *slab, sf_sample points) {
    double above = 0, below = 0;
    shares_beside(points, slab, PAST_REACHES * slab->reach, &above, &below);
    if (below > above) *slab = (sf_slab){sf_scale(slab->normal, -1), -slab->offset, slab->reach};
    return fmin(above, below) <= MOST_BEHIND * (above + below);
}

/* A second plane parallel to a floor is the tail of its noise, or the tops of things that stand on it. */
static bool is_parallel_to_any(const sf_backdrop *backdrop, const sf_slab *slab) {
    for (size_t i = 0; i < backdrop->count; i++)
        if (fabs(sf_dot(backdrop->slab[i].normal, slab->normal)) > PARALLEL) return true;
    return false;
}

static sf_backdrop choose_among(const sf_rough_planes *planes, sf_sample points, bool suspect_largest) {
    sf_backdrop backdrop = {0};
    double others = (double)points.count;
    bool distinct[SF_MOST_ROUGH_PLANES];
    for (size_t p = 0; p < planes->count; p++) distinct[p] = sf_rough_plane_is_distinct(planes, p);
    for (size_t p = 0; p < planes->count && backdrop.count < SF_MOST_BACKDROPS; p++) {
        sf_slab slab = planes->slab[p];
        if (!distinct[p] || (double)planes->members[p].count < LEAST_SHARE * others ||
            is_parallel_to_any(&backdrop, &slab))
            continue;
        double past = p == 0 && suspect_largest ? LEAST_PAST : 0;
        for (size_t other = 0; other < planes->count; other++)
            if (other != p && distinct[other]) past = fmax(past, share_past(planes, p, other));
        if (past < LEAST_PAST) continue;
        face_the_rest(&slab, points);
        double noise = sharpen(&slab, points);
        if (noise > 0 && REACH * noise < INFLATED * slab.reach) {
            slab.reach = REACH * noise;
            noise = sharpen(&slab, points);
        }
        if (!face_the_rest(&slab, points)) continue;
        others -= (double)planes->members[p].count;
        backdrop.certain |= past > CERTAINLY_PAST;
        backdrop.slab[backdrop.count] = slab;
        backdrop.noise[backdrop.count] = noise;
        backdrop.members[backdrop.count++] = planes->members[p];
    }
    return backdrop;
}

sf_backdrop sf_backdrop_find(sf_sample points, double noise, bool suspect_largest, uint64_t seed, sf_arena *arena) {
    sf_rng rng = sf_rng_stream(seed, UINT64_MAX);
    sf_rough_planes planes = sf_rough_planes_find(points, noise, &rng, arena);
    sf_backdrop backdrop = choose_among(&planes, points, suspect_largest);
    if (backdrop.count > 0) return backdrop;
    /* A narrow floor can be missed by chance, or under an inflated noise. */
    planes = sf_rough_planes_find(points, fmin(noise, sf_rough_noise(points)), &rng, arena);
    return choose_among(&planes, points, suspect_largest);
}

/* A floor is hidden under its box, whereas a face lies within the outline of the others. */
static bool lies_outside(sf_sample members, const sf_slab *slab, const sf_mixture *box) {
    members = sf_sample_prefix(members, TESTED_POINTS);
    size_t outside = 0;
    for (size_t i = 0; i < members.count; i++) {
        double local[3];
        sf_box_local(box, sf_sample_point(members, i), local);
        bool beyond = false;
        for (int a = 0; a < 3; a++)
            if (fabs(sf_dot(box->frame.axis[a], slab->normal)) < PARALLEL)
                beyond |= fabs(local[a]) > box->size[a] / 2 + slab->reach;
        outside += beyond;
    }
    return 2 * outside > members.count;
}

/* Whether the box, seen square on to the plane, is over it or next to it. */
static bool lies_round(sf_sample members, const sf_mixture *box) {
    members = sf_sample_prefix(members, TESTED_POINTS);
    sf_frame axes = sf_sample_spread_of(members, NULL).axes;
    for (int along = 1; along < 3; along++) {
        sf_slab middle = {axes.axis[along], sf_dot(axes.axis[along], box->center), 0};
        double half = 0, above = 0, below = 0;
        for (int a = 0; a < 3; a++) half += fabs(sf_dot(middle.normal, box->frame.axis[a])) * box->size[a] / 2;
        shares_beside(members, &middle, half, &above, &below);
        if (above == 1 || below == 1) return false;
    }
    return true;
}

/* A lone face is a box only as the top of one, over a floor. Otherwise the planes are its fellow faces. */
static bool has_depth(const sf_backdrop *backdrop, const sf_mixture *box) {
    double gap = 0;
    for (int a = 0; a < 3; a++)
        if (!sf_box_spans(box, a))
            return sf_backdrop_behind(backdrop, box, a, &gap) >= 0 ||
                   sf_backdrop_behind(backdrop, box, a + 3, &gap) >= 0;
    return true;
}

bool sf_backdrop_confirm(sf_backdrop *backdrop, const sf_mixture *box, bool explains_rest) {
    size_t kept = 0, before = backdrop->count;
    for (size_t i = 0; i < before; i++) {
        if (!lies_outside(backdrop->members[i], &backdrop->slab[i], box) || !lies_round(backdrop->members[i], box))
            continue;
        backdrop->slab[kept] = backdrop->slab[i];
        backdrop->noise[kept] = backdrop->noise[i];
        backdrop->members[kept++] = backdrop->members[i];
    }
    bool cluttered = backdrop->certain && !explains_rest;
    backdrop->count = kept == before && !cluttered && !has_depth(backdrop, box) ? 0 : kept;
    return backdrop->count == before;
}

int sf_backdrop_behind(const sf_backdrop *backdrop, const sf_mixture *box, int side, double *gap) {
    sf_vec3 normal = sf_box_normal(box, side), middle = sf_add_scaled(box->center, normal, box->size[side % 3] / 2);
    for (size_t i = 0; i < backdrop->count; i++) {
        double cosine = -sf_dot(backdrop->slab[i].normal, normal);
        if (cosine < PARALLEL) continue;
        *gap = sf_slab_height(&backdrop->slab[i], middle) / cosine;
        return (int)i;
    }
    return -1;
}
