#include "core/cuboids/vet.h"

enum {
    LEAST_POINTS = 30, /* of the sketch, on all faces */
    LEAST_CORNERS = 2, /* that points reach, where several faces are seen; a round tin has none */
};

/* The share of its seen faces that a box's points cover, and the most that may lie inside, as a share of those. */
static const double LEAST_COVER = 0.4, MOST_INSIDE = 0.04;
/* Tolerances. A box with a shorter middle edge cannot be told from a bump. */
static const double LEAST_MIDDLE = 4;
/* A face is part of something round if this share of its points lie on curved patches that mostly leave the box. */
static const double ROUND_SHARE = 0.5, MOSTLY = 0.75;
/* They must also fit it this many times better, by squared distances. */
static const double BETTER = 1.4;
/* A lone face is covered to this share. Points come within a share of the middle edge of a corner, where a disc's stay
 * 0.2 away. */
static const double LONE_COVER = 0.6, CORNER_SHARE = 0.07;
/* A box of which only the top shows is at most this many times taller than that is long. */
static const double TALLEST = 4;

/* A strip of a can is flat to within the tolerance, but the can's own surface fits it better, and goes on. */
static bool is_round(const sf_sweeper *s, const sf_guess *guess, int side) {
    const sf_partition *partition = &s->stage->scene->partition;
    double round = 0, off_face = 0, off_patch = 0;
    int32_t last = SF_CLUTTER;
    bool leaves = false;
    for (size_t i = 0; i < s->count; i++) {
        int32_t label = s->slots[i] == side ? partition->labels[s->pile.points[s->near[i]]] : SF_CLUTTER;
        if (label == SF_CLUTTER || s->stage->panel_of[label] >= 0) continue;
        const sf_patch *patch = &partition->patches[label];
        if (label != last) leaves = sf_guess_share_of(guess, partition, patch) < MOSTLY;
        last = label;
        if (!leaves) continue;
        round++;
        off_face += pow(fabsf(s->local[side % 3][i]) - guess->block.size[side % 3] / 2, 2);
        off_patch += pow(sf_surface_distance(&patch->surface, sf_sample_point(s->at, s->near[i])), 2);
    }
    return round > ROUND_SHARE * (double)guess->points[side] && BETTER * off_patch < off_face;
}

typedef struct {
    int found, missing; /* those that the frame cuts off count neither way */
} corners;

/* Of the corners of the seen faces. */
static corners count_corners(const sf_sweeper *s, const sf_guess *guess) {
    const sf_region *block = &guess->block;
    double allowed = CORNER_SHARE * sf_middle_of(block->size) + guess->reach / 2;
    corners count = {0};
    for (int corner = 0; corner < 8; corner++) {
        const int sides[3] = {corner & 1 ? 0 : 3, corner & 2 ? 1 : 4, corner & 4 ? 2 : 5};
        if (guess->covered[sides[0]] + guess->covered[sides[1]] + guess->covered[sides[2]] == 0) continue;
        sf_vec3 local = {(corner & 1 ? 0.5 : -0.5) * block->size[0], (corner & 2 ? 0.5 : -0.5) * block->size[1],
                         (corner & 4 ? 0.5 : -0.5) * block->size[2]};
        if (sf_viewpoints_crop(&s->stage->view, sf_add(block->center, sf_out_of_frame(&block->rotation, local)),
                               guess->reach))
            continue;
        bool reached = false;
        for (size_t i = 0; i < s->count && !reached; i++) {
            sf_vec3 apart = sf_sub((sf_vec3){s->local[0][i], s->local[1][i], s->local[2][i]}, local);
            reached = sf_dot(apart, apart) < allowed * allowed;
        }
        count.found += reached;
        count.missing += !reached;
    }
    return count;
}

typedef struct {
    const sf_panel *panels;
    const sf_guess *guess;
    double height; /* over the nearest plane below; 0 if it stands on its edge */
} footing;

static bool look_below(void *context, const sf_tree_point *ball) {
    footing *f = context;
    const sf_panel *panel = &f->panels[ball->index];
    const sf_region *block = &f->guess->block;
    for (int side = 0; side < SF_BOX_SIDES && panel->backdrop; side++)
        if (side % 3 != 2 && fabs(sf_gap_to(block, side, &panel->rectangle)) < panel->band + f->guess->reach)
            f->height = 0;
    double below = sf_gap_to(block, SF_BEHIND_SEED, &panel->rectangle) + block->size[2];
    if (below > f->guess->tolerance && sf_region_face_area(&panel->rectangle, 2) > sf_region_face_area(block, 2))
        f->height = fmin(f->height, below);
    return f->height > 0;
}

/* A lone face is a box's top if a plane lies square below it. One that stands on its edge could be any board. */
static bool is_top(const sf_sweeper *s, const sf_guess *guess) {
    sf_region column = guess->block;
    if (guess->covered[SF_SEED_SIDE] < LONE_COVER * sf_region_face_area(&column, SF_SEED_SIDE)) return false;
    double tallest = TALLEST * fmax(column.size[0], column.size[1]);
    sf_region_move_side(&column, SF_BEHIND_SEED, tallest);
    footing f = {s->stage->panels, guess, INFINITY};
    sf_visit_nearby(&s->stage->panel_index, &column, guess->tolerance + guess->reach, look_below, &f);
    return f.height > SF_LEAST_HEIGHT * guess->tolerance && f.height < tallest;
}

bool sf_guess_vet(sf_sweeper *s, sf_guess *guess) {
    sf_sweep_tally(s, guess, guess->tolerance + guess->reach);
    const double *size = guess->block.size;
    double covered = 0, area = 0;
    size_t points = 0;
    bool axis_seen[3] = {false};
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        if (guess->covered[side] == 0) continue;
        if (is_round(s, guess, side)) return false;
        covered += guess->covered[side];
        area += sf_region_face_area(&guess->block, side);
        points += guess->points[side];
        axis_seen[side % 3] = true;
    }
    if (points < LEAST_POINTS || covered < LEAST_COVER * area || guess->inside > MOST_INSIDE * covered ||
        sf_middle_of(size) < LEAST_MIDDLE * guess->tolerance)
        return false;
    corners count = count_corners(s, guess);
    if (sf_guess_faces(guess) == 1) return count.found > 2 * count.missing && is_top(s, guess);
    return count.found >= LEAST_CORNERS && axis_seen[0] + axis_seen[1] + axis_seen[2] > 1 &&
           sf_least_of(size) > SF_LEAST_WIDTH * guess->tolerance;
}
