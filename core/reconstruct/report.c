#include "core/reconstruct/report.h"

#include "core/base/parallel.h"
#include "core/reconstruct/sight.h"
#include "core/shapes/nominal.h"

/* Fibonacci numbers, which spread evenly at the golden ratio: enough for a percentage, and fewer for the dearer rays.
 */
enum { COVERAGE_SAMPLES = 89, SIGHT_SAMPLES = 13 };

/* The share of an element that must have been seen through for it to be absent. Gaps between discs explain less. */
static const double ABSENT_SHARE = 0.25;
/* A change of size counts if it is past all of these: a share, metres, and standard errors. */
static const double RESIZED_SHARE = 0.05, RESIZED_METRES = 0.003, RESIZED_SIGMAS = 3;
/* A piece with fewer points, or a smaller share of its element's, has no say unless it is the largest. */
static const double TELLING_POINTS = 40, TELLING_SHARE = 0.05;

typedef struct {
    const sf_design *design;
    const sf_assembly *assembly;
    sf_survey *surveys;
} surveying;

/* Evenly spread places on an element's parts, by area. */
typedef struct {
    const sf_planned *planned, *end;
    double before, area; /* of the parts passed, and of all */
    int count;
} sampler;

static sampler sampler_of(const sf_design *design, size_t element, int count) {
    sampler spread = {&design->parts[design->first_part[element]], &design->parts[design->first_part[element + 1]],
                      .count = count};
    for (const sf_planned *planned = spread.planned; planned < spread.end; planned++)
        spread.area += sf_part_area(&planned->part);
    return spread;
}

/* Moves on to the part of sample `k`, and gives its place there. */
static void next_sample(sampler *spread, int k, double *along, double *across) {
    static const double GOLDEN = 0.6180339887498949;
    double at = (k + 0.5) / spread->count * spread->area;
    while (spread->planned + 1 < spread->end && spread->before + sf_part_area(&spread->planned->part) < at)
        spread->before += sf_part_area(&spread->planned++->part);
    *along = fmin((at - spread->before) / sf_part_area(&spread->planned->part), 1);
    *across = fmod((k + 0.5) * GOLDEN, 1);
}

/* The part's designed extent, on the surface that was built. */
static sf_part as_built(const surveying *survey, const sf_planned *planned) {
    const sf_piece *piece = &survey->assembly->pieces.items[planned->piece];
    sf_shape_type type = piece->part.surface.type;
    if ((piece->held && piece->rigid) || (type != SF_CYLINDER && type != SF_PLANE)) return piece->part;
    sf_forecast forecast =
        sf_design_forecast(survey->design, survey->assembly, (uint32_t)(planned - survey->design->parts));
    sf_part part = sf_part_moved(&planned->part, &forecast.motion);
    sf_part_refit(&part, &piece->part.surface);
    return part;
}

static double coverage_of(const surveying *survey, size_t element) {
    sampler spread = sampler_of(survey->design, element, COVERAGE_SAMPLES);
    const sf_planned *current = NULL;
    sf_part part = {0};
    int taken = 0, covered = 0;
    for (int k = 0; k < COVERAGE_SAMPLES; k++) {
        double along = 0, across = 0;
        next_sample(&spread, k, &along, &across);
        const sf_planned *planned = spread.planned;
        if (planned->part.outline &&
            sf_part_beyond(&planned->part, sf_surface_point(&planned->part, along, across)) > 0)
            continue;
        taken++;
        if (planned->piece == SF_NONE) continue;
        if (planned != current) part = as_built(survey, current = planned);
        covered += sf_is_covered(survey->assembly, planned->piece, sf_surface_point(&part, along, across));
    }
    return taken ? (double)covered / taken : 0;
}

/* Near a region's edge an empty place proves nothing, as the part may have moved out among the points left aside. */
static sf_sight proof_at(const surveying *survey, sf_vec3 place) {
    sf_sight sight = sf_sight_of(survey->assembly, place);
    bool is_deep = sf_cloud_region_holds(survey->assembly->cloud, place, survey->design->limits.max_shift);
    return sight == SF_SEEN_THROUGH && !is_deep ? SF_UNSCANNED : sight;
}

/* A missing part is looked for where its neighbours say that it is: a run that has moved leaves its old place empty. */
static const char *absence_of(const surveying *survey, size_t element) {
    if (survey->assembly->cloud->station_count == 0) return "unknown";
    sampler spread = sampler_of(survey->design, element, SIGHT_SAMPLES);
    int votes[SF_SIGHTS] = {0}, taken = 0;
    sf_forecast forecast = sf_design_forecast(survey->design, survey->assembly, survey->design->first_part[element]);
    for (int k = 0; k < SIGHT_SAMPLES && votes[SF_SEEN_THROUGH] < ABSENT_SHARE * SIGHT_SAMPLES; k++) {
        double along = 0, across = 0;
        next_sample(&spread, k, &along, &across);
        const sf_part *part = &spread.planned->part;
        sf_vec3 place = sf_surface_point(part, along, across);
        if (!part->outline || sf_part_beyond(part, place) == 0)
            votes[proof_at(survey, sf_move(&forecast.motion, place))]++, taken++;
    }
    if (taken && votes[SF_SEEN_THROUGH] >= ABSENT_SHARE * taken) return "absent";
    return votes[SF_UNSCANNED] > votes[SF_HIDDEN] ? "outside_scan" : "occluded";
}

static sf_status survey_element(void *context, size_t element, int thread) {
    (void)thread;
    const surveying *survey = context;
    const sf_design *design = survey->design;
    bool found = false;
    for (uint32_t i = design->first_part[element]; i < design->first_part[element + 1]; i++)
        found |= design->parts[i].piece != SF_NONE;
    survey->surveys[element] =
        found ? (sf_survey){coverage_of(survey, element), "unknown"} : (sf_survey){0, absence_of(survey, element)};
    return SF_OK;
}

sf_status sf_survey_elements(const sf_design *design, const sf_assembly *assembly, sf_survey *surveys) {
    return sf_parallel_for(assembly->task, design->prior->element_count, survey_element,
                           &(surveying){design, assembly, surveys});
}

/* A pipe or a reducer that has slid along its own axis sticks out at one end and falls short at the other. */
static double slide_of(const sf_part *design, const sf_part *built) {
    if (!sf_part_is_straight(design)) return 0;
    double a = sf_part_along(design, sf_part_end(built, 0).center),
           b = sf_part_along(design, sf_part_end(built, 1).center);
    double low = fmin(a, b) - design->span[0], high = fmax(a, b) - design->span[1];
    return low * high > 0 ? fmin(fabs(low), fabs(high)) : 0;
}

/* How thick a rigid element is across one of its planes. */
static double depth_behind(const sf_design *design, const sf_planned *plane) {
    double depth = 0;
    for (uint32_t i = design->first_part[plane->element]; i < design->first_part[plane->element + 1]; i++)
        depth = fmax(depth, fabs(sf_surface_distance(&plane->part.surface, sf_part_center(&design->parts[i].part))));
    return depth;
}

typedef struct {
    const sf_design *design;
    const sf_assembly *assembly;
    sf_motion motion; /* of a rigid element */
    sf_report_row row;
} judging;

static bool is_resized(const judging *judge, double change, double size, double sigma) {
    double metre = 1 / sf_unit_metres(judge->assembly->cloud->units);
    return fabs(change) > fmax(fmax(RESIZED_SHARE * size, RESIZED_METRES * metre), RESIZED_SIGMAS * sigma);
}

/* The designed radius at the middle of as much of a cone as was seen. The pipes in line with a reducer that has moved
 * do not show how far it slid along them, so it is then compared with the stretch of its design that suits it best. */
static double tapered_radius(const judging *judge, const sf_planned *planned, const sf_part *built) {
    sf_part placed = sf_part_moved(&planned->part, &judge->motion);
    double offset = hypot(sf_parts_offset(&planned->part, built), slide_of(&planned->part, built));
    if (planned->rigid || offset <= judge->design->limits.tolerance)
        return sf_part_section(&placed, sf_part_along(&placed, sf_part_center(built))).radius;
    double half = fmin(sf_part_length(built), sf_part_length(&placed)) / 2,
           first = sf_part_section(&placed, placed.span[0] + half).radius,
           last = sf_part_section(&placed, placed.span[1] - half).radius;
    return fmax(fmin(sf_part_radius(built), fmax(first, last)), fmin(first, last));
}

static void judge_size(judging *judge, const sf_planned *planned, const sf_piece *piece) {
    sf_report_row *row = &judge->row;
    if (piece->part.surface.type == SF_PLANE) {
        sf_part placed = sf_part_moved(&planned->part, &judge->motion);
        double change = sf_surface_distance(&placed.surface, sf_part_center(&piece->part));
        if (planned->rigid && !piece->held &&
            is_resized(judge, change, depth_behind(judge->design, planned), piece->sigma / sqrt(piece->count)))
            row->status = SF_RESIZED;
        return;
    }
    double built = sf_part_radius(&piece->part), designed = sf_part_tapers(&piece->part)
                                                                ? tapered_radius(judge, planned, &piece->part)
                                                                : sf_part_radius(&planned->part);
    if (fabs(built - designed) > fabs(row->radius_change)) row->radius_change = built - designed;
    if (!is_resized(judge, built - designed, designed, piece->radius_sigma)) return;
    row->status = SF_RESIZED;
    bool is_pipe = row->element.pipework && !sf_part_tapers(&piece->part) && sf_part_is_tube(&piece->part);
    if (is_pipe && built > designed && sf_nominal_size(built, 0, judge->assembly->cloud->units).dn == 0 &&
        sf_nominal_size(built, piece->radius_sigma, judge->assembly->cloud->units).dn == 0)
        row->reason = "possibly_insulated";
}

/* The stretch of a pipe that lies alongside its design. Further on, the slightest angle would look like a move. */
static sf_part alongside(const sf_part *design, const sf_part *built) {
    sf_part stretch = *built;
    for (int end = 0; end < 2 && sf_part_is_straight(built); end++)
        stretch.span[end] = sf_part_along(built, sf_spine_nearest(design, sf_part_end(built, end).center));
    return stretch;
}

static void judge_place(judging *judge, const sf_planned *planned, const sf_piece *piece) {
    sf_part drawn = sf_part_shifted(&planned->part, sf_scale(judge->design->shift, -1));
    sf_part stretch = alongside(&drawn, &piece->part);
    double offset = hypot(sf_parts_offset(&drawn, &stretch), slide_of(&drawn, &piece->part));
    if (planned->rigid) {
        sf_vec3 marks[4];
        offset = 0;
        for (int k = sf_spine_marks(&planned->part, marks); k-- > 0;)
            offset =
                fmax(offset, sf_distance(sf_move(&judge->motion, marks[k]), sf_sub(marks[k], judge->design->shift)));
    }
    judge->row.offset = fmax(judge->row.offset, offset);
    judge->row.angle_deg = fmax(judge->row.angle_deg, sf_parts_angle(&drawn, &piece->part) * 180 / SF_PI);
}

static void judge_element(judging *judge, uint32_t element, const int32_t *shapes) {
    const sf_design *design = judge->design;
    const sf_piece *pieces = judge->assembly->pieces.items;
    const sf_planned *first = &design->parts[design->first_part[element]],
                     *end = &design->parts[design->first_part[element + 1]];
    sf_shape_list *list = &judge->row.shapes;
    double most = 0, total = 0;
    for (const sf_planned *planned = first; planned < end; planned++)
        if (planned->piece != SF_NONE)
            most = fmax(most, pieces[planned->piece].count), total += pieces[planned->piece].count;
    if (first < end && first->rigid) sf_element_motion(design, judge->assembly, element, &judge->motion);
    for (const sf_planned *planned = first; planned < end; planned++) {
        if (planned->piece == SF_NONE) continue;
        const sf_piece *piece = &pieces[planned->piece];
        size_t shape = (size_t)shapes[planned->piece], known = planned->face == SF_WHOLE ? list->count : 0;
        while (known < list->count && list->items[known] != shape) known++;
        if (known == list->count) list->items[list->count++] = shape;
        if (piece->count < fmin(fmax(TELLING_POINTS, TELLING_SHARE * total), most)) continue;
        if (!planned->rigid)
            judge->motion = sf_design_forecast(design, judge->assembly, (uint32_t)(planned - design->parts)).motion;
        judge_size(judge, planned, piece);
        judge_place(judge, planned, piece);
    }
    if (judge->row.status != SF_RESIZED && judge->row.offset > design->limits.tolerance) judge->row.status = SF_MOVED;
}

static sf_status find_common_shift(const sf_design *design, const sf_assembly *assembly, sf_vec3 *shift) {
    sf_matches matches = {0};
    sf_status status = SF_OK;
    for (size_t i = 0; i < design->count && status == SF_OK; i++) {
        const sf_planned *planned = &design->parts[i];
        const sf_piece *piece = planned->piece == SF_NONE ? NULL : &assembly->pieces.items[planned->piece];
        if (piece) status = SF_PUSH(&matches, (sf_match){&planned->part, &piece->part, sqrt(piece->count)});
    }
    sf_motion motion = SF_NO_MOTION;
    sf_fit_motion(matches.items, matches.count, (sf_motion_search){design->limits.tolerance, assembly->noise, false},
                  &motion);
    *shift = sf_add(design->shift, motion.translation);
    free(matches.items);
    return status;
}

sf_status sf_report(const sf_design *design, const sf_assembly *assembly, const sf_survey *surveys,
                    const int32_t *shapes, sf_model *model) {
    const sf_model *prior = design->prior;
    size_t *listed = malloc((design->count + 1) * sizeof *listed);
    sf_status status = listed ? find_common_shift(design, assembly, &model->common_shift) : SF_NO_MEMORY;
    for (uint32_t e = 0; e < prior->element_count && status == SF_OK; e++) {
        judging judge = {design,
                         assembly,
                         SF_NO_MOTION,
                         {.element = prior->elements[e], .shapes = {listed, 0}, .coverage = surveys[e].coverage}};
        judge_element(&judge, e, shapes);
        if (judge.row.shapes.count == 0) {
            judge.row.status = model->partial ? SF_NOT_CHECKED : SF_NOT_FOUND;
            judge.row.reason = model->partial ? "stopped" : surveys[e].absence;
        }
        status = sf_model_add_report_row(model, judge.row);
    }
    for (size_t s = 0; s < prior->skipped_count && status == SF_OK; s++) {
        const sf_skipped *skipped = &prior->skipped[s];
        if (skipped->physical)
            status = sf_model_add_report_row(
                model,
                (sf_report_row){.element = skipped->element, .status = SF_NOT_CHECKED, .reason = skipped->reason});
    }
    free(listed);
    return status;
}
