#include "core/cuboids/withdraw.h"

/* An end is inside another guess if this share of its width is, each way. A turned box overhangs at its corners. */
static const double ENCLOSED = 0.6;
/* Tolerances: a lesser overlap is left to the fit, and a shorter remnant is no box. */
static const double LEAST_OVERLAP = 2, LEAST_LEFT = 4;
/* Cosine: within 14 degrees, since a guess that follows two boxes' faces leans between them. */
static const double ROUGHLY_PARALLEL = 0.97;

/* One end of a guess that lies inside another. */
typedef struct {
    int side;
    double depth;
    double enclosed; /* the share of its width; 0 if there is no such end */
} intrusion;

/* The side of a block that faces against a direction, or -1. */
static int side_against(const sf_region *block, sf_vec3 direction) {
    for (int side = 0; side < SF_BOX_SIDES; side++)
        if (-sf_dot(sf_region_normal(block, side), direction) > ROUGHLY_PARALLEL) return side;
    return -1;
}

static intrusion intrusion_of(const sf_guess *guess, const sf_region *host) {
    double past[SF_BOX_SIDES], span[3], least_left = LEAST_LEFT * guess->tolerance;
    for (int side = 0; side < SF_BOX_SIDES; side++) past[side] = sf_region_past(&guess->block, host, side);
    for (int a = 0; a < 3; a++) span[a] = sf_region_span(&guess->block, host->rotation.axis[a]);
    intrusion best = {0};
    for (int out = 0; out < SF_BOX_SIDES; out++) {
        intrusion own = {side_against(&guess->block, sf_region_normal(host, out)), span[out % 3] - past[out], 1};
        if (own.side < 0 || own.depth < LEAST_OVERLAP * guess->tolerance || past[out] < least_left ||
            past[(out + 3) % SF_BOX_SIDES] > least_left)
            continue;
        for (int a = 0; a < 3; a++)
            if (a != out % 3)
                own.enclosed = fmin(own.enclosed, 1 - (fmax(past[a], 0) + fmax(past[a + 3], 0)) / span[a]);
        if (own.enclosed > fmax(best.enclosed, ENCLOSED)) best = own;
    }
    return best;
}

static void withdraw_either(sf_guess *a, sf_guess *b) {
    if (sf_guess_faces(a) < 2 || sf_guess_faces(b) < 2) return; /* a lone face has no depth yet */
    intrusion first = intrusion_of(a, &b->block), second = intrusion_of(b, &a->block);
    if (first.enclosed > second.enclosed)
        sf_guess_cut(a, first.side, first.depth);
    else if (second.enclosed > 0)
        sf_guess_cut(b, second.side, second.depth);
}

sf_status sf_guesses_withdraw(sf_task *task, sf_guesses guesses) {
    sf_arena arena = {0};
    sf_balls index;
    sf_status status = sf_index_blocks(task, &guesses.items->block, guesses.count, sizeof(sf_guess), &arena, &index);
    for (size_t i = 0; i < guesses.count && status == SF_OK; i++) {
        sf_indices near = sf_nearby(&index, &guesses.items[i].block, 0, &arena);
        for (size_t k = 0; k < near.count; k++)
            if (near.items[k] > i) withdraw_either(&guesses.items[i], &guesses.items[near.items[k]]);
        if (arena.failed) status = SF_NO_MEMORY;
    }
    sf_arena_release(&arena);
    return status;
}
