/* The cuboid job: set the floor and walls aside, find a start on a few points, refine it on more, and assess it. */
#include <stdlib.h>

#include "core/base/task.h"
#include "core/cuboid/edges.h"
#include "core/cuboid/known.h"
#include "core/cuboid/label.h"
#include "core/cuboid/start.h"
#include "core/cuboid/survey.h"

enum {
    BACKDROP_POINTS = 4096, /* a box with 1% of the points still shows its faces */
    MOST_POINTS = 1 << 17,  /* with these, the standard errors are far below any scanner's systematic ones */
    KNOWN_SIZE_PASSES = 30, /* a side may have far to go */
    FINAL_PASSES = 8,       /* most boxes need three or four */
};

/* Points thinner than this share of their length are a line. */
static const double LEAST_WIDTH = 1e-3;
/* A box needs no search for a floor if its edges exceed this many deviations and it holds this share of the points. */
static const double SOLID = 14, ALONE = 0.985;
/* The share of a box's points that makes it one face, and the least share of all points that counts as a thing. */
static const double ONE_FACE = 0.8, LEAST_THING = 0.004;
/* A given noise is followed to within this factor of the estimate. Further off, the faces would lose their points. */
static const double NOISE_LEEWAY = 2;
/* A given edge must lie within these factors of the longest found; float coordinates could not fit it otherwise. */
static const double LEAST_KNOWN = 1e-5, MOST_KNOWN = 100;
/* The user hears of it when more than this share of the points are neither box, floor nor wall. */
static const double NOTABLE_LEFTOVER = 0.2;

typedef struct {
    sf_task *task;
    const sf_cuboid_options *options;
    sf_sample cloud;
    sf_sample_space space; /* of all that follows */
    sf_sample points;      /* off the backdrop */
    sf_backdrop backdrop;
    sf_box_fit fit;
    sf_box_survey survey;
    sf_box_edges edges;
    sf_arena arena;
} job;

static bool has_area(sf_sample points) {
    if (points.count < SF_BOX_LEAST_POINTS) return false;
    sf_sample_spread spread = sf_sample_core_spread(points);
    return spread.deviation[1] > LEAST_WIDTH * spread.deviation[2];
}

static void draw_points(job *j, sf_sample room) {
    j->points = sf_sample_draw(j->cloud, j->space, j->backdrop.slab, j->backdrop.count, j->options->fit.seed, room);
}

static sf_status find_box(job *j) {
    sf_sample middle = sf_sample_prefix(j->points, SF_BOX_SEARCH_POINTS);
    sf_status status = sf_box_search(j->task, middle, j->options->fit.seed, &j->fit);
    if (status == SF_OK) j->survey = sf_box_survey_of(&j->fit.box, middle);
    return status;
}

static bool has_depth(const sf_mixture *box) {
    return sf_box_spans(box, 0) && sf_box_spans(box, 1) && sf_box_spans(box, 2);
}

static bool is_solid(const sf_mixture *box) {
    return has_depth(box) && sf_least_of(box->size) >= SOLID * sf_box_noise(box);
}

/* Whether the box is little more than one face, with enough other points for something to stand on it. */
static bool may_be_floor(const sf_mixture *box) {
    double largest = 0;
    for (int side = 0; side < SF_BOX_SIDES; side++) largest = fmax(largest, box->weight[side]);
    bool plank = has_depth(box) && box->stray_weight < LEAST_THING;
    return !is_solid(box) && !plank && largest > ONE_FACE * (1 - box->stray_weight) && largest < 1 - LEAST_THING;
}

/* Keeps the box as it is unless some plane proves to be a floor or wall. Each round that fails takes one away. */
static sf_status look_past_backdrop(job *j) {
    job past = *j;
    past.backdrop = sf_backdrop_find(sf_sample_prefix(j->points, BACKDROP_POINTS), sf_box_noise(&j->fit.box),
                                     may_be_floor(&j->fit.box), j->options->fit.seed, &j->arena);
    sf_sample room = sf_sample_new(&j->arena, past.backdrop.count > 0 ? j->points.count : 0);
    if (j->arena.failed) return SF_NO_MEMORY;
    while (past.backdrop.count > 0) {
        draw_points(&past, room);
        if (!has_area(past.points)) {
            past.backdrop.count--;
            continue;
        }
        sf_status status = find_box(&past);
        if (status != SF_OK) return status;
        if (!sf_backdrop_confirm(&past.backdrop, &past.fit.box, past.survey.on_faces >= SF_BOX_LEAST_SHARE)) continue;
        if (!past.backdrop.certain && has_depth(&j->fit.box) && past.survey.on_faces < j->survey.on_faces) break;
        past.arena = j->arena;
        *j = past;
        break;
    }
    return SF_OK;
}

static sf_status search(job *j) {
    j->space = sf_sample_space_of(j->cloud);
    sf_sample room = sf_sample_new(&j->arena, j->cloud.count < MOST_POINTS ? j->cloud.count : MOST_POINTS);
    if (j->arena.failed) return SF_NO_MEMORY;
    if (j->space.scale > 0) draw_points(j, room);
    if (j->points.count < SF_BOX_LEAST_POINTS)
        return sf_fail(j->task, SF_NO_FIT, "a box needs at least %d different points", SF_BOX_LEAST_POINTS);
    if (!has_area(j->points)) return sf_fail(j->task, SF_NO_FIT, "the points lie on a line; a box needs a face");
    sf_status status = find_box(j);
    if (status == SF_OK && !(is_solid(&j->fit.box) && j->survey.on_faces > ALONE)) status = look_past_backdrop(j);
    return status == SF_OK ? sf_box_judge(j->task, &j->fit.box, &j->survey) : status;
}

static sf_status refine(job *j, sf_warnings *warnings) {
    sf_mixture *box = &j->fit.box;
    for (int side = 0; side < SF_BOX_SIDES; side++)
        if (j->survey.only_rim[side]) sf_box_hide(box, side);
    if (j->options->fit.noise > 0) {
        double found = sf_box_noise(box) * j->space.scale, ratio = j->options->fit.noise / found;
        if (ratio > NOISE_LEEWAY || ratio < 1 / NOISE_LEEWAY)
            sf_warn(warnings, "the points show a noise of %.3g, far from the one given, so the fit kept near that",
                    found);
        box->sigma *= fmax(fmin(ratio, NOISE_LEEWAY), 1 / NOISE_LEEWAY);
        box->sigma_held = true;
    }
    return sf_box_optimise(j->task, j->points, FINAL_PASSES, &j->fit);
}

/* A lone face has the box behind it, as seen from the floor's open side or else from the scanner. It is given the
 * thickness that its noise could hide. */
static sf_status orient_lone_face(job *j, sf_vec3 scanner) {
    sf_mixture *box = &j->fit.box;
    for (int a = 0; a < 3; a++) {
        if (sf_box_sees(box, a) == sf_box_sees(box, a + 3) || sf_box_spans(box, a)) continue;
        int seen = sf_box_sees(box, a) ? a : a + 3, hidden = (seen + 3) % SF_BOX_SIDES;
        sf_box_move_side(box, hidden, -box->size[a]);
        double gap = 0;
        bool wrong_way = sf_dot(sf_box_normal(box, seen), sf_sub(scanner, box->center)) < 0;
        if (sf_backdrop_behind(&j->backdrop, box, seen, &gap) >= 0) wrong_way = true;
        if (sf_backdrop_behind(&j->backdrop, box, hidden, &gap) >= 0) wrong_way = false;
        if (wrong_way) {
            box->weight[hidden] = box->weight[seen];
            box->weight[seen] = 0;
        }
        sf_box_move_side(box, wrong_way ? seen : hidden, sf_box_noise(box));
        return sf_box_weigh(j->task, box, j->points, &j->fit.evidence);
    }
    return SF_OK;
}

static sf_status refuse_size(const job *j, const double found[3]) {
    double scale = j->space.scale;
    return sf_fail(
        j->task, SF_NO_FIT,
        "no box of the given size explains the cloud, which shows %.4g by %.4g by %.4g; check the size and its units",
        found[0] * scale, found[1] * scale, found[2] * scale);
}

static sf_status impose_size(job *j, sf_warnings *warnings) {
    sf_mixture *box = &j->fit.box;
    const sf_mixture found = *box;
    double size[3], longest = sf_box_longest(box);
    for (int a = 0; a < 3; a++) {
        size[a] = j->options->size[a] / j->space.scale;
        if (size[a] < LEAST_KNOWN * longest || size[a] > MOST_KNOWN * longest) return refuse_size(j, found.size);
    }
    if (!sf_box_impose_size(box, &j->edges, size))
        sf_warn(warnings, "the points disagree with the given size; check it and its units");
    box->sigma_held = true;
    sf_status status = sf_box_optimise(j->task, j->points, KNOWN_SIZE_PASSES, &j->fit);
    if (status != SF_OK) return status;
    j->survey = sf_box_survey_of(box, sf_sample_prefix(j->points, SF_BOX_SEARCH_POINTS));
    return j->survey.on_faces < SF_BOX_LEAST_SHARE ? refuse_size(j, found.size) : SF_OK;
}

static sf_status assess(job *j, const sf_cloud *cloud, sf_warnings *warnings) {
    sf_vec3 scanner = cloud->station_count ? cloud->stations[0] : sf_scale(cloud->origin, -1);
    sf_status status = orient_lone_face(j, sf_scale(sf_sub(scanner, j->space.center), 1 / j->space.scale));
    if (status != SF_OK) return status;
    j->edges = sf_box_settle_edges(&j->fit, j->points, &j->backdrop, j->survey.warp, sf_sample_is_raster(j->cloud));
    if (j->survey.on_faces < 1 - NOTABLE_LEFTOVER)
        sf_warn(warnings, "%.0f%% of the points are not on the box; if they are other boxes, use the cuboids job",
                100 * (1 - j->survey.on_faces));
    return j->options->size[0] > 0 ? impose_size(j, warnings) : SF_OK;
}

static sf_status report(const job *j, sf_fit *fit) {
    fit->shapes = calloc(1, sizeof *fit->shapes);
    if (!fit->shapes) return SF_NO_MEMORY;
    fit->shape_count = 1;
    const sf_mixture *box = &j->fit.box;
    fit->noise = j->options->fit.noise > 0 ? j->options->fit.noise : sf_box_noise(box) * j->space.scale;
    fit->shapes->type = SF_CUBOID;
    sf_cuboid *cuboid = &fit->shapes->cuboid;
    *cuboid = sf_box_cuboid(box, &j->edges, j->space);
    for (int a = 0; a < 3; a++)
        for (const double *given = j->options->size; given < j->options->size + 3; given++)
            if (fabs(*given - cuboid->size[a]) < 1e-9 * *given) cuboid->size[a] = *given; /* to the last bit */
    cuboid->volume = cuboid->size[0] * cuboid->size[1] * cuboid->size[2];
    return sf_box_label(j->task, j->cloud, j->space, box, &j->backdrop, fit, cuboid->face_points);
}

/* The fraction of the task at which each stage ends. */
static const double SEARCHED = 0.5, REFINED = 0.7;

static sf_status fit_cuboid(sf_task *task, const sf_cloud *cloud, const void *options, sf_fit *fit) {
    job j = {.task = task, .options = options, .cloud = {cloud->x, cloud->y, cloud->z, cloud->count}};
    sf_status status = sf_task_stage(task, "searching", SEARCHED);
    if (status == SF_OK) status = search(&j);
    if (status == SF_OK) status = sf_task_stage(task, "refining", REFINED);
    if (status == SF_OK) status = refine(&j, fit->warnings);
    if (status == SF_OK) status = assess(&j, cloud, fit->warnings);
    if (status == SF_OK) status = sf_task_stage(task, "labelling", SF_FIT_PROGRESS);
    if (status == SF_OK) status = report(&j, fit);
    sf_arena_release(&j.arena);
    return status;
}

sf_status sf_fit_cuboid(sf_task *task, const sf_cloud *cloud, const sf_cuboid_options *options, sf_model **model) {
    int given = 0, absent = 0;
    for (int a = 0; a < 3; a++) {
        given += options->size[a] > 0 && isfinite(options->size[a]);
        absent += options->size[a] == 0;
    }
    if (given < 3 && absent < 3) return sf_fail(task, SF_BAD_INPUT, "size must be three lengths above 0");
    return sf_fit_run(task, cloud, &options->fit, fit_cuboid, options, model);
}
