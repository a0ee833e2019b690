#include "core/cloud/pieces.h"

#include "core/base/arena.h"
#include "core/base/parallel.h"

size_t sf_pieces_records(const sf_pieces *pieces) {
    if (pieces->count == 0) return 0;
    const sf_piece *last = &pieces->items[pieces->count - 1];
    return last->first_record + last->records;
}

size_t sf_pieces_points(const sf_pieces *pieces) {
    size_t points = 0;
    for (size_t i = 0; i < pieces->count; i++) points += pieces->items[i].points;
    return points;
}

typedef struct {
    const sf_pieces *pieces;
    sf_batch **batches; /* one for each thread */
    sf_piece_visitor *visit;
    void *context;
} pass;

static sf_status visit_group(void *context, size_t group, int thread) {
    const pass *work = context;
    const sf_pieces *pieces = work->pieces;
    size_t end = sf_chunk_end(group, pieces->count, SF_BATCHES_AT_ONCE);
    sf_status status = SF_OK;
    for (size_t i = group * SF_BATCHES_AT_ONCE; i < end && status == SF_OK; i++) {
        if (pieces->items[i].points == 0) continue;
        status = pieces->read(pieces->context, i, work->batches[thread]);
        if (status == SF_OK) status = work->visit(work->context, &pieces->items[i], work->batches[thread]);
    }
    return status;
}

sf_status sf_pieces_each(sf_task *task, const sf_pieces *pieces, sf_piece_visitor *visit, void *context) {
    sf_arena arena = {0};
    size_t groups = sf_chunk_count(pieces->count, SF_BATCHES_AT_ONCE);
    int threads = groups > 1 ? sf_parallel_threads(task) : 1;
    pass work = {pieces, sf_arena_alloc(&arena, threads, sizeof(sf_batch *)), visit, context};
    for (int i = 0; i < threads && !arena.failed; i++) work.batches[i] = sf_arena_alloc(&arena, 1, sizeof(sf_batch));
    sf_status status = arena.failed ? SF_NO_MEMORY : sf_parallel_stage(task, groups, visit_group, &work);
    sf_arena_release(&arena);
    return status;
}

static sf_status summarise_piece(void *context, sf_piece *piece, sf_batch *batch) {
    (void)context;
    sf_summary summary = sf_batch_summarise(batch);
    piece->points = summary.points;
    piece->middle = summary.middle;
    return SF_OK;
}

sf_status sf_pieces_summarise(sf_task *task, sf_pieces *pieces) {
    sf_status status = sf_pieces_each(task, pieces, summarise_piece, NULL);
    pieces->summarised = status == SF_OK;
    return status;
}
