/* Regions grow from the largest facets. A facet belongs to a surface if its corners lie on it and it faces the same
 * way. */
#include "core/priors/geometry/regions.h"

#include "core/priors/geometry/guess.h"
#include "core/shapes/solver.h"

/* Exact surfaces are found first, so that a bend does not take the end of its pipe; then those with rounded corners;
 * then those of a few wild triangles; last mitred bends, eccentric reducers and facets that were cut afterwards. The
 * looser the standard, the more evidence it needs. Angles are in degrees. */
typedef struct {
    double tolerance;     /* how far corners may be off, as a share of the radius */
    double crease;        /* between facets: at 46 an octagon is a coarse circle, and a hexagon is a nut */
    double lean;          /* of a facet from the surface, at its corners */
    double least_arc;     /* a flatter region is of no use as a round shape */
    size_t least_facets;  /* the corners of three often lie on a circle by symmetry alone */
    size_t spare_corners; /* more than the surface has parameters, or it would fit any */
    double triangles;     /* their least share: a chamfered cube's corners lie on a sphere, too */
} standard;

static const standard STANDARDS[] = {{5e-4, 46, 32, 20, 4, 4, 0},
                                     {5e-3, 46, 32, 60, 6, 4, 0},
                                     {5e-3, 110, 90, 120, 16, 12, 0.6},
                                     {4e-2, 46, 32, 140, 8, 4, 0}};

/* The cosine of 45 degrees. */
static const double STEEP = 0.707;
/* Any three rings about one axis lie on a torus, so a surface that curves both ways must cover more than two bands. */
static const double DOUBLE_CURVE_GAIN = 2.1, CONE_GAIN = 1.2;
/* It may take over bands that were thought to be cones, but no facet of more than this many times its seed's area: a
 * disc and its chamfer lie on a sphere. */
static const double LARGEST_FACET = 3;
/* As a share of the radius. Some tessellators put corners on chords, and so leave scraps well inside the surface. */
static const double SCRAP_DEPTH = 0.15;

enum {
    PASSES = sizeof STANDARDS / sizeof *STANDARDS,
    LEAST_FACETS = 4,      /* to fit a surface to, as in the first standard */
    LEAST_PATCH = 10,      /* facets round a seed, to guess a surface that is not along a chain of them */
    MOST_CURVED_SIDES = 8, /* a seed with more is a flat end */
    MAX_REFITS = 6,
    REFIT_STEPS = 10, /* of the solver, which starts close */
    PATIENCE = 32,    /* seeds that fail in a row, before each rules out its whole patch */
    GUESS_STEPS = 20000,
    FACET_STEPS = 150,
};

typedef sf_curved_region region;

typedef struct {
    sf_work *work;
    sf_facets mesh;
    uint32_t *owners;         /* each facet's region, or SF_NONE */
    uint32_t *visits, visit;  /* the last flood that met each facet */
    uint32_t *members_of;     /* the last flood that took each facet */
    uint32_t *counted, *rims; /* the last flood that had each point as a corner, and on its rim */
    uint32_t *members;        /* of the last flood */
    size_t member_count;
    uint8_t *tried; /* the last pass, from 1, that tried each facet as a seed */
    SF_WORK_LIST(region) regions;
    int pass;
    double upright; /* the cosine of its lean */
} search;

static double cosine(double degrees) {
    return cos(degrees / 180 * SF_PI);
}

static bool curves_twice(const sf_surface *surface) {
    return surface->type == SF_SPHERE || surface->type == SF_TORUS;
}

static bool lies_on(const search *state, const region *it, uint32_t index) {
    double tolerance =
        STANDARDS[it->loose ? PASSES - 1 : state->pass].tolerance * it->radius + 2 * state->mesh.precision;
    /* Only a triangle may lean steeply; more corners in one plane are a flat of the design, or the end of a pipe. */
    double upright = state->mesh.facets.items[index].side_count == 3 ? state->upright : fmax(state->upright, STEEP);
    sf_block corners;
    sf_view view;
    sf_facet_corners(&state->mesh, &index, 1, &corners);
    if (corners.count == 0 || !sf_spend(state->work, FACET_STEPS + 5 * corners.count)) return false;
    sf_surface_view(&it->surface, &corners, &view);
    double middle =
        sf_norm(sf_reject(sf_sub(state->mesh.facets.items[index].centroid, it->surface.origin), it->surface.axis));
    for (size_t i = 0; i < corners.count; i++) {
        if (!(fabs(view.distance[i]) <= tolerance)) return false;
        double facing = fabs(sf_dot(sf_view_normal(&view, i), state->mesh.facets.items[index].normal));
        if (view.rho[i] > tolerance && facing < upright) return false;
        if (it->surface.type == SF_CONE && middle < view.rho[i] / 4) return false; /* the flat end of a blunt cone */
    }
    return true;
}

static bool may_take(const search *state, const region *it, uint32_t seed, uint32_t facet) {
    uint32_t owner = state->owners[facet];
    const sf_facet *facets = state->mesh.facets.items;
    if (!curves_twice(&it->surface)) return owner == SF_NONE;
    return facets[facet].area < LARGEST_FACET * facets[seed].area &&
           (owner == SF_NONE || (state->pass == 0 && !curves_twice(&state->regions.items[owner].surface)));
}

/* Lists the facets that the region can reach from the seed, and sets its area. */
static void flood(search *state, region *it, uint32_t seed) {
    state->visits[seed] = ++state->visit;
    state->members[0] = seed;
    state->member_count = lies_on(state, it, seed);
    it->area = 0;
    for (size_t i = 0; i < state->member_count; i++) {
        const sf_facet *facet = &state->mesh.facets.items[state->members[i]];
        const sf_side *sides = state->mesh.sides.items + facet->first_side;
        state->members_of[state->members[i]] = state->visit;
        it->area += facet->area;
        sf_spend(state->work, 5 * facet->side_count);
        for (const sf_side *side = sides; side < sides + facet->side_count; side++) {
            if (!sf_side_is_smooth(&state->mesh, facet, *side) || state->visits[side->across] == state->visit) continue;
            state->visits[side->across] = state->visit;
            if (may_take(state, it, seed, side->across) && lies_on(state, it, side->across))
                state->members[state->member_count++] = side->across;
        }
    }
}

/* Whether the last flood surrounds several corners. One band of facets does not, and says nothing of a second curve. */
static bool has_interior(search *state) {
    enum { LEAST_INNER_CORNERS = 9 };
    size_t inner = 0;
    for (int counting = 0; counting < 2; counting++)
        for (size_t i = 0; i < state->member_count; i++) {
            const sf_facet *facet = &state->mesh.facets.items[state->members[i]];
            const sf_side *sides = state->mesh.sides.items + facet->first_side;
            for (const sf_side *side = sides; side < sides + facet->side_count; side++) {
                if (counting)
                    inner += state->rims[side->from] != state->visit;
                else if (side->across == SF_NONE || state->members_of[side->across] != state->visit)
                    state->rims[side->from] = state->visit;
            }
        }
    return inner >= LEAST_INNER_CORNERS;
}

/* Whether the last flood reaches far enough round its axis or, on a torus or a sphere, round its tube or middle. */
static bool spans_arc(const search *state, const sf_surface *surface, double degrees) {
    sf_block corners;
    sf_view view;
    sf_facet_corners(&state->mesh, state->members, state->member_count, &corners);
    sf_surface_view(surface, &corners, &view);
    sf_vec3 directions[SF_BLOCK];
    double apart = cosine(degrees);
    for (size_t i = 0; i < view.count; i++) {
        directions[i] = surface->type == SF_SPHERE  ? sf_view_normal(&view, i)
                        : surface->type == SF_TORUS ? (sf_vec3){view.by_rho[i], view.by_h[i], 0}
                                                    : sf_normalize((sf_vec3){view.u[i], view.v[i], 0});
        for (size_t k = 0; k < i; k++)
            if (sf_dot(directions[i], directions[k]) <= apart) return true;
    }
    return false;
}

static bool is_convincing(search *state, const sf_surface *surface) {
    const standard *needs = &STANDARDS[state->pass];
    size_t corners = 0, triangles = 0;
    for (size_t i = 0; i < state->member_count; i++) {
        const sf_facet *facet = &state->mesh.facets.items[state->members[i]];
        const sf_side *sides = state->mesh.sides.items + facet->first_side;
        triangles += facet->side_count == 3;
        for (const sf_side *side = sides; side < sides + facet->side_count; side++) {
            corners += state->counted[side->from] != state->visit;
            state->counted[side->from] = state->visit;
        }
    }
    return state->member_count >= needs->least_facets &&
           (double)triangles >= needs->triangles * (double)state->member_count &&
           corners >= (size_t)sf_surface_dof(surface->type) + needs->spare_corners &&
           spans_arc(state, surface, needs->least_arc) && (!curves_twice(surface) || has_interior(state));
}

/* A nearly flat surface has a huge radius, so the seed's own size caps it. */
static double radius_near(const sf_surface *surface, const sf_facet *seed) {
    static const double MOST_SEED_WIDTHS = 20;
    double radius = surface->size[0];
    if (surface->type == SF_CONE) radius = sf_norm(sf_reject(sf_sub(seed->centroid, surface->origin), surface->axis));
    return fmin(radius, MOST_SEED_WIDTHS * sqrt(seed->area));
}

/* Floods and refits until the region stops growing. Its area is 0 if it stays too small to believe. */
static region grow(search *state, sf_surface surface, uint32_t seed, bool loose) {
    static const double FINER = 1000; /* times than the points' stated precision, that they may turn out to be */
    const sf_facet *facet = &state->mesh.facets.items[seed];
    region it = {surface, radius_near(&surface, facet), 0, loose};
    flood(state, &it, seed);
    for (size_t round = 0, before = 0; round < MAX_REFITS && state->member_count > before; round++) {
        if (state->member_count < LEAST_FACETS) break;
        before = state->member_count;
        sf_block corners;
        sf_facet_corners(&state->mesh, state->members, state->member_count, &corners);
        sf_surface_refine(&it.surface, &corners, 1, state->mesh.precision / FINER, REFIT_STEPS);
        it.radius = radius_near(&it.surface, facet);
        flood(state, &it, seed);
    }
    if (!is_convincing(state, &it.surface)) it.area = 0;
    return it;
}

static double merit(const region *it) {
    return it->area / (curves_twice(&it->surface) ? DOUBLE_CURVE_GAIN : it->surface.type == SF_CONE ? CONE_GAIN : 1);
}

/* Returns whether the region is the new best, and has no free facet of the patch left to explain. */
static bool compete(search *state, sf_surface surface, const sf_seed_patch *patch, region *best) {
    region it = grow(state, surface, patch->facets[0], false);
    if (merit(&it) <= merit(best)) return false;
    *best = it;
    for (size_t i = 0; i < patch->count; i++)
        if (state->members_of[patch->facets[i]] != state->visit) return false;
    return true;
}

/* The longest smooth side of the seed that leads to a free facet, and is not along `other`. */
static const sf_side *way_out(const search *state, uint32_t seed, const sf_side *other) {
    const sf_facets *mesh = &state->mesh;
    const sf_facet *facet = &mesh->facets.items[seed];
    const sf_side *sides = mesh->sides.items + facet->first_side, *best = NULL;
    double most = 0;
    for (const sf_side *side = sides; side < sides + facet->side_count; side++) {
        if (!sf_side_is_smooth(mesh, facet, *side) || state->owners[side->across] != SF_NONE) continue;
        sf_vec3 span = sf_sub(mesh->points[side->to], mesh->points[side->from]);
        double length = sf_norm(span);
        if (other) /* then the squarest, however short */
            length = sf_norm(sf_cross(sf_normalize(span), sf_sub(mesh->points[other->to], mesh->points[other->from])));
        if (length > most && side->across != seed) most = length, best = side;
    }
    return best;
}

static region best_region(search *state, const sf_seed_patch *patch) {
    region best = {0};
    sf_surface surface;
    const sf_side *side = NULL;
    for (int way = 0; way < 2 && (side = way_out(state, patch->facets[0], side)); way++) {
        sf_seed_patch chain = sf_chain_from(state->work, &state->mesh, state->owners, patch->facets[0], *side);
        for (int cone = 0; cone < 2 && chain.count >= LEAST_FACETS && sf_spend(state->work, GUESS_STEPS / 4); cone++)
            if (sf_guess_ruled(&state->mesh, &chain, cone ? SF_CONE : SF_CYLINDER, &surface) &&
                compete(state, surface, patch, &best) && (!cone || state->pass == 0))
                return best;
    }
    if (patch->count < LEAST_PATCH || !sf_spend(state->work, GUESS_STEPS)) return best;
    if (sf_guess_ruled(&state->mesh, patch, SF_CONE, &surface)) compete(state, surface, patch, &best);
    if (state->mesh.facets.items[patch->facets[0]].side_count <= MOST_CURVED_SIDES &&
        sf_guess_curved(&state->mesh, patch, &surface))
        compete(state, surface, patch, &best);
    return best;
}

/* Whether the last flood goes right round the axis: then its area is balanced about it. */
static bool is_ring(const search *state, const sf_surface *surface) {
    static const double LOPSIDED = 0.02;
    sf_vec3 sum = {0};
    double area = 0;
    for (size_t i = 0; i < state->member_count; i++) {
        const sf_facet *facet = &state->mesh.facets.items[state->members[i]];
        sum = sf_add_scaled(sum, sf_normalize(sf_reject(sf_sub(facet->centroid, surface->origin), surface->axis)),
                            facet->area);
        area += facet->area;
    }
    return sf_norm(sum) < LOPSIDED * area;
}

/* A sector of an eccentric reducer is close to a cone of its own, so a cone gives way to a looser one that is larger.
 */
static region complete(search *state, region best, uint32_t seed) {
    if (best.area == 0 || best.surface.type != SF_CONE) return best;
    flood(state, &best, seed);
    if (is_ring(state, &best.surface)) return best;
    region whole = grow(state, best.surface, seed, true);
    return whole.area > CONE_GAIN * best.area && spans_arc(state, &whole.surface, STANDARDS[PASSES - 1].least_arc)
               ? whole
               : best;
}

static void sow(search *state, const sf_work_ranking *largest_first) {
    int failures = 0;
    for (size_t i = 0; i < largest_first->count && !state->work->stopped; i++) {
        uint32_t seed = largest_first->items[i].index;
        if (state->owners[seed] != SF_NONE || state->tried[seed] > state->pass) continue;
        sf_seed_patch patch = sf_patch_around(state->work, &state->mesh, state->owners, seed);
        if (patch.count < LEAST_FACETS) continue;
        region best = complete(state, best_region(state, &patch), seed);
        failures = best.area > 0 ? 0 : failures + 1;
        for (size_t k = 0; failures > PATIENCE && k < patch.count; k++)
            state->tried[patch.facets[k]] = (uint8_t)(state->pass + 1);
        if (best.area == 0) continue;
        flood(state, &best, seed);
        SF_APPEND(state->work, &state->regions, best);
        for (size_t k = 0; k < state->member_count && !state->work->stopped; k++)
            state->owners[state->members[k]] = (uint32_t)state->regions.count - 1;
    }
}

static bool is_scrap(const search *state, const region *it, uint32_t index) {
    const sf_facet *facet = &state->mesh.facets.items[index];
    if (facet->side_count != 3) return false;
    for (uint32_t i = 0; i < facet->side_count; i++) {
        sf_vec3 corner = state->mesh.points[state->mesh.sides.items[facet->first_side + i].from];
        if (!(fabs(sf_surface_distance(&it->surface, corner)) <= SCRAP_DEPTH * it->radius)) return false;
    }
    return true;
}

/* Lets the regions take the free facets around them that pass a test. */
static void widen(search *state, bool (*admits)(const search *state, const region *it, uint32_t facet)) {
    if (!state->regions.items) return;
    size_t count = 0;
    for (uint32_t i = 0; i < state->mesh.facets.count; i++)
        if (state->owners[i] != SF_NONE) state->members[count++] = i;
    for (size_t i = 0; i < count; i++) {
        const sf_facet *facet = &state->mesh.facets.items[state->members[i]];
        const sf_side *sides = state->mesh.sides.items + facet->first_side;
        uint32_t owner = state->owners[state->members[i]];
        for (const sf_side *side = sides; side < sides + facet->side_count; side++)
            if (sf_side_is_smooth(&state->mesh, facet, *side) && state->owners[side->across] == SF_NONE &&
                admits(state, &state->regions.items[owner], side->across))
                state->owners[state->members[count++] = side->across] = owner;
    }
}

sf_curved_regions sf_find_curved_regions(sf_work *work, sf_facets mesh) {
    search state = {.work = work, .mesh = mesh};
    size_t count = state.mesh.facets.count;
    state.owners = sf_take(work, count, sizeof(uint32_t));
    state.visits = sf_take(work, count, sizeof(uint32_t));
    state.members_of = sf_take(work, count, sizeof(uint32_t));
    state.members = sf_take(work, count, sizeof(uint32_t));
    state.rims = sf_take(work, state.mesh.point_count, sizeof(uint32_t));
    state.counted = sf_take(work, state.mesh.point_count, sizeof(uint32_t));
    state.tried = sf_take(work, count, 1);
    if (work->stopped) return (sf_curved_regions){0};
    sf_work_ranking largest_first = {0};
    for (uint32_t i = 0; i < count; i++) {
        state.owners[i] = SF_NONE;
        SF_APPEND(work, &largest_first, (sf_ranked){-state.mesh.facets.items[i].area, i});
    }
    sf_rank(work, &largest_first);
    for (; state.pass < PASSES && !work->stopped; state.pass++) {
        state.mesh.smooth = cosine(STANDARDS[state.pass].crease);
        state.upright = cosine(STANDARDS[state.pass].lean);
        widen(&state, lies_on);
        sow(&state, &largest_first);
    }
    if (work->stopped) return (sf_curved_regions){0};
    double smooth = state.mesh.smooth;
    state.mesh.smooth = -1;
    widen(&state, is_scrap);
    state.mesh.smooth = smooth;
    return (sf_curved_regions){state.mesh, largest_first, state.owners, state.regions.items};
}
