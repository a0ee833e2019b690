#include "core/formats/records.h"

#include <math.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/base/simd.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the readers copy little-endian values as they are");

bool sf_scalar_is_known(sf_scalar type) {
    bool wide = type.size == 2 || type.size == 4 || type.size == 8;
    return type.kind == 'f' ? wide : (type.kind == 'i' || type.kind == 'u') && (wide || type.size == 1);
}

uint64_t sf_little_endian(const unsigned char *bytes, size_t size) {
    uint64_t bits = 0;
    memcpy(&bits, bytes, size);
    return bits;
}

/* IEEE 754 binary16. */
static double half_value(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023);
    double size = exponent == 31 ? NAN : exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

SF_INLINE double value_at(sf_scalar type, const unsigned char *bytes) {
    union {
        uint64_t bits;
        float single;
        double twice;
    } value = {0};
    int unused_bits = 64 - 8 * type.size;
    memcpy(&value, bytes, type.size);
    if (type.big_endian) value.bits = __builtin_bswap64(value.bits) >> unused_bits;
    if (type.kind == 'u') return (double)value.bits;
    if (type.kind == 'i') return (double)((int64_t)(value.bits << unused_bits) >> unused_bits);
    return type.size == 4 ? value.single : type.size == 8 ? value.twice : half_value(value.bits);
}

double sf_scalar_value(sf_scalar type, const unsigned char *bytes) {
    return value_at(type, bytes);
}

SF_INLINE void gather_as(sf_scalar type, const unsigned char *bytes, size_t stride, size_t count, double *values) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) values[i] = value_at(type, bytes + i * stride);
}

/* The usual types each get a loop in which the type is a constant. */
void sf_gather(sf_scalar type, const unsigned char *bytes, size_t stride, size_t count, double *values) {
    if (type.kind == 'f' && type.size == 4)
        gather_as((sf_scalar){'f', 4, type.big_endian}, bytes, stride, count, values);
    else if (type.kind == 'f' && type.size == 8)
        gather_as((sf_scalar){'f', 8, type.big_endian}, bytes, stride, count, values);
    else if (type.kind == 'i' && type.size == 4)
        gather_as((sf_scalar){'i', 4, type.big_endian}, bytes, stride, count, values);
    else
        gather_as(type, bytes, stride, count, values);
}

static size_t records_in_block(const sf_records *records) {
    return records->planar ? SF_BATCH_RECORDS : sf_at_most(SF_BLOCK_BYTES / records->size, SF_BATCH_RECORDS);
}

static sf_status read_block(const sf_records *records, size_t item, sf_worker *worker) {
    const sf_source *source = &worker->import->source;
    sf_batch *batch = &worker->batch;
    size_t block = records_in_block(records), first = item * block;
    size_t count = batch->count = sf_chunk_end(item, records->count, block) - first;
    for (int k = SF_X; k <= SF_Z; k++) {
        const sf_column *column = &records->columns[k];
        size_t stride = records->planar ? column->type.size : records->size;
        uint64_t offset = records->start + (records->planar ? column->offset : 0) + first * stride;
        if (k == SF_X || records->planar) {
            sf_status status = sf_source_read(worker->task, source, offset, worker->bytes, count * stride);
            if (status != SF_OK) return status;
        }
        sf_gather(column->type, worker->bytes + (records->planar ? 0 : column->offset), stride, count,
                  batch->column[k]);
    }
    for (int k = SF_X; records->scaled && k <= SF_Z; k++) {
        double *values = batch->column[k], scale = records->scale[k], shift = records->shift[k];
#pragma omp simd
        for (size_t i = 0; i < count; i++) values[i] = values[i] * scale + shift;
    }
    for (size_t i = 0; records->invalid_flags && i < count; i++)
        if (worker->bytes[i * records->size + records->flag_offset] & records->invalid_flags)
            batch->column[SF_X][i] = NAN;
    return sf_worker_flush(worker);
}

static size_t block_count(const sf_records *records) {
    return sf_chunk_count(records->count, records_in_block(records));
}

static sf_status read_blocks(void *context, size_t item, sf_worker *worker) {
    size_t end = sf_chunk_end(item, block_count(context), SF_BATCHES_AT_ONCE);
    sf_status status = SF_OK;
    for (size_t i = item * SF_BATCHES_AT_ONCE; i < end && status == SF_OK; i++) status = read_block(context, i, worker);
    return status;
}

sf_status sf_records_check_columns(sf_import *import, const sf_records *records) {
    const sf_column *columns = records->columns;
    for (int k = SF_X; k <= SF_Z; k++)
        if (!columns[k].type.kind)
            return sf_fail(import->task, SF_BAD_INPUT, "the file's points have no number named %c", 'x' + k);
    import->single_precision = columns[SF_X].type.kind == 'f' && columns[SF_X].type.size == 4;
    return sf_import_expect(import, records->count);
}

sf_status sf_records_read(sf_import *import, const sf_records *records) {
    sf_status status = sf_records_check_columns(import, records);
    if (status != SF_OK) return status;
    if (records->size > SF_MAX_RECORD_BYTES)
        return sf_fail(import->task, SF_TOO_LARGE, "a record is longer than the limit of %d bytes",
                       SF_MAX_RECORD_BYTES);
    status = sf_source_require(import->task, &import->source, records->start, records->count, records->size);
    if (status != SF_OK) return status;
    return sf_import_each(import, sf_chunk_count(block_count(records), SF_BATCHES_AT_ONCE), read_blocks,
                          (void *)records);
}
