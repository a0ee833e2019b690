/* Finds the spacing to thin to, and loads the points that winnowing chooses at it. About one point stays for each
 * occupied cube with the spacing as its edge, and those are much cheaper to count. One pass counts them for a ladder of
 * edges, which nearly always spans the answer. */
#include "core/cloud/thin.h"

#include <math.h>

#include "core/base/task.h"
#include "core/cloud/assemble.h"
#include "core/cloud/winnow.h"

/* The edge that leaves a surface one point for each square of the spacing, by measurement. */
static const double EDGE_PER_SPACING = 0.62;
/* Cubes for each point of a surface, where thinning would keep about half of them. */
static const double CUBES_OF_A_SPARSE_CLOUD = 0.8;
/* Shares that a copy aims at: of the points that there is room for, and at most, of those that are not repeats. */
static const double AIM = 0.95, MOST_KEPT = 0.6;
/* A spacing that was asked for is tried up to this multiple of the aim, as one that a search gave may be above it. */
static const double LEEWAY = 1.15;
/* Metres: the ladder's second rung. Most scans are thinned to between this and ten times it. */
static const double USUAL_SPACING = 0.008;
/* Fractions of the task. */
static const double COUNTING_PROGRESS = 0.04, THINNING_PROGRESS = 0.1;

enum {
    /* Bytes for each point that stays: the cloud and its labels, and the tables that thin it or spread its labels. */
    LEAST_POINT_BYTES = 140,
    RECORDS_PER_BYTE = 4, /* for the caches' directories, and a bit each */
    FEWEST_POINTS = 1000, /* no fit could make sense of fewer */
    RUNGS = 7,            /* each the spacing that goes with the one below as winnowing's edge */
    MOST_MOVES = 16,      /* of the ladder, which take it beyond any cloud's scale */
};

typedef struct {
    sf_task *task;
    const sf_pieces *pieces;
    double spacing;
    double cubes; /* about how many of winnowing's are occupied */
    sf_chosen chosen;
} thinning;

/* To two digits, as people will read it and may give it back as an option. */
static double rounded_up(double spacing) {
    double exponent = 1 - floor(log10(spacing)), scale = pow(10, fabs(exponent));
    return exponent > 0 ? ceil(spacing * scale) / scale : ceil(spacing / scale) * scale;
}

static double edge_of_rung(double start, double rung) {
    return start * pow(EDGE_PER_SPACING, 1 - rung);
}

static double between(double low, double high, double share) {
    return low * pow(high / low, share);
}

/* The last count is that of the points that are not repeats. */
static sf_status count_rungs(const thinning *work, double start, int lowest, double counts[RUNGS + 1]) {
    sf_grid grids[RUNGS + 1];
    for (int k = 0; k <= RUNGS; k++) grids[k] = sf_grid_of(k < RUNGS ? edge_of_rung(start, lowest + k) : 0);
    return sf_cubes_count(work->task, work->pieces, grids, RUNGS + 1, counts);
}

/* Moves to a spacing at which a little fewer than `most_points` stay; to a finer one only if it `may_fall`. */
static sf_status search_spacing(thinning *work, double most_points, bool may_fall) {
    double start = work->spacing, counts[RUNGS + 1];
    for (int moves = 0, lowest = 0;; moves++) {
        sf_status status = count_rungs(work, start, lowest, counts);
        if (status != SF_OK) return status;
        double aim = fmin(AIM * most_points, fmax(MOST_KEPT * counts[RUNGS], FEWEST_POINTS));
        if (!may_fall && moves == 0) aim = fmax(aim, fmin(counts[1], LEEWAY * aim));
        int rung = RUNGS - 1; /* the highest with too many, or else 0 */
        while (rung > 0 && counts[rung] <= aim) rung--;
        int move = rung == RUNGS - 1 ? 1 : rung == 0 && may_fall && counts[RUNGS] > aim ? -1 : 0;
        if (move && moves < MOST_MOVES) {
            lowest += move * (RUNGS - 2);
            continue;
        }
        bool inside = rung > 0 && !move;
        double share = inside ? log(counts[rung] / aim) / log(counts[rung] / counts[rung + 1]) : 0;
        if (inside || lowest) work->spacing = rounded_up(edge_of_rung(start, lowest + fmax(rung, 1) + share));
        work->cubes = inside ? between(counts[rung - 1], counts[rung], share) : counts[0];
        return SF_OK;
    }
}

static sf_status choose(thinning *work) {
    sf_grid grid = sf_grid_of(EDGE_PER_SPACING * work->spacing);
    sf_status status = sf_task_stage(work->task, "thinning", THINNING_PROGRESS);
    return status == SF_OK ? sf_winnow(work->task, work->pieces, grid, (size_t)work->cubes, &work->chosen) : status;
}

static sf_status choose_if_dense(thinning *work) {
    sf_grid grid = sf_grid_of(EDGE_PER_SPACING * work->spacing);
    sf_status status = sf_cubes_count(work->task, work->pieces, &grid, 1, &work->cubes);
    bool dense = work->cubes <= CUBES_OF_A_SPARSE_CLOUD * (double)sf_pieces_points(work->pieces);
    return status == SF_OK && dense ? choose(work) : status;
}

static sf_status choose_at_most(thinning *work, double most_points, bool may_fall) {
    sf_status status = search_spacing(work, most_points, may_fall);
    if (status == SF_OK) status = choose(work);
    while (status == SF_OK && (double)work->chosen.count > most_points) {
        work->spacing = rounded_up(work->spacing * sqrt((double)work->chosen.count / (AIM * most_points)));
        status = choose(work);
    }
    return status;
}

static sf_status read_chosen(const void *context, size_t index, sf_batch *batch) {
    const thinning *work = context;
    sf_status status = work->pieces->read(work->pieces->context, index, batch);
    size_t first = work->pieces->items[index].first_record, end = first + batch->count;
    for (size_t record = first; record < end; record++)
        for (size_t next = sf_chosen_next(&work->chosen, record, end); record < next; record++)
            batch->column[SF_X][record - first] = NAN;
    return status;
}

static sf_piece chosen_part(const sf_chosen *chosen, sf_piece piece) {
    size_t end = piece.first_record + piece.records;
    piece.points = 0;
    for (size_t record = piece.first_record; (record = sf_chosen_next(chosen, record, end)) < end; record++)
        piece.points++;
    return piece;
}

static sf_status load_chosen(const thinning *work, sf_cloud **thinned) {
    sf_arena arena = {0};
    sf_pieces parts = {.count = work->pieces->count, .read = read_chosen, .context = work, .summarised = true};
    parts.items = sf_arena_alloc(&arena, parts.count, sizeof *parts.items);
    if (!parts.items) return SF_NO_MEMORY;
    for (size_t i = 0; i < parts.count; i++) parts.items[i] = chosen_part(&work->chosen, work->pieces->items[i]);
    sf_status status = sf_cloud_assemble(work->task, &parts, "thinning left no point", thinned);
    if (status == SF_OK) (*thinned)->spacing = work->spacing;
    sf_arena_release(&arena);
    return status;
}

static bool has_room(const sf_load_options *options, double points, double point_bytes) {
    return !options->memory || points * point_bytes <= (double)options->memory;
}

/* How many points a thinned copy may have. */
static double room_for_copy(const sf_pieces *pieces, const sf_load_options *options) {
    double point_bytes = fmax((double)options->point_bytes, LEAST_POINT_BYTES);
    if (has_room(options, (double)sf_pieces_points(pieces), point_bytes)) return INFINITY;
    return ((double)options->memory - (double)sf_pieces_records(pieces) / RECORDS_PER_BYTE) / point_bytes;
}

sf_status sf_pieces_thin(sf_task *task, const sf_pieces *pieces, const sf_load_options *options, sf_unit units,
                         sf_cloud **thinned) {
    double points = (double)sf_pieces_points(pieces), most_points = room_for_copy(pieces, options);
    bool fits = has_room(options, points, (double)options->point_bytes);
    if (points == 0 || (fits && options->spacing == 0)) return SF_OK;
    if (most_points < FEWEST_POINTS)
        return sf_fail(task, SF_TOO_LARGE,
                       "there is too little memory for this job, even on a thinned copy of its %.0f points", points);
    thinning work = {.task = task, .pieces = pieces, .spacing = options->spacing};
    if (work.spacing == 0) work.spacing = rounded_up(USUAL_SPACING / sf_unit_metres(units));
    sf_status status = sf_task_stage(task, "thinning", COUNTING_PROGRESS);
    if (status == SF_OK)
        status =
            isinf(most_points) ? choose_if_dense(&work) : choose_at_most(&work, most_points, options->spacing == 0);
    if (status == SF_OK && work.chosen.count > 0) status = load_chosen(&work, thinned);
    sf_arena_release(&work.chosen.memory);
    return status;
}
