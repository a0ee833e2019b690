/* E57 (ASTM E2807). A scan's records are stored field by field, as streams of packed bits. The streams are cut into
 * slices anywhere, and each packet holds the next slice of every one. So one pass over the packets' headers notes
 * where each batch starts in each stream, and then the batches are decoded in parallel. */
#include <stdlib.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/base/vec.h"
#include "core/formats/crs.h"
#include "core/formats/e57_xml.h"
#include "core/formats/records.h"

enum { FILE_HEADER = 48, SECTION_HEADER = 32, PACKET_HEADER = 6 };
enum { POINTS_SECTION = 1 };
enum { INDEX_PACKET, DATA_PACKET, EMPTY_PACKET };
enum { MAX_STREAMS = 1024 };

/* A batch's columns, and one more that is read: the marks of invalid records. */
enum { INVALID = SF_COLUMNS, WANTED };

/* A worker's buffer holds the pages being checked, then one stream's bytes for a batch, then its marks. */
enum { PACKED_BYTES = SF_BATCH_RECORDS * 8 + 16, MARKS_OFFSET = SF_E57_SCRATCH + PACKED_BYTES };
_Static_assert(MARKS_OFFSET + SF_BATCH_RECORDS * sizeof(double) <= SF_BLOCK_BYTES, "the buffers fit");

typedef struct {
    uint64_t packet; /* logical offset */
    size_t skipped;  /* bytes of that packet's slice that belong to earlier batches */
} stream_position;

typedef struct {
    const sf_e57_scan *scan;
    const sf_e57_field *wanted[WANTED]; /* NULL where the scan lacks it */
    bool spherical;
    uint64_t first_packet, end; /* logical offsets */
    size_t batches;
    stream_position (*starts)[WANTED]; /* of each batch */
} scan_reader;

typedef struct {
    size_t size;
    uint32_t slice_start[MAX_STREAMS + 1]; /* from the packet's start; the last is where the slices end */
} packet;

/* A packet of another type comes back with empty slices. */
static sf_status read_packet(const scan_reader *from, const sf_e57_reader *reader, uint64_t offset, packet *found) {
    unsigned char header[PACKET_HEADER + 2 * MAX_STREAMS] = {0};
    size_t streams = from->scan->streams, header_size = PACKET_HEADER + 2 * streams;
    if (offset + 4 > from->end)
        return sf_fail(reader->task, SF_BAD_INPUT,
                       "an E57 scan holds fewer than the %" PRIu64 " records that it declares", from->scan->records);
    sf_status status = sf_e57_read(reader, offset, header, sf_at_most(from->end - offset, header_size));
    if (status != SF_OK) return status;
    bool has_data = header[0] == DATA_PACKET;
    found->size = sf_little_endian(header + 2, 2) + 1;
    found->slice_start[0] = has_data ? header_size : 0;
    for (size_t i = 0; i < streams; i++)
        found->slice_start[i + 1] =
            found->slice_start[i] + (has_data ? sf_little_endian(header + PACKET_HEADER + 2 * i, 2) : 0);
    if (header[0] > EMPTY_PACKET || found->size < 4 || found->slice_start[streams] > found->size ||
        (has_data && sf_little_endian(header + 4, 2) != streams))
        return sf_fail(reader->task, SF_BAD_INPUT, "an E57 scan has a packet that does not match its description");
    return SF_OK;
}

static size_t slice_size(const packet *in, const sf_e57_field *field) {
    return in->slice_start[field->stream + 1] - in->slice_start[field->stream];
}

/* A full batch takes whole bytes of every stream. */
static uint64_t bytes_for(const sf_e57_field *field, uint64_t records) {
    return (records * (uint64_t)field->bits + 7) / 8;
}

static sf_status find_batches(const scan_reader *from, const sf_e57_reader *reader) {
    uint64_t passed[WANTED] = {0};
    size_t placed[WANTED] = {0};
    packet next = {0};
    for (uint64_t offset = from->first_packet;; offset += next.size) {
        bool complete = true;
        for (int k = 0; k < WANTED; k++)
            complete &= !from->wanted[k] || passed[k] >= bytes_for(from->wanted[k], from->scan->records);
        if (complete) return SF_OK;
        sf_status status = sf_task_canceled(reader->task) ? SF_CANCELED : read_packet(from, reader, offset, &next);
        if (status != SF_OK) return status;
        for (int k = 0; k < WANTED; k++) {
            if (!from->wanted[k]) continue;
            uint64_t batch_bytes = bytes_for(from->wanted[k], SF_BATCH_RECORDS);
            uint64_t reached = passed[k] + slice_size(&next, from->wanted[k]);
            for (; placed[k] < from->batches && placed[k] * batch_bytes < reached; placed[k]++)
                from->starts[placed[k]][k] = (stream_position){offset, placed[k] * batch_bytes - passed[k]};
            passed[k] = reached;
        }
    }
}

static sf_status read_stream(const scan_reader *from, const sf_e57_reader *reader, const sf_e57_field *field,
                             stream_position at, unsigned char *bytes, size_t size) {
    packet next = {0};
    while (size > 0) {
        sf_status status = read_packet(from, reader, at.packet, &next);
        if (status != SF_OK) return status;
        size_t part = sf_at_most(slice_size(&next, field) - at.skipped, size);
        status = sf_e57_read(reader, at.packet + next.slice_start[field->stream] + at.skipped, bytes, part);
        if (status != SF_OK) return status;
        bytes += part;
        size -= part;
        at = (stream_position){at.packet + next.size, 0};
    }
    return SF_OK;
}

/* Values lie lowest bit first, less the field's minimum. This looks at up to 9 bytes past the last. */
static void unpack_integers(const sf_e57_field *field, const unsigned char *bytes, size_t count, double *values) {
    size_t bits = (size_t)field->bits;
    uint64_t mask = bits == 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1, minimum = (uint64_t)field->minimum;
    double scale = field->scale, shift = field->shift;
    for (size_t i = 0, position = 0; i < count; i++, position += bits) {
        uint64_t word;
        memcpy(&word, bytes + position / 8, sizeof word);
        word >>= position % 8;
        if (bits + position % 8 > 64) word |= (uint64_t)bytes[position / 8 + 8] << (64 - position % 8);
        values[i] = (double)(int64_t)((word & mask) + minimum) * scale + shift;
    }
}

static sf_status read_field(const scan_reader *from, size_t item, int wanted, sf_worker *worker, double *values) {
    const sf_e57_field *field = from->wanted[wanted];
    sf_e57_reader reader = {&worker->import->source, worker->task, worker->bytes};
    unsigned char *packed = worker->bytes + SF_E57_SCRATCH;
    size_t count = worker->batch.count, size = (size_t)field->bits / 8;
    sf_status status = read_stream(from, &reader, field, from->starts[item][wanted], packed, bytes_for(field, count));
    if (status != SF_OK) return status;
    if (field->is_float)
        sf_gather((sf_scalar){'f', (uint8_t)size, false}, packed, size, count, values);
    else
        unpack_integers(field, packed, count, values);
    return SF_OK;
}

/* Azimuth turns from x towards y, and elevation rises from their plane. */
static void make_cartesian(sf_batch *batch) {
    for (size_t i = 0; i < batch->count; i++) {
        double range = batch->column[0][i], azimuth = batch->column[1][i], elevation = batch->column[2][i];
        double across = range * cos(elevation);
        sf_batch_set(batch, i, (sf_vec3){across * cos(azimuth), across * sin(azimuth), range * sin(elevation)});
    }
}

/* A mark of 1 says that only the direction is known, and 2 that nothing is. */
static sf_status drop_invalid(const scan_reader *from, size_t item, sf_worker *worker) {
    sf_batch *batch = &worker->batch;
    double *marks = (double *)(worker->bytes + MARKS_OFFSET);
    sf_status status = read_field(from, item, INVALID, worker, marks);
    for (size_t i = 0; status == SF_OK && i < batch->count; i++)
        batch->column[SF_X][i] = marks[i] == 0 ? batch->column[SF_X][i] : NAN;
    return status;
}

static sf_status read_batch(void *context, size_t item, sf_worker *worker) {
    const scan_reader *from = context;
    sf_batch *batch = &worker->batch;
    sf_status status = SF_OK;
    batch->count = sf_chunk_end(item, from->scan->records, SF_BATCH_RECORDS) - item * SF_BATCH_RECORDS;
    for (int k = SF_X; k <= SF_Z && status == SF_OK; k++) status = read_field(from, item, k, worker, batch->column[k]);
    if (status == SF_OK && from->spherical) make_cartesian(batch);
    if (status == SF_OK && from->wanted[INVALID]) status = drop_invalid(from, item, worker);
    return status;
}

/* ---- Scans ---- */

static bool has_three(const sf_e57_field *first) {
    return first[0].present && first[1].present && first[2].present;
}

static sf_status choose_fields(sf_task *task, scan_reader *from) {
    const sf_e57_field *fields = from->scan->fields;
    from->spherical = !has_three(fields + SF_E57_CARTESIAN);
    const sf_e57_field *system = fields + (from->spherical ? SF_E57_SPHERICAL : SF_E57_CARTESIAN);
    if (!has_three(system))
        return sf_fail(task, SF_BAD_INPUT, "an E57 scan has neither Cartesian nor spherical coordinates");
    if (from->scan->streams > MAX_STREAMS)
        return sf_fail(task, SF_TOO_LARGE, "an E57 scan has more than the limit of %d fields", MAX_STREAMS);
    for (int k = SF_X; k <= SF_Z; k++) from->wanted[k] = &system[k];
    if (system[SF_E57_INVALID].present) from->wanted[INVALID] = &system[SF_E57_INVALID];
    return SF_OK;
}

/* Its header has the section's kind, then at 8 its length and at 16 where the packets start. */
static sf_status open_section(const sf_e57_reader *reader, scan_reader *from, uint64_t *unclaimed) {
    unsigned char header[SECTION_HEADER] = {0};
    uint64_t start = sf_e57_logical(from->scan->section);
    sf_status status = sf_e57_read(reader, start, header, sizeof header);
    if (status != SF_OK) return status;
    if (header[0] != POINTS_SECTION)
        return sf_fail(reader->task, SF_BAD_INPUT, "an E57 scan's points are not where the file says");
    from->first_packet = sf_at_most(sf_e57_logical(sf_little_endian(header + 16, 8)), SF_MAX_FILE_BYTES);
    uint64_t size = sf_little_endian(header + 8, 8);
    /* Scans that shared their packets could make a small file take hours. */
    if (size > *unclaimed || from->first_packet < start)
        return sf_fail(reader->task, SF_BAD_INPUT, "the E57 file's scans overlap, or run past its end");
    *unclaimed -= size;
    from->end = start + size;
    return SF_OK;
}

/* A pose may lack its rotation, which leaves the quaternion zero: that does not turn either. */
static sf_scan pose_of(const sf_e57_scan *scan) {
    const double *q = scan->rotation, *t = scan->translation;
    sf_vec3 axis = {q[1], q[2], q[3]};
    double squared = q[0] * q[0] + sf_dot(axis, axis);
    sf_scan pose = {.posed = scan->has_pose, .rotation = SF_NO_MOTION.rotation, .station = {t[0], t[1], t[2]}};
    for (sf_vec3 *column = pose.rotation.axis; squared != 0 && column < pose.rotation.axis + 3; column++) {
        sf_vec3 swing = sf_scale(sf_cross(axis, *column), 2 / squared);
        *column = sf_add(sf_add_scaled(*column, swing, q[0]), sf_cross(axis, swing));
    }
    return pose;
}

static sf_status read_scan(sf_import *import, const sf_e57_reader *reader, const sf_e57_scan *scan,
                           uint64_t *unclaimed) {
    scan_reader from = {.scan = scan};
    sf_scan pose = pose_of(scan);
    sf_status status = choose_fields(import->task, &from);
    if (status == SF_OK) status = sf_import_begin_scan(import, pose, scan->records);
    if (status == SF_OK) status = open_section(reader, &from, unclaimed);
    /* Constant fields take no bits at all. */
    if (status == SF_OK)
        status =
            sf_check_expansion(import->task, &import->copies, (import->records + scan->records) * SF_PLAIN_POINT_BYTES);
    if (status != SF_OK) return status;
    const sf_e57_field *x = &scan->fields[SF_E57_CARTESIAN];
    import->single_precision |= x->is_float && x->bits == 32 && sf_norm(pose.station) == 0;
    from.batches = sf_chunk_count(scan->records, SF_BATCH_RECORDS);
    from.starts = calloc(from.batches, sizeof *from.starts);
    status = from.starts ? find_batches(&from, reader) : SF_NO_MEMORY;
    if (status == SF_OK) status = sf_import_each(import, from.batches, read_batch, &from);
    free(from.starts);
    return status;
}

/* The header has the version at 8, then from 16 the file's length, the XML's offset and length, and the page size. */
static sf_status read_contents(sf_import *import, const sf_e57_reader *reader, sf_e57_contents *contents) {
    unsigned char header[FILE_HEADER] = {0};
    sf_status status = sf_e57_read(reader, 0, header, sizeof header);
    if (status != SF_OK) return status;
    if (sf_little_endian(header + 8, 4) > 1)
        return sf_fail(import->task, SF_BAD_INPUT, "the file is of a later E57 version than 1");
    status = sf_source_require(import->task, &import->source, 0, 1, sf_little_endian(header + 16, 8));
    if (status != SF_OK) return status;
    return sf_e57_parse_xml(reader, sf_e57_logical(sf_little_endian(header + 24, 8)), sf_little_endian(header + 32, 8),
                            contents);
}

static sf_status read_e57(sf_import *import) {
    sf_e57_reader reader = {&import->source, import->task, import->workers[0]->bytes};
    sf_e57_contents contents = {0};
    uint64_t unclaimed = import->source.size; /* bytes */
    sf_status status = read_contents(import, &reader, &contents);
    for (size_t i = 0; i < contents.scan_count && status == SF_OK; i++)
        if (contents.scans[i].records > 0) status = read_scan(import, &reader, &contents.scans[i], &unclaimed);
    free(contents.scans);
    /* The standard has all lengths in metres, whatever the coordinate system. */
    import->cache.facts.units = SF_UNIT_M;
    memcpy(import->cache.facts.crs, sf_crs_from_wkt(contents.crs).name, SF_CRS_SIZE);
    return status;
}

static bool is_e57(const char *head) {
    return memcmp(head, "ASTM-E57", 8) == 0;
}

const sf_format sf_e57_format = {"e57", is_e57, read_e57};
