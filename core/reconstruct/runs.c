#include "core/reconstruct/runs.h"

#include <stdio.h>

typedef struct {
    const sf_joint *joints[2]; /* the tangent one at each end, or NULL */
    bool listed;
} chain_link;

/* Crosses the joint at an end, and leaves `end` as the far end of the piece beyond. False if there is none. */
static bool step(const chain_link *links, uint32_t *piece, int *end) {
    const sf_joint *joint = links[*piece].joints[*end];
    if (!joint) return false;
    int other = joint->part[0] == *piece;
    *piece = joint->part[other];
    *end = !joint->end[other];
    return true;
}

static sf_status add_run(const sf_assembly *assembly, chain_link *links, uint32_t seed, const int32_t *shapes,
                         sf_run run, sf_model *model) {
    uint32_t piece = seed;
    int end = 0;
    while (step(links, &piece, &end) && piece != seed) continue;
    end = !end;
    sf_vec3 reached = sf_part_end(&assembly->pieces.items[piece].part, !end).center;
    do {
        const sf_part *part = &assembly->pieces.items[piece].part;
        links[piece].listed = true;
        run.shapes.items[run.shapes.count++] = (size_t)shapes[piece];
        run.length += sf_distance(reached, sf_part_end(part, !end).center) + sf_part_length(part);
        reached = sf_part_end(part, end).center;
    } while (step(links, &piece, &end) && !links[piece].listed);
    char id[32];
    snprintf(id, sizeof id, "run-%zu", model->run_count + 1);
    run.id = id;
    return sf_model_add_run(model, run);
}

/* A lone cylinder that is wider than long is a flange, a lid or a patch of something else. Of rigid elements, only a
 * bent tube is a pipe, and then only if it has no class that would make it a railing or a pump. */
static bool starts_run(const sf_assembly *assembly, const sf_design *design, const chain_link *link, uint32_t index) {
    const sf_piece *pieces = assembly->pieces.items, *piece = &pieces[index];
    if (!sf_is_pipework(piece) || piece->part.surface.type != SF_CYLINDER) return false;
    if (!piece->rigid)
        return link->joints[0] || link->joints[1] || sf_part_length(&piece->part) > 2 * sf_part_radius(&piece->part);
    bool bent = false;
    for (int end = 0; end < 2; end++) bent |= link->joints[end] && sf_part_is_bend(&pieces[piece->joined[end]].part);
    return bent && !design->prior->elements[design->parts[piece->design].element].class_name;
}

sf_status sf_list_runs(const sf_assembly *assembly, const sf_design *design, const int32_t *shapes, sf_model *model) {
    sf_arena arena = {0};
    chain_link *links = sf_arena_zeroed(&arena, assembly->pieces.count, sizeof *links);
    sf_run run = {.shapes.items = sf_arena_alloc(&arena, assembly->pieces.count, sizeof(size_t))};
    sf_status status = arena.failed ? SF_NO_MEMORY : SF_OK;
    for (size_t j = 0; j < assembly->joints.count && status == SF_OK; j++) {
        const sf_joint *joint = &assembly->joints.items[j];
        for (int k = 0; k < 2 && joint->kind == SF_TANGENT; k++) links[joint->part[k]].joints[joint->end[k]] = joint;
    }
    for (uint32_t p = 0; p < assembly->pieces.count && status == SF_OK; p++) {
        if (!links[p].listed && starts_run(assembly, design, &links[p], p))
            status = add_run(assembly, links, p, shapes, run, model);
    }
    sf_arena_release(&arena);
    return status;
}
