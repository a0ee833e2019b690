/* Builds each part once, then each element from its parts. */
#include <stdlib.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/priors/design.h"
#include "core/priors/geometry/cut.h"

/* Of planes' outlines, for each shape that the limit allows. */
enum { VERTICES_PER_SHAPE = 8 };

typedef struct {
    uint64_t key;
    sf_body body;
    const char *problem;
} part;

typedef struct {
    sf_design *design;
    sf_arena *arenas;
    part *parts; /* in order of key */
    size_t part_count;
    sf_work_ranking by_entry; /* the instances */
} assembly;

static int by_key(const void *left, const void *right) {
    uint64_t a = ((const part *)left)->key, b = ((const part *)right)->key;
    return (a > b) - (a < b);
}

static const part *part_of(const assembly *all, const sf_instance *instance) {
    return bsearch(&(part){.key = instance->key}, all->parts, all->part_count, sizeof(part), by_key);
}

static sf_status list_parts(assembly *all) {
    sf_design *design = all->design;
    all->parts = sf_take(&design->work, design->instances.count, sizeof(part));
    for (uint32_t i = 0; all->parts && i < design->instances.count; i++) {
        all->parts[i].key = design->instances.items[i].key;
        SF_APPEND(&design->work, &all->by_entry, (sf_ranked){design->instances.items[i].entry, i});
    }
    sf_rank(&design->work, &all->by_entry);
    if (all->parts) qsort(all->parts, design->instances.count, sizeof(part), by_key);
    for (size_t i = 0; all->parts && i < design->instances.count; i++)
        if (i == 0 || all->parts[i].key != all->parts[i - 1].key) all->parts[all->part_count++] = all->parts[i];
    return sf_design_settle(design);
}

/* Ends a job, and moves what it made into an arena. One that was given up, or misread, made nothing. */
static sf_status keep(sf_work *work, const sf_body *body, sf_arena *arena, sf_body *kept, const char **problem) {
    if (!work->stopped && !work->misread && body->count > 0) sf_body_keep(body, arena, kept);
    char *text = work->problem[0] ? sf_arena_alloc(arena, strlen(work->problem) + 1, 1) : NULL;
    if (text) *problem = memcpy(text, work->problem, strlen(work->problem) + 1);
    sf_status status = sf_work_end(work);
    return arena->failed ? SF_NO_MEMORY : status;
}

static sf_status build_part(void *context, size_t index, int thread) {
    assembly *all = context;
    part *it = &all->parts[index];
    sf_work work = {.allowance = &all->design->allowance};
    sf_body body = {0};
    all->design->build(all->design, it->key, &work, &body);
    sf_body_merge(&work, &body);
    return keep(&work, &body, &all->arenas[thread], &it->body, &it->problem);
}

static sf_status check_growth(const assembly *all) {
    sf_design *design = all->design;
    size_t shapes = 0, vertices = 0;
    for (size_t i = 0; i < design->instances.count; i++) {
        const sf_body *body = &part_of(all, &design->instances.items[i])->body;
        shapes += body->count, vertices += sf_body_vertices(body);
        if (shapes > design->most_shapes || vertices > VERTICES_PER_SHAPE * design->most_shapes)
            return sf_design_refuse_count(design);
    }
    return SF_OK;
}

static sf_status build_element(void *context, size_t index, int thread) {
    assembly *all = context;
    sf_entry *entry = &all->design->entries.items[index];
    sf_work work = {.allowance = &all->design->allowance};
    sf_body body = {0};
    size_t first = sf_rank_find(&all->by_entry, (double)index), end = sf_rank_find(&all->by_entry, (double)index + 1);
    for (int cutting = 0; cutting < 2; cutting++)
        for (size_t i = first; i < end; i++) {
            const sf_instance *instance = &all->design->instances.items[all->by_entry.items[i].index];
            if (instance->cuts != cutting) continue;
            const part *it = part_of(all, instance);
            sf_body tool = {0};
            if (it->problem) sf_problem(&work, "%s", it->problem);
            sf_body_place(&work, cutting ? &tool : &body, &it->body, &instance->place);
            if (tool.count > 0) sf_body_subtract(&work, &body, &tool);
        }
    if (end - first > 1) sf_body_merge(&work, &body);
    sf_body_hollow(&work, &body);
    sf_body_uncap(&work, &body, entry->kind);
    if (entry->kind == SF_UNCLASSED) sf_body_make_cuboid(&body);
    return keep(&work, &body, &all->arenas[thread], &entry->body, &entry->problem);
}

sf_status sf_design_assemble(sf_design *design, sf_arena *arenas) {
    assembly all = {.design = design, .arenas = arenas};
    sf_status status = list_parts(&all);
    if (status == SF_OK) status = sf_parallel_for(design->task, all.part_count, build_part, &all);
    if (status == SF_OK) status = check_growth(&all);
    if (status == SF_OK) status = sf_parallel_for(design->task, design->entries.count, build_element, &all);
    return status;
}
