#include "core/cuboid/edges.h"

#include "core/base/linalg.h"

enum {
    RIM_POINTS = 96, /* that a strip along a hidden side is expected to hold */
    MOST_RIM_POINTS = 384,
    LEAST_RIM_POINTS = 16, /* on one face, to judge its outline by */
    RIM_BINS = 128,
};

/* A strip is at least this share of its edge deep, so that it spans a few scan lines. */
static const double LEAST_STRIP = 0.04, MOST_STRIP = 0.5;
/* Deviations across a face, and blurs past its end, within which a point is in a strip. */
static const double STRIP_REACH = 3;
/* Chance leaves a gap that passes for scan lines in one strip of so many. */
static const double FALSE_LINES = 100;
/* A face that ends along less than this share of its width was cut off aslant, by a shadow or the frame. */
static const double LEAST_STRAIGHT = 0.35;
/* A logistic fitted to a step lies ln(e - 1) blurs inside it, with this gradient for each point in a blur. */
static const double SHARP_SHORTFALL = 0.541, SHARP_GRADIENT = 0.736;
/* The error that a scanner's grid leaves in a hidden side, as a share of its pitch. */
static const double RASTER_ERROR = 0.2;
/* Lines with less noise than this share of their spacing were not scanned. */
static const double EXACT_LINES = 0.005;
/* Where faces meet they share points, and any error in the noise's assumed shape shifts a face by about this times
 * noise^2 / width, however many points there are. */
static const double CORNER_BIAS = 0.3;
/* A side rests on a plane if no further from it than this many reaches, plus this many of its standard errors. */
static const double RESTING_REACHES = 1.25, RESTING_ERRORS = 4;
/* The feet of the faces that stand on a floor shift its plane by about this share of its noise. */
static const double FLOOR_BIAS = 0.05;

typedef struct {
    double variance;  /* beyond that of the likelihood */
    double shortfall; /* of the fitted side */
    bool ends;        /* false where the box may go on */
} side_report;

/* Points near a hidden side: a histogram of their depths, and their moments along the rim of each adjacent face. */
typedef struct {
    double depth;
    size_t count, bins[RIM_BINS];
    double on_face[SF_BOX_SIDES], sum[SF_BOX_SIDES], squares[SF_BOX_SIDES];
} strip;

static void add_to_strip(const sf_mixture *box, int side, sf_vec3 point, double depth, strip *rim) {
    double local[3], reach = STRIP_REACH * sf_box_noise(box);
    sf_box_local(box, point, local);
    for (int face = 0; face < SF_BOX_SIDES; face++) {
        if (face % 3 == side % 3 || !sf_box_sees(box, face)) continue;
        int along = 3 - face % 3 - side % 3;
        if (fabs(sf_box_height(box, local, face)) > reach || fabs(local[along]) > box->size[along] / 2 + reach)
            continue;
        rim->on_face[face]++;
        rim->sum[face] += local[along];
        rim->squares[face] += local[along] * local[along];
        rim->bins[(int)fmax(fmin(depth / rim->depth * RIM_BINS, RIM_BINS - 1), 0)]++;
        rim->count++;
        return;
    }
}

static strip strip_along(const sf_box_fit *fit, sf_sample points, int side) {
    const sf_mixture *box = &fit->box;
    double size = box->size[side % 3], blur = box->blur[side % 3];
    double wanted = fmax(RIM_POINTS / fit->evidence.rim_density[side], LEAST_STRIP * size);
    strip rim = {.depth = fmin(wanted, MOST_STRIP * size)};
    sf_vec3 normal = sf_box_normal(box, side);
    double offset = sf_dot(normal, box->center) + size / 2;
    for (size_t i = 0; i < points.count && rim.count < MOST_RIM_POINTS; i++) {
        sf_vec3 point = sf_sample_point(points, i);
        double depth = offset - sf_dot(normal, point);
        if (depth < rim.depth && depth > -STRIP_REACH * blur) add_to_strip(box, side, point, depth, &rim);
    }
    return rim;
}

/* The distance between scan lines that run along the side, or 0: the widest gap, if chance cannot explain it. */
static double line_spacing(const strip *rim) {
    int widest = 0, empty = 0;
    for (int bin = 0; bin < RIM_BINS; bin++) {
        empty = rim->bins[bin] ? 0 : empty + 1;
        widest = empty > widest ? empty : widest;
    }
    double count = (double)rim->count + 1, chance = log(FALSE_LINES * count) / count;
    return (double)widest / RIM_BINS > chance ? (widest + 1) * rim->depth / RIM_BINS : 0;
}

static bool ends_straight(const sf_mixture *box, int side, const strip *rim) {
    bool judged = false;
    for (int face = 0; face < SF_BOX_SIDES; face++) {
        double count = rim->on_face[face];
        if (count < LEAST_RIM_POINTS) continue;
        double variance = rim->squares[face] / count - pow(rim->sum[face] / count, 2);
        if (sqrt(12 * fmax(variance, 0)) > LEAST_STRAIGHT * box->size[3 - face % 3 - side % 3]) return true;
        judged = true;
    }
    return !judged;
}

/* A blur held wider than the real rim draws the side in. The blur's own gradient tells how much sharper the rim is. */
static double blur_shortfall(const sf_box_fit *fit, int side) {
    int a = side % 3;
    double blur = fit->box.blur[a], both = fit->evidence.rim_density[a] + fit->evidence.rim_density[a + 3];
    double sharpness = -fit->evidence.gradient[SF_BOX_BLUR + a] / (SHARP_GRADIENT * blur * both);
    return fmax(fmin(sharpness, 1), 0) * SHARP_SHORTFALL * blur;
}

/* A face goes on past its last scan line by half a spacing on average, unless the lines are exact, as on a model. */
static side_report assess_hidden(const sf_box_fit *fit, sf_sample points, int side, bool raster) {
    const sf_mixture *box = &fit->box;
    if (!sf_box_spans(box, side % 3)) return (side_report){0};
    strip rim = strip_along(fit, points, side);
    double lines = line_spacing(&rim), gap = 1 / fit->evidence.rim_density[side], noise = sf_box_noise(box);
    double pitch = raster ? 1 / sqrt(sf_box_density(box) * (double)points.count) : 0;

    return (side_report){.variance = gap * gap + fmax(lines * lines / 3, pow(RASTER_ERROR * pitch, 2)),
                         .shortfall = blur_shortfall(fit, side) + (noise > EXACT_LINES * lines ? lines / 2 : 0),
                         .ends = ends_straight(box, side, &rim)};
}

static side_report assess_seen(const sf_mixture *box, int side) {
    double noise = sf_box_noise(box), bias = 0;
    for (int other = 0; other < SF_BOX_SIDES; other++)
        if (other % 3 != side % 3 && sf_box_sees(box, other)) bias += noise * noise / box->size[other % 3];
    return (side_report){.variance = pow(CORNER_BIAS * bias, 2), .ends = true};
}

/* The Cholesky factor of the information. The curvature takes each point's face as known and all faces as equally
 * noisy. Where a face's gradients scatter less than it implies, the first is wrong; where more, the second. */
static bool factor_information(const sf_box_fit *fit, double matrix[SF_BOX_DOF][SF_BOX_DOF]) {
    sf_box_fit loose = *fit;
    for (int a = 0; a < 3; a++) loose.box.size_held[a] = false;
    sf_box_stiffness(&loose, matrix);
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        if (!sf_box_sees(&fit->box, side)) continue;
        const double least_share = 0.1; /* noise-free points have no scatter at all */
        double ratio = fmax(fit->evidence.scatter[side] / matrix[side][side], least_share);
        double scale = sqrt(fmin(ratio, 1 / ratio));
        for (int i = 0; i < SF_BOX_DOF; i++) {
            matrix[side][i] *= scale;
            matrix[i][side] *= scale;
        }
    }
    return sf_cholesky(&matrix[0][0], SF_BOX_DOF);
}

/* Of the sum of the offsets of those of an axis's sides that `counted` marks. */
static double variance_of(const double *factor, int axis, const bool counted[2]) {
    double solved[SF_BOX_DOF] = {0};
    for (int s = 0; s < 2; s++) solved[axis + 3 * s] = counted[s];
    sf_cholesky_solve(factor, SF_BOX_DOF, solved);
    return counted[0] * solved[axis] + counted[1] * solved[axis + 3];
}

/* Moves a hidden side onto the plane behind it, if its faces run down to that or are not seen at all. */
static bool rest_on_backdrop(sf_mixture *box, int side, const sf_backdrop *backdrop, double sigma,
                             side_report *report) {
    double gap = 0;
    int plane = sf_backdrop_behind(backdrop, box, side, &gap);
    if (plane < 0 || gap + box->size[side % 3] <= 0) return false;
    double allowed = RESTING_REACHES * backdrop->slab[plane].reach + RESTING_ERRORS * sigma;
    bool may_go_on = !report->ends && !sf_box_sees(box, side);
    if (gap > allowed && !may_go_on) return false;
    sf_box_move_side(box, side, gap);
    box->weight[side] = 0;
    double share = 2 / (double)backdrop->members[plane].count + FLOOR_BIAS * FLOOR_BIAS;
    *report = (side_report){.variance = share * pow(backdrop->noise[plane], 2), .ends = true};
    return true;
}

sf_box_edges sf_box_settle_edges(sf_box_fit *fit, sf_sample points, const sf_backdrop *backdrop, double warp,
                                 bool raster) {
    sf_mixture *box = &fit->box;
    double factor[SF_BOX_DOF][SF_BOX_DOF];
    bool informed = factor_information(fit, factor);
    side_report reports[SF_BOX_SIDES];
    for (int side = 0; side < SF_BOX_SIDES; side++)
        reports[side] = sf_box_sees(box, side) ? assess_seen(box, side) : assess_hidden(fit, points, side, raster);
    for (int side = 0; side < SF_BOX_SIDES; side++) sf_box_move_side(box, side, reports[side].shortfall);

    sf_box_edges edges;
    for (int a = 0; a < 3; a++) {
        bool fitted[2];
        for (int s = 0; s < 2; s++) {
            int side = a + 3 * s;
            double own = informed ? variance_of(&factor[0][0], a, (bool[]){!s, s}) : 0;
            fitted[s] = sf_box_sees(box, side) || sf_box_spans(box, a);
            fitted[s] &= !rest_on_backdrop(box, side, backdrop, sqrt(own + reports[side].variance), &reports[side]);
        }
        double variance = informed ? variance_of(&factor[0][0], a, fitted) : pow(box->size[a], 2);
        edges.sigma[a] = sqrt(variance + reports[a].variance + reports[a + 3].variance + 2 * warp * warp);
        edges.status[a] = sf_box_sees(box, a) && sf_box_sees(box, a + 3) ? SF_EDGE_MEASURED
                          : reports[a].ends && reports[a + 3].ends       ? SF_EDGE_INFERRED
                                                                         : SF_EDGE_LOWER_BOUND;
    }
    return edges;
}

sf_cuboid sf_box_cuboid(const sf_mixture *box, const sf_box_edges *edges, sf_sample_space space) {
    sf_cuboid cuboid = {
        .center = sf_add_scaled(space.center, box->center, space.scale), .rotation = box->frame, .volume = 1};
    for (int a = 0; a < 3; a++) {
        cuboid.size[a] = box->size[a] * space.scale;
        cuboid.size_sigma[a] = edges->sigma[a] * space.scale;
        cuboid.size_status[a] = edges->status[a];
        cuboid.volume *= cuboid.size[a];
    }
    return cuboid;
}
