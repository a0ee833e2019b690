#include "core/reconstruct/birth.h"

#include "core/base/parallel.h"
#include "core/base/task.h"

enum { BATCH = 128 }; /* candidates made at once. Fixed, so that the thread count changes nothing */

/* Whatever the other terms offer, a shape needs this much from the data: about six points. */
static const double LEAST_SUPPORT = 5;
/* In bands. Unexplained points this near speak against a candidate: a surface is a sheet, and clutter is not. */
static const double NEAR_MISS = 2.5;
/* A candidate is on a piece's surface if the piece's points earn this share of their energy on it. */
static const double SAME_SURFACE = 0.85;
static const double PARALLEL = 0.1; /* radians */
/* For each point: what two fits of one surface differ by, and what any surface gains by picking the points it suits. */
static const double FIT_SLACK = 0.05;

typedef struct {
    uint32_t point;
    float energy;
} claim;

typedef struct {
    sf_candidate candidate;
    SF_LIST(claim) claims;
} proposal;

typedef enum { SHARES, IS_CUT, DIES } fate;

/* A piece's points among the claims. */
typedef struct {
    double count;
    double before, after; /* their energy on the piece, and on the candidate */
    double gain;          /* if each went to the better */
    fate fate;
    bool same_surface;
} tally;

typedef struct {
    sf_assembly *assembly;
    sf_maker make;
    const void *context;
    size_t first;
    proposal proposals[BATCH];
    tally *tallies; /* for each piece; zero between candidates */
    sf_indices touched, taken;
} nursery;

static sf_status propose(void *context, size_t item, int thread) {
    (void)thread;
    nursery *round = context;
    const sf_assembly *assembly = round->assembly;
    proposal *made = &round->proposals[item];
    const sf_piece *piece = &made->candidate.piece;
    made->candidate = (sf_candidate){.piece.design = SF_NONE, .replaces = SF_NONE};
    made->claims.count = 0;
    sf_status status = round->make(assembly, round->context, round->first + item, &made->candidate);
    if (status != SF_OK || piece->sigma == 0) return status;
    sf_indices near = {0};
    double roughness = sf_roughness(piece->sigma, assembly->noise);
    status = sf_balls_on_part(&assembly->points, &piece->part, NEAR_MISS * SF_BAND * piece->sigma, &near);
    for (size_t i = 0; i < near.count && status == SF_OK; i++) {
        sf_vec3 point = sf_graph_point(assembly->graph, near.items[i]);
        const sf_piece *owner = sf_owner(assembly, near.items[i]);
        bool kin = owner && owner->part.surface.type == piece->part.surface.type &&
                   sf_parts_angle(&owner->part, &piece->part) < PARALLEL;
        if (sf_part_beyond(&piece->part, point) > 0 || !(kin || sf_faces_like(assembly, &piece->part, near.items[i])))
            continue;
        status = SF_PUSH(&made->claims,
                         (claim){near.items[i], sf_point_energy(sf_surface_distance(&piece->part.surface, point),
                                                                piece->sigma, roughness)});
    }
    free(near.items);
    return status;
}

/* Whether what the candidate was made from is still there. */
static bool is_current(const sf_assembly *assembly, const sf_candidate *candidate) {
    const sf_piece *pieces = assembly->pieces.items;
    for (int k = 0; k < candidate->socket_count; k++) {
        const sf_socket *socket = &candidate->sockets[k];
        if (pieces[socket->piece].dead || pieces[socket->piece].joined[socket->end] != socket->partner) return false;
    }
    return candidate->replaces == SF_NONE || !pieces[candidate->replaces].dead;
}

/* What a birth would do to the energy, and how much of that is evidence for the candidate. */
typedef struct {
    double change, support;
} balance;

static sf_status tally_claims(nursery *round, const proposal *made, balance *sum) {
    const sf_assembly *assembly = round->assembly;
    for (size_t i = 0; i < made->claims.count; i++) {
        claim claimed = made->claims.items[i];
        float energy = sf_minf(claimed.energy, 0), before = assembly->energies[claimed.point];
        if (!sf_owner(assembly, claimed.point)) {
            sum->change += energy;
            sum->support -= made->candidate.seen ? energy : claimed.energy;
            continue;
        }
        uint32_t owner = (uint32_t)assembly->owners[claimed.point];
        tally *rival = &round->tallies[owner];
        if (rival->count == 0 && SF_PUSH(&round->touched, owner) != SF_OK) return SF_NO_MEMORY;
        rival->count++, rival->before += before, rival->after += energy, rival->gain += sf_minf(energy - before, 0);
    }
    return SF_OK;
}

/* Picks the cheapest fate for a piece. Fates do not depend on one another, so together they are the best. */
static void judge(const sf_candidate *candidate, int32_t index, const sf_piece *piece, tally *rival, balance *sum) {
    bool replaced = index == candidate->replaces, mortal = replaced || piece->design == SF_NONE;
    for (int k = 0; k < candidate->socket_count; k++) mortal &= index != candidate->sockets[k].piece;
    const sf_part *own = &candidate->piece.part;
    /* The points along the edge where two planes meet suit both. */
    bool crosses = own->surface.type == SF_PLANE && sf_parts_angle(own, &piece->part) > PARALLEL;
    rival->same_surface = mortal && candidate->cuts && piece->part.surface.type == own->surface.type && !crosses &&
                          rival->after < SAME_SURFACE * rival->before;
    double slack = FIT_SLACK * rival->count, shared = fmin(rival->gain + slack, 0);
    double cut = rival->after - rival->before - (rival->same_surface ? slack : replaced ? 0 : slack / 2);
    double death = cut + rival->before - piece->energy.data - sf_piece_cost(piece);
    if (rival->same_surface && !replaced) death += fmin(piece->energy.topology, 0); /* its joints would pass on */
    double survival = rival->same_surface ? cut : shared;
    rival->fate = replaced || (mortal && death < survival) ? DIES : rival->same_surface ? IS_CUT : SHARES;
    sum->change += rival->fate == DIES ? death : survival;
    sum->support -= rival->fate == SHARES ? shared : rival->after;
}

static bool takes(const nursery *round, claim claimed) {
    const sf_assembly *assembly = round->assembly;
    if (!sf_owner(assembly, claimed.point)) return claimed.energy < 0;
    const tally *rival = &round->tallies[assembly->owners[claimed.point]];
    return rival->same_surface || claimed.energy < (rival->fate == SHARES ? assembly->energies[claimed.point] : 0);
}

/* A designed part that is not there still touches its neighbours, and would get a sliver of their points. */
static bool is_sliver(const nursery *round, const sf_piece *piece) {
    /* Of the part's extent, or in bands: a crossing surface gives points over two bands, and more at a slant. */
    static const double LEAST_SHARE = 0.3, LEAST_BANDS = 6;
    sf_part taken = piece->part;
    if (!sf_part_has_axis(&taken)) return false;
    sf_part_bound(&taken, round->assembly->graph->points, round->taken.items, round->taken.count);
    double enough = LEAST_BANDS * SF_BAND * piece->sigma + sf_part_radius(&taken);
    if (sf_part_is_tube(&taken))
        return sf_part_length(&taken) < fmin(enough, LEAST_SHARE * sf_part_length(&piece->part));
    double narrowest = fmin(sf_part_length(&piece->part), piece->part.breadth[1] - piece->part.breadth[0]);
    return taken.breadth[1] - taken.breadth[0] < fmin(enough, LEAST_SHARE * narrowest);
}

static sf_status deliver(nursery *round, const proposal *made) {
    sf_assembly *assembly = round->assembly;
    int32_t index = (int32_t)assembly->pieces.count;
    sf_piece born = made->candidate.piece;
    born.stale = true, born.heir = born.joined[0] = born.joined[1] = SF_NONE;
    born.first = born.count = 0, born.energy.data = 0;
    if (SF_PUSH(&assembly->pieces, born) != SF_OK) return SF_NO_MEMORY;
    sf_piece *pieces = assembly->pieces.items;
    for (size_t i = 0; i < made->claims.count; i++) {
        claim claimed = made->claims.items[i];
        if (!takes(round, claimed)) continue;
        sf_piece *owner = sf_owner(assembly, claimed.point);
        if (owner) owner->energy.data -= assembly->energies[claimed.point], owner->stale = true;
        assembly->owners[claimed.point] = index;
        pieces[index].energy.data += assembly->energies[claimed.point] = sf_minf(claimed.energy, 0);
    }
    for (size_t i = 0; i < round->touched.count; i++) {
        const tally *rival = &round->tallies[round->touched.items[i]];
        sf_piece *piece = &pieces[round->touched.items[i]];
        piece->dead = rival->fate == DIES;
        if (rival->same_surface && (piece->dead || piece->heir == SF_NONE)) piece->heir = index;
        if (!rival->same_surface && piece->dead) piece->heir = SF_NONE;
    }
    for (int k = 0; k < made->candidate.socket_count; k++)
        pieces[made->candidate.sockets[k].piece].joined[made->candidate.sockets[k].end] = index;
    return SF_OK;
}

static sf_status consider(nursery *round, const proposal *made) {
    sf_assembly *assembly = round->assembly;
    const sf_candidate *candidate = &made->candidate;
    if (made->claims.count == 0 || !is_current(assembly, candidate)) return SF_OK;
    balance sum = {sf_piece_cost(&candidate->piece), 0};
    round->touched.count = round->taken.count = 0;
    sf_status status = tally_claims(round, made, &sum);
    for (size_t i = 0; i < round->touched.count; i++) {
        uint32_t index = round->touched.items[i];
        judge(candidate, (int32_t)index, &assembly->pieces.items[index], &round->tallies[index], &sum);
    }
    bool wanted = sum.change < 0 && sum.support >= LEAST_SUPPORT &&
                  (candidate->replaces == SF_NONE || round->tallies[candidate->replaces].count > 0);
    for (size_t i = 0; wanted && !candidate->seen && i < made->claims.count && status == SF_OK; i++)
        if (takes(round, made->claims.items[i])) status = SF_PUSH(&round->taken, made->claims.items[i].point);
    if (status == SF_OK && wanted && (candidate->seen || !is_sliver(round, &candidate->piece)))
        status = deliver(round, made);
    for (size_t i = 0; i < round->touched.count; i++) round->tallies[round->touched.items[i]] = (tally){0};
    return status;
}

sf_status sf_try_births(sf_assembly *assembly, size_t count, sf_maker make, const void *context) {
    nursery *round = calloc(1, sizeof *round);
    if (!round) return SF_NO_MEMORY;
    round->assembly = assembly, round->make = make, round->context = context;
    round->tallies = calloc(assembly->pieces.count + count + 1, sizeof(tally));
    sf_status status = round->tallies ? SF_OK : SF_NO_MEMORY;
    for (; round->first < count && status == SF_OK && !sf_task_must_stop(assembly->task); round->first += BATCH) {
        size_t size = count - round->first < BATCH ? count - round->first : BATCH;
        status = sf_parallel_for(assembly->task, size, propose, round);
        for (size_t i = 0; i < size && status == SF_OK; i++) status = consider(round, &round->proposals[i]);
    }
    for (size_t i = 0; i < BATCH; i++) free(round->proposals[i].claims.items);
    free(round->tallies);
    free(round->touched.items);
    free(round->taken.items);
    free(round);
    return status;
}

void sf_try_deaths(sf_assembly *assembly) {
    for (size_t p = 0; p < assembly->pieces.count; p++) {
        sf_piece *piece = &assembly->pieces.items[p];
        piece->dead |= piece->energy.data + sf_piece_cost(piece) >= 0 || piece->energy.data > -LEAST_SUPPORT;
    }
}
