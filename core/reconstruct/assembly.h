/* The model being built: bounded pieces that share out the points of a scene's sketch. */
#ifndef SF_RECONSTRUCT_ASSEMBLY_H
#define SF_RECONSTRUCT_ASSEMBLY_H

#include "core/reconstruct/energy.h"
#include "core/reconstruct/joints.h"
#include "core/segment/scene.h"

typedef struct {
    sf_part part;
    double sigma;        /* of its points' distances; at least the noise */
    double radius_sigma; /* standard error */
    int32_t design;      /* the part of the design that it is, or SF_NONE */
    bool held;           /* its surface comes from the design or its neighbours, and its points do not contradict it */
    bool rigid;          /* part of a rigid element, so that joints do not move its ends */
    bool linked;         /* the design connects it to something */
    bool doubtful;       /* too rough for a pipe, or seen on too short an arc, as a fillet or a casting is */
    sf_energy energy;    /* the data term is its points' alone; `total` is not kept */

    bool dead;
    bool stale;            /* its points have changed since it was fitted */
    int32_t heir;          /* a later piece on the same surface, which took points from it; or SF_NONE */
    int32_t joined[2];     /* the piece at each end, or SF_NONE */
    uint32_t first, count; /* its points, in `members`, as of the last sf_assembly_settle */
} sf_piece;

/* Of a point's reach: discs this wide leave an evenly sampled surface almost no holes. */
#define SF_DISC_PER_REACH 0.5F

typedef struct {
    sf_task *task;
    const sf_cloud *cloud;
    const sf_graph *graph;
    const sf_partition *partition;
    double noise;
    sf_balls points; /* the graph's, each as wide as the surface that it stands for */
    int32_t *owners; /* each point's piece, which may be dead, or SF_CLUTTER */
    float *energies; /* each owned point's; never above 0 */
    uint32_t *members;
    SF_LIST(sf_piece) pieces; /* they keep their places until sf_assembly_compact */
    sf_joints joints;
    sf_arena memory;
} sf_assembly;

/* Starts from a scene's patches, and takes over its labels. Release the assembly even after a failure. */
sf_status sf_assembly_init(sf_scene *scene, sf_assembly *assembly);
void sf_assembly_release(sf_assembly *assembly);

/* Refits the stale pieces, finds the joints, moves the ends to them, and gives each point to the nearest piece. */
sf_status sf_assembly_settle(sf_assembly *assembly);
/* Finds the joints and moves the ends to them. It needs no points. */
sf_status sf_assembly_join(sf_assembly *assembly);
/* Drops the dead pieces and renumbers the others, which spoils the joints. */
sf_status sf_assembly_compact(sf_assembly *assembly);

static inline bool sf_is_alive(const sf_piece *piece) {
    return !piece->dead;
}

static inline bool sf_is_designed_cylinder(const sf_piece *piece) {
    return !piece->dead && piece->design != SF_NONE && piece->part.surface.type == SF_CYLINDER;
}

/* In radii: the widest gap over which a pipe is carried on past its designed end. */
#define SF_OVERRUN 2

/* Whether it may be a pipe or a fitting. */
static inline bool sf_is_pipework(const sf_piece *piece) {
    return !piece->dead && sf_part_is_tube(&piece->part) && (!piece->doubtful || piece->linked);
}

/* The parts of the wanted pieces, with NULL for the others. The caller frees the array; NULL if memory runs out. */
const sf_part **sf_assembly_parts(const sf_assembly *assembly, bool (*wanted)(const sf_piece *piece));
sf_status sf_assembly_atlas(const sf_assembly *assembly, bool (*wanted)(const sf_piece *piece), sf_arena *arena,
                            sf_atlas *atlas);

/* Fits a part's surface to some points, and returns their standard deviation. `radius_sigma` may be NULL. */
double sf_assembly_fit(const sf_assembly *assembly, sf_part *part, const uint32_t *points, size_t count,
                       double *radius_sigma);
/* Whether a piece's points fit a `fitted` part better than a `given` one, by more than chance and an error of form. */
bool sf_assembly_prefers(const sf_assembly *assembly, const sf_piece *piece, const sf_part *fitted,
                         const sf_part *given);

static inline double sf_assembly_noise_at(const sf_assembly *assembly, uint32_t point) {
    return fmax(sf_point_noise(assembly->partition, point), assembly->noise);
}

/* The living piece that a point is on, or NULL. */
static inline sf_piece *sf_owner(const sf_assembly *assembly, uint32_t point) {
    int32_t owner = assembly->owners[point];
    return owner >= 0 && !assembly->pieces.items[owner].dead ? &assembly->pieces.items[owner] : NULL;
}

/* A tube that neither a joint nor the design vouches for. */
static inline bool sf_is_loose(const sf_piece *piece) {
    return sf_part_is_tube(&piece->part) && piece->joined[0] == SF_NONE && piece->joined[1] == SF_NONE &&
           piece->design == SF_NONE;
}

/* What a piece adds to the energy, but for its points. */
static inline double sf_piece_cost(const sf_piece *piece) {
    return sf_shape_price(piece->part.surface.type, piece->held) + piece->energy.prior + piece->energy.topology;
}

/* Whether a point's normal, if it has a trustworthy one, suits a part. */
bool sf_faces_like(const sf_assembly *assembly, const sf_part *part, uint32_t point);

#endif
