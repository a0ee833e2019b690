#include "core/exports/export.h"

#include <stdlib.h>

#include "core/base/task.h"

extern const sf_export_ops sf_step_export, sf_ifc_export, sf_pcf_export, sf_glb_export, sf_ply_export, sf_csv_export;

static const sf_export_ops *const FORMATS[] = {&sf_step_export, &sf_ifc_export, &sf_pcf_export,
                                               &sf_glb_export,  &sf_ply_export, &sf_csv_export};

const sf_export_format *sf_export_format_at(size_t index) {
    return index < sizeof FORMATS / sizeof(sf_export_ops *) ? &FORMATS[index]->format : NULL;
}

static sf_status lay_out(sf_task *task, sf_export *self) {
    const sf_model *model = self->source.model;
    if (model->needs_units)
        return sf_fail(task, SF_BAD_INPUT,
                       "a %s file needs real lengths, but the cloud has no units, and its points are too far apart "
                       "to be in metres: send it again with `units`, such as units=mm",
                       self->ops->format.name);
    if (model->shape_count == 0)
        return sf_fail(task, SF_BAD_INPUT, "the result has no shape to put in a %s file", self->ops->format.name);
    return sf_layout_make(model, self->source.id, self->ops->unit, &self->layout);
}

sf_status sf_export_open(sf_task *task, const sf_export_format *format, const sf_export_source *source,
                         sf_export **made) {
    sf_export *self = calloc(1, sizeof *self);
    if (!self) return SF_NO_MEMORY;
    *self = (sf_export){.ops = (const sf_export_ops *)format, .source = *source};
    self->state = sf_arena_zeroed(&self->memory, 1, self->ops->state_size);
    sf_status status = self->state ? SF_OK : SF_NO_MEMORY;
    if (status == SF_OK && self->ops->unit != SF_UNIT_UNKNOWN) status = lay_out(task, self);
    if (status == SF_OK) status = self->ops->begin(task, self);
    if (status == SF_OK && self->out.failed) status = SF_NO_MEMORY;
    if (status == SF_OK)
        *made = self;
    else
        sf_export_free(self);
    return status;
}

/* Writes pieces until there are this many bytes to read, or no more pieces. */
static sf_status refill(sf_export *self, size_t wanted) {
    self->out.size = self->taken = 0;
    sf_status status = SF_OK;
    while (status == SF_OK && self->out.size < wanted && self->next_piece <= self->piece_count) {
        size_t piece = self->next_piece++;
        if (piece < self->piece_count)
            status = self->ops->piece(self, piece);
        else if (self->ops->end)
            self->ops->end(self);
        if (self->out.failed) status = SF_NO_MEMORY;
    }
    return status;
}

sf_status sf_export_read(sf_export *self, void *bytes, size_t capacity, size_t *size) {
    /* Half, so that the piece which passes it seldom leaves a scrap for the next read. */
    sf_status status = self->taken == self->out.size ? refill(self, capacity / 2 + 1) : SF_OK;
    if (status != SF_OK) return status;
    size_t ready = self->out.size - self->taken;
    *size = ready < capacity ? ready : capacity;
    memcpy(bytes, self->out.bytes + self->taken, *size);
    self->taken += *size;
    return SF_OK;
}

void sf_export_free(sf_export *self) {
    if (!self) return;
    if (self->state && self->ops->release) self->ops->release(self);
    sf_layout_release(&self->layout);
    sf_arena_release(&self->memory);
    free(self->out.bytes);
    free(self);
}
