/* The table of formats, and the course of an import. */
#include <fcntl.h>
#include <string.h>

#include "core/base/vec.h"
#include "core/cloud/cloud.h"
#include "core/formats/import.h"
#include "core/formats/unwrap.h"

extern const sf_format sf_depth_format, sf_e57_format, sf_las_format, sf_npy_format, sf_pcd_format, sf_ply_format,
    sf_ptx_format, sf_text_format;

/* The first that recognises a file reads it. The last takes what is left. */
static const sf_format *const FORMATS[] = {&sf_ply_format,   &sf_las_format, &sf_e57_format, &sf_npy_format,
                                           &sf_depth_format, &sf_pcd_format, &sf_ptx_format, &sf_text_format};

/* Metres. A coarser step between neighbouring float32 values shows in what a good scanner measures. */
static const double MAX_HARMLESS_STEP = 0.0004;
/* A step below this share of a cloud's width is the best that float32 can do, wherever the cloud lies. */
static const double MAX_HARMLESS_SHARE = 1e-6;

/* Steps. Printing a float32 with eight digits moves it by up to this much, at the sizes of survey coordinates. */
static const double PRINTING_ERROR = 0.17;

static sf_status read_source(sf_import *import) {
    char head[SF_HEAD_BYTES + 1] = {0};
    if (import->source.size > SF_MAX_FILE_BYTES)
        return sf_fail(import->task, SF_TOO_LARGE, "the file is larger than the limit of %" PRIu64 " GiB",
                       SF_MAX_FILE_BYTES >> 30);
    sf_status status = sf_unwrap(import->task, &import->copies, &import->source);
    if (status == SF_OK)
        status = sf_source_read(import->task, &import->source, 0, head, sf_at_most(import->source.size, SF_HEAD_BYTES));
    if (status != SF_OK) return status;
    if (import->source.size == 0) return sf_fail(import->task, SF_BAD_INPUT, "the file is empty");
    size_t i = 0;
    while (i + 1 < sizeof FORMATS / sizeof(sf_format *) && !FORMATS[i]->recognises(head)) i++;
    import->format = FORMATS[i]->name;
    return FORMATS[i]->read(import);
}

static void widen_bounds(sf_vec3 *min, sf_vec3 *max, sf_vec3 point) {
    *min = (sf_vec3){fmin(min->x, point.x), fmin(min->y, point.y), fmin(min->z, point.z)};
    *max = (sf_vec3){fmax(max->x, point.x), fmax(max->y, point.y), fmax(max->z, point.z)};
}

static void sum_up(const sf_cache *cache, sf_cloud_info *info) {
    info->min = (sf_vec3){INFINITY, INFINITY, INFINITY};
    info->max = sf_scale(info->min, -1);
    for (const sf_chunk *chunk = cache->chunks; chunk < cache->chunks + cache->chunk_count; chunk++) {
        info->points += chunk->summary.points;
        info->dropped += chunk->records - chunk->summary.points;
        if (chunk->summary.points == 0) continue;
        widen_bounds(&info->min, &info->max, chunk->summary.min);
        widen_bounds(&info->min, &info->max, chunk->summary.max);
    }
}

/* Writers that know no pose put down the identity. Beside scans that stood elsewhere, it is a real one. */
static void forget_placeholder_stations(sf_cache *cache) {
    for (size_t i = 0; i < cache->chunk_count; i++)
        if (sf_norm(cache->chunks[i].station) > 0) return;
    for (size_t i = 0; i < cache->chunk_count; i++) cache->chunks[i].station = (sf_vec3){NAN, NAN, NAN};
}

static bool may_be_float32(sf_vec3 point) {
    double largest = fmax(fmax(fabs(point.x), fabs(point.y)), fabs(point.z));
    return fabs(largest - (float)largest) <= PRINTING_ERROR * sf_float_step(largest);
}

/* Text often declares float32 and holds more digits. */
static bool holds_float32(const sf_cache *cache) {
    for (const sf_chunk *chunk = cache->chunks; chunk < cache->chunks + cache->chunk_count; chunk++) {
        const sf_summary *of = &chunk->summary;
        if (of->points > 0 && !(may_be_float32(of->min) && may_be_float32(of->max) && may_be_float32(of->middle)))
            return false;
    }
    return true;
}

/* A far cloud with a stray point at the origin is not wide, so the width is that of the typical points. */
static void warn_of_lost_digits(sf_cache *cache) {
    sf_vec3 low = {INFINITY, INFINITY, INFINITY}, high = sf_scale(low, -1);
    for (const sf_chunk *chunk = cache->chunks; chunk < cache->chunks + cache->chunk_count; chunk++) {
        if (chunk->summary.points == 0) continue;
        widen_bounds(&low, &high, sf_add(chunk->summary.middle, chunk->summary.spread));
        widen_bounds(&low, &high, sf_sub(chunk->summary.middle, chunk->summary.spread));
    }
    double step = sf_float_step(fmax(fmax(fmax(-low.x, high.x), fmax(-low.y, high.y)), fmax(-low.z, high.z)));
    if (step * sf_unit_metres(cache->facts.units) <= MAX_HARMLESS_STEP) return;
    if (step <= MAX_HARMLESS_SHARE * sf_distance(low, high)) return;
    sf_warn(&cache->facts.warnings,
            "the file stores large coordinates as float32, which has rounded them to steps of %.2g: for exact fits, "
            "export it again as doubles, or shifted near the origin",
            step);
}

static void settle_facts(sf_import *import, const sf_cloud_info *info) {
    sf_cache_facts *facts = &import->cache.facts;
    if (import->options->units != SF_UNIT_UNKNOWN) facts->units = import->options->units;
    /* Converters label local and projected clouds as geographic when they know no better. */
    double widest = fmax(fmax(-info->min.x, info->max.x), fmax(-info->min.y, info->max.y));
    if (widest > 360) facts->in_degrees = false;
    if (facts->in_degrees)
        sf_warn(&facts->warnings, "the coordinates are degrees of longitude and latitude: reproject them before a job");
    if (import->single_precision && holds_float32(&import->cache)) warn_of_lost_digits(&import->cache);
    if (!import->origin_is_station) forget_placeholder_stations(&import->cache);
}

/* Gives back the space of the copies, which end with the last one read. Where that fails, it only stays in use. */
static void discard_copies(const sf_import *import) {
    const sf_source *last = &import->source;
    if (last->file != import->cache.file) return;
    fallocate(last->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)(last->start + last->size));
}

static sf_status finish(sf_import *import, sf_cloud_info *info) {
    *info = (sf_cloud_info){.format = import->format};
    if (import->records == 0) return sf_fail(import->task, SF_BAD_INPUT, "the file holds no points");
    sum_up(&import->cache, info);
    if (info->points == 0)
        return sf_fail(import->task, SF_BAD_INPUT,
                       "the file holds no usable point: all %" PRIu64 " records are not finite, or marked invalid",
                       info->dropped);
    settle_facts(import, info);
    info->units = import->cache.facts.units;
    info->warnings = import->cache.facts.warnings;
    memcpy(info->crs, import->cache.facts.crs, sizeof info->crs);
    discard_copies(import);
    return sf_cache_finish(&import->cache);
}

sf_status sf_cloud_import(sf_task *task, int source, const sf_import_options *options, int cache, sf_cloud_info *info) {
    sf_import import;
    sf_status status = sf_import_init(&import, task, source, options, cache);
    if (status == SF_OK) status = read_source(&import);
    if (status == SF_OK) status = finish(&import, info);
    sf_import_release(&import);
    return status;
}
