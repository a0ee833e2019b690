/* Records that are read a batch at a time, wherever they come from, so that a pass over them takes flat memory. */
#ifndef SF_CLOUD_PIECES_H
#define SF_CLOUD_PIECES_H

#include "core/cloud/batch.h"

/* What is known of a batch before it is read. */
typedef struct {
    size_t first_record, records;
    size_t points; /* usable ones; a piece with none is never read */
    sf_vec3 middle;
    sf_vec3 station; /* NaN if there is none */
} sf_piece;

typedef struct {
    sf_piece *items; /* in file order, with at most SF_MAX_RECORDS records in all */
    size_t count;
    /* Called from any thread, and must give the same batch each time. The x of a dropped record is NaN. */
    sf_status (*read)(const void *context, size_t piece, sf_batch *batch);
    const void *context;
    bool summarised; /* else the pieces' `points` are upper bounds, and their `middle` is not set */
} sf_pieces;

size_t sf_pieces_records(const sf_pieces *pieces);
size_t sf_pieces_points(const sf_pieces *pieces);

/* Called from any thread. It may change the batch. */
typedef sf_status sf_piece_visitor(void *context, sf_piece *piece, sf_batch *batch);
/* Reads each piece that may have points, in parallel. */
sf_status sf_pieces_each(sf_task *task, const sf_pieces *pieces, sf_piece_visitor *visit, void *context);
/* Reads every piece, even if they are summarised already, and sets their `points` and `middle`. */
sf_status sf_pieces_summarise(sf_task *task, sf_pieces *pieces);

#endif
