/* One-to-one matching by augmenting chains: a part takes a piece, the part that held it looks for another, and so on.
 */
#include "core/reconstruct/pairs.h"

enum {
    LONGEST_CHAIN = 6, /* so a rack of this many pipes can shift by one place */
    MOST_STEPS = 200,  /* for each part's search */
    SWEEPS = 3,        /* over all parts, as a late exchange can free a piece for an early part */
    SEVERAL = -2,
};

typedef struct {
    const sf_design *design;
    const sf_pairs *pairs;
    int *chosen;
    int32_t *first_holder, *next_holder; /* lists of parts, for each piece */
    bool *in_chain;
    int steps;
} assignment;

static void choose(const assignment *state, int32_t part, int pair) {
    if (state->chosen[part] != SF_NONE) {
        int32_t *link = &state->first_holder[state->pairs[part].items[state->chosen[part]].piece];
        while (*link != part) link = &state->next_holder[*link];
        *link = state->next_holder[part];
    }
    state->chosen[part] = pair;
    if (pair == SF_NONE) return;
    int32_t *first = &state->first_holder[state->pairs[part].items[pair].piece];
    state->next_holder[part] = *first;
    *first = part;
}

static double value_held(const assignment *state, int32_t part) {
    return state->chosen[part] == SF_NONE ? 0 : state->pairs[part].items[state->chosen[part]].value;
}

/* The part that holds the stretch which a pair wants: SF_NONE, one, or SEVERAL. */
static int32_t rival_of(const assignment *state, int32_t part, const sf_pair *pair) {
    static const double MOST_SHARED = 0.3; /* parts in line overlap a little, as their shifts are rough */
    sf_part placed = sf_part_shifted(&state->design->parts[part].part, pair->shift);
    int32_t rival = SF_NONE;
    for (int32_t holder = state->first_holder[pair->piece]; holder != SF_NONE; holder = state->next_holder[holder]) {
        sf_part other = sf_part_shifted(&state->design->parts[holder].part,
                                        state->pairs[holder].items[state->chosen[holder]].shift);
        bool divisible = other.surface.type != SF_SPHERE;
        if (divisible && sf_distance(sf_part_center(&placed), sf_part_center(&other)) >
                             sf_part_reach(&placed) + sf_part_reach(&other))
            continue;
        double shares[2];
        sf_parts_overlap(&placed, &other, shares);
        if (divisible && fmax(shares[0], shares[1]) <= MOST_SHARED) continue;
        if (rival != SF_NONE) return SEVERAL;
        rival = holder;
    }
    return rival;
}

/* Finds a pair for a part that has none, so that the chain gains more than `owed`; or changes nothing. */
static bool reseat(assignment *state, int32_t part, double owed, int depth) {
    static const double LEAST_GAIN = 1e-9;
    bool seated = false;
    state->in_chain[part] = true;
    for (int k = 0; k < state->pairs[part].count && !seated && state->steps++ < MOST_STEPS; k++) {
        const sf_pair *pair = &state->pairs[part].items[k];
        if (pair->value <= owed + LEAST_GAIN) break;
        int32_t rival = rival_of(state, part, pair);
        if (rival == SEVERAL || (rival != SF_NONE && (state->in_chain[rival] || depth == LONGEST_CHAIN))) continue;
        int held = rival == SF_NONE ? SF_NONE : state->chosen[rival];
        double debt = owed - pair->value + (rival == SF_NONE ? 0 : value_held(state, rival));
        if (rival != SF_NONE) choose(state, rival, SF_NONE);
        choose(state, part, k);
        seated = rival == SF_NONE || reseat(state, rival, debt, depth + 1) || debt < -LEAST_GAIN;
        if (seated) break;
        choose(state, part, SF_NONE);
        choose(state, rival, held);
    }
    state->in_chain[part] = false;
    return seated;
}

sf_status sf_assign_pairs(const sf_design *design, const sf_assembly *assembly, const sf_pairs *pairs, int *chosen) {
    sf_arena arena = {0};
    size_t count = design->count;
    sf_ranked *order = sf_arena_alloc(&arena, count, sizeof *order);
    assignment state = {design,
                        pairs,
                        chosen,
                        sf_arena_alloc(&arena, assembly->pieces.count, sizeof(int32_t)),
                        sf_arena_alloc(&arena, count, sizeof(int32_t)),
                        sf_arena_zeroed(&arena, count, sizeof(bool)),
                        0};
    sf_status status = arena.failed ? SF_NO_MEMORY : SF_OK;
    for (size_t p = 0; p < assembly->pieces.count && status == SF_OK; p++) state.first_holder[p] = SF_NONE;
    for (uint32_t i = 0; i < count && status == SF_OK; i++)
        chosen[i] = SF_NONE, order[i] = (sf_ranked){pairs[i].count ? -pairs[i].items[0].value : 0, i};
    if (status == SF_OK) qsort(order, count, sizeof *order, sf_lowest_first);
    for (size_t turn = 0; turn < SWEEPS * count && status == SF_OK; turn++) {
        int32_t part = (int32_t)order[turn % count].index;
        int held = chosen[part];
        double value = value_held(&state, part);
        if (held == 0) continue;
        state.steps = 0;
        choose(&state, part, SF_NONE);
        if (!reseat(&state, part, value, 0)) choose(&state, part, held);
    }
    sf_arena_release(&arena);
    return status;
}
