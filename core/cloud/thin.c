/* Finds the spacing to thin to, and loads the points that winnowing chooses at it. About one point stays for each
 * occupied cube with the spacing as its edge, and those are much cheaper to count. So the search goes by them, with the
 * secant method, and winnows again only if too many points stay. */
#include "core/cloud/thin.h"

#include <math.h>

#include "core/base/task.h"
#include "core/cloud/assemble.h"
#include "core/cloud/winnow.h"

/* The edge that leaves a surface one point for each square of the spacing, by measurement. */
static const double EDGE_PER_SPACING = 0.62;
/* Cubes for each point of a surface, where thinning would keep about half of them. */
static const double CUBES_OF_A_SPARSE_CLOUD = 0.8;
/* Shares of a limit: what a round aims at, and the least that ends the search. */
static const double AIM = 0.9, NEAR_ENOUGH = 0.75;
/* Metres: where the search starts, as most scans are thinned to about this. */
static const double USUAL_SPACING = 0.01;
/* Fractions of the task. */
static const double COUNTING_PROGRESS = 0.04, THINNING_PROGRESS = 0.1;

enum {
    /* Bytes for each point that stays: the cloud and its labels, and the tables that thin it or spread its labels. */
    LEAST_POINT_BYTES = 140,
    RECORDS_PER_BYTE = 4, /* for the caches' directories, and a bit each */
    FEWEST_POINTS = 1000, /* no fit could make sense of fewer */
    PATIENT_ROUNDS = 8,   /* after these, any count below the limit will do: repeated points may never come near it */
};

typedef struct {
    sf_task *task;
    const sf_pieces *pieces;
    double least_spacing; /* as asked for */
    double spacing;
    sf_chosen chosen;
} thinning;

/* To two digits, as people will read it and may give it back as an option. */
static double rounded_up(double spacing) {
    double exponent = 1 - floor(log10(spacing)), scale = pow(10, fabs(exponent));
    return exponent > 0 ? ceil(spacing * scale) / scale : ceil(spacing / scale) * scale;
}

/* Moves to a spacing at which about `limit` points stay, or fewer. */
static sf_status search_spacing(thinning *work, double limit) {
    double too_fine = 0, coarse = INFINITY; /* the answer lies between these */
    double last_spacing = 0, last_count = 0;
    for (int round = 0;; round++) {
        double spacing = work->spacing, count = 0;
        sf_status status = sf_cubes_count(work->task, work->pieces, sf_grid_of(spacing), &count);
        bool near = count >= NEAR_ENOUGH * limit || spacing == work->least_spacing || round >= PATIENT_ROUNDS;
        if (status != SF_OK || (count <= limit && near)) return status;
        *(count > limit ? &too_fine : &coarse) = spacing;
        /* The count falls as this power of the spacing: 2 on a surface, and less where points run out. */
        double power = round ? fmin(fmax(log(count / last_count) / log(last_spacing / spacing), 0.5), 3) : 2;
        double next = rounded_up(spacing * pow(count / (AIM * limit), 1 / power));
        if (isfinite(coarse) && round >= PATIENT_ROUNDS)
            next = coarse;
        else if (isfinite(coarse) && too_fine > 0 && (next <= too_fine || next >= coarse))
            next = rounded_up(sqrt(too_fine * coarse));
        last_spacing = spacing, last_count = count;
        work->spacing = fmax(next, work->least_spacing);
    }
}

/* Chooses nothing where the points lie in more than so many of winnowing's cubes. */
static sf_status choose(thinning *work, double most_cubes) {
    sf_grid grid = sf_grid_of(EDGE_PER_SPACING * work->spacing);
    double cubes = 0;
    sf_status status = sf_cubes_count(work->task, work->pieces, grid, &cubes);
    if (status != SF_OK || cubes > most_cubes) return status;
    status = sf_task_stage(work->task, "thinning", THINNING_PROGRESS);
    return status == SF_OK ? sf_winnow(work->task, work->pieces, grid, (size_t)cubes, &work->chosen) : status;
}

static sf_status choose_at_most(thinning *work, double most_points) {
    sf_status status = search_spacing(work, fmin(most_points, (double)sf_pieces_points(work->pieces) / 2));
    if (status == SF_OK) status = choose(work, INFINITY);
    while (status == SF_OK && (double)work->chosen.count > most_points) {
        work->spacing = rounded_up(work->spacing * sqrt((double)work->chosen.count / (AIM * most_points)));
        status = choose(work, INFINITY);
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
    thinning work = {.task = task, .pieces = pieces, .least_spacing = options->spacing, .spacing = options->spacing};
    if (work.spacing == 0) work.spacing = rounded_up(USUAL_SPACING / sf_unit_metres(units));
    sf_status status = sf_task_stage(task, "thinning", COUNTING_PROGRESS);
    if (status == SF_OK)
        status =
            isinf(most_points) ? choose(&work, CUBES_OF_A_SPARSE_CLOUD * points) : choose_at_most(&work, most_points);
    if (status == SF_OK && work.chosen.count > 0) status = load_chosen(&work, thinned);
    sf_arena_release(&work.chosen.memory);
    return status;
}
