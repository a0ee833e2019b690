/* The state of a segmentation: a graph's points shared out among patches, each of which lies on one surface.
 *
 * Every decision compares code lengths, in nats. A point of clutter could be anywhere within its neighbours' reach; a
 * point of a patch costs only its distance from the surface; and the surface's parameters have a price. */
#ifndef SF_SEGMENT_PARTITION_H
#define SF_SEGMENT_PARTITION_H

#include "core/index/graph.h"
#include "core/shapes/choose.h"

enum {
    SF_CLUTTER = -1,
    SF_MAX_CONTACTS = 24,               /* only a floor or wall has more, and its small neighbours list it themselves */
    SF_SMALLEST_PATCH = SF_MAX_DOF + 1, /* points; fewer can be met exactly by some surface */
};

typedef struct {
    int32_t patch;
    uint32_t links; /* sampled edges of the graph that lead there */
    uint32_t point; /* where one of them starts */
} sf_contact;

typedef struct {
    sf_surface surface;
    double noise; /* around it */
    double sigma; /* of its points' distances; at least that */
    double log_sigma;
    double scatter;        /* sigma as measured */
    uint32_t first, count; /* its points, in `members` */
    uint64_t signature;    /* of its points when it was last fitted */
    uint32_t fitted_count; /* how many they were when its type was last chosen */
    bool fresh;            /* refitted since merges were last tried */
    bool joined;           /* in the present round of joins */
    bool held;             /* its surface is final, and sf_scene_finish will not refit it */
    bool shrunk;           /* it has lost points since it was last regrouped */
    bool contacts_known;   /* sf_list_contacts has listed them, and they still stand */
    int contact_count;
    sf_contact contacts[SF_MAX_CONTACTS];
} sf_patch;

typedef struct {
    sf_task *task;
    const sf_graph *graph;
    double noise;        /* standard deviation */
    const float *noises; /* each point's, at least that; NULL if it is the same everywhere */
    int32_t *labels;     /* each point's patch, or SF_CLUTTER */
    int32_t *spare;      /* as long as the labels, for any step to use */
    uint32_t *members;   /* the labelled points, grouped by patch */
    sf_patch *patches;   /* from malloc */
    size_t count;
    bool labels_fixed; /* a point that the sketch left out follows the nearest that it kept, whatever the surfaces */
    bool types_fixed;  /* refitting keeps each patch's type */
} sf_partition;

/* All points start as clutter. The arrays belong to the arena, but for `patches`, which the caller frees. */
sf_status sf_partition_init(sf_task *task, const sf_graph *graph, double noise, sf_arena *arena,
                            sf_partition *partition);
/* Adds a patch with no points, at the end. */
sf_status sf_partition_add(sf_partition *partition, const sf_surface *surface, double sigma);
void sf_patch_set(const sf_partition *partition, sf_patch *patch, const sf_surface *surface, double sigma);
/* After labels have changed: drops the empty patches, renumbers the others, and lists their members. */
sf_status sf_partition_regroup(sf_partition *partition);
/* The same where only the points of `shrunk` patches have moved, which leaves most contacts known. */
sf_status sf_partition_regroup_shrunk(sf_partition *partition);

static inline double sf_point_noise(const sf_partition *partition, uint32_t point) {
    return partition->noises ? partition->noises[point] : partition->noise;
}

/* A strict order, by points. */
static inline bool sf_patch_is_larger(const sf_patch *a, const sf_patch *b) {
    return a->count != b->count ? a->count > b->count : a > b;
}

/* Moves all of a patch's points to another patch, or to SF_CLUTTER. */
void sf_patch_give_away(const sf_partition *partition, sf_patch *patch, int32_t label);
/* Whether a patch's points are so near its surface, for their spacing, that even a few of them prove it. */
bool sf_patch_is_exact(const sf_partition *partition, const sf_patch *patch);

/* Standard deviations past which no point is on a patch. */
#define SF_WIDEST_BAND 4.0

/* Up to this thickness a neighbourhood is one sheet, whose normal is within some 20 degrees. */
#define SF_TRUSTED_THICKNESS 0.27F

/* What a point costs on a patch, less what it costs as clutter, is half its squared distance in sigmas, plus the
 * logarithm of sigma, less this. Clutter is uniform in a ball, so its density across a plane is 3 / (4 reach). */
static inline double sf_clutter_cost(const sf_locale *locale) {
    return locale->log_room - 0.631; /* log(3 sqrt(2 pi) / 4) */
}

static inline double sf_patch_cost(const sf_patch *patch, double distance) {
    return distance * distance / (2 * patch->sigma * patch->sigma) + patch->log_sigma;
}

/* Nats, zero or less: the log odds of a point's being on its patch, from its neighbours that are there and those that
 * are clutter. A slab through clutter has small distances too, but poor odds. One neighbour is no evidence, since a
 * patch is connected by construction. */
static inline double sf_membership(int own, int clutter) {
    static const float LEAST_OWN = 0.25F; /* neighbours; it keeps the odds of a lone point finite */
    return logf(sf_maxf((float)own - 1, LEAST_OWN) / sf_maxf((float)(own - 1 + clutter), 1));
}

/* Nats that a patch must save. Each parameter is also stated to the precision of its points, which is dear when they
 * are exact: otherwise any few points would be a patch. `precision` is the mean of sf_clutter_cost less log sigma. */
static inline double sf_patch_price(sf_shape_type type, size_t count, double precision) {
    static const double PAID_FOR = 1.5; /* nats: about an ordinary scan's precision, which sf_surface_price covers */
    return sf_surface_price(type, count) + sf_surface_dof(type) * fmax(precision - PAID_FOR, 0);
}

#endif
