#include "core/cuboids/grow.h"

#include "core/base/linalg.h"

enum { ROUNDS = 5 }; /* of six sweeps and a turn */

/* The tolerance is so many standard deviations, plus a share of the middle edge, by which cartons bulge. */
static const double TOLERANCE_NOISES = 2.4, TOLERANCE_SHARE = 0.012;
/* Noise-free points still need bins that span a face: a share of their neighbourhoods' reach. */
static const double LEAST_TOLERANCE = 0.08;
/* Diagonals of a part, that it may deepen by. */
static const double DEEPEST = 2;
/* Radians: a turn below this has converged. */
static const double SETTLED_TURN = 0.01;
/* Square tolerances, added to the spread of a face's points. It holds the turn that a lone face leaves free. */
static const double TURN_DAMPING = 0.01;

/* Of a face's points: their weight, and their sums along its two directions and its normal. */
typedef struct {
    double total, u, v, h, uu, uv, vv, uh, vh;
} face_sums;

static void sum_faces(const sf_sweeper *s, face_sums sums[SF_BOX_SIDES]) {
    for (size_t i = 0; i < s->count; i++) {
        int side = s->slots[i];
        if (side < 0) continue;
        double w = s->gains[SF_GAIN_ON_CAP][i], h = s->local[side % 3][i];
        double u = s->local[(side + 1) % 3][i], v = s->local[(side + 2) % 3][i];
        face_sums *f = &sums[side];
        f->total += w, f->u += w * u, f->v += w * v, f->h += w * h;
        f->uu += w * u * u, f->uv += w * u * v, f->vv += w * v * v, f->uh += w * u * h, f->vh += w * v * h;
    }
}

/* Turns the seen faces onto their points by least squares, and moves them there. Returns the angle. */
static double turn_to_faces(const sf_sweeper *s, sf_guess *guess, sf_vec3 origin) {
    face_sums sums[SF_BOX_SIDES] = {0};
    sum_faces(s, sums);
    double matrix[3][3] = {0}, turn[3] = {0};
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        const face_sums *f = &sums[side];
        if (guess->covered[side] == 0) continue;
        int u = (side + 1) % 3, v = (side + 2) % 3;
        matrix[u][u] += f->vv - f->v * f->v / f->total;
        matrix[v][v] += f->uu - f->u * f->u / f->total;
        matrix[u][v] = matrix[v][u] -= f->uv - f->u * f->v / f->total;
        turn[u] += f->vh - f->v * f->h / f->total;
        turn[v] -= f->uh - f->u * f->h / f->total;
        for (int a = 0; a < 3; a++) matrix[a][a] += TURN_DAMPING * f->total * guess->tolerance * guess->tolerance;
    }
    if (!sf_cholesky(&matrix[0][0], 3)) return 0;
    sf_cholesky_solve(&matrix[0][0], 3, turn);
    sf_region *block = &guess->block;
    const sf_frame before = block->rotation;
    sf_vec3 about = sf_out_of_frame(&before, (sf_vec3){turn[0], turn[1], turn[2]});
    for (int a = 0; a < 3; a++) block->rotation.axis[a] = sf_rotate(before.axis[a], about);
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        const face_sums *f = &sums[side];
        if (guess->covered[side] == 0) continue;
        const sf_frame own = {{before.axis[(side + 1) % 3], before.axis[(side + 2) % 3], before.axis[side % 3]}};
        sf_vec3 mean = sf_add_scaled(origin, sf_out_of_frame(&own, (sf_vec3){f->u, f->v, f->h}), 1 / f->total);
        double by = sf_dot(sf_sub(mean, sf_region_face_center(block, side)), sf_region_normal(block, side));
        sf_region_move_side(block, side, fmax(by, -block->size[side % 3] / 2));
    }
    return sf_norm(about);
}

/* A lone face has only its outline to turn by. Returns the angle. */
static double turn_to_outline(const sf_sweeper *s, sf_guess *guess) {
    if (sf_guess_faces(guess) != 1 || guess->covered[SF_SEED_SIDE] == 0) return 0;
    sf_sample face = {s->gains[SF_GAIN_ON_FIRST], s->gains[SF_GAIN_ON_SECOND], s->gains[SF_GAIN_INSIDE], 0};
    for (size_t i = 0; i < s->count; i++)
        if (s->slots[i] == SF_SEED_SIDE) sf_sample_set(face, face.count++, sf_sample_point(s->at, s->near[i]));
    sf_region *block = &guess->block;
    sf_region outline = sf_rectangle_round(face, block->center, block->rotation.axis[2]);
    sf_vec3 turned = sf_into_frame(&block->rotation, outline.rotation.axis[0]);
    outline.size[2] = block->size[2];
    if (fmin(outline.size[0], outline.size[1]) < guess->tolerance) return 0;
    *block = outline;
    return fmin(fabs(turned.x), fabs(turned.y));
}

static double tolerance_of(const sf_guess *guess, double width) {
    return fmax(TOLERANCE_NOISES * guess->noise + TOLERANCE_SHARE * width, LEAST_TOLERANCE * guess->reach);
}

/* The local estimate is too high where small things crowd. A patch's own scatter shows that. */
static double noise_at(const sf_stage *stage, uint32_t point) {
    const sf_partition *partition = &stage->scene->partition;
    double noise = sf_point_noise(partition, point);
    int32_t label = partition->labels[point];
    if (label != SF_CLUTTER) noise = fmax(fmin(noise, partition->patches[label].scatter), partition->noise);
    return fmax(noise, stage->roughness);
}

/* The same face, with the box on its other side. */
static sf_guess flipped(const sf_guess *guess) {
    sf_guess other = *guess;
    sf_region *block = &other.block;
    block->center = sf_add_scaled(block->center, block->rotation.axis[2], block->size[2]);
    for (int a = 1; a < 3; a++) block->rotation.axis[a] = sf_scale(block->rotation.axis[a], -1);
    return other;
}

/* Spreads a thin box over the seed's face, and then deepens it to the side where other faces hang from its rim. */
static sf_guess first_guess(sf_sweeper *s, size_t seed, sf_frame frame, double width) {
    const sf_partition *partition = &s->stage->scene->partition;
    sf_vec3 at = sf_sample_point(s->at, seed);
    sf_guess guess = {.noise = noise_at(s->stage, s->pile.points[seed]),
                      .reach = partition->graph->locales[s->pile.points[seed]].reach};
    guess.tolerance = tolerance_of(&guess, width / 2);
    double depth = 2 * guess.tolerance, side = 2 * fmax(guess.reach, guess.tolerance);
    guess.block = (sf_region){sf_add_scaled(at, frame.axis[2], -depth / 2), {side, side, depth}, frame};
    if (!sf_viewpoints_face(&s->stage->view, at, frame.axis[2])) guess = flipped(&guess);
    sf_sweep_load(s, &guess.block, width, at);
    static const int SPREADING[] = {0, 3, 1, 4, 0, 3};
    for (size_t k = 0; k < sizeof SPREADING / sizeof *SPREADING; k++) sf_sweep_side(s, &guess, at, SPREADING[k]);
    sf_guess other = flipped(&guess);
    double score = sf_sweep_side(s, &guess, at, SF_BEHIND_SEED);
    if (!sf_viewpoints_face(&s->stage->view, at, other.block.rotation.axis[2])) return guess;
    sf_sweep_load(s, &other.block, width, at);
    return sf_sweep_side(s, &other, at, SF_BEHIND_SEED) > score ? other : guess;
}

sf_guess sf_guess_grow(sf_sweeper *s, size_t seed, sf_frame frame, double width) {
    static const int ORDER[] = {SF_BEHIND_SEED, 0, 3, 1, 4};
    sf_vec3 at = sf_sample_point(s->at, seed);
    sf_guess guess = first_guess(s, seed, frame, width);
    for (int round = 0; round < ROUNDS; round++) {
        const sf_region before = guess.block;
        guess.tolerance = tolerance_of(&guess, sf_middle_of(before.size));
        sf_sweep_load(s, &before, sf_region_diagonal(&before) / 2, at);
        for (size_t k = 0; k < sizeof ORDER / sizeof *ORDER && round > 0; k++) sf_sweep_side(s, &guess, at, ORDER[k]);
        sf_sweep_score(s, &guess, at);
        double change = 0;
        for (int a = 0; a < 3; a++) change = fmax(change, fabs(guess.block.size[a] - before.size[a]));
        double turn = turn_to_faces(s, &guess, at);
        turn += turn_to_outline(s, &guess);
        if (round > 0 && turn < SETTLED_TURN && change < guess.tolerance + guess.reach / 2) break;
    }
    return guess;
}

void sf_guess_deepen(sf_sweeper *s, sf_guess *guess, int axis) {
    sf_vec3 middle = guess->block.center;
    sf_sweep_load(s, &guess->block, DEEPEST * sf_region_diagonal(&guess->block), middle);
    for (int side = axis; side < SF_BOX_SIDES; side += 3)
        if (guess->covered[side] == 0) sf_sweep_side(s, guess, middle, side);
}
