/* Turns a mesh into shapes: one for each curved region, and a plane for each facet that is left. */
#include "core/priors/geometry/bound.h"
#include "core/priors/geometry/guess.h"
#include "core/priors/geometry/regions.h"

enum {
    MAX_FREE_FACETS = 600,  /* of free-form surfaces, kept as planes; more would only slow a job */
    LEAST_FLAT_SAMPLES = 8, /* faces of a sampled spline; fewer lie in one plane by chance */
};

static void add_regions(sf_work *work, const sf_curved_regions *found, sf_body *body) {
    const sf_facets *mesh = &found->mesh;
    sf_work_ranking by_owner = {0};
    sf_chords chords = {0};
    for (uint32_t i = 0; i < mesh->facets.count; i++)
        if (found->owners[i] != SF_NONE) SF_APPEND(work, &by_owner, (sf_ranked){found->owners[i], i});
    sf_rank(work, &by_owner);
    for (size_t i = 0; i < by_owner.count; i++) {
        const sf_facet *facet = &mesh->facets.items[by_owner.items[i].index];
        const sf_side *sides = mesh->sides.items + facet->first_side;
        for (const sf_side *side = sides; side < sides + facet->side_count; side++)
            if (side->across == SF_NONE || found->owners[side->across] != by_owner.items[i].key ||
                side->from < side->to) /* each once */
                SF_APPEND(work, &chords, (sf_chord){mesh->points[side->from], mesh->points[side->to]});
        if (i + 1 < by_owner.count && by_owner.items[i + 1].key == by_owner.items[i].key) continue;
        sf_body_add_spanned(work, body, &found->items[found->owners[by_owner.items[i].index]].surface, &chords);
        chords.count = 0;
    }
}

/* Whether a free facet only fills a seam among curved regions: a sliver between them, or the flat crest that a bend
 * shares with the pipes on either side. Those are no wider than the facets beside them. */
static bool is_seam(const sf_curved_regions *found, const sf_facet *facet) {
    static const double BORDER = 0.6, WIDER = 2; /* the least share of its outline, and the most times their width */
    const sf_side *sides = found->mesh.sides.items + facet->first_side;
    double outline = 0, border = 0, widest = 0;
    for (const sf_side *side = sides; side < sides + facet->side_count; side++) {
        double length = sf_distance(found->mesh.points[side->from], found->mesh.points[side->to]);
        outline += length;
        if (!sf_side_is_smooth(&found->mesh, facet, *side) || found->owners[side->across] == SF_NONE) continue;
        border += length;
        widest = fmax(widest, found->mesh.facets.items[side->across].width);
    }
    return border > BORDER * outline && facet->width < WIDER * widest;
}

/* Whether a facet is a fragment of a curved surface that is no primitive. */
static bool is_free_form(const sf_curved_regions *found, const sf_facet *facet) {
    const sf_side *sides = found->mesh.sides.items + facet->first_side;
    int creases = 0;
    for (const sf_side *side = sides; side < sides + facet->side_count; side++)
        creases += sf_side_is_smooth(&found->mesh, facet, *side) && found->owners[side->across] == SF_NONE;
    return creases >= 2;
}

static void add_planes(sf_work *work, const sf_curved_regions *found, bool sampled, sf_body *body) {
    size_t fragments = 0;
    for (size_t i = 0; i < found->largest_first.count; i++) {
        const sf_facet *facet = &found->mesh.facets.items[found->largest_first.items[i].index];
        if (found->owners[found->largest_first.items[i].index] != SF_NONE || is_seam(found, facet)) continue;
        if (sampled ? facet->face_count < LEAST_FLAT_SAMPLES
                    : is_free_form(found, facet) && ++fragments > MAX_FREE_FACETS)
            sf_problem(work, "a free-form surface is no plane, cylinder, cone, sphere or torus");
        else
            sf_facet_add_plane(work, &found->mesh, facet, body);
    }
}

static void recover(sf_work *work, sf_skin *mesh, sf_body *body) {
    sf_facets facets = sf_facets_of(work, mesh);
    if (facets.sides.count == 0) return;
    sf_curved_regions found = sf_find_curved_regions(work, facets);
    if (work->stopped) return;
    add_regions(work, &found, body);
    add_planes(work, &found, mesh->sampled, body);
}

void sf_skin_recover(sf_work *work, sf_skin *mesh, sf_body *body) {
    if (mesh->edges.count > 0 && !work->stopped) recover(work, mesh, body);
    mesh->points.count = mesh->edges.count = mesh->face_count = 0;
}
