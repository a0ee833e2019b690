/* The table of design formats, and the course of an import: list, build, name, connect. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/parallel.h"
#include "core/priors/design.h"
#include "core/priors/mapping.h"

extern const sf_design_format sf_glb_design, sf_ifc_design, sf_obj_design, sf_pcf_design, sf_step_design, sf_stl_design;

/* The first that recognises a file reads it. */
static const sf_design_format *const FORMATS[] = {&sf_glb_design, &sf_ifc_design, &sf_step_design,
                                                  &sf_stl_design, &sf_pcf_design, &sf_obj_design};

/* Each limit is a base and a share for each byte, so that a small file cannot cost much, and a large one no more than
 * its size. The bases leave room for small files that place many copies. */
typedef struct {
    double base, per_byte, most;
} limit;

static const limit JOB_STEPS = {5e8, 1000, INFINITY}, ALL_STEPS = {4e9, 1000, INFINITY}, JOB_BYTES = {4e8, 100, 8e9},
                   SHAPES = {250e3, 0.5, 4e6};

static size_t limit_for(const sf_design *design, limit it) {
    return (size_t)fmin(it.base + it.per_byte * (double)design->size, it.most);
}

static void set_limits(sf_design *design) {
    design->allowance.task = design->task;
    design->allowance.job_steps = limit_for(design, JOB_STEPS);
    design->allowance.all_steps = limit_for(design, ALL_STEPS);
    design->allowance.job_bytes = limit_for(design, JOB_BYTES);
    design->work.allowance = &design->allowance;
    design->most_shapes = limit_for(design, SHAPES);
}

static sf_status read_design(sf_design *design, const char **format) {
    char tried[SF_MESSAGE_SIZE] = "";
    for (size_t i = 0; i < sizeof FORMATS / sizeof(sf_design_format *); i++) {
        snprintf(tried + strlen(tried), sizeof tried - strlen(tried), ", %s", FORMATS[i]->name);
        if (!FORMATS[i]->recognises(design->bytes, design->size)) continue;
        *format = FORMATS[i]->name;
        sf_status status = FORMATS[i]->read(design);
        return status == SF_OK ? sf_design_settle(design) : status;
    }
    if (strncmp(design->bytes, "PK\3\4", 4) == 0)
        return sf_fail(design->task, SF_BAD_INPUT, "the file is a zip archive: send the design that is in it");
    return sf_fail(design->task, SF_BAD_INPUT, "the file is no design in any of these formats: json%s", tried);
}

static int by_id(const void *left, const void *right) {
    const sf_entry *a = *(const sf_entry *const *)left, *b = *(const sf_entry *const *)right;
    int order = strcmp(a->element.id, b->element.id);
    return order ? order : (a > b) - (a < b);
}

static const char *numbered(sf_work *work, const char *stem, char mark, size_t number) {
    size_t size = strlen(stem) + 24;
    char *id = sf_take(work, size, 1);
    if (id) snprintf(id, size, "%s%c%zu", stem, mark, number);
    return id ? id : stem;
}

/* Copies of a part share its id, so the second is "id#2". A file may hold that id too, hence the rounds. */
static void make_ids_unique(sf_design *design) {
    size_t count = design->entries.count;
    sf_entry **order = sf_take(&design->work, count, sizeof(sf_entry *));
    for (size_t i = 0; order && i < count; i++) {
        order[i] = &design->entries.items[i];
        if (!order[i]->element.id) order[i]->element.id = numbered(&design->work, "element", '-', i + 1);
    }
    for (bool renamed = order != NULL; renamed && sf_spend(&design->work, 200 * count);) {
        renamed = false;
        qsort(order, count, sizeof(sf_entry *), by_id);
        for (size_t i = 1, first = 0; i < count; i++) {
            if (strcmp(order[i]->element.id, order[first]->element.id) != 0) first = i;
            if (first == i) continue;
            order[i]->element.id = numbered(&design->work, order[first]->element.id, '#', i - first + 1);
            renamed = true;
        }
    }
}

static const char *why_empty(const sf_entry *entry) {
    return entry->problem ? entry->problem : "it has no surfaces";
}

static sf_status add_entry(const sf_entry *entry, sf_model *model) {
    sf_element element = entry->element;
    element.pipework = entry->kind != SF_RIGID && (entry->body.count > 0 || entry->kind == SF_PIPEWORK);
    for (size_t i = 0; i < entry->body.count; i++) element.pipework &= sf_is_tube(&entry->body.items[i].shape);
    if (entry->body.count == 0)
        return sf_model_add_skipped(model, (sf_skipped){element, why_empty(entry), !entry->abstract});
    if (entry->problem) sf_warn(&model->warnings, "some elements were read only in part: %s", entry->problem);
    sf_status status = sf_model_add_element(model, element);
    for (size_t i = 0; i < entry->body.count && status == SF_OK; i++) {
        sf_shape shape = entry->body.items[i].shape;
        shape.element = model->element_count - 1;
        if (shape.type == SF_CYLINDER) shape.cylinder.coverage_deg = entry->body.items[i].around / SF_PI * 180;
        status = sf_model_add_shape(model, &shape);
    }
    return status;
}

static sf_status refuse_empty(const sf_design *design) {
    const sf_entry *example = NULL;
    for (size_t i = design->entries.count; i-- > 0;)
        if (!example || !design->entries.items[i].abstract) example = &design->entries.items[i];
    if (!example)
        return sf_fail(design->task, SF_BAD_INPUT, "the file holds no surfaces: export it with solid geometry");
    return sf_fail(
        design->task, SF_BAD_INPUT,
        "none of the file's %zu elements has a surface that can be used; of '%.80s': %s. Export it with solid geometry",
        design->entries.count, example->element.id, why_empty(example));
}

static sf_status fill(sf_design *design, sf_model *model) {
    sf_design_wrap(design);
    make_ids_unique(design);
    size_t *first_shapes = sf_take(&design->work, design->entries.count + 1, sizeof *first_shapes);
    sf_status status = sf_design_settle(design);
    for (size_t i = 0; first_shapes && i < design->entries.count && status == SF_OK; i++) {
        status = add_entry(&design->entries.items[i], model);
        first_shapes[i + 1] = model->shape_count;
    }
    if (status != SF_OK) return status;
    return model->shape_count > 0 ? sf_design_connect(design, first_shapes, model) : refuse_empty(design);
}

static sf_status make_model(sf_design *design, sf_mapped_source *source, sf_unit units, sf_model **model) {
    int threads = sf_parallel_threads(design->task);
    sf_arena *arenas = calloc((size_t)threads, sizeof *arenas);
    if (!arenas) return SF_NO_MEMORY;
    sf_status status = sf_design_assemble(design, arenas);
    sf_source_unmap(source); /* before the model grows */
    if (status == SF_OK) *model = sf_model_new(units != SF_UNIT_UNKNOWN ? units : design->units);
    if (status == SF_OK) status = *model ? fill(design, *model) : SF_NO_MEMORY;
    for (int i = 0; i < threads; i++) sf_arena_release(&arenas[i]);
    free(arenas);
    return status;
}

sf_status sf_prior_import(sf_task *task, int source, sf_unit units, sf_model **model, const char **format) {
    sf_mapped_source file = {0};
    sf_status status = sf_source_map(task, source, &file);
    sf_design design = {.bytes = file.bytes, .size = file.size, .task = task};
    set_limits(&design);
    *model = NULL;
    if (status == SF_OK) status = read_design(&design, format);
    if (status == SF_OK) status = make_model(&design, &file, units, model);
    if (status == SF_TOO_LARGE && design.allowance.spent > design.allowance.all_steps)
        sf_fail(task, status, "following the file's references takes more work than the limit for its size");
    if (design.release) design.release(design.reader);
    sf_arena_release(&design.work.memory);
    sf_source_unmap(&file);
    if (status != SF_OK) sf_model_free(*model), *model = NULL;
    return status;
}
