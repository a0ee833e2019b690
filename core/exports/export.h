/* The table of export formats. A format is one file, which defines its row. It writes a head, then pieces one at a time
 * as the reader asks for more, then a tail. */
#ifndef SF_EXPORTS_EXPORT_H
#define SF_EXPORTS_EXPORT_H

#include "core/exports/buffer.h"
#include "core/exports/layout.h"

typedef struct {
    sf_export_format format;
    sf_unit unit; /* a CAD format's own, in which it gets a layout; SF_UNIT_UNKNOWN for the others */
    size_t state_size;
    /* Writes the head and sets `piece_count`, or refuses the model. */
    sf_status (*begin)(sf_task *task, sf_export *export);
    sf_status (*piece)(sf_export *export, size_t index);
    /* These two may be NULL. */
    void (*end)(sf_export *export);
    void (*release)(sf_export *export);
} sf_export_ops;

struct sf_export {
    const sf_export_ops *ops;
    sf_export_source source;
    sf_layout layout;
    void *state; /* the format's own; starts cleared */
    sf_arena memory;
    sf_buffer out;
    size_t taken; /* bytes of `out` that were read */
    size_t piece_count, next_piece;
};

#endif
