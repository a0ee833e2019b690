/* Binary PLY of a job's points, each with its label and a colour for that. They come from the caches, a batch at a
 * time, and so are the very doubles that were uploaded. */
#include <math.h>

#include "core/base/rng.h"
#include "core/cloud/site.h"
#include "core/exports/export.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are written as they lie in memory");

typedef struct __attribute__((packed)) {
    double x, y, z;
    int32_t label;
    uint8_t colour[3];
} vertex;

typedef struct {
    sf_site site;
    size_t first_record; /* of the next piece */
    sf_batch batch;
    int32_t labels[SF_BATCH_RECORDS];
} ply;

/* Counting reads every batch, so a damaged cache shows before the first byte goes out. */
static sf_status begin(sf_task *task, sf_export *export) {
    ply *self = export->state;
    const sf_export_source *source = &export->source;
    sf_pieces *pieces = &self->site.pieces;
    sf_status status = sf_site_open(task, source->caches, source->cache_count, source->region, &self->site);
    if (status == SF_OK) status = sf_pieces_summarise(task, pieces);
    if (status != SF_OK) return status;
    size_t points = 0;
    for (size_t i = 0; i < pieces->count; i++) points += pieces->items[i].points;
    sf_put(&export->out, "ply\nformat binary_little_endian 1.0\ncomment scanfit " SF_VERSION "\n");
    if (self->site.units) sf_put_format(&export->out, "comment units %s\n", sf_unit_name(self->site.units));
    sf_put_format(&export->out,
                  "element vertex %zu\nproperty double x\nproperty double y\nproperty double z\nproperty int label\n"
                  "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n",
                  points);
    export->piece_count = pieces->count;
    return SF_OK;
}

/* Any light colour for a shape, and dark grey for none. */
static uint32_t colour_of(int32_t label) {
    return label < 0 ? 0x404040 : (uint32_t)sf_hash((uint64_t)label + 1) | 0x404040;
}

static sf_status put_batch(sf_export *export, size_t index) {
    ply *self = export->state;
    const sf_pieces *pieces = &self->site.pieces;
    const sf_piece *piece = &pieces->items[index];
    size_t first_record = self->first_record;
    self->first_record += piece->records;
    if (piece->points == 0) return SF_OK;
    sf_status status = pieces->read(pieces->context, index, &self->batch);
    if (status == SF_OK) status = sf_labels_read(export->source.labels, first_record, piece->records, self->labels);
    if (status != SF_OK) return status;
    vertex *next = (vertex *)sf_buffer_extend(&export->out, piece->points * sizeof(vertex));
    if (!next) return SF_NO_MEMORY;
    const vertex *end = next + piece->points;
    for (size_t i = 0; i < piece->records && next < end; i++) {
        sf_vec3 at = sf_batch_point(&self->batch, i);
        uint32_t colour = colour_of(self->labels[i]);
        if (!isnan(at.x))
            *next++ = (vertex){
                at.x, at.y, at.z, self->labels[i], {(uint8_t)colour, (uint8_t)(colour >> 8), (uint8_t)(colour >> 16)}};
    }
    return SF_OK;
}

static void release(sf_export *export) {
    sf_site_release(&((ply *)export->state)->site);
}

const sf_export_ops sf_ply_export = {
    .format = {"ply", "application/octet-stream", .needs_points = true},
    .state_size = sizeof(ply),
    .begin = begin,
    .piece = put_batch,
    .release = release,
};
