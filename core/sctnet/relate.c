#include "core/base/parallel.h"
#include "core/base/task.h"
#include "core/sctnet/network.h"
#include "core/sctnet/relations.h"

enum { MARGIN_HOPS = 5 }; /* beyond these, points hardly affect each other */

typedef struct {
    const sf_pass *pass;
    sf_row *rows;
} keeping;

static uint8_t chance_of(float logit) {
    float chance = sf_sigmoid(logit);
    return chance > 0 ? (uint8_t)rintf(SF_CERTAIN * chance) : 0;
}

static sf_status keep_rows(void *context, size_t tile, int thread) {
    (void)thread;
    const keeping *keep = context;
    const sf_net_block *block = keep->pass->block;
    const sf_round_state *outcome = &keep->pass->rounds[SF_ROUNDS - 1];
    for (size_t i = tile * SF_TILE; i < (tile + 1) * SF_TILE; i++) {
        if (!block->inner[i]) continue;
        sf_row *row = &keep->rows[block->source[i]];
        for (int k = 0; k < SF_PARTNERS; k++) {
            row->partners[k] = block->source[block->partners[i][k]];
            row->strengths[k] = chance_of(outcome->relations[i][k]);
        }
        row->confidence = chance_of(outcome->heads[i].confidence);
        row->type = 0;
        for (int type = 1; type < SF_NAMED_TYPES; type++)
            if (outcome->heads[i].types[type] > outcome->heads[i].types[row->type]) row->type = (int8_t)type;
    }
    return SF_OK;
}

static sf_status relate_block(sf_pass *pass, const sf_cut *cut, sf_row *rows) {
    sf_arena arena = {0};
    sf_net_block block;
    sf_status status = sf_net_block_cut(cut, &arena, &block);
    if (status == SF_OK) status = sf_pass_forward(pass, &block);
    if (status == SF_OK) status = sf_parallel_for(pass->task, block.count / SF_TILE, keep_rows, &(keeping){pass, rows});
    pass->block = NULL;
    sf_arena_release(&arena);
    return status;
}

/* A block is a run of the graph's points, whose order keeps them together, and a quarter of it is for their margin. */
sf_status sf_relate(sf_task *task, const sf_network *network, const sf_sketch *sketch, size_t block_points,
                    sf_row *rows) {
    const sf_graph *graph = &sketch->graph;
    bool whole = graph->count <= block_points;
    size_t most = whole ? graph->count : block_points, inner = whole ? block_points : block_points / 4 * 3;
    size_t blocks = sf_chunk_count(graph->count, inner);
    sf_arena arena = {0};
    uint32_t *chosen = sf_arena_alloc(&arena, most, sizeof *chosen);
    sf_cut cut = {sketch,
                  chosen,
                  0,
                  most,
                  MARGIN_HOPS,
                  sf_arena_zeroed(&arena, graph->count, sizeof(uint32_t)),
                  sf_task_pool(task)};
    sf_pass pass;
    sf_status status = sf_pass_init(task, network, most, false, &arena, &pass);
    for (size_t b = 0; b < blocks && status == SF_OK; b++) {
        cut.count = sf_chunk_end(b, graph->count, inner) - b * inner;
        for (size_t i = 0; i < cut.count; i++) chosen[i] = (uint32_t)(b * inner + i);
        status = relate_block(&pass, &cut, rows);
        sf_task_advance(task, (double)(b + 1) / (double)blocks);
    }
    sf_arena_release(&arena);
    return status;
}
