/* LAZ: the points of a LAS file, compressed in independent chunks. Several decoders each take a stretch of them. */
#include "core/formats/laz.h"

#include <math.h>

#include "core/base/parallel.h"
#include "core/formats/laszip.h"

/* Offsets in the settings, and their values. */
enum { COMPRESSOR = 0, CHUNK_SIZE = 12, PART_COUNT = 32, PARTS = 34, PART_BYTES = 6 };
enum { POINTWISE = 1, LAYERED_CHUNKED = 3 };
static const uint32_t VARYING_CHUNKS = UINT32_MAX;

enum {
    MIN_STEP = 50000,       /* points: LASzip's usual chunk, and worth starting a decoder for */
    MAX_POINT_BYTES = 1024, /* a decoder keeps some KiB of state for each */
};

/* Stretches are whole steps, and batches end with each step, so the cache does not depend on the thread count. */
typedef struct {
    const sf_records *records;
    size_t step, stretch; /* points */
    sf_laszip *decoders;
} laz_file;

static sf_status read_batch(const laz_file *laz, const sf_laszip *decoder, size_t count, sf_worker *worker) {
    sf_laszip_point *points = (sf_laszip_point *)worker->bytes;
    sf_status status = sf_laszip_read(worker->task, worker->import->task, decoder, points, count);
    if (status != SF_OK) return status;
    for (int k = SF_X; k <= SF_Z; k++) {
        double *values = worker->batch.column[k], scale = laz->records->scale[k], shift = laz->records->shift[k];
        for (size_t i = 0; i < count; i++) values[i] = points[i].xyz[k] * scale + shift;
    }
    for (size_t i = 0; laz->records->invalid_flags && i < count; i++)
        if (points[i].class_and_flags & SF_LASZIP_WITHHELD) worker->batch.column[SF_X][i] = NAN;
    worker->batch.count = count;
    return sf_worker_flush(worker);
}

static sf_status read_stretch(void *context, size_t item, sf_worker *worker) {
    const laz_file *laz = context;
    const sf_laszip *decoder = &laz->decoders[item];
    size_t end = sf_chunk_end(item, laz->records->count, laz->stretch);
    for (size_t first = item * laz->stretch, count = 0; first < end; first += count) {
        count = sf_at_most(sf_chunk_end(first / laz->step, end, laz->step) - first, SF_BATCH_RECORDS);
        sf_status status = read_batch(laz, decoder, count, worker);
        if (status != SF_OK) return status;
    }
    sf_laszip_point all_sound;
    return sf_laszip_read(worker->task, worker->import->task, decoder, &all_sound, 1);
}

/* LASzip opens the file itself, so a copy must start where its file does. */
static sf_status refuse_wrapping(sf_import *import) {
    return sf_fail(import->task, SF_BAD_INPUT, "this LAZ file cannot be read from inside gzip: send it as it is");
}

/* The points start with the offset of a table of the chunks, which follows them; -1 means that the file ends with that
 * offset. LASzip allocates by the table's count, and reads on without a table. */
static sf_status check_chunk_table(sf_import *import, const sf_records *records, uint32_t chunk_size) {
    const sf_source *source = &import->source;
    uint64_t table = 0;
    uint32_t version_and_count[2] = {0};
    sf_status status = sf_source_read(import->task, source, records->start, &table, sizeof table);
    /* A gzip's copy has the cache growing after it, so LASzip would not find its end. */
    if (status == SF_OK && table == UINT64_MAX && source->file == import->cache.file) return refuse_wrapping(import);
    if (status == SF_OK && table == UINT64_MAX)
        status = sf_source_read(import->task, source, source->size - sizeof table, &table, sizeof table);
    if (status == SF_OK) status = sf_source_require(import->task, source, table, 1, sizeof version_and_count + 1);
    if (status == SF_OK) status = sf_source_read(import->task, source, table, version_and_count, 8);
    if (status != SF_OK) return status;
    uint64_t chunks = version_and_count[1];
    /* Each chunk starts with one point that is not compressed. */
    bool fits = table > records->start && chunks <= (table - records->start) / records->size + 1;
    if (version_and_count[0] == 0 && fits && chunks * chunk_size >= records->count) return SF_OK;
    return sf_fail(import->task, SF_BAD_INPUT, "the LAZ file is damaged or unfinished: its chunk table is not sound");
}

/* The settings end with the parts of a point, each with a type, a size and a version. */
static bool parts_make_a_point(const sf_records *records, const unsigned char *settings, size_t size) {
    if (size < PARTS || size != PARTS + PART_BYTES * sf_little_endian(settings + PART_COUNT, 2)) return false;
    uint64_t bytes = 0;
    for (size_t part = PARTS; part < size; part += PART_BYTES) bytes += sf_little_endian(settings + part + 2, 2);
    return bytes == records->size;
}

/* A step is whole chunks where they are of one size. Elsewhere a decoder starts by decoding part of one for nothing. */
static sf_status choose_step(sf_import *import, laz_file *laz, const unsigned char *settings, size_t size) {
    const sf_records *records = laz->records;
    uint64_t compressor = parts_make_a_point(records, settings, size) ? sf_little_endian(settings + COMPRESSOR, 2) : 0;
    if (compressor < POINTWISE || compressor > LAYERED_CHUNKED)
        return sf_fail(import->task, SF_BAD_INPUT, "the points are marked as compressed, but not as LASzip does it");
    if (compressor == POINTWISE) return SF_OK;
    uint32_t chunk_size = (uint32_t)sf_little_endian(settings + CHUNK_SIZE, 4);
    sf_status status = check_chunk_table(import, records, chunk_size);
    if (status != SF_OK) return status;
    laz->step = chunk_size == VARYING_CHUNKS ? MIN_STEP : chunk_size;
    while (laz->step < MIN_STEP) laz->step += chunk_size;
    return SF_OK;
}

static sf_status check_limits(sf_import *import, const sf_records *records) {
    if (records->size > MAX_POINT_BYTES)
        return sf_fail(import->task, SF_TOO_LARGE, "a LAZ point is longer than the limit of %d bytes", MAX_POINT_BYTES);
    if (import->source.start != 0) return refuse_wrapping(import);
    sf_status status = sf_source_require(import->task, &import->source, records->start, 1, records->size);
    if (status == SF_OK) status = sf_import_expect(import, records->count);
    return status == SF_OK ? sf_check_expansion(import->task, &import->copies, records->count * records->size) : status;
}

sf_status sf_laz_read(sf_import *import, const sf_records *records, const unsigned char *settings, size_t size) {
    laz_file laz = {.records = records, .step = records->count};
    sf_status status = choose_step(import, &laz, settings, size);
    if (status == SF_OK) status = check_limits(import, records);
    if (status != SF_OK) return status;
    size_t steps = sf_chunk_count(records->count, laz.step);
    laz.stretch = sf_chunk_count(steps, sf_parallel_threads(import->task)) * laz.step;
    size_t count = sf_chunk_count(records->count, laz.stretch);
    laz.decoders = sf_arena_zeroed(&import->memory, count, sizeof *laz.decoders);
    if (!laz.decoders) return SF_NO_MEMORY;
    for (size_t i = 0; i < count && status == SF_OK; i++)
        status = sf_laszip_start(import->task, &laz.decoders[i], import->source.file, i * laz.stretch,
                                 sf_chunk_end(i, records->count, laz.stretch), records->count);
    if (status == SF_OK) status = sf_import_each(import, count, read_stretch, &laz);
    for (size_t i = 0; i < count; i++) sf_laszip_stop(&laz.decoders[i]);
    return status;
}
