#include "core/index/plateau.h"

#include "core/base/parallel.h"
#include "core/base/quantile.h"
#include "core/base/simd.h"
#include "core/base/vec.h"
#include "core/index/moments.h"
#include "core/index/sheet.h"

enum {
    FIRST_RUNG = 40, /* points; each rung of the ladder has four times more */
    LAST_RUNG = FIRST_RUNG << 8,
    WIDEST_SHARE = 24,  /* no rung holds more than one part in this many of the cloud: it would span several faces */
    NEAREST_VOTERS = 7, /* for a local median, which three steps or ribs cannot move */
    FEWEST_VOTERS = 16, /* fewer could be chance */
};

/* The residual of curvature at least doubles from rung to rung, and that of noise stays. */
static const float LEVEL = 1.5F;
/* A wide neighbourhood thicker than this is not one surface. */
static const float THIN = 0.12F;
/* Steps and ribs also make plateaus. They are noise if this share of the places has one; or the smaller share, if they
 * far outnumber the wide neighbourhoods that are as smooth as the nearest points suggested. */
static const double COMMON = 0.35, SOME = 0.12, OUTNUMBER = 5;
/* The quantile of the plateaus that is the noise everywhere. It is low, as noisier places get their own. */
static const double QUIET = 0.3;
/* A plateau must be this many times the noise to replace it, everywhere or locally; below that it is error of form. */
static const float HIGHER = 1.5F, LOCALLY_HIGHER = 2.2F;

typedef struct {
    const sf_tree *tree;
    size_t count;
    sf_vec3 places[SF_NOISE_PLACES];
    float plateaus[SF_NOISE_PLACES];  /* 0 where there is none */
    float smoothest[SF_NOISE_PLACES]; /* the least residual above the first rung */
} survey;

static sf_sheet_fit sheet_in(const sf_tree *tree, const sf_node *node) {
    const sf_tree_point *points = tree->points + node->first;
    sf_vec3 offsets[SF_SHEET_POINTS];
    size_t count = node->count < SF_SHEET_POINTS ? node->count : SF_SHEET_POINTS;
    for (size_t k = 0; k < count; k++)
        offsets[k] = sf_sub(sf_tree_position(&points[k * node->count / count]), sf_tree_position(points));
    return sf_fit_sheet(offsets, count);
}

/* A rack of pipes, stairs and ribbed sheet also level off. But their small pieces are sheets that face far apart, while
 * terraces all face the sensor, and smoothed errors only ripple. */
static bool has_relief(const sf_tree *tree, const sf_node *node, sf_vec3 normal) {
    enum { PIECES = 16, PIECE_POINTS = 16, FEWEST_SHEETS = 6 };
    static const double FAR_APART = 0.25; /* the variance of unit normals: a standard deviation of 30 degrees */
    static const double EDGE_ON = 0.5;    /* a cosine. Range noise draws a scan line out into a ribbon, on its edge */
    sf_moments normals = {0};
    double bends = 0;
    for (size_t k = 0; k < PIECES; k++) {
        size_t point = node->first + (2 * k + 1) * node->count / (2 * (size_t)PIECES);
        sf_sheet_fit piece = sheet_in(tree, sf_tree_node_at(tree, point, PIECE_POINTS));
        if (piece.thickness >= 2 * THIN || fabs(sf_dot(piece.normal, normal)) < EDGE_ON) continue;
        sf_moments_add(&normals, piece.normal);
        bends += piece.bend;
    }
    return normals.count >= FEWEST_SHEETS &&
           sf_spread_of(normals.products).variance[1] + bends > FAR_APART * normals.count;
}

/* Finds the highest plateau, from the top rung down. */
static sf_status climb(void *context, size_t place, int thread) {
    (void)thread;
    survey *poll = context;
    size_t point = (2 * place + 1) * poll->tree->count / (2 * poll->count), rung = LAST_RUNG;
    poll->places[place] = sf_tree_position(&poll->tree->points[point]);
    while (rung * WIDEST_SHARE > poll->tree->count) rung /= 4;
    const sf_node *above = NULL;
    poll->smoothest[place] = INFINITY;
    for (sf_sheet_fit wider = {.thickness = INFINITY}; rung >= FIRST_RUNG && poll->plateaus[place] == 0; rung /= 4) {
        const sf_node *node = sf_tree_node_at(poll->tree, point, rung);
        if (above && 2 * node->count > above->count) continue;
        sf_sheet_fit sheet = sheet_in(poll->tree, node);
        if (above && wider.thickness < THIN && sheet.thickness < 2 * THIN && wider.residual < LEVEL * sheet.residual &&
            !has_relief(poll->tree, above, wider.normal))
            poll->plateaus[place] = (sheet.residual + wider.residual) / 2;
        if (rung > FIRST_RUNG) poll->smoothest[place] = sf_minf(poll->smoothest[place], sheet.residual);
        wider = sheet;
        above = node;
    }
    return SF_OK;
}

/* The median of the nearest plateaus. */
static float plateau_near(const survey *poll, sf_vec3 place) {
    float distances[SF_NOISE_PLACES], spare[SF_NOISE_PLACES];
    for (size_t i = 0; i < poll->count; i++)
        spare[i] = distances[i] = poll->plateaus[i] > 0 ? (float)sf_distance(place, poll->places[i]) : INFINITY;
    float limit = sf_quantile(spare, poll->count, (NEAREST_VOTERS - 1.0) / (double)(poll->count - 1));
    size_t count = 0;
    for (size_t i = 0; i < poll->count; i++)
        if (distances[i] <= limit && poll->plateaus[i] > 0) spare[count++] = poll->plateaus[i];
    return sf_quantile(spare, count, 0.5);
}

sf_status sf_scales_raise_to_plateaus(sf_task *task, const sf_tree *tree, sf_scales *scales) {
    survey poll = {.tree = tree, .count = SF_NOISE_PLACES};
    while (poll.count * 4 * FIRST_RUNG > tree->count) poll.count /= 2;
    if (poll.count < FEWEST_VOTERS) return SF_OK;
    sf_status status = sf_parallel_for(task, poll.count, climb, &poll);
    float votes[SF_NOISE_PLACES];
    size_t count = 0, smooth = 0;
    for (size_t i = 0; i < poll.count; i++) {
        if (poll.plateaus[i] > scales->noise / LOCALLY_HIGHER) votes[count++] = poll.plateaus[i];
        smooth += poll.smoothest[i] < HIGHER * scales->noise;
    }
    double needed = (double)count > OUTNUMBER * (double)smooth ? SOME : COMMON;
    if (status != SF_OK || count < FEWEST_VOTERS || (double)count < needed * (double)poll.count) return status;
    float quietest = sf_quantile(votes, count, QUIET);
    if (quietest > HIGHER * scales->noise) scales->noise = quietest;
    for (size_t i = 0, share = SF_NOISE_PLACES / poll.count; i < poll.count; i++) {
        float plateau = plateau_near(&poll, poll.places[i]);
        for (size_t k = 0; k < share && plateau > LOCALLY_HIGHER * scales->noise; k++)
            scales->local[i * share + k] = plateau;
    }
    return SF_OK;
}
