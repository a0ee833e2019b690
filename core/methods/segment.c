/* Segmentation by either method: index the cloud, measure its noise, sketch it, let the network propose patches if it
 * is asked for, partition the sketch, and label every point. */
#include "core/base/task.h"
#include "core/model/spread.h"
#include "core/sctnet/propose.h"
#include "core/segment/scene.h"

/* The fraction of the task at which each stage ends. Beside the network, preparing takes little of the time. */
static const double PREPARED = 0.4, PREPARED_FOR_NETWORK = 0.1, PROPOSED = 0.75, PARTITIONED = 0.85;

static sf_status segment(sf_task *task, const sf_cloud *cloud, const void *argument, sf_fit *fit) {
    const sf_segment_options *options = argument;
    sf_scene scene;
    bool learned = options->method == SF_METHOD_SCT_NET || options->unrefined;
    sf_status status =
        sf_scene_prepare(task, cloud, options->fit.noise, learned ? PREPARED_FOR_NETWORK : PREPARED, &scene);
    scene.partition.labels_fixed = options->unrefined;
    if (status == SF_OK && learned) status = sf_scene_propose(&scene, options->fit.network, PROPOSED);
    if (status == SF_OK && !scene.partition.labels_fixed)
        status = sf_scene_partition(&scene, SF_THOROUGH, options->fit.seed, PARTITIONED);
    if (status == SF_OK) status = sf_scene_finish(&scene, options->types, cloud->whole ? 0 : options->min_points, fit);
    if (status == SF_OK && cloud->whole && options->min_points > 0)
        status = sf_spread_drop_small(task, cloud, options->min_points, fit);
    sf_scene_release(&scene);
    return status;
}

sf_status sf_segment(sf_task *task, const sf_cloud *cloud, const sf_segment_options *options, sf_model **model) {
    if (options->unrefined && options->method == SF_METHOD_GEOMETRIC)
        return sf_fail(task, SF_BAD_INPUT, "refine: false gives the network's own groups, so it needs method sct_net");
    return sf_fit_run(task, cloud, &options->fit, segment, options, model);
}
