/* STEP: AP203, AP214 and AP242. A product's shape is a representation, with the others that are plainly related to it.
 * An assembly places the representations of its parts, by a relationship with a transformation or by a mapped item.
 * Each placed copy of a product that has geometry is an element. */
#include "core/priors/part21/geometry.h"

typedef struct {
    sf_design *design;
    sf_reader reader;
    double unit; /* the design's, in metres */
    /* All by the record of a representation. */
    sf_work_ranking products;   /* its product */
    sf_work_ranking relatives;  /* others of the same product */
    sf_work_ranking placements; /* the relationships that place others in it */
    sf_work_ranking placed;     /* it is placed in another */
} structure;

/* One copy of a product. */
typedef struct {
    uint32_t product, entry;
    bool has_parts;
} occurrence;

/* The size of a context's unit of a kind, or `otherwise`. */
static double unit_of(const sf_reader *reader, uint32_t context, sf_entity_type kind, double otherwise) {
    sf_entity it = sf_entity_at(reader, context), units = sf_part(reader, it, P21_GLOBALUNITASSIGNEDCONTEXT);
    SF_EACH(unit, sf_attribute(units, sf_is_complex(it) ? 0 : 2)) {
        double size = sf_part(reader, sf_follow(reader, unit), kind).type == kind ? sf_read_unit(reader, unit) : 0;
        if (size > 0) return size;
    }
    return otherwise;
}

/* What a representation's items are measured in. */
typedef struct {
    uint32_t context;
    double scale; /* from its own unit to the design's, which is the first that is met */
} space;

/* It costs as much as the list of items is long. */
static space space_of(structure *tree, uint32_t representation) {
    uint32_t context = sf_target(&tree->reader, sf_attribute(sf_entity_at(&tree->reader, representation), 2));
    double metres = unit_of(&tree->reader, context, P21_LENGTHUNIT, 0);
    if (metres > 0 && tree->unit == 0) tree->unit = sf_design_adopt_units(tree->design, metres);
    return (space){context, metres > 0 ? metres / tree->unit : 1};
}

static uint32_t product_of(const sf_reader *reader, sf_value shape) {
    sf_entity definition = sf_follow(reader, sf_attribute(sf_follow(reader, shape), 2));
    if (definition.type != P21_PRODUCTDEFINITION && definition.type != P21_PRODUCTDEFINITIONWITHASSOCIATEDDOCUMENTS)
        return SF_NONE;
    return sf_target(reader, sf_attribute(sf_follow(reader, sf_attribute(definition, 2)), 2));
}

static void relate(structure *tree, sf_work_ranking *ranking, uint32_t key, uint32_t value) {
    if (key != SF_NONE && value != SF_NONE) SF_APPEND(tree->reader.work, ranking, (sf_ranked){key, value});
}

static void relate_both_ways(structure *tree, uint32_t first, uint32_t second) {
    relate(tree, &tree->relatives, first, second);
    relate(tree, &tree->relatives, second, first);
}

static bool is_relationship(sf_entity_type type) {
    return type == P21_REPRESENTATIONRELATIONSHIP || type == P21_SHAPEREPRESENTATIONRELATIONSHIP ||
           type == P21_REPRESENTATIONRELATIONSHIPWITHTRANSFORMATION;
}

static sf_value transformation_of(const sf_reader *reader, sf_entity relationship) {
    sf_entity part = sf_part(reader, relationship, P21_REPRESENTATIONRELATIONSHIPWITHTRANSFORMATION);
    return sf_attribute(part, sf_is_complex(relationship) ? 0 : 4);
}

/* The part should come first and its assembly second, but exporters differ, so the assembly's product decides. */
static void note_relationship(structure *tree, sf_entity relationship, const sf_work_ranking *usages) {
    const sf_reader *reader = &tree->reader;
    uint32_t first = sf_target(reader, sf_attribute(relationship, 2)),
             second = sf_target(reader, sf_attribute(relationship, 3));
    uint32_t assembly = sf_rank_lookup(usages, relationship.index);
    if (assembly == SF_NONE && !transformation_of(reader, relationship)) {
        if (relationship.type == P21_REPRESENTATIONRELATIONSHIP && !sf_is_complex(relationship)) return;
        relate_both_ways(tree, first, second);
        return;
    }
    bool swapped = assembly != SF_NONE && sf_rank_lookup(&tree->products, first) == assembly;
    relate(tree, &tree->placements, swapped ? first : second, relationship.index);
    relate(tree, &tree->placed, swapped ? second : first, 0);
}

static void note_record(structure *tree, sf_entity it, sf_work_ranking *usages, sf_work_ranking *shapes) {
    const sf_reader *reader = &tree->reader;
    if (it.type == P21_SHAPEDEFINITIONREPRESENTATION) {
        uint32_t representation = sf_target(reader, sf_attribute(it, 1)), product = product_of(reader, it.first);
        relate(tree, &tree->products, representation, product);
        if (product != SF_NONE) relate(tree, shapes, sf_target(reader, it.first), representation);
    } else if (it.type == P21_MAPPEDITEM) {
        relate(tree, &tree->placed, sf_target(reader, sf_attribute(sf_follow(reader, sf_attribute(it, 1)), 1)), 0);
    } else {
        sf_entity usage = sf_follow(reader, sf_attribute(sf_follow(reader, sf_attribute(it, 1)), 2));
        sf_entity formation = sf_follow(reader, sf_attribute(sf_follow(reader, sf_attribute(usage, 3)), 2));
        relate(tree, usages, sf_target(reader, it.first), sf_target(reader, sf_attribute(formation, 2)));
    }
}

/* One shape may have several representations, of which an assembly places only one. */
static void relate_alternatives(structure *tree, sf_work_ranking *shapes) {
    sf_rank(tree->reader.work, shapes);
    for (size_t i = 1; i < shapes->count; i++)
        if (shapes->items[i].key == shapes->items[i - 1].key)
            relate_both_ways(tree, shapes->items[i].index, shapes->items[i - 1].index);
}

static void index_structure(structure *tree) {
    const sf_exchange *file = tree->reader.file;
    sf_work *work = tree->reader.work;
    sf_work_ranking usages = {0}; /* the assembly's product, by relationship */
    sf_work_ranking shapes = {0}; /* representations, by the shape that they stand for */
    for (uint32_t i = 0; i < file->count; i++) {
        sf_entity_type type = file->records[i].type;
        if (type == P21_SHAPEDEFINITIONREPRESENTATION || type == P21_MAPPEDITEM ||
            type == P21_CONTEXTDEPENDENTSHAPEREPRESENTATION)
            note_record(tree, sf_entity_at(&tree->reader, i), &usages, &shapes);
    }
    relate_alternatives(tree, &shapes);
    sf_rank(work, &tree->products);
    sf_rank(work, &usages);
    for (uint32_t i = 0; i < file->count; i++)
        if (is_relationship(file->records[i].type)) note_relationship(tree, sf_entity_at(&tree->reader, i), &usages);
    sf_rank(work, &tree->relatives);
    sf_rank(work, &tree->placements);
    sf_rank(work, &tree->placed);
}

/* A representation and its relatives, short of those that are another product's. */
static sf_work_indices family_of(structure *tree, uint32_t first, uint32_t product) {
    sf_work *work = tree->reader.work;
    sf_work_indices family = {0};
    SF_APPEND(work, &family, first);
    for (size_t i = 0; i < family.count; i++)
        for (size_t at = sf_rank_find(&tree->relatives, family.items[i]);
             at < tree->relatives.count && tree->relatives.items[at].key == family.items[i] &&
             sf_spend(work, 50 + family.count);
             at++) {
            uint32_t relative = tree->relatives.items[at].index, owner = sf_rank_lookup(&tree->products, relative);
            bool wanted = owner == SF_NONE || owner == product;
            for (size_t k = 0; k < family.count; k++) wanted &= family.items[k] != relative;
            if (wanted) SF_APPEND(work, &family, relative);
        }
    return family;
}

static uint32_t entry_of(structure *tree, occurrence *copy) {
    if (copy->entry != SF_NONE) return copy->entry;
    sf_entity product = sf_entity_at(&tree->reader, copy->product);
    const char *id = sf_string(&tree->reader, product.first),
               *name = sf_string(&tree->reader, sf_attribute(product, 1));
    return copy->entry = sf_design_add_entry(tree->design, (sf_entry){.element = {.id = id ? id : name, .name = name}});
}

static void note_problem(structure *tree, occurrence *copy, const char *problem) {
    uint32_t entry = entry_of(tree, copy);
    if (entry != SF_NONE) tree->design->entries.items[entry].problem = problem;
}

/* The chain of representations that leads to one, to tell a cycle by. */
typedef struct trail {
    uint32_t representation;
    const struct trail *above;
    space space; /* once its items are visited */
} trail;

static void visit(structure *tree, const trail *here, const sf_affine *place, occurrence *above);

/* The motion that takes `from`, in one unit, to `to`, in another. */
static sf_affine carry(const sf_affine *place, sf_affine from, double from_scale, sf_affine to, double to_scale) {
    from.translation = sf_scale(from.translation, from_scale);
    to.translation = sf_scale(to.translation, to_scale);
    sf_affine back = sf_inverse_motion(&from), motion = sf_compose(&to, &back);
    return sf_compose(place, &motion);
}

static void visit_placed(structure *tree, const trail *here, sf_entity relationship, const sf_affine *place,
                         occurrence *copy) {
    const sf_reader *reader = &tree->reader;
    bool swapped = sf_target(reader, sf_attribute(relationship, 3)) != here->representation;
    uint32_t child = sf_target(reader, sf_attribute(relationship, swapped ? 3 : 2));
    sf_entity change = sf_follow(reader, transformation_of(reader, relationship));
    sf_affine ends[2] = {SF_NO_MOTION, SF_NO_MOTION};
    for (int k = 0; k < 2 && change.type == P21_ITEMDEFINEDTRANSFORMATION; k++)
        ends[k] = sf_read_placement(reader, sf_attribute(change, 2 + k));
    if (change.type == P21_CARTESIANTRANSFORMATIONOPERATOR3D)
        ends[1] = sf_read_placement(reader, transformation_of(reader, relationship));
    sf_affine inner = carry(place, ends[swapped], space_of(tree, child).scale, ends[!swapped], here->space.scale);
    visit(tree, &(trail){.representation = child, .above = here}, &inner, copy);
}

static bool has_faces(sf_entity_type type) {
    return type == P21_MANIFOLDSOLIDBREP || (type >= P21_FACE && type <= P21_COMPLEXTRIANGULATEDSURFACESET);
}

/* AP242 may hold the triangles of an exact solid beside it, with a link to that. */
static bool repeats_exact_solid(const sf_reader *reader, uint32_t item) {
    sf_entity_type type = reader->file->records[item].type;
    return (type == P21_TESSELLATEDSOLID || type == P21_TESSELLATEDSHELL) &&
           sf_target(reader, sf_attribute(sf_entity_at(reader, item), 2)) != SF_NONE;
}

/* A key is an item's record, under that of the context that gives its unit of angles. */
static void visit_items(structure *tree, const trail *here, const sf_affine *place, occurrence *copy) {
    const sf_reader *reader = &tree->reader;
    sf_entity representation = sf_entity_at(&tree->reader, here->representation);
    uint64_t context = here->space.context;
    double scale = here->space.scale;
    sf_affine scaling = sf_scaling(scale), scaled = sf_compose(place, &scaling);
    SF_EACH(reference, sf_attribute(representation, 1)) {
        uint32_t item = sf_target(reader, reference);
        sf_entity_type type = item == SF_NONE ? P21_ABSENT : reader->file->records[item].type;
        if (has_faces(type) && !repeats_exact_solid(reader, item))
            sf_design_add_instance(tree->design,
                                   (sf_instance){context << 32 | item, entry_of(tree, copy), false, scaled});
        if (type != P21_MAPPEDITEM) continue;
        sf_entity mapped = sf_follow_geometry(reader, reference), map = sf_follow(reader, mapped.first);
        uint32_t child = sf_target(reader, sf_attribute(map, 1));
        sf_affine inner = carry(place, sf_read_placement(reader, map.first), space_of(tree, child).scale,
                                sf_read_placement(reader, sf_attribute(mapped, 1)), scale);
        visit(tree, &(trail){.representation = child, .above = here}, &inner, copy);
    }
}

static void visit_family(structure *tree, const trail *here, const sf_affine *place, occurrence *copy) {
    sf_work_indices family = family_of(tree, here->representation, copy->product);
    for (size_t i = 0; i < family.count; i++) {
        trail member = {family.items[i], here, space_of(tree, family.items[i])};
        visit_items(tree, &member, place, copy);
        for (size_t at = sf_rank_find(&tree->placements, member.representation);
             at < tree->placements.count && tree->placements.items[at].key == member.representation &&
             !tree->reader.work->stopped;
             at++)
            visit_placed(tree, &member, sf_entity_at(&tree->reader, tree->placements.items[at].index), place, copy);
    }
}

static void visit(structure *tree, const trail *here, const sf_affine *place, occurrence *above) {
    sf_work *work = tree->reader.work;
    if (here->representation == SF_NONE) {
        work->misread = false;
        return;
    }
    occurrence own = {sf_rank_lookup(&tree->products, here->representation), SF_NONE, false};
    occurrence *copy = own.product == SF_NONE && above ? above : &own;
    if (above && copy != above) above->has_parts = true;
    bool endless = work->depth + 1 == SF_MAX_NESTING;
    for (const trail *earlier = here->above; earlier; earlier = earlier->above)
        endless |= earlier->representation == here->representation;
    if (work->misread) {
        note_problem(tree, copy, "its place in the assembly cannot be read");
        work->misread = false;
    } else if (endless) {
        note_problem(tree, copy, "it contains itself, or lies more than 100 assemblies deep");
    } else if (sf_enter(work)) {
        visit_family(tree, here, place, copy);
        sf_leave(work);
    }
    if (own.product != SF_NONE && own.entry == SF_NONE && !own.has_parts)
        note_problem(tree, &own, "it has no solids or faces: only curves, or a reference to another file");
}

/* Whether none of its family is placed in anything, and it is the first of them that the product names. */
static bool is_root(structure *tree, uint32_t representation, uint32_t product) {
    sf_work_indices family = family_of(tree, representation, product);
    for (size_t i = 0; i < family.count; i++) {
        if (sf_rank_lookup(&tree->placed, family.items[i]) != SF_NONE) return false;
        if (family.items[i] < representation && sf_rank_lookup(&tree->products, family.items[i]) == product)
            return false;
    }
    return true;
}

static void build(const sf_design *design, uint64_t key, sf_work *work, sf_body *body) {
    sf_reader reader = {design->reader, work, true, 1};
    reader.radians = unit_of(&reader, (uint32_t)(key >> 32), P21_PLANEANGLEUNIT, 1);
    sf_read_faces(&reader, sf_as_geometry(&reader, sf_entity_at(&reader, (uint32_t)key)), body);
}

static sf_status read_step(sf_design *design) {
    structure tree = {.design = design, .reader = {.work = &design->work, .step = true, .radians = 1}};
    sf_status status = sf_exchange_open(design, &tree.reader.file);
    if (status != SF_OK) return status;
    design->build = build;
    index_structure(&tree);
    for (size_t i = 0; i < tree.products.count; i++) {
        sf_ranked root = tree.products.items[i];
        if ((i == 0 || root.key != tree.products.items[i - 1].key) && is_root(&tree, (uint32_t)root.key, root.index))
            visit(&tree, &(trail){.representation = (uint32_t)root.key}, &SF_NO_MOTION, NULL);
    }
    /* Some files hold geometry and no product, or none that leads to it. */
    bool unclaimed = design->instances.count == 0;
    for (uint32_t i = 0; unclaimed && i < tree.reader.file->count; i++) {
        sf_entity_type type = tree.reader.file->records[i].type;
        if (type >= P21_ADVANCEDBREPSHAPEREPRESENTATION && type <= P21_TESSELLATEDSHAPEREPRESENTATION)
            visit(&tree, &(trail){.representation = i}, &SF_NO_MOTION, NULL);
    }
    return SF_OK;
}

static bool recognises(const char *bytes, size_t size) {
    (void)size;
    return sf_is_exchange(bytes);
}

const sf_design_format sf_step_design = {"step", recognises, read_step};
