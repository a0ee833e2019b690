/* Finds the spacing to thin to, and loads the points that winnowing chooses at it. Counting cubes is much cheaper than
 * winnowing, so the search goes by that, with the secant method, and winnows again only if too many points stay. */
#include "core/cloud/thin.h"

#include <math.h>

#include "core/base/task.h"
#include "core/cloud/assemble.h"
#include "core/cloud/winnow.h"

/* The edge that leaves a surface one point for each square of the spacing, by measurement. */
static const double EDGE_PER_SPACING = 0.62;
/* Cubes for each point of a surface, where thinning would keep about half of them. */
static const double CUBES_OF_A_SPARSE_CLOUD = 0.8;
/* Cubes for each point that stays. Dense surfaces have 3 to 4, and lone points 1. */
static const double CUBES_PER_KEPT = 2;
/* Shares of a limit: what a round aims at, and the least that ends the search. */
static const double AIM = 0.9, NEAR_ENOUGH = 0.65;
/* Metres: where the search starts, as most scans are thinned to about this. */
static const double USUAL_SPACING = 0.01;
/* Fractions of the task. */
static const double COUNTING_PROGRESS = 0.04, THINNING_PROGRESS = 0.1;

enum {
    RECORDS_PER_BYTE = 4, /* for the caches' directories, and a bit each */
    FEWEST_POINTS = 1000, /* no fit could make sense of fewer */
    PATIENT_ROUNDS = 8,   /* after these, any count below the limit will do: repeated points may never come near it */
};

typedef struct {
    sf_task *task;
    const sf_pieces *pieces;
    double least_spacing; /* as asked for */
    double spacing, cubes;
    sf_chosen chosen;
} thinning;

static sf_grid grid_of(const thinning *work) {
    return sf_grid_of(EDGE_PER_SPACING * work->spacing);
}

static sf_status count_at(thinning *work, double spacing) {
    work->spacing = fmax(spacing, work->least_spacing);
    return sf_cubes_count(work->task, work->pieces, grid_of(work), &work->cubes);
}

/* To two digits, as people will read it and may give it back as an option. */
static double rounded_up(double spacing) {
    double exponent = 1 - floor(log10(spacing)), scale = pow(10, fabs(exponent));
    return exponent > 0 ? ceil(spacing * scale) / scale : ceil(spacing / scale) * scale;
}

/* Ends on a spacing that gives at most so many cubes. */
static sf_status search_spacing(thinning *work, double most_cubes) {
    double too_fine = 0, coarse = INFINITY; /* the answer lies between these */
    /* The count falls as this power of the spacing: 2 on a surface, and less where points run out. */
    double power = 2;
    sf_status status = SF_OK;
    for (int round = 0; status == SF_OK; round++) {
        double spacing = work->spacing, cubes = work->cubes;
        bool near = cubes >= NEAR_ENOUGH * most_cubes || spacing == work->least_spacing || round >= PATIENT_ROUNDS;
        if (cubes <= most_cubes && near) break;
        *(cubes > most_cubes ? &too_fine : &coarse) = spacing;
        double next = rounded_up(spacing * pow(cubes / (AIM * most_cubes), 1 / power));
        if (isfinite(coarse) && round >= PATIENT_ROUNDS)
            next = coarse;
        else if (isfinite(coarse) && too_fine > 0 && (next <= too_fine || next >= coarse))
            next = rounded_up(sqrt(too_fine * coarse));
        status = count_at(work, next);
        power = fmin(fmax(log(work->cubes / cubes) / log(spacing / work->spacing), 0.5), 3);
    }
    return status;
}

static sf_status choose_at_most(thinning *work, double most_points) {
    double most_cubes =
        fmin(CUBES_PER_KEPT * most_points, CUBES_OF_A_SPARSE_CLOUD * (double)sf_pieces_points(work->pieces));
    for (;;) {
        sf_status status = search_spacing(work, most_cubes);
        if (status == SF_OK) status = sf_task_stage(work->task, "thinning", THINNING_PROGRESS);
        if (status == SF_OK)
            status = sf_winnow(work->task, work->pieces, grid_of(work), (size_t)work->cubes, &work->chosen);
        if (status != SF_OK || (double)work->chosen.count <= most_points) return status;
        most_cubes = AIM * work->cubes * most_points / (double)work->chosen.count;
    }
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
    double point_bytes = fmax((double)options->point_bytes, SF_THINNED_POINT_BYTES);
    if (has_room(options, (double)sf_pieces_points(pieces), point_bytes)) return INFINITY;
    return ((double)options->memory - (double)sf_pieces_records(pieces) / RECORDS_PER_BYTE) / point_bytes;
}

sf_status sf_pieces_thin(sf_task *task, const sf_pieces *pieces, const sf_load_options *options, sf_unit units,
                         sf_cloud **thinned) {
    double points = (double)sf_pieces_points(pieces), most_points = room_for_copy(pieces, options);
    bool fits = has_room(options, points, (double)options->point_bytes);
    if (points == 0 || (fits && options->spacing == 0)) return SF_OK;
    if (most_points < FEWEST_POINTS)
        return sf_fail(task, SF_TOO_LARGE, "%.0f MiB of memory is too little even to thin %.0f points",
                       (double)options->memory / (1 << 20), points);
    thinning work = {.task = task, .pieces = pieces, .least_spacing = options->spacing};
    sf_status status = sf_task_stage(task, "thinning", COUNTING_PROGRESS);
    if (status == SF_OK)
        status = count_at(&work,
                          options->spacing > 0 ? options->spacing : rounded_up(USUAL_SPACING / sf_unit_metres(units)));
    if (status != SF_OK || (fits && work.cubes > CUBES_OF_A_SPARSE_CLOUD * points)) return status;
    status = choose_at_most(&work, most_points);
    if (status == SF_OK) status = load_chosen(&work, thinned);
    sf_arena_release(&work.chosen.memory);
    return status;
}
