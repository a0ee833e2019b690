/* Some exporters write insulation as an element of its own, and do not say whose it is. */
#include "core/priors/design.h"
#include "core/priors/geometry/overlaps.h"

typedef struct {
    uint32_t entry;
    const sf_piece *piece;
} tube;

typedef struct {
    const sf_entry *entries;
    SF_WORK_LIST(tube) tubes;
    uint32_t *hosts; /* for each entry: the one that it encloses, plus one */
} wrapping;

static void note_host(void *context, size_t first, size_t second) {
    wrapping *state = context;
    bool first_wraps = state->entries[state->tubes.items[first].entry].insulation;
    tube outer = state->tubes.items[first_wraps ? first : second],
         inner = state->tubes.items[first_wraps ? second : first];
    if (!state->entries[outer.entry].insulation || state->entries[inner.entry].insulation) return;
    if (!state->hosts[outer.entry] && sf_tube_encloses(outer.piece, inner.piece))
        state->hosts[outer.entry] = inner.entry + 1;
}

static void join(sf_work *work, sf_entry *host, sf_entry *insulation) {
    sf_body both = {0};
    sf_body_place(work, &both, &host->body, &SF_NO_MOTION);
    sf_body_place(work, &both, &insulation->body, &SF_NO_MOTION);
    sf_body_hollow(work, &both);
    sf_body_uncap(work, &both, host->kind);
    host->body = both;
    insulation->body = (sf_body){0};
    insulation->abstract = true;
    insulation->problem = "it is insulation, and counts as part of its pipe";
}

void sf_design_wrap(sf_design *design) {
    sf_work *work = &design->work;
    sf_entry *entries = design->entries.items;
    size_t count = design->entries.count, loose = 0;
    for (size_t i = 0; i < count; i++) loose += entries[i].insulation && entries[i].body.count > 0;
    if (loose == 0) return;
    wrapping state = {.entries = entries, .hosts = sf_take(work, count, sizeof(uint32_t))};
    SF_WORK_LIST(sf_ball) balls = {0};
    for (uint32_t i = 0; i < count; i++)
        for (size_t k = 0; k < entries[i].body.count; k++) {
            const sf_piece *piece = &entries[i].body.items[k];
            if (!sf_is_tube(&piece->shape)) continue;
            SF_APPEND(work, &state.tubes, (tube){i, piece});
            SF_APPEND(work, &balls, sf_ball_around(&piece->shape));
        }
    if (work->stopped) return;
    sf_overlapping_pairs(work, balls.items, balls.count, note_host, &state);
    for (size_t i = 0; i < count && !work->stopped; i++)
        if (state.hosts[i]) join(work, &entries[state.hosts[i] - 1], &entries[i]);
}
