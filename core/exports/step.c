/* STEP AP214: an assembly of one product for each part. Bodies lie near zero, where a CAD kernel's tolerances hold, and
 * the assembly places them. */
#include <stdlib.h>

#include "core/base/vec.h"
#include "core/exports/export.h"
#include "core/exports/step_bodies.h"

static const sf_p21_dialect AP214 = {
    .schema = "AUTOMOTIVE_DESIGN { 1 0 10303 214 1 1 1 1 }",
    .description = "Shapes measured in a scan",
    .point = "CARTESIAN_POINT('',%v)",
    .direction = "DIRECTION('',%v)",
    .placement = "AXIS2_PLACEMENT_3D('',%r,%r,%r)",
    .longest_text = 2000, /* even at 16 bytes each, within the 32,769 that a string may take */
};

typedef struct {
    sf_ref definition, representation;
} product;

typedef struct {
    sf_p21_writer file;
    sf_ref product_context, definition_context, space, zero, transformation;
    product assembly;
    sf_buffer items;
} step;

static sf_ref add_space(sf_p21_writer *file) {
    sf_ref length = sf_p21_add(file, "(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.))");
    sf_ref angle = sf_p21_add(file, "(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.))");
    sf_ref solid_angle = sf_p21_add(file, "(NAMED_UNIT(*)SI_UNIT($,.STERADIAN.)SOLID_ANGLE_UNIT())");
    sf_ref accuracy = sf_p21_add(
        file, "UNCERTAINTY_MEASURE_WITH_UNIT(LENGTH_MEASURE(1.E-4),%r,'distance_accuracy_value','')", length);
    return sf_p21_add(file,
                      "(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNCERTAINTY_ASSIGNED_CONTEXT((%r))"
                      "GLOBAL_UNIT_ASSIGNED_CONTEXT((%r,%r,%r))REPRESENTATION_CONTEXT('',''))",
                      accuracy, length, angle, solid_angle);
}

/* Takes the pending items, which are placements. */
static product add_product(step *self, const char *id, const char *name, const char *description) {
    sf_p21_writer *file = &self->file;
    sf_ref item = sf_p21_add(file, "PRODUCT(%t,%t,%t,(%r))", id, name, description, self->product_context);
    sf_p21_add(file, "PRODUCT_RELATED_PRODUCT_CATEGORY('part',$,(%r))", item);
    sf_ref version = sf_p21_add(file, "PRODUCT_DEFINITION_FORMATION('','',%r)", item);
    product made = {.definition =
                        sf_p21_add(file, "PRODUCT_DEFINITION('design','',%r,%r)", version, self->definition_context)};
    sf_ref shape = sf_p21_add(file, "PRODUCT_DEFINITION_SHAPE('','',%r)", made.definition);
    made.representation = sf_p21_add(file, "SHAPE_REPRESENTATION('',%l,%r)", &self->items, self->space);
    sf_p21_add(file, "SHAPE_DEFINITION_REPRESENTATION(%r,%r)", shape, made.representation);
    return made;
}

static sf_status begin(sf_task *task, sf_export *export) {
    (void)task;
    step *self = export->state;
    sf_p21_writer *file = &self->file;
    *file = (sf_p21_writer){&AP214, &export->out, 0};
    sf_p21_begin(file, export->source.name, export->source.time);
    sf_ref application =
        sf_p21_add(file, "APPLICATION_CONTEXT('core data for automotive mechanical design processes')");
    sf_p21_add(file, "APPLICATION_PROTOCOL_DEFINITION('international standard','automotive_design',2000,%r)",
               application);
    self->product_context = sf_p21_add(file, "PRODUCT_CONTEXT('',%r,'mechanical')", application);
    self->definition_context =
        sf_p21_add(file, "PRODUCT_DEFINITION_CONTEXT('part definition',%r,'design')", application);
    self->space = add_space(file);
    self->zero = sf_p21_placement(file, (sf_vec3){0}, &SF_NO_MOTION.rotation);
    sf_ref origin = sf_p21_placement(file, export->layout.origin, &SF_NO_MOTION.rotation);
    self->transformation = sf_p21_add(file, "ITEM_DEFINED_TRANSFORMATION('','',%r,%r)", self->zero, origin);
    sf_p21_item(file, &self->items, "%r,%r", self->zero, origin);
    self->assembly = add_product(self, export->source.id, export->source.name, "");
    export->piece_count = export->layout.part_count;
    return SF_OK;
}

static void add_bodies(step *self, const sf_layout *layout, const sf_part *part, sf_step_kind kind, sf_ref owner) {
    static const char *const NAMES[SF_STEP_KINDS] = {
        [SF_STEP_SOLID] = "ADVANCED_BREP", [SF_STEP_SHEET] = "MANIFOLD_SURFACE", [SF_STEP_FACETS] = "FACETED_BREP"};
    sf_p21_writer *file = &self->file;
    for (size_t i = 0; i < part->shapes.count; i++) {
        const sf_shape *shape = &layout->shapes[part->shapes.items[i]];
        if (sf_step_kind_of(shape) == kind) sf_p21_item(file, &self->items, "%r", sf_step_body(file, shape));
    }
    if (self->items.size == 0) return;
    sf_ref bodies = sf_p21_add(file, "%s_SHAPE_REPRESENTATION('',%l,%r)", NAMES[kind], &self->items, self->space);
    sf_p21_add(file, "SHAPE_REPRESENTATION_RELATIONSHIP('','',%r,%r)", owner, bodies);
}

static sf_status add_part(sf_export *export, size_t index) {
    step *self = export->state;
    sf_p21_writer *file = &self->file;
    const sf_part *part = &export->layout.parts[index];
    sf_p21_item(file, &self->items, "%r", self->zero);
    product made = add_product(self, part->id, part->name, part->status ? part->status : "");
    for (sf_step_kind kind = 0; kind < SF_STEP_KINDS; kind++)
        add_bodies(self, &export->layout, part, kind, made.representation);
    sf_ref usage = sf_p21_add(file, "NEXT_ASSEMBLY_USAGE_OCCURRENCE(%t,%t,'',%r,%r,$)", part->id, part->name,
                              self->assembly.definition, made.definition);
    sf_ref placed = sf_p21_add(file, "PRODUCT_DEFINITION_SHAPE('','',%r)", usage);
    sf_ref relation =
        sf_p21_add(file,
                   "(REPRESENTATION_RELATIONSHIP('','',%r,%r)"
                   "REPRESENTATION_RELATIONSHIP_WITH_TRANSFORMATION(%r)SHAPE_REPRESENTATION_RELATIONSHIP())",
                   made.representation, self->assembly.representation, self->transformation);
    sf_p21_add(file, "CONTEXT_DEPENDENT_SHAPE_REPRESENTATION(%r,%r)", relation, placed);
    return SF_OK;
}

static void end(sf_export *export) {
    sf_p21_end(&((step *)export->state)->file);
}

static void release(sf_export *export) {
    free(((step *)export->state)->items.bytes);
}

const sf_export_ops sf_step_export = {
    .format = {"step", "model/step"},
    .unit = SF_UNIT_MM,
    .state_size = sizeof(step),
    .begin = begin,
    .piece = add_part,
    .end = end,
    .release = release,
};
