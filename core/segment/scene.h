/* A cloud on its way to shapes. The stages are apart so that another method can put its own patches in between. */
#ifndef SF_SEGMENT_SCENE_H
#define SF_SEGMENT_SCENE_H

#include "core/index/noise.h"
#include "core/segment/finish.h"
#include "core/segment/partition.h"
#include "core/segment/sketch.h"

/* Its parts point at each other, so it must not be moved. */
typedef struct {
    const sf_cloud *cloud;
    sf_scales scales;       /* only the caller's noise, if one was given */
    sf_tree tree;           /* of all points */
    sf_sketch sketch;       /* its graph is empty where the points form no surface at all */
    sf_partition partition; /* of the sketch's graph */
    sf_arena memory, sketch_memory;
} sf_scene;

typedef enum {
    SF_THOROUGH,
    SF_QUICK /* one pass, with no necks cut, for a caller that needs only the plain faces, and the others roughly */
} sf_effort;

/* Each stage below brings the task's progress to the fraction `until`. */

/* Indexes and sketches a cloud, and leaves every point clutter. A `noise` of 0 is estimated. The caller releases the
 * scene, even after a failure. */
sf_status sf_scene_prepare(sf_task *task, const sf_cloud *cloud, double noise, double until, sf_scene *scene);
/* Settles the patches that are there, if any, grows new ones in the clutter, and joins them across shadows. */
sf_status sf_scene_partition(sf_scene *scene, sf_effort effort, uint64_t seed, double until);
/* Labels every point, and makes the fit's shapes from the patches of the wanted `types` (0 for all) that have
 * `min_points`. It releases the scene on the way, to keep the peak of memory down. */
sf_status sf_scene_finish(sf_scene *scene, unsigned types, size_t min_points, sf_fit *fit);
/* May be called more than once. */
void sf_scene_release(sf_scene *scene);

sf_draft sf_draft_of(const sf_partition *partition, const sf_patch *patch);

#endif
