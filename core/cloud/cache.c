#include "core/cloud/cache.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/file.h"
#include "core/base/list.h"
#include "core/base/rng.h"
#include "core/base/simd.h"

/* Raise the last byte when the layout changes, or a reader gives other points for the same file. */
static const uint64_t VERSION = 0x7366636163686503U;

typedef struct {
    uint64_t version;
    uint64_t chunk_count, directory_checksum;
    sf_cache_facts facts;
    uint64_t checksum; /* of the fields above */
} footer;

/* Fletcher's two running sums, in independent lanes. It looks for lost and stale pages, not for tampering. */
SF_KERNEL static uint64_t checksum_of(uint64_t seed, const void *data, size_t size) {
    enum { LANES = 16 };
    const unsigned char *bytes = data;
    uint64_t sum[LANES] = {0}, sum_of_sums[LANES] = {0}, rest[LANES] = {0};
    size_t done = 0;
    for (; done + sizeof sum <= size; done += sizeof sum) {
#pragma omp simd
        for (int lane = 0; lane < LANES; lane++) {
            uint64_t word;
            memcpy(&word, bytes + done + lane * sizeof word, sizeof word);
            sum[lane] += word ^ word >> 32;
            sum_of_sums[lane] += sum[lane];
        }
    }
    if (done < size) memcpy(rest, bytes + done, size - done);
    uint64_t checksum = seed + size;
    for (int lane = 0; lane < LANES; lane++)
        checksum = sf_hash(checksum + sum[lane]) + sf_hash(sf_hash(sum_of_sums[lane]) + rest[lane]);
    return checksum;
}

/* Returns whether no digit was lost. */
SF_KERNEL static bool narrow(const double *restrict values, size_t count, float *restrict narrowed) {
    int lost = 0;
#pragma omp simd reduction(| : lost)
    for (size_t i = 0; i < count; i++) {
        narrowed[i] = (float)(fabs(values[i]) <= FLT_MAX ? values[i] : NAN);
        lost |= fabs(narrowed[i] - values[i]) > 0;
    }
    return !lost;
}

SF_KERNEL static void widen(const float *restrict values, size_t count, double *restrict widened) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) widened[i] = values[i];
}

static bool pack(sf_batch *batch) {
    bool exact = true;
    for (int k = SF_X; k <= SF_Z; k++)
        exact &= narrow(batch->column[k], batch->count, batch->packed + k * batch->count);
    return exact;
}

void sf_cache_init(sf_cache *cache, int file) {
    memset(cache, 0, sizeof *cache);
    cache->file = file;
    cache->facts.height_scale = 1;
    pthread_mutex_init(&cache->lock, NULL);
}

void sf_cache_release(sf_cache *cache) {
    pthread_mutex_destroy(&cache->lock);
    free(cache->chunks);
}

/* ---- Writing ---- */

static uint64_t chunk_size(const sf_chunk *chunk) {
    return (uint64_t)chunk->records * 3 * (chunk->is_double ? sizeof(double) : sizeof(float));
}

static sf_status write_part(int file, uint64_t *offset, const void *bytes, size_t size, uint64_t *checksum) {
    *checksum = checksum_of(*checksum, bytes, size);
    *offset += size;
    return sf_file_write(file, *offset - size, bytes, size);
}

/* Expects the coordinates to be packed already. */
static sf_status write_chunk(int file, const sf_batch *batch, sf_chunk *chunk) {
    uint64_t offset = chunk->offset;
    if (!chunk->is_double) return write_part(file, &offset, batch->packed, chunk_size(chunk), &chunk->checksum);
    sf_status status = SF_OK;
    for (int k = SF_X; k <= SF_Z && status == SF_OK; k++)
        status = write_part(file, &offset, batch->column[k], batch->count * sizeof(double), &chunk->checksum);
    return status;
}

static sf_status list_chunk(sf_cache *cache, const sf_chunk *chunk) {
    if (!sf_list_grow(&cache->chunks, cache->chunk_count, sizeof *chunk)) return SF_NO_MEMORY;
    cache->chunks[cache->chunk_count++] = *chunk;
    return SF_OK;
}

sf_status sf_cache_add(sf_cache *cache, sf_batch *batch, uint64_t order, sf_vec3 station) {
    sf_chunk chunk = {
        .order = order, .records = (uint32_t)batch->count, .summary = sf_batch_summarise(batch), .station = station};
    chunk.is_double = !pack(batch);
    pthread_mutex_lock(&cache->lock);
    chunk.offset = cache->end;
    cache->end += chunk_size(&chunk);
    pthread_mutex_unlock(&cache->lock);

    sf_status status = write_chunk(cache->file, batch, &chunk);
    pthread_mutex_lock(&cache->lock);
    if (status == SF_OK) status = list_chunk(cache, &chunk);
    pthread_mutex_unlock(&cache->lock);
    return status;
}

static int by_order(const void *a, const void *b) {
    const sf_chunk *first = a, *second = b;
    return (first->order > second->order) - (first->order < second->order);
}

sf_status sf_cache_finish(sf_cache *cache) {
    qsort(cache->chunks, cache->chunk_count, sizeof *cache->chunks, by_order);
    footer last = {.version = VERSION, .chunk_count = cache->chunk_count, .facts = cache->facts};
    sf_status status = write_part(cache->file, &cache->end, cache->chunks, cache->chunk_count * sizeof(sf_chunk),
                                  &last.directory_checksum);
    last.checksum = checksum_of(0, &last, offsetof(footer, checksum));
    return status == SF_OK ? sf_file_write(cache->file, cache->end, &last, sizeof last) : status;
}

/* ---- Reading ---- */

static sf_status read_part(int file, uint64_t *offset, void *bytes, size_t size, uint64_t *checksum) {
    sf_status status = sf_file_read(file, *offset, bytes, size);
    if (status == SF_OK) *checksum = checksum_of(*checksum, bytes, size);
    *offset += size;
    return status;
}

static sf_status read_directory(sf_cache *cache, const footer *last, uint64_t footer_offset) {
    if (last->chunk_count == 0 || last->chunk_count > footer_offset / sizeof(sf_chunk)) return SF_STALE_CACHE;
    size_t size = last->chunk_count * sizeof(sf_chunk);
    cache->chunks = malloc(size);
    if (!cache->chunks) return SF_NO_MEMORY;
    cache->chunk_count = last->chunk_count;
    cache->end = footer_offset - size;
    uint64_t offset = cache->end, checksum = 0;
    sf_status status = read_part(cache->file, &offset, cache->chunks, size, &checksum);
    if (status != SF_OK) return status;
    if (checksum != last->directory_checksum) return SF_STALE_CACHE;
    for (const sf_chunk *chunk = cache->chunks; chunk < cache->chunks + cache->chunk_count; chunk++)
        if (chunk->records > SF_BATCH_RECORDS || chunk->offset + chunk_size(chunk) > cache->end) return SF_STALE_CACHE;
    return SF_OK;
}

sf_status sf_cache_open(sf_cache *cache) {
    footer last;
    uint64_t size = 0;
    sf_status status = sf_file_size(cache->file, &size);
    if (status != SF_OK) return status;
    if (size < sizeof last) return SF_STALE_CACHE;
    status = sf_file_read(cache->file, size - sizeof last, &last, sizeof last);
    if (status != SF_OK) return status;
    if (last.version != VERSION || last.checksum != checksum_of(0, &last, offsetof(footer, checksum)))
        return SF_STALE_CACHE;
    cache->facts = last.facts;
    return read_directory(cache, &last, size - sizeof last);
}

static sf_status read_packed(int file, uint64_t *offset, sf_batch *batch, uint64_t *checksum) {
    sf_status status = read_part(file, offset, batch->packed, 3 * batch->count * sizeof(float), checksum);
    for (int k = SF_X; k <= SF_Z && status == SF_OK; k++)
        widen(batch->packed + k * batch->count, batch->count, batch->column[k]);
    return status;
}

sf_status sf_cache_read(const sf_cache *cache, const sf_chunk *chunk, sf_batch *batch) {
    uint64_t offset = chunk->offset, checksum = 0;
    batch->count = chunk->records;
    sf_status status = chunk->is_double ? SF_OK : read_packed(cache->file, &offset, batch, &checksum);
    for (int k = SF_X; chunk->is_double && k <= SF_Z && status == SF_OK; k++)
        status = read_part(cache->file, &offset, batch->column[k], batch->count * sizeof(double), &checksum);
    return status == SF_OK && checksum != chunk->checksum ? SF_STALE_CACHE : status;
}
