#include "core/cuboids/slabs.h"

#include <string.h>

#include "core/cuboids/vet.h"

/* A slab is thinner than this share of its box's middle edge. */
static const double SLAB = 0.45;
/* The box round two pieces must have this share of their points. */
static const double KEPT = 0.8;
/* Diagonals of a guess, within which lie its slabs and what stands on them. */
static const double SURROUNDINGS = 2;

/* The block round two guesses, in the frame of the first. */
static sf_guess united(const sf_guess *first, const sf_guess *second) {
    sf_guess both = *first;
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        double past = sf_region_past(&second->block, &first->block, side);
        if (past > first->tolerance) sf_region_move_side(&both.block, side, past);
    }
    return both;
}

static bool is_aligned(const sf_region *a, const sf_region *b) {
    for (int k = 0; k < 2; k++) {
        sf_vec3 along = sf_into_frame(&a->rotation, b->rotation.axis[k]);
        if (fmax(fabs(along.x), fmax(fabs(along.y), fabs(along.z))) < SF_PARALLEL) return false;
    }
    return true;
}

static double covered_area(const sf_guess *guess) {
    double area = 0;
    for (int side = 0; side < SF_BOX_SIDES; side++) area += guess->covered[side];
    return area;
}

/* Whether a box other than its two pieces stands on the middle of a seen face. */
static bool carries_another(sf_guesses all, sf_indices near, const sf_guess *whole, const sf_guess *first,
                            const sf_guess *second) {
    for (size_t k = 0; k < near.count; k++) {
        const sf_guess *other = &all.items[near.items[k]];
        for (int side = 0; side < SF_BOX_SIDES && other != first && other != second; side++)
            if (whole->covered[side] > 0 && sf_region_outside(&whole->block, other->block.center) > 0 &&
                sf_region_outside(&other->block, sf_region_face_center(&whole->block, side)) <
                    other->tolerance + other->reach)
                return true;
    }
    return false;
}

/* Joins the second to the first if it is a slab of that, and one box has the points of both. */
static bool absorb(sf_sweeper *sweeper, sf_guesses all, sf_indices near, sf_guess *first, const sf_guess *second) {
    if (sf_least_of(second->block.size) > SLAB * sf_middle_of(first->block.size) ||
        !sf_blocks_are_near(&first->block, &second->block, sf_middle_of(first->block.size)) ||
        !is_aligned(&first->block, &second->block))
        return false;
    sf_guess both = united(first, second);
    if (!sf_guess_vet(sweeper, &both) || covered_area(&both) < KEPT * (covered_area(first) + covered_area(second)) ||
        !carries_another(all, near, &both, first, second))
        return false;
    *first = both;
    return true;
}

sf_status sf_join_slabs(sf_task *task, sf_sweeper *sweeper, sf_guesses *guesses) {
    memset(sweeper->taken, 0, sweeper->pile.count * sizeof(bool));
    sf_arena arena = {0};
    sf_guess *items = guesses->items;
    bool *absorbed = sf_arena_zeroed(&arena, guesses->count, sizeof *absorbed);
    sf_balls index;
    sf_status status = sf_index_blocks(task, &items->block, guesses->count, sizeof *items, &arena, &index);
    for (size_t i = 0; i < guesses->count && status == SF_OK; i++) {
        if (absorbed[i]) continue;
        sf_indices near =
            sf_nearby(&index, &items[i].block, SURROUNDINGS * sf_region_diagonal(&items[i].block), &arena);
        for (size_t k = 0; k < near.count; k++)
            if (near.items[k] > i && !absorbed[near.items[k]])
                absorbed[near.items[k]] = absorb(sweeper, *guesses, near, &items[i], &items[near.items[k]]);
        if (arena.failed) status = SF_NO_MEMORY;
    }
    size_t kept = 0;
    for (size_t i = 0; i < guesses->count && status == SF_OK; i++)
        if (!absorbed[i]) items[kept++] = items[i];
    guesses->count = kept;
    sf_arena_release(&arena);
    return status;
}
