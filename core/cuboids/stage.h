/* The setting in which boxes stand: a segmented scene, the rectangle round each of its planes, and which of those are
 * floor and walls. */
#ifndef SF_CUBOIDS_STAGE_H
#define SF_CUBOIDS_STAGE_H

#include "core/cuboids/nearby.h"
#include "core/cuboids/view.h"
#include "core/segment/scene.h"

/* Cosine: within 6 degrees. */
#define SF_PARALLEL 0.9945

typedef struct {
    sf_region rectangle; /* its third axis is the normal */
    int32_t patch;
    double noise, band; /* the standard deviation of its points, and the distance that holds them all */
    size_t points;      /* of the sketch */
    bool backdrop;      /* it is floor or wall */
    bool aside;         /* its points are no part of any box */
} sf_panel;

typedef struct {
    const sf_scene *scene;
    sf_viewpoints view;
    sf_vec3 up;       /* zero until the boxes are guessed, and if there is no floor */
    double roughness; /* of a plane as this sensor shows it; a standard deviation */
    sf_panel *panels; /* the widest first */
    size_t panel_count;
    sf_balls panel_index, runs; /* the second is of the sketch */
    int32_t *panel_of;          /* for each patch; -1 if it is curved */
    int32_t *ground;            /* for each point of the sketch: the panel that it is set aside for, or -1 */
    int32_t *labels;            /* the same for each point of the cloud; borrowed */
} sf_stage;

/* The arrays belong to the arena. */
sf_status sf_stage_build(const sf_scene *scene, int32_t *labels, sf_arena *arena, sf_stage *stage);
/* Gives a panel the points that lie on it, whichever patch they are in. */
void sf_stage_set_aside(sf_stage *stage, size_t index);
/* Brings the labels up to date with what is set aside. */
sf_status sf_stage_label(const sf_stage *stage);

/* How far behind the middle of a side a rectangle lies, if it lies square behind that. Infinite if not. */
double sf_gap_to(const sf_region *block, int side, const sf_region *rectangle);

#endif
