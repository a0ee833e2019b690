/* Where clouds come from: caches, or points in memory. */
#include <stdlib.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/base/task.h"
#include "core/base/vec.h"
#include "core/cloud/cloud.h"
#include "core/cloud/site.h"
#include "core/cloud/sparse.h"
#include "core/cloud/thin.h"

/* The share of a job's progress. */
static const double LOAD_PROGRESS = 0.02;

static void pass_on_facts(const sf_site *files, sf_cloud *cloud) {
    cloud->units = files->units;
    cloud->region = files->region;
    for (size_t i = 0; i < files->count; i++) {
        const sf_cache_facts *facts = &files->caches[i].facts;
        for (size_t k = 0; k < facts->warnings.count; k++) sf_warn(&cloud->warnings, "%s", facts->warnings.text[k]);
        if (facts->units != SF_UNIT_UNKNOWN && facts->units != files->units)
            sf_warn(&cloud->warnings, "a cloud in %s was converted to %s, the unit of the first",
                    sf_unit_name(facts->units), sf_unit_name(files->units));
        if (!cloud->crs[0]) memcpy(cloud->crs, facts->crs, sizeof cloud->crs);
        if (facts->crs[0] && strcmp(facts->crs, cloud->crs) != 0)
            sf_warn(&cloud->warnings, "the clouds name different coordinate systems, and were not reprojected: %s; %s",
                    cloud->crs, facts->crs);
    }
}

static sf_status load_site(sf_task *task, sf_site *files, const sf_load_options *options, sf_cloud **cloud) {
    const char *if_empty = options->region
                               ? "no point lies inside `region`, which is in the cloud's own frame and units"
                               : "the job has no cloud";
    sf_pieces *pieces = &files->pieces;
    sf_status status = pieces->summarised ? SF_OK : sf_pieces_summarise(task, pieces);
    if (status == SF_OK) status = sf_pieces_thin(task, pieces, options, files->units, cloud);
    if (status != SF_OK) return status;
    if (!*cloud) return sf_cloud_assemble(task, pieces, if_empty, cloud);
    if ((*cloud)->spacing > options->spacing)
        sf_warn(&(*cloud)->warnings,
                "memory was short for %zu points, so %zu of them were fitted, about %g apart, and all were then "
                "labelled; details of a few times that size may be missed. Give more memory, or a `region`",
                sf_pieces_points(pieces), (*cloud)->count, (*cloud)->spacing);
    return files->units == SF_UNIT_UNKNOWN
               ? sf_pieces_are_sparse(task, pieces, (*cloud)->spacing, &(*cloud)->whole_is_sparse)
               : SF_OK;
}

sf_status sf_cloud_load(sf_task *task, const int *caches, size_t count, const sf_load_options *options,
                        sf_cloud **cloud) {
    static const sf_load_options DEFAULTS = {0};
    if (!options) options = &DEFAULTS;
    if (!(options->spacing >= 0 && isfinite(options->spacing)))
        return sf_fail(task, SF_BAD_INPUT, "spacing must be a length above 0");
    sf_cloud *made = NULL;
    sf_site *files = calloc(1, sizeof *files);
    sf_status status = files ? sf_task_stage(task, "loading", LOAD_PROGRESS) : SF_NO_MEMORY;
    if (status == SF_OK) status = sf_site_open(task, caches, count, options->region, files);
    if (status == SF_OK) status = load_site(task, files, options, &made);
    if (status == SF_OK) pass_on_facts(files, made);
    if (made && made->spacing > 0)
        made->whole = files;
    else
        sf_site_free(files);
    sf_task_stage(task, NULL, LOAD_PROGRESS);
    if (status == SF_OK)
        *cloud = made;
    else
        sf_cloud_free(made);
    return status;
}

typedef struct {
    const sf_vec3 *points;
    size_t count;
} point_list;

static sf_status read_points(const void *context, size_t piece, sf_batch *batch) {
    const point_list *list = context;
    size_t first = piece * SF_BATCH_RECORDS;
    batch->count = sf_chunk_end(piece, list->count, SF_BATCH_RECORDS) - first;
    for (size_t i = 0; i < batch->count; i++) sf_batch_set(batch, i, list->points[first + i]);
    sf_batch_drop_unusable(batch);
    return SF_OK;
}

sf_status sf_cloud_from_points(sf_task *task, const sf_vec3 *points, size_t count, sf_cloud **cloud) {
    if (count > SF_MAX_RECORDS) return sf_fail(task, SF_TOO_LARGE, "a cloud holds at most %u points", SF_MAX_RECORDS);
    point_list list = {points, count};
    sf_pieces pieces = {.count = sf_chunk_count(count, SF_BATCH_RECORDS), .read = read_points, .context = &list};
    pieces.items = calloc(pieces.count + 1, sizeof *pieces.items);
    if (!pieces.items) return SF_NO_MEMORY;
    for (size_t i = 0; i < pieces.count; i++) {
        size_t records = sf_chunk_end(i, count, SF_BATCH_RECORDS) - i * SF_BATCH_RECORDS;
        pieces.items[i] = (sf_piece){
            .first_record = i * SF_BATCH_RECORDS, .records = records, .points = records, .station = {NAN, NAN, NAN}};
    }
    sf_status status = sf_cloud_assemble(task, &pieces, "the cloud has no finite point", cloud);
    free(pieces.items);
    return status;
}
