#include "core/cuboids/seeds.h"

#include "core/base/rng.h"
#include "core/cuboids/grow.h"

enum { LEAST_PANEL = 10 }; /* points; the outline of fewer gives no direction */

/* A neighbourhood thicker than this has no normal to start from. */
static const float THICKEST_SEED = 0.4F;
/* Reaches: the surroundings that orient a seed, and the first idea of its face's width. */
static const double VOTING_RADIUS = 3, FIRST_WIDTH = 8;

static int by_rank(const void *a, const void *b) {
    const sf_seed *first = a, *second = b;
    return (first->rank != second->rank ? first->rank > second->rank : first->point > second->point) ? 1 : -1;
}

/* Gives the flattest point on each panel, among seeds that name theirs. */
static sf_seeds choose_leaders(sf_seeds flat, const sf_panel *panels, sf_seed *room, sf_arena *arena) {
    sf_seeds leaders = {room, 0};
    size_t slots = 2 * flat.count + 1; /* a hash table of the panels met; a scene may have far more than this pile */
    const sf_panel **met = sf_arena_zeroed(arena, slots, sizeof(sf_panel *));
    for (const sf_seed *seed = flat.items; seed < flat.items + flat.count && met; seed++) {
        if (!seed->panel) continue;
        size_t slot = sf_hash((uint64_t)(seed->panel - panels)) % slots;
        while (met[slot] && met[slot] != seed->panel) slot = (slot + 1) % slots;
        if (!met[slot])
            leaders.items[leaders.count++] = (sf_seed){-(float)seed->panel->points, seed->point, seed->panel};
        met[slot] = seed->panel;
    }
    SF_SORT(&leaders, by_rank);
    return leaders;
}

sf_seeds sf_seeds_of(const sf_stage *stage, sf_pile pile, sf_arena *arena) {
    const sf_partition *partition = &stage->scene->partition;
    sf_seed *room = sf_arena_alloc(arena, 2 * pile.count, sizeof *room);
    if (!room) return (sf_seeds){0};
    sf_seeds flat = {room + pile.count, 0};
    for (uint32_t i = 0; i < pile.count; i++) {
        float thickness = partition->graph->locales[pile.points[i]].thickness;
        int32_t label = partition->labels[pile.points[i]], p = label < 0 ? -1 : stage->panel_of[label];
        const sf_panel *panel = p >= 0 && stage->panels[p].points >= LEAST_PANEL ? &stage->panels[p] : NULL;
        if (thickness < THICKEST_SEED) flat.items[flat.count++] = (sf_seed){thickness, i, panel};
    }
    SF_SORT(&flat, by_rank);
    sf_seeds all = choose_leaders(flat, stage->panels, room, arena);
    for (size_t i = 0; i < flat.count; i++)
        all.items[all.count++] = (sf_seed){flat.items[i].rank, flat.items[i].point, NULL};
    return all;
}

/* The normals round a seed vote, each for the directions at right angles to it. */
static sf_frame voted_frame(sf_sweeper *sweeper, size_t point, double reach) {
    sf_vec3 at = sf_sample_point(sweeper->at, point);
    sf_guess around = {.block = {.center = at, .rotation = sf_frame_about(sf_sample_point(sweeper->normals, point))},
                       .tolerance = reach};
    const sf_frame frame = around.block.rotation;
    sf_sweep_tally(sweeper, &around, VOTING_RADIUS * reach);
    double cosines = 0, sines = 0;
    sf_vec3 normal = frame.axis[2];
    for (size_t i = 0; i < sweeper->count; i++) {
        sf_vec3 offset = {sweeper->local[0][i], sweeper->local[1][i], sweeper->local[2][i]};
        double square = sf_dot(offset, offset) / (reach * reach);
        if (square > VOTING_RADIUS * VOTING_RADIUS || sweeper->taken[sweeper->near[i]]) continue;
        sf_vec3 vote = sf_sample_point(sweeper->normals, sweeper->near[i]), n = sf_into_frame(&frame, vote);
        if (square < 1) normal = sf_add_scaled(normal, vote, n.z * n.z * n.z);
        double twice_cos = n.x * n.x - n.y * n.y, twice_sin = 2 * n.x * n.y;
        cosines += twice_cos * twice_cos - twice_sin * twice_sin;
        sines += 2 * twice_cos * twice_sin;
    }
    double angle = atan2(sines, cosines) / 4;
    normal = sf_normalize(normal);
    sf_vec3 along = sf_normalize(sf_reject(sf_out_of_frame(&frame, (sf_vec3){cos(angle), sin(angle), 0}), normal));
    return (sf_frame){{along, sf_cross(normal, along), normal}};
}

sf_guess sf_seed_grow(sf_sweeper *sweeper, const sf_seed *seed) {
    if (seed->panel)
        return sf_guess_grow(sweeper, seed->point, seed->panel->rectangle.rotation,
                             sf_region_diagonal(&seed->panel->rectangle));
    double reach = sweeper->stage->scene->partition.graph->locales[sweeper->pile.points[seed->point]].reach;
    return sf_guess_grow(sweeper, seed->point, voted_frame(sweeper, seed->point, reach), FIRST_WIDTH * reach);
}
