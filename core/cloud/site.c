#include "core/cloud/site.h"

#include <stdlib.h>

#include "core/base/task.h"
#include "core/base/vec.h"
#include "core/cloud/cloud.h"

typedef struct sf_site_chunk {
    const sf_cache *cache;
    const sf_chunk *chunk;
    sf_vec3 scale; /* into the site's unit */
} site_chunk;

static sf_vec3 scaled(sf_vec3 a, sf_vec3 scale) {
    return (sf_vec3){a.x * scale.x, a.y * scale.y, a.z * scale.z};
}

static sf_status read_chunk(const void *context, size_t piece, sf_batch *batch) {
    const sf_site *files = context;
    const site_chunk *from = &files->chunks[piece];
    sf_status status = sf_cache_read(from->cache, from->chunk, batch);
    if (status != SF_OK) return status;
    if (from->scale.x != 1 || from->scale.z != 1)
        for (size_t i = 0; i < batch->count; i++) sf_batch_set(batch, i, scaled(sf_batch_point(batch, i), from->scale));
    if (files->region)
        for (size_t i = 0; i < batch->count; i++)
            if (!sf_near_region(files->region, sf_batch_point(batch, i), 0)) batch->column[SF_X][i] = NAN;
    return SF_OK;
}

static sf_piece piece_of(const site_chunk *from, size_t first_record, const sf_region *region) {
    const sf_chunk *chunk = from->chunk;
    sf_vec3 min = scaled(chunk->summary.min, from->scale), max = scaled(chunk->summary.max, from->scale);
    bool wanted = !region || sf_near_region(region, sf_scale(sf_add(min, max), 0.5), sf_distance(min, max));
    return (sf_piece){.first_record = first_record,
                      .records = chunk->records,
                      .points = wanted ? chunk->summary.points : 0,
                      .middle = scaled(chunk->summary.middle, from->scale),
                      .station = scaled(chunk->station, from->scale)};
}

static sf_status list_pieces(sf_task *task, sf_site *files, sf_pieces *pieces) {
    size_t chunks = 0, records = 0;
    for (size_t i = 0; i < files->count; i++) chunks += files->caches[i].chunk_count;
    files->chunks = sf_arena_alloc(&files->memory, chunks, sizeof *files->chunks);
    pieces->items = sf_arena_alloc(&files->memory, chunks, sizeof *pieces->items);
    if (files->memory.failed) return SF_NO_MEMORY;
    for (const sf_cache *cache = files->caches; cache < files->caches + files->count; cache++) {
        double scale = sf_unit_metres(cache->facts.units) / sf_unit_metres(files->units);
        for (size_t i = 0; i < cache->chunk_count; i++) {
            site_chunk *from = &files->chunks[pieces->count];
            *from = (site_chunk){cache, &cache->chunks[i], {scale, scale, scale * cache->facts.height_scale}};
            pieces->items[pieces->count++] = piece_of(from, records, files->region);
            records += from->chunk->records;
        }
    }
    if (records <= SF_MAX_RECORDS) return SF_OK;
    return sf_fail(task, SF_TOO_LARGE, "the clouds hold %zu records together; the limit is %u", records,
                   SF_MAX_RECORDS);
}

/* The site takes the first known unit. A file with none may join only files in metres, as it would be taken to be. */
static sf_status settle_units(sf_task *task, sf_site *files) {
    size_t unknown = 0;
    for (size_t i = 0; i < files->count; i++) {
        const sf_cache_facts *facts = &files->caches[i].facts;
        if (facts->in_degrees)
            return sf_fail(task, SF_BAD_INPUT,
                           "the cloud's coordinates are degrees of longitude and latitude, and a fit needs lengths: "
                           "reproject it, for example to UTM");
        if (files->units == SF_UNIT_UNKNOWN) files->units = facts->units;
        if (facts->units == SF_UNIT_UNKNOWN) unknown = i + 1;
    }
    for (size_t i = 0; unknown && i < files->count; i++) {
        sf_unit units = files->caches[i].facts.units;
        if (units == SF_UNIT_UNKNOWN || units == SF_UNIT_M) continue;
        return sf_fail(task, SF_BAD_INPUT, "cloud %zu is in %s, and cloud %zu has no units: upload it with `units`",
                       i + 1, sf_unit_name(units), unknown);
    }
    return SF_OK;
}

sf_status sf_site_open(sf_task *task, const int *caches, size_t count, const sf_region *region, sf_site *files) {
    *files = (sf_site){.region = region, .pieces = {.read = read_chunk, .context = files, .summarised = !region}};
    files->caches = sf_arena_alloc(&files->memory, count, sizeof *files->caches);
    if (!files->caches) return SF_NO_MEMORY;
    for (; files->count < count; files->count++) sf_cache_init(&files->caches[files->count], caches[files->count]);
    sf_status status = SF_OK;
    for (size_t i = 0; i < count && status == SF_OK; i++) status = sf_cache_open(&files->caches[i]);
    if (status == SF_OK) status = settle_units(task, files);
    return status == SF_OK ? list_pieces(task, files, &files->pieces) : status;
}

void sf_site_release(sf_site *files) {
    for (size_t i = 0; i < files->count; i++) sf_cache_release(&files->caches[i]);
    sf_arena_release(&files->memory);
}

void sf_site_free(sf_site *files) {
    if (files) sf_site_release(files);
    free(files);
}
