/* One-to-one matching by augmenting chains: a part takes a piece, the part that held it looks for another, and so on.
 */
#include "core/index/members.h"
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
    sf_balls *suitors; /* for each piece, its pairs as placed: one floor may be wanted by thousands of tiles */
    bool *in_chain;
    int steps;
} assignment;

/* A pair's slot is its part times SF_MOST_PAIRS, plus its place among the part's pairs. */
static sf_part placed_at(const assignment *state, uint32_t slot) {
    uint32_t part = slot / SF_MOST_PAIRS;
    return sf_part_shifted(&state->design->parts[part].part, state->pairs[part].items[slot % SF_MOST_PAIRS].shift);
}

static sf_status index_suitors(assignment *state, const sf_assembly *assembly, sf_arena *arena) {
    size_t slots = state->design->count * SF_MOST_PAIRS, pieces = assembly->pieces.count;
    int32_t *wanted = sf_arena_alloc(arena, slots, sizeof *wanted);
    uint32_t *starts = sf_arena_alloc(arena, pieces + 1, sizeof *starts),
             *members = sf_arena_alloc(arena, slots, sizeof *members);
    sf_tree_point *centres = sf_arena_alloc(arena, slots, sizeof *centres);
    float *reaches = sf_arena_alloc(arena, slots, sizeof *reaches);
    state->suitors = sf_arena_zeroed(arena, pieces, sizeof(sf_balls));
    if (arena->failed) return SF_NO_MEMORY;
    for (size_t slot = 0; slot < slots; slot++) {
        const sf_pairs *pairs = &state->pairs[slot / SF_MOST_PAIRS];
        wanted[slot] = (int)(slot % SF_MOST_PAIRS) < pairs->count ? pairs->items[slot % SF_MOST_PAIRS].piece : SF_NONE;
    }
    sf_status status = sf_list_members(assembly->task, wanted, slots, pieces, starts, members);
    for (size_t m = 0; status == SF_OK && m < starts[pieces]; m++) {
        sf_part placed = placed_at(state, members[m]);
        centres[m] = sf_tree_point_at(sf_part_center(&placed), members[m]);
        reaches[members[m]] = (float)sf_part_reach(&placed);
    }
    for (size_t p = 0; p < pieces && status == SF_OK; p++)
        if (starts[p + 1] - starts[p] > 1) /* a lone suitor has no rival */
            status = sf_balls_build(assembly->task, centres + starts[p], reaches, starts[p + 1] - starts[p], arena,
                                    &state->suitors[p]);
    return status;
}

static double value_held(const assignment *state, int32_t part) {
    return state->chosen[part] == SF_NONE ? 0 : state->pairs[part].items[state->chosen[part]].value;
}

typedef struct {
    const assignment *state;
    sf_part placed;
    int32_t rival;
} challenge;

static bool note_rival(void *context, const sf_tree_point *suitor) {
    static const double MOST_SHARED = 0.3; /* parts in line overlap a little, as their shifts are rough */
    challenge *claim = context;
    int32_t holder = (int32_t)(suitor->index / SF_MOST_PAIRS);
    if (claim->state->chosen[holder] != (int)(suitor->index % SF_MOST_PAIRS)) return true;
    sf_part other = placed_at(claim->state, suitor->index);
    double shares[2];
    sf_parts_overlap(&claim->placed, &other, shares);
    if (sf_part_has_axis(&other) && fmax(shares[0], shares[1]) <= MOST_SHARED) return true;
    claim->rival = claim->rival == SF_NONE ? holder : SEVERAL;
    return claim->rival != SEVERAL;
}

/* The part that holds the stretch which a pair wants: SF_NONE, one, or SEVERAL. */
static int32_t rival_of(const assignment *state, int32_t part, const sf_pair *pair) {
    challenge claim = {state, sf_part_shifted(&state->design->parts[part].part, pair->shift), SF_NONE};
    sf_balls_near(&state->suitors[pair->piece], sf_part_center(&claim.placed), sf_part_reach(&claim.placed), note_rival,
                  &claim);
    return claim.rival;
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
        if (rival != SF_NONE) state->chosen[rival] = SF_NONE;
        state->chosen[part] = k;
        seated = rival == SF_NONE || reseat(state, rival, debt, depth + 1) || debt < -LEAST_GAIN;
        if (seated) break;
        state->chosen[part] = SF_NONE;
        state->chosen[rival] = held;
    }
    state->in_chain[part] = false;
    return seated;
}

static void try_for_better(assignment *state, int32_t part) {
    int held = state->chosen[part];
    double value = value_held(state, part);
    if (held == 0) return;
    state->steps = 0;
    state->chosen[part] = SF_NONE;
    if (!reseat(state, part, value, 0)) state->chosen[part] = held;
}

sf_status sf_assign_pairs(const sf_design *design, const sf_assembly *assembly, const sf_pairs *pairs, int *chosen) {
    sf_arena arena = {0};
    size_t count = design->count;
    sf_ranked *order = sf_arena_alloc(&arena, count, sizeof *order);
    assignment state = {design, pairs, chosen, .in_chain = sf_arena_zeroed(&arena, count, sizeof(bool))};
    sf_status status = arena.failed ? SF_NO_MEMORY : index_suitors(&state, assembly, &arena);
    for (uint32_t i = 0; i < count && status == SF_OK; i++)
        chosen[i] = SF_NONE, order[i] = (sf_ranked){pairs[i].count ? -pairs[i].items[0].value : 0, i};
    if (status == SF_OK) qsort(order, count, sizeof *order, sf_lowest_first);
    for (int sweep = 0; sweep < SWEEPS && status == SF_OK; sweep++)
        for (size_t i = 0; i < count; i++) try_for_better(&state, (int32_t)order[i].index);
    sf_arena_release(&arena);
    return status;
}
