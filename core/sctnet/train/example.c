#include "core/sctnet/train/example.h"

#include <stdlib.h>

#include "core/base/sets.h"

enum { SCORED_POINTS = 20 };

/* A face that a cut or a shadow has parted becomes two, since that is all that its points can show. Faces are numbered
 * in the order of their first points. */
static void number_faces(sf_example *example, int32_t *parents, int32_t *numbers) {
    const sf_graph *graph = sf_example_graph(example);
    sf_truth *truths = example->truths;
    sf_sets_reset(parents, graph->count);
    for (uint32_t i = 0; i < graph->count; i++) {
        numbers[i] = -1;
        for (int k = 0; k < SF_NEIGHBOURS; k++)
            if (truths[graph->neighbours[i][k]].face == truths[i].face)
                sf_sets_unite(parents, i, graph->neighbours[i][k]);
    }
    for (uint32_t i = 0; i < graph->count; i++) {
        if (truths[i].face < 0) continue;
        int32_t *number = &numbers[sf_set_root(parents, i)];
        if (*number < 0) *number = (int32_t)example->face_count++;
        truths[i].face = *number;
        example->sizes[*number]++;
    }
}

static sf_status label(sf_example *example, const sf_truth *truths) {
    const sf_graph *graph = sf_example_graph(example);
    sf_arena *arena = &example->scene.memory;
    example->truths = sf_arena_alloc(arena, graph->count, sizeof *example->truths);
    example->sizes = sf_arena_zeroed(arena, graph->count, sizeof *example->sizes);
    int32_t *parents = sf_arena_alloc(arena, graph->count, sizeof *parents);
    if (arena->failed) return SF_NO_MEMORY;
    for (size_t i = 0; i < graph->count; i++) example->truths[i] = truths[graph->points[i].index];
    number_faces(example, parents, example->scene.partition.spare);
    return SF_OK;
}

sf_status sf_example_new(const sf_cloud *cloud, const sf_truth *truths, sf_example **example) {
    sf_example *made = calloc(1, sizeof *made);
    sf_task *task = sf_task_new(NULL);
    sf_status status = made && task ? sf_scene_prepare(task, cloud, 0, 1, &made->scene) : SF_NO_MEMORY;
    if (status == SF_OK) status = label(made, truths);
    sf_task_free(task);
    if (status == SF_OK)
        *example = made;
    else
        sf_example_free(made);
    return status;
}

sf_status sf_example_generate(sf_rng rng, sf_example **example) {
    sf_samples *samples = malloc(sizeof *samples);
    sf_task *task = sf_task_new(NULL);
    sf_cloud *cloud = NULL;
    sf_status status = samples && task ? sf_generate(rng, samples) : SF_NO_MEMORY;
    if (status == SF_OK) status = sf_cloud_from_points(task, samples->points, samples->count, &cloud);
    if (status == SF_OK) status = sf_example_new(cloud, samples->truths, example);
    if (status == SF_OK) (*example)->exact = samples->noise == 0;
    sf_cloud_free(cloud);
    sf_task_free(task);
    free(samples);
    return status;
}

void sf_example_free(sf_example *example) {
    if (example) sf_scene_release(&example->scene);
    free(example);
}

typedef struct {
    int32_t face, group;
    double shared; /* points, and then IoU */
} overlap;

static int by_face_and_group(const void *a, const void *b) {
    const overlap *first = a, *second = b;
    return first->face != second->face ? first->face - second->face : first->group - second->group;
}

static int best_first(const void *a, const void *b) {
    const overlap *first = a, *second = b;
    return first->shared != second->shared ? (first->shared < second->shared ? 1 : -1) : by_face_and_group(a, b);
}

/* Counts the faces' and groups' points, and returns how many pairs of them overlap. */
static size_t list_overlaps(const sf_example *example, const int32_t *labels, uint32_t *faces, uint32_t *groups,
                            overlap *overlaps) {
    size_t count = 0, distinct = 0;
    for (size_t i = 0; i < sf_example_graph(example)->count; i++) {
        sf_truth truth = example->truths[i];
        if (truth.face < 0 || truth.on_edge) continue;
        faces[truth.face]++;
        if (labels[i] >= 0) groups[labels[i]]++, overlaps[count++] = (overlap){truth.face, labels[i], 1};
    }
    qsort(overlaps, count, sizeof *overlaps, by_face_and_group);
    for (size_t k = 0; k < count; k++)
        if (distinct && by_face_and_group(&overlaps[k], &overlaps[distinct - 1]) == 0)
            overlaps[distinct - 1].shared++;
        else
            overlaps[distinct++] = overlaps[k];
    for (overlap *o = overlaps; o < overlaps + distinct; o++)
        o->shared /= faces[o->face] + groups[o->group] - o->shared;
    return distinct;
}

sf_status sf_example_score(const sf_example *example, const int32_t *labels, size_t group_count, double *iou) {
    sf_arena arena = {0};
    uint32_t *faces = sf_arena_zeroed(&arena, example->face_count, sizeof *faces);
    uint32_t *groups = sf_arena_zeroed(&arena, group_count, sizeof *groups);
    overlap *overlaps = sf_arena_alloc(&arena, sf_example_graph(example)->count, sizeof *overlaps);
    sf_status status = arena.failed ? SF_NO_MEMORY : SF_OK;
    if (status == SF_OK) {
        size_t count = list_overlaps(example, labels, faces, groups, overlaps);
        double sum = 0, scored = 0;
        for (size_t f = 0; f < example->face_count; f++) scored += faces[f] >= SCORED_POINTS;
        qsort(overlaps, count, sizeof *overlaps, best_first);
        for (const overlap *o = overlaps; o < overlaps + count; o++) {
            if (faces[o->face] == 0 || groups[o->group] == 0) continue; /* taken */
            if (faces[o->face] >= SCORED_POINTS) sum += o->shared;
            faces[o->face] = groups[o->group] = 0;
        }
        *iou = scored > 0 ? sum / scored : NAN;
    }
    sf_arena_release(&arena);
    return status;
}
