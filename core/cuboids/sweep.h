/* Scores a guess at a box, and moves one of its sides to the best place along the whole axis.
 *
 * A box scores the area of the points on its faces, less a share of those faces' own area, less a multiple of the area
 * of the points inside it. Counting areas, not points, makes the score ignore how densely each face was scanned. */
#ifndef SF_CUBOIDS_SWEEP_H
#define SF_CUBOIDS_SWEEP_H

#include "core/cuboids/pile.h"

/* The side of a guess that its seed lies on, and so a lone face; and the side opposite. */
enum { SF_SEED_SIDE = 2, SF_BEHIND_SEED = 5 };

/* Tolerances. A narrower face is only the rim of another, and a lower top a bump in its floor. */
#define SF_LEAST_WIDTH 2.4
#define SF_LEAST_HEIGHT 2.0

typedef struct {
    sf_region block;
    double noise;
    double tolerance; /* how far from a face its points may lie */
    double reach;     /* of its points' neighbourhoods: a wider gap ends it */
    double score;
    double covered[SF_BOX_SIDES]; /* the area of each face's points; 0 if they are too few for it to be seen */
    size_t points[SF_BOX_SIDES];
    double inside; /* the area of the points within it */
} sf_guess;

typedef struct {
    sf_guess *items;
    size_t count;
} sf_guesses;

/* What a point adds to a sweep: on the two pairs of faces along it, on the face that it moves, and inside the box. */
enum { SF_GAIN_ON_FIRST, SF_GAIN_ON_SECOND, SF_GAIN_ON_CAP, SF_GAIN_INSIDE, SF_GAINS };

/* A pile, laid out for sweeps. */
typedef struct {
    const sf_stage *stage;
    sf_pile pile;
    sf_sample at, normals;
    float *areas;
    bool *taken; /* by a box that is settled; such points score only against others */
    sf_balls runs;

    /* The points near the last guess, in its frame. */
    size_t count;
    uint32_t *near;          /* positions in the pile */
    float *local[3];         /* about the seed, or after sf_sweep_tally the centre */
    float *area, *facing[3]; /* the part of its area that a point offers to the faces of each axis */
    int32_t *slots;          /* scratch; after sf_sweep_tally, the side that each lies on, or -1 */
    float *gains[SF_GAINS];  /* scratch */
} sf_sweeper;

/* Its arrays belong to the arena. */
sf_status sf_sweeper_init(sf_task *task, const sf_stage *stage, sf_pile pile, sf_arena *arena, sf_sweeper *sweeper);
/* One that shares the pile and what is taken, but has its own near points. The arena says whether that failed. */
sf_sweeper sf_sweeper_fork(const sf_sweeper *sweeper, sf_arena *arena);

/* Makes the points within `margin` of a block the near ones, in its frame and about `origin`. */
void sf_sweep_load(sf_sweeper *sweeper, const sf_region *block, double margin, sf_vec3 origin);
/* Moves a side to its best place past `seed`, the near points' origin, and short of the first gap. Returns the score
 * there, but for that of the opposite face. */
double sf_sweep_side(const sf_sweeper *sweeper, sf_guess *guess, sf_vec3 seed, int side);
/* Scores a guess against the near points, and leaves each one's side in its slot, with its gain there as on the cap. */
void sf_sweep_score(const sf_sweeper *sweeper, sf_guess *guess, sf_vec3 origin);
/* Scores a guess against the points that are not taken, and lists those within `margin` of it as near. */
void sf_sweep_tally(sf_sweeper *sweeper, sf_guess *guess, double margin);

/* Moves a side inwards, where it is hidden. */
void sf_guess_cut(sf_guess *guess, int side, double by);

/* The share of a patch's points that lie on the box. */
double sf_guess_share_of(const sf_guess *guess, const sf_partition *partition, const sf_patch *patch);

static inline int sf_guess_faces(const sf_guess *guess) {
    int faces = 0;
    for (int side = 0; side < SF_BOX_SIDES; side++) faces += guess->covered[side] > 0;
    return faces;
}

#endif
