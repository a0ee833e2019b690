#include "core/segment/evidence.h"

#include "core/shapes/elbow.h"

void sf_evidence_add(sf_evidence *evidence, const sf_graph *graph, const uint32_t *points, size_t count, size_t most) {
    static const double DOUBTFUL_WEIGHT = 0.2; /* of the normal of a thick neighbourhood */
    size_t taken = count < most ? count : most, stride = taken ? (count << 16) / taken : 0;
    evidence->population += count;
    for (size_t k = 0; k < taken; k++) sf_graph_prefetch(graph, points[(k * stride + stride / 2) >> 16]);
    for (size_t k = 0; k < taken; k++) {
        uint32_t point = points[(k * stride + stride / 2) >> 16];
        bool trusted = graph->locales[point].thickness < SF_TRUSTED_THICKNESS;
        evidence->normals[evidence->points.count] =
            sf_scale(sf_graph_normal(graph, point), trusted ? 1 : DOUBTFUL_WEIGHT);
        sf_block_add(&evidence->points, sf_graph_point(graph, point));
    }
}

void sf_evidence_hint(sf_evidence *evidence, const sf_partition *partition, const sf_patch *patch) {
    enum { HINTING_CONTACTS = 4 };
    for (int k = 0; k < patch->contact_count && k < HINTING_CONTACTS; k++)
        sf_axes_add(&evidence->hints, sf_surface_axis(&partition->patches[patch->contacts[k].patch].surface),
                    evidence->noise);
    const sf_surface *pipes[2];
    int count = 0;
    for (int k = 0; k < patch->contact_count && k < HINTING_CONTACTS && count < 2; k++) {
        pipes[count] = &partition->patches[patch->contacts[k].patch].surface;
        count += pipes[count]->type == SF_CYLINDER;
    }
    evidence->elbow = count == 2 && sf_elbow_between(pipes[0], pipes[1], &evidence->points, evidence->noise,
                                                     &evidence->starts[evidence->start_count]);
    evidence->start_count += evidence->elbow;
}

typedef struct {
    const sf_graph *graph;
    const uint32_t *points;
} selection;

static sf_vec3 selected_point(const void *context, size_t i) {
    const selection *chosen = context;
    return sf_graph_point(chosen->graph, chosen->points[i]);
}

size_t sf_graph_sample(const sf_graph *graph, const uint32_t *points, size_t count, size_t most, sf_block *blocks) {
    return sf_deal_sample(selected_point, &(selection){graph, points}, count, most, blocks);
}
