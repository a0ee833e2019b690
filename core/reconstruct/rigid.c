/* An element that is not pipework moves as one body, so its parts correct each other. */
#include "core/reconstruct/rigid.h"

#include "core/base/parallel.h"

typedef struct {
    const sf_design *design;
    const sf_assembly *assembly;
} stiffening;

/* A hidden face can take any parallel plane nearby. To show that its element was resized, a piece must hold a fair
 * share of the element's points, and most of the part. */
static bool shows_resizing(const sf_piece *piece, const sf_part *placed, double points) {
    static const double LEAST_POINTS = 0.05, LEAST_OVERLAP = 0.5; /* shares */
    double shares[2];
    sf_parts_overlap(placed, &piece->part, shares);
    return piece->count >= LEAST_POINTS * points && fmin(shares[0], shares[1]) >= LEAST_OVERLAP;
}

/* Whether a plane lies where its element has another face, or the end of a tube, and so shows no change. */
static bool is_accounted_for(const sf_piece *piece, const sf_planned *first, const sf_planned *end,
                             const sf_motion *motion) {
    static const double PARALLEL = 0.995; /* cosine */
    const sf_surface *plane = &piece->part.surface;
    for (const sf_planned *planned = first; planned < end && plane->type == SF_PLANE; planned++) {
        sf_part other = sf_part_moved(&planned->part, motion);
        bool is_flat = other.surface.type == SF_PLANE;
        for (int k = 0; k < 2 && (is_flat || sf_part_is_tube(&other)); k++) {
            sf_section face =
                is_flat ? (sf_section){sf_part_center(&other), other.surface.axis, 0} : sf_part_end(&other, k);
            if (fabs(sf_dot(face.direction, plane->axis)) > PARALLEL &&
                fabs(sf_surface_distance(plane, face.center)) <= SF_BAND * piece->sigma)
                return true;
        }
    }
    return false;
}

/* Whether an element would have moved on the word of a few small faces alone. */
static bool is_far_fetched(const sf_design *design, const sf_planned *first, const sf_planned *end,
                           const sf_motion *motion) {
    static const double LEAST_FOUND = 0.12; /* of its area; one side of a box is about a sixth */
    double area = 0, found = 0;
    sf_vec3 center = sf_part_center(&first->part);
    for (const sf_planned *planned = first; planned < end; planned++) {
        area += sf_part_area(&planned->part);
        if (planned->piece != SF_NONE) found += sf_part_area(&planned->part);
    }
    return found < LEAST_FOUND * area && sf_distance(sf_move(motion, center), center) > design->limits.tolerance / 2;
}

static sf_status stiffen_element(void *context, size_t element, int thread) {
    (void)thread;
    const stiffening *work = context;
    const sf_design *design = work->design;
    sf_piece *pieces = work->assembly->pieces.items;
    const sf_planned *first = &design->parts[design->first_part[element]],
                     *end = &design->parts[design->first_part[element + 1]];
    sf_motion motion;
    if (first == end || !first->rigid || !sf_element_motion(design, work->assembly, (uint32_t)element, &motion))
        return SF_OK;
    double points = 0;
    bool far_fetched = is_far_fetched(design, first, end, &motion), resized = false;
    for (const sf_planned *planned = first; planned < end; planned++)
        points += planned->piece == SF_NONE ? 0 : pieces[planned->piece].count;
    for (const sf_planned *planned = first; planned < end; planned++) {
        if (planned->piece == SF_NONE) continue;
        sf_piece *piece = &pieces[planned->piece];
        sf_part placed = sf_part_moved(&planned->part, &motion);
        bool agrees = !sf_assembly_prefers(work->assembly, piece, &piece->part, &placed);
        bool close = agrees || fabs(sf_part_radius(&placed) - sf_part_radius(&piece->part)) +
                                       sf_parts_offset(&placed, &piece->part) <=
                                   SF_BAND * piece->sigma;
        if (far_fetched ||
            (!close && (!shows_resizing(piece, &placed, points) || is_accounted_for(piece, first, end, &motion))))
            sf_forget_piece(piece);
        else if (agrees)
            piece->part = placed, piece->held = piece->stale = true;
        else
            resized |= !close;
    }
    /* Where one face has moved out, those around it have grown. */
    for (const sf_planned *planned = first; planned < end && resized; planned++)
        if (planned->piece != SF_NONE && planned->part.surface.type == SF_PLANE) pieces[planned->piece].held = false;
    return SF_OK;
}

/* What is left of a plane, around the outline that was cut from it, is the same plane built a little larger. */
static void absorb_rims(sf_assembly *assembly) {
    for (size_t p = 0; p < assembly->pieces.count; p++) {
        sf_piece *rim = &assembly->pieces.items[p],
                 *heir = rim->heir == SF_NONE ? NULL : &assembly->pieces.items[rim->heir];
        if (!rim->dead && rim->design == SF_NONE && rim->part.surface.type == SF_PLANE && heir && !heir->dead &&
            !heir->held && rim->count < heir->count &&
            sf_parts_offset(&heir->part, &rim->part) <= SF_BAND * (heir->sigma + rim->sigma))
            rim->dead = heir->stale = true;
    }
}

sf_status sf_stiffen_elements(sf_design *design, sf_assembly *assembly) {
    sf_design_refresh(design, assembly);
    sf_status status =
        sf_parallel_for(assembly->task, design->prior->element_count, stiffen_element, &(stiffening){design, assembly});
    absorb_rims(assembly);
    if (status == SF_OK) status = sf_assembly_settle(assembly);
    sf_design_refresh(design, assembly);
    return status;
}
