/* A tessellator puts its vertices on the surface, and its facets' centroids and normals only near it. So normals give
 * the axis, and corners the fit. */
#include "core/priors/geometry/guess.h"

#include "core/base/linalg.h"
#include "core/shapes/choose.h"
#include "core/shapes/linear.h"

enum { REFINE_STEPS = 20 };

void sf_facet_corners(const sf_facets *mesh, const uint32_t *facets, size_t count, sf_block *corners) {
    enum { QUAD = 4 };
    size_t used = count < SF_BLOCK / QUAD ? count : SF_BLOCK / QUAD;
    corners->count = 0;
    for (size_t i = 0; i < used; i++) {
        const sf_facet *facet = &mesh->facets.items[facets[i * count / used]];
        size_t taken = facet->side_count < SF_BLOCK / used ? facet->side_count : SF_BLOCK / used;
        for (size_t k = 0; k < taken; k++)
            sf_block_add(corners,
                         mesh->points[mesh->sides.items[facet->first_side + k * facet->side_count / taken].from]);
    }
}

static bool may_join(const sf_facets *mesh, const uint32_t *owners, const sf_seed_patch *patch, const sf_facet *facet,
                     sf_side side) {
    if (!sf_side_is_smooth(mesh, facet, side) || owners[side.across] != SF_NONE) return false;
    for (size_t i = 0; i < patch->count; i++)
        if (patch->facets[i] == side.across) return false;
    return true;
}

static sf_vec3 direction_of(const sf_facets *mesh, sf_side side) {
    return sf_normalize(sf_sub(mesh->points[side.to], mesh->points[side.from]));
}

/* Adds the neighbour of `from` whose crease is most parallel to `crease`, and so on from there. */
static void extend_chain(sf_work *work, const sf_facets *mesh, const uint32_t *owners, uint32_t from, sf_vec3 crease,
                         sf_seed_patch *chain) {
    static const double LEAST_PARALLEL = 0.6; /* a cosine; the creases of a flat, eight-sided cone turn by 45 degrees */
    while (chain->count < SF_CHAIN_FACETS) {
        const sf_facet *facet = &mesh->facets.items[from];
        const sf_side *sides = mesh->sides.items + facet->first_side, *best = NULL;
        double most = LEAST_PARALLEL;
        if (!sf_spend(work, 20 * facet->side_count)) return;
        for (const sf_side *side = sides; side < sides + facet->side_count; side++) {
            if (!may_join(mesh, owners, chain, facet, *side)) continue;
            double parallel = fabs(sf_dot(direction_of(mesh, *side), crease));
            if (parallel > most) most = parallel, best = side;
        }
        if (!best) return;
        from = chain->facets[chain->count++] = best->across;
        crease = direction_of(mesh, *best);
    }
}

sf_seed_patch sf_chain_from(sf_work *work, const sf_facets *mesh, const uint32_t *owners, uint32_t seed, sf_side side) {
    sf_seed_patch chain = {{seed, side.across}, 2};
    extend_chain(work, mesh, owners, side.across, direction_of(mesh, side), &chain);
    extend_chain(work, mesh, owners, seed, direction_of(mesh, side), &chain);
    return chain;
}

sf_seed_patch sf_patch_around(sf_work *work, const sf_facets *mesh, const uint32_t *owners, uint32_t seed) {
    sf_seed_patch patch = {{seed}, 1};
    for (size_t i = 0; i < patch.count; i++) {
        const sf_facet *facet = &mesh->facets.items[patch.facets[i]];
        const sf_side *sides = mesh->sides.items + facet->first_side;
        if (!sf_spend(work, 20 * facet->side_count)) break;
        for (const sf_side *side = sides; side < sides + facet->side_count && patch.count < SF_PATCH_FACETS; side++)
            if (may_join(mesh, owners, &patch, facet, *side)) patch.facets[patch.count++] = side->across;
    }
    return patch;
}

/* The normals of a cone lie on a circle about its direction, and seen along that they all point at the axis. */
static bool axis_of_chain(const sf_facets *mesh, const sf_seed_patch *chain, sf_shape_type type, sf_axis *axis) {
    const sf_facet *first = &mesh->facets.items[chain->facets[0]];
    sf_moments normals = {0};
    for (size_t i = 0; i < chain->count; i++) sf_moments_add(&normals, mesh->facets.items[chain->facets[i]].normal);
    sf_frame frame = sf_spread_of(type == SF_CONE ? sf_moments_covariance(&normals) : normals.products).frame;
    double uu = 0, uv = 0, vv = 0, u = 0, v = 0;
    for (size_t i = 0; i < chain->count; i++) {
        const sf_facet *facet = &mesh->facets.items[chain->facets[i]];
        sf_vec3 n = sf_into_frame(&frame, facet->normal),
                p = sf_into_frame(&frame, sf_sub(facet->centroid, first->centroid));
        double moment = p.x * n.y - p.y * n.x;
        uu += n.y * n.y, uv -= n.x * n.y, vv += n.x * n.x, u += n.y * moment, v -= n.x * moment;
    }
    double determinant = uu * vv - uv * uv;
    sf_vec3 foot = {(vv * u - uv * v) / determinant, (uu * v - uv * u) / determinant, 0};
    *axis = (sf_axis){SF_AXIS_LINE, sf_add(first->centroid, sf_out_of_frame(&frame, foot)), frame.axis[2]};
    return sf_in_range(axis->origin);
}

bool sf_guess_ruled(const sf_facets *mesh, const sf_seed_patch *chain, sf_shape_type type, sf_surface *surface) {
    sf_block corners;
    sf_axis axis;
    sf_facet_corners(mesh, chain->facets, chain->count, &corners);
    if (corners.count < 3 || !axis_of_chain(mesh, chain, type, &axis)) return false;
    if (!sf_shape_ops_of(type)->guess(&corners, &axis, surface)) return false;
    sf_surface_refine(surface, &corners, 1, mesh->precision, REFINE_STEPS);
    return true;
}

/* On a torus about c, |p|^4 - 4 (c.p) |p|^2 is a quadratic in p, so exact corners give c by a linear fit, whatever the
 * normals are worth. Seen from c, that quadratic grows fastest along the axis. */
static sf_axis axis_of_torus(const sf_block *corners) {
    enum { TERMS = 13 };
    double matrix[TERMS * TERMS] = {0}, k[TERMS] = {0}, values[3];
    sf_vec3 centroid;
    double size = sqrt(sf_block_spread(corners, &centroid).variance[0]);
    for (size_t i = 0; i < corners->count; i++) {
        sf_vec3 p = sf_scale(sf_sub(sf_block_point(corners, i), centroid), 1 / size);
        double s = sf_dot(p, p);
        const double terms[TERMS] = {
            s * p.x,       s * p.y,       s * p.z, p.x * p.x, p.y * p.y, p.z * p.z, 2 * p.x * p.y,
            2 * p.x * p.z, 2 * p.y * p.z, p.x,     p.y,       p.z,       1};
        for (int a = 0; a < TERMS; a++) {
            k[a] -= terms[a] * s * s;
            for (int b = 0; b <= a; b++) matrix[a * TERMS + b] += terms[a] * terms[b];
        }
    }
    if (!sf_cholesky(matrix, TERMS)) return (sf_axis){.kind = SF_AXIS_NONE};
    sf_cholesky_solve(matrix, TERMS, k);
    sf_vec3 c = {-k[0] / 4, -k[1] / 4, -k[2] / 4};
    if (!(sf_norm(c) < SF_LARGEST_RADIUS)) return (sf_axis){.kind = SF_AXIS_NONE};
    double xy = k[6] - 4 * c.x * c.y, xz = k[7] - 4 * c.x * c.z, yz = k[8] - 4 * c.y * c.z;
    const double form[9] = {k[3] - 4 * c.x * c.x, xy, xz, xy, k[4] - 4 * c.y * c.y, yz, xz, yz, k[5] - 4 * c.z * c.z};
    return (sf_axis){SF_AXIS_LINE, sf_add_scaled(centroid, c, size), sf_eigen3(form, values).axis[2]};
}

/* Two rings of corners lie on a sphere as exactly as on their own surface, so the centroids choose the type first. */
bool sf_guess_curved(const sf_facets *mesh, const sf_seed_patch *patch, sf_surface *surface) {
    sf_evidence evidence = {.types = SF_BODY_SURFACES, .noise = mesh->precision};
    for (size_t i = 0; i < patch->count; i++) {
        const sf_facet *facet = &mesh->facets.items[patch->facets[i]];
        evidence.normals[i] = facet->normal;
        sf_block_add(&evidence.points, facet->centroid);
    }
    sf_surface rough = sf_choose_surface(&evidence).surface;
    sf_facet_corners(mesh, patch->facets, patch->count, &evidence.points);
    if (evidence.points.count < 3) return false;
    for (size_t i = 0; i < evidence.points.count; i++) evidence.normals[i] = (sf_vec3){0};
    evidence.starts[evidence.start_count++] = rough;
    sf_axes_add(&evidence.hints, axis_of_torus(&evidence.points), 0);
    sf_axes_add(&evidence.hints, sf_surface_axis(&rough), 0);
    *surface = sf_choose_surface(&evidence).surface;
    sf_surface_refine(surface, &evidence.points, 1, mesh->precision, REFINE_STEPS);
    return surface->type != SF_PLANE;
}
