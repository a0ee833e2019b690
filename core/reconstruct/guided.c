#include "core/reconstruct/guided.h"

#include "core/base/parallel.h"
#include "core/base/task.h"
#include "core/reconstruct/birth.h"
#include "core/reconstruct/pairs.h"

enum { MOST_WAVES = 5 }; /* of forecasts; each finds the parts next to those that the last one found */

/* A part, and where it is expected. */
typedef struct {
    uint32_t index;
    sf_part part;
    int32_t piece; /* that it is thought to be, or SF_NONE */
} lead;

typedef struct {
    sf_design *design;
    const sf_assembly *assembly;
    SF_LIST(lead) leads;
    sf_atlas atlas;
    size_t *witnesses; /* for each part: how many neighbours had pieces when it was last looked for */
} search;

/* The lead of a part that is still missing, or NULL. */
static const lead *open_lead(const search *look, size_t index) {
    const lead *next = &look->leads.items[index];
    return look->design->parts[next->index].piece == SF_NONE ? next : NULL;
}

static bool note_noise(void *context, const sf_tree_point *ball) {
    *(uint32_t *)context = ball->index;
    return false;
}

/* Noise grows with range, so a part expects that of a point near it. Returns 0 if there is none. */
static double noise_near(const sf_assembly *assembly, const sf_part *part, double reach) {
    uint32_t point = 0;
    sf_vec3 center = sf_part_center(part);
    bool none = sf_balls_near(&assembly->points, center, sf_part_radius(part), note_noise, &point) &&
                sf_balls_near(&assembly->points, center, sf_part_reach(part) + reach, note_noise, &point);
    return none ? 0 : sf_assembly_noise_at(assembly, point);
}

static sf_status make_placed(const sf_assembly *assembly, const void *context, size_t index, sf_candidate *candidate) {
    const search *look = context;
    const lead *next = open_lead(look, index);
    if (!next) return SF_OK;
    candidate->piece = (sf_piece){.part = next->part, .sigma = noise_near(assembly, &next->part, 0), .held = true};
    candidate->cuts = true;
    sf_identify_piece(look->design, next->index, &candidate->piece);
    return SF_OK;
}

/* Whether a part is all of a piece, and not just a stretch of it. Planes always go by the design's outline, which also
 * gathers the patches that shadows have cut off. */
static bool is_whole(const sf_part *placed, const sf_part *built) {
    static const double LEAST_SHARE = 0.8; /* of the piece; fitted ends overrun into their fittings */
    double shares[2];
    sf_parts_overlap(placed, built, shares);
    return built->surface.type != SF_PLANE &&
           (shares[1] >= LEAST_SHARE || (built->surface.type != SF_CYLINDER && !sf_spans_more(built, placed)));
}

/* The free piece that lies nearest to where a part is expected, if one is near enough. */
static sf_status find_piece(const search *look, const sf_part *expected, int32_t *found) {
    static const double LEAST_LIKENESS = 0.6; /* radii within a factor of 1.7: the next size, or lagging */
    static const double LEAST_SHARE = 0.5;    /* of either, or it is the next part along the run */
    const sf_limits *limits = &look->design->limits;
    double least = limits->tolerance + (sf_part_is_tube(expected) ? sf_part_radius(expected) / 2 : 0), shares[2];
    sf_indices near = {0};
    sf_status status = sf_atlas_near_part(&look->atlas, expected, least, &near);
    for (size_t i = 0; i < near.count; i++) {
        const sf_piece *piece = &look->assembly->pieces.items[near.items[i]];
        if (piece->dead || piece->design != SF_NONE || piece->part.surface.type != expected->surface.type ||
            sf_parts_angle(expected, &piece->part) > limits->max_angle ||
            sf_radius_likeness(expected, &piece->part) < LEAST_LIKENESS)
            continue;
        double residual = sf_match_residual(expected, &piece->part);
        sf_parts_overlap(expected, &piece->part, shares);
        if (residual < least && fmax(shares[0], shares[1]) >= LEAST_SHARE)
            least = residual, *found = (int32_t)near.items[i];
    }
    free(near.items);
    return status;
}

static sf_status make_adopted(const sf_assembly *assembly, const void *context, size_t index, sf_candidate *candidate) {
    const search *look = context;
    const lead *next = open_lead(look, index);
    int32_t found = next ? next->piece : SF_NONE;
    sf_status status = next && found == SF_NONE ? find_piece(look, &next->part, &found) : SF_OK;
    if (found == SF_NONE) return status;
    const sf_piece *piece = &assembly->pieces.items[found];
    bool whole = is_whole(&next->part, &piece->part);
    *candidate = (sf_candidate){.piece = *piece, .replaces = whole ? found : SF_NONE, .cuts = true, .seen = true};
    if (!whole) {
        candidate->piece.part = next->part;
        candidate->piece.held = false;
        sf_part_refit(&candidate->piece.part, &piece->part.surface);
    }
    sf_identify_piece(look->design, next->index, &candidate->piece);
    return status;
}

/* A fit to the unclaimed points around where a part is expected. */
static sf_status make_fitted(const sf_assembly *assembly, const void *context, size_t index, sf_candidate *candidate) {
    enum { FEWEST = 24 };                      /* points: about five for each parameter of a cylinder */
    static const double LEAST_LIKENESS = 0.75; /* radii within a factor of 1.3; a fit to strays may have any */
    const search *look = context;
    const lead *next = open_lead(look, index);
    const sf_limits *limits = &look->design->limits;
    if (!next || look->design->parts[next->index].rigid) return SF_OK;
    sf_indices near = {0};
    double band =
        sf_part_is_tube(&next->part) ? fmin(limits->tolerance, sf_part_radius(&next->part)) : limits->tolerance;
    sf_status status = sf_balls_on_part(&assembly->points, &next->part, band, &near);
    size_t kept = 0;
    for (size_t i = 0; i < near.count; i++) {
        const sf_piece *owner = sf_owner(assembly, near.items[i]);
        if ((!owner || owner->design == SF_NONE) && sf_faces_like(assembly, &next->part, near.items[i]))
            near.items[kept++] = near.items[i];
    }
    sf_piece fitted = {.part = next->part};
    if (kept >= FEWEST) sf_assembly_fit(assembly, &fitted.part, near.items, kept, &fitted.radius_sigma);
    if (kept >= FEWEST && sf_radius_likeness(&next->part, &fitted.part) > LEAST_LIKENESS &&
        sf_parts_angle(&next->part, &fitted.part) <= limits->max_angle &&
        sf_match_residual(&next->part, &fitted.part) < 2 * band) {
        fitted.sigma = sf_assembly_noise_at(assembly, near.items[0]);
        sf_identify_piece(look->design, next->index, &fitted);
        *candidate = (sf_candidate){.piece = fitted, .replaces = SF_NONE, .cuts = true};
    }
    free(near.items);
    return status;
}

/* The largest go first, since where parts coincide the first keeps the points. */
static int largest_first(const void *a, const void *b) {
    const lead *first = a, *second = b;
    return sf_lowest_first(&(sf_ranked){-sf_part_area(&first->part), first->index},
                           &(sf_ranked){-sf_part_area(&second->part), second->index});
}

static sf_status try_leads(search *look, sf_assembly *assembly, sf_maker make) {
    SF_SORT(&look->leads, largest_first);
    sf_status status = sf_try_births(assembly, look->leads.count, make, look);
    sf_design_refresh(look->design, assembly);
    return status;
}

static sf_status finish_step(search *look, sf_assembly *assembly, sf_status status) {
    free(look->leads.items);
    if (status == SF_OK) status = sf_assembly_settle(assembly);
    sf_design_refresh(look->design, assembly);
    return status;
}

sf_status sf_seed_in_place(sf_design *design, sf_assembly *assembly) {
    search look = {.design = design, .assembly = assembly};
    sf_status status = SF_OK;
    for (uint32_t i = 0; i < design->count && status == SF_OK; i++)
        status = SF_PUSH(&look.leads, (lead){i, design->parts[i].part, SF_NONE});
    if (status == SF_OK) status = try_leads(&look, assembly, make_placed);
    return finish_step(&look, assembly, status);
}

/* Frees the pieces that change hands. A part that got no pair keeps a piece that no other wants. */
static void release_pieces(const sf_design *design, sf_assembly *assembly, const sf_pairs *pairs, const int *chosen) {
    for (size_t i = 0; i < design->count; i++) {
        if (chosen[i] == SF_NONE) continue;
        int32_t held = design->parts[i].piece, wanted = pairs[i].items[chosen[i]].piece;
        sf_piece *piece = &assembly->pieces.items[wanted];
        bool shared = piece->design != SF_NONE && chosen[piece->design] != SF_NONE &&
                      pairs[piece->design].items[chosen[piece->design]].piece == wanted;
        if (held != wanted && held != SF_NONE) sf_forget_piece(&assembly->pieces.items[held]);
        if (held != wanted && !shared) sf_forget_piece(piece);
    }
}

sf_status sf_match_pieces(sf_design *design, sf_assembly *assembly) {
    sf_arena arena = {0};
    search look = {.design = design, .assembly = assembly};
    sf_pairs *pairs = sf_arena_alloc(&arena, design->count, sizeof *pairs);
    int *chosen = sf_arena_alloc(&arena, design->count, sizeof *chosen);
    sf_status status = arena.failed ? SF_NO_MEMORY : sf_list_pairs(design, assembly, pairs);
    if (status == SF_OK) status = sf_assign_pairs(design, assembly, pairs, chosen);
    if (status == SF_OK) release_pieces(design, assembly, pairs, chosen);
    sf_design_refresh(design, assembly);
    for (uint32_t i = 0; i < design->count && status == SF_OK; i++) {
        if (chosen[i] == SF_NONE) continue;
        const sf_pair *pair = &pairs[i].items[chosen[i]];
        status = SF_PUSH(&look.leads, (lead){i, sf_part_shifted(&design->parts[i].part, pair->shift), pair->piece});
    }
    if (status == SF_OK) status = try_leads(&look, assembly, make_adopted);
    /* A stopped job has no births, but its report should still be right. */
    for (size_t k = 0; k < look.leads.count; k++) {
        const lead *next = open_lead(&look, k);
        sf_piece *piece = next ? &assembly->pieces.items[next->piece] : NULL;
        if (piece && piece->design == SF_NONE) sf_identify_piece(design, next->index, piece);
    }
    sf_arena_release(&arena);
    return finish_step(&look, assembly, status);
}

/* Fills the leads of an element's parts, and gives those that have no news an index past the last. */
static sf_status forecast_element(void *context, size_t element, int thread) {
    (void)thread;
    const search *look = context;
    const sf_design *design = look->design;
    uint32_t first = design->first_part[element], end = design->first_part[element + 1];
    sf_forecast whole = {.growth = 1};
    for (uint32_t i = first; i < end && design->parts[i].rigid; i++)
        whole.witnesses += design->parts[i].piece != SF_NONE;
    if (whole.witnesses) sf_element_motion(design, look->assembly, (uint32_t)element, &whole.motion);
    for (uint32_t i = first; i < end; i++) {
        lead *next = &look->leads.items[i];
        next->index = (uint32_t)design->count;
        if (design->parts[i].piece != SF_NONE) continue;
        sf_forecast forecast = whole.witnesses ? whole : sf_design_forecast(design, look->assembly, i);
        if (forecast.witnesses == look->witnesses[i]) continue;
        look->witnesses[i] = forecast.witnesses;
        *next = (lead){i, sf_part_moved(&design->parts[i].part, &forecast.motion), SF_NONE};
        if (!design->parts[i].rigid && sf_part_is_tube(&next->part)) next->part.surface.size[0] *= forecast.growth;
    }
    return SF_OK;
}

/* Rigid parts are tried as forecast before any piece is taken for them, as their forecasts are exact. */
static sf_status make_rigid(const sf_assembly *assembly, const void *context, size_t index, sf_candidate *candidate) {
    const search *look = context;
    return look->design->parts[look->leads.items[index].index].rigid ? make_placed(assembly, context, index, candidate)
                                                                     : SF_OK;
}

static sf_status make_loose(const sf_assembly *assembly, const void *context, size_t index, sf_candidate *candidate) {
    const search *look = context;
    return look->design->parts[look->leads.items[index].index].rigid ? SF_OK
                                                                     : make_placed(assembly, context, index, candidate);
}

sf_status sf_follow_neighbours(sf_design *design, sf_assembly *assembly) {
    static const sf_maker MAKERS[] = {make_rigid, make_adopted, make_loose, make_fitted};
    sf_arena arena = {0};
    search look = {design,
                   assembly,
                   {malloc(design->count * sizeof(lead)), 0},
                   .witnesses = sf_arena_zeroed(&arena, design->count, sizeof(size_t))};
    sf_status status = look.leads.items && look.witnesses
                           ? sf_assembly_atlas(assembly, sf_is_alive, &arena, &look.atlas)
                           : SF_NO_MEMORY;
    sf_design_refresh(design, assembly);
    for (int wave = 0; wave < MOST_WAVES && status == SF_OK && (wave == 0 || look.leads.count); wave++) {
        status = sf_parallel_for(assembly->task, design->prior->element_count, forecast_element, &look);
        look.leads.count = 0;
        for (size_t i = 0; i < design->count && status == SF_OK; i++)
            if (look.leads.items[i].index < design->count) look.leads.items[look.leads.count++] = look.leads.items[i];
        for (size_t m = 0; m < sizeof MAKERS / sizeof *MAKERS && status == SF_OK; m++)
            status = try_leads(&look, assembly, MAKERS[m]);
    }
    sf_arena_release(&arena);
    return finish_step(&look, assembly, status);
}
