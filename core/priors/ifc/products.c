/* Lists an IFC file's products, with the items of their bodies, their openings, their insulation and their ports. */
#include <string.h>

#include "core/priors/ifc/ifc.h"

/* Attributes of every product. */
enum { NAME = 2, PLACEMENT = 5, SHAPE };
/* The two ends of a relationship follow its id, history, name and description. */
enum { RELATING = 4, RELATED };

typedef struct {
    sf_design *design;
    sf_reader reader;
    sf_affine world;
    /* All by record. */
    sf_work_ranking openings, coverings; /* of an element */
    sf_work_ranking hosts, ports;        /* the element of a covering, and of a port */
    sf_work_ranking wholes, parents;     /* it has parts; what it is a part of */
    sf_work_ranking entries;
} project;

/* Where the items of a representation go. */
typedef struct {
    uint32_t entry;
    bool cuts;
} target;

static void relate(project *it, sf_work_ranking *ranking, sf_value key, sf_value value) {
    uint32_t from = sf_target(&it->reader, key), to = sf_target(&it->reader, value);
    if (from != SF_NONE && to != SF_NONE) SF_APPEND(it->reader.work, ranking, (sf_ranked){from, to});
}

/* A covering of pipework is its insulation; that of a wall or a floor is an element of its own. */
static void note_relationship(project *it, sf_entity relationship) {
    sf_value relating = sf_attribute(relationship, RELATING), related = sf_next(relating);
    if (relationship.type == P21_RELVOIDSELEMENT) relate(it, &it->openings, relating, related);
    if (relationship.type == P21_RELCONNECTSPORTTOELEMENT) relate(it, &it->ports, relating, related);
    if (relationship.type == P21_RELAGGREGATES) relate(it, &it->wholes, relating, relating);
    if (relationship.type == P21_RELAGGREGATES) SF_EACH(part, related) relate(it, &it->parents, part, relating);
    if (relationship.type == P21_RELNESTS) SF_EACH(port, related) relate(it, &it->ports, port, relating);
    if (relationship.type != P21_RELCOVERSBLDGELEMENTS) return;
    sf_entity host = sf_follow(&it->reader, relating);
    if (!host.text || sf_ifc_product_class(host).role != SF_IFC_PIPEWORK) return;
    SF_EACH(covering, related) {
        relate(it, &it->coverings, relating, covering);
        relate(it, &it->hosts, covering, relating);
    }
}

static void index_relationships(project *it) {
    const sf_exchange *file = it->reader.file;
    for (uint32_t i = 0; i < file->count; i++)
        if (file->records[i].type >= P21_RELAGGREGATES && file->records[i].type <= P21_RELCONNECTSPORTTOELEMENT)
            note_relationship(it, sf_entity_at(&it->reader, i));
    sf_work_ranking *all[] = {&it->openings, &it->coverings, &it->hosts, &it->ports, &it->wholes, &it->parents};
    for (size_t i = 0; i < sizeof all / sizeof(sf_work_ranking *); i++) sf_rank(it->reader.work, all[i]);
}

/* False if the chain of placements is of a kind that is not read, or has no end. */
static bool place_of(const project *it, sf_entity product, sf_affine *place) {
    const sf_reader *reader = &it->reader;
    sf_value reference = sf_attribute(product, PLACEMENT);
    *place = SF_NO_MOTION;
    for (int depth = 0; sf_is_set(reference); depth++) {
        sf_entity placement = sf_follow(reader, reference);
        if (depth == SF_MAX_NESTING)
            sf_problem(reader->work, "its placements form a cycle, or nest more than 100 deep");
        if (placement.type != P21_LOCALPLACEMENT) sf_unsupported(reader, placement, "placement");
        if (depth == SF_MAX_NESTING || placement.type != P21_LOCALPLACEMENT) return false;
        sf_affine relative = sf_read_placement(reader, sf_attribute(placement, 1));
        *place = sf_compose(&relative, place);
        reference = placement.first;
    }
    *place = sf_compose(&it->world, place);
    return true;
}

static void add_items(project *it, sf_entity representation, const sf_affine *place, target to) {
    const sf_reader *reader = &it->reader;
    if (!sf_enter(reader->work)) return;
    SF_EACH(reference, sf_attribute(representation, 3)) {
        uint32_t item = sf_target(reader, reference);
        if (item != SF_NONE && reader->file->records[item].type != P21_MAPPEDITEM) {
            sf_design_add_instance(it->design, (sf_instance){item, to.entry, to.cuts, *place});
            continue;
        }
        sf_entity mapped = sf_follow(reader, reference), map = sf_follow(reader, mapped.first);
        sf_affine origin = sf_read_placement(reader, map.first),
                  motion = sf_read_placement(reader, sf_attribute(mapped, 1));
        motion = sf_compose(&motion, &origin);
        motion = sf_compose(place, &motion);
        add_items(it, sf_follow(reader, sf_attribute(map, 1)), &motion, to);
    }
    sf_leave(reader->work);
}

/* How well a representation serves as a body; 0 for axes, footprints, boxes, clearances and the like. */
static int merit_of(sf_entity representation) {
    static const char *const SOLIDS[] = {
        "Brep", "AdvancedBrep", "SweptSolid",   "AdvancedSweptSolid", "Clipping",
        "CSG",  "SurfaceModel", "Tessellation", "SolidModel",         "MappedRepresentation"};
    sf_value identifier = sf_attribute(representation, 1);
    if (representation.type != P21_SHAPEREPRESENTATION) return 0;
    if (sf_value_is(identifier, "Body")) return 3;
    if (sf_value_is(identifier, "Body-FallBack") || sf_value_is(identifier, "Facetation") ||
        sf_value_is(identifier, "Mesh"))
        return 2;
    static const char *const OTHERS[] = {"Axis",     "FootPrint", "Box", "Annotation", "Clearance",
                                         "Lighting", "Profile",   "CoG", "Reference"};
    for (size_t i = 0; i < sizeof OTHERS / sizeof *OTHERS; i++)
        if (sf_value_is(identifier, OTHERS[i])) return 0;
    for (size_t i = 0; i < sizeof SOLIDS / sizeof *SOLIDS; i++)
        if (sf_value_is(sf_next(identifier), SOLIDS[i])) return 1;
    return 0;
}

/* Returns whether the product has a body. */
static bool add_body(project *it, sf_entity product, target to) {
    const sf_reader *reader = &it->reader;
    sf_value representations = sf_attribute(sf_follow(reader, sf_attribute(product, SHAPE)), 2);
    sf_affine place;
    int best = 0;
    SF_EACH(reference, representations) {
        int merit = merit_of(sf_follow(reader, reference));
        if (merit > best) best = merit;
    }
    if (best == 0 || !place_of(it, product, &place)) return best > 0;
    SF_EACH(reference, representations) {
        sf_entity representation = sf_follow(reader, reference);
        if (merit_of(representation) == best) add_items(it, representation, &place, to);
    }
    return true;
}

static void add_related(project *it, const sf_work_ranking *related, uint32_t product, target to) {
    for (size_t at = sf_rank_find(related, product); at < related->count && related->items[at].key == product; at++)
        add_body(it, sf_entity_at(&it->reader, related->items[at].index), to);
}

/* Why a product has no surface of its own to look for, or NULL. */
static const char *why_abstract(const project *it, sf_entity product, sf_ifc_role role) {
    if (role == SF_IFC_VOID) return "it is a space, an opening or an aid to drawing, and has no surface";
    if (role == SF_IFC_EMBEDDED) return "it lies inside concrete";
    if (sf_rank_lookup(&it->hosts, product.index) != SF_NONE) return "it is insulation, and counts as part of its pipe";
    return NULL;
}

static sf_entry entry_for(const project *it, sf_entity product, const sf_ifc_kind *class) {
    const sf_reader *reader = &it->reader;
    sf_value type = sf_attribute(product, 8);
    sf_entry entry = {.element = {sf_string(reader, product.first), sf_string(reader, sf_attribute(product, NAME)),
                                  sf_text(reader->work, class->name, strlen(class->name)), false},
                      .problem = why_abstract(it, product, class->role)};
    entry.abstract = entry.problem != NULL;
    entry.insulation =
        class->role == SF_IFC_COVERING && !sf_value_is(type, "CEILING") && !sf_value_is(type, "FLOORING");
    entry.kind = class->role == SF_IFC_PIPEWORK ? SF_PIPEWORK : class->role == SF_IFC_PROXY ? SF_UNCLASSED : SF_RIGID;
    return entry;
}

static sf_status add_product(project *it, sf_entity product) {
    sf_design *design = it->design;
    sf_ifc_kind class = sf_ifc_product_class(product);
    uint32_t shape = sf_target(&it->reader, sf_attribute(product, SHAPE));
    bool shaped = shape != SF_NONE && it->reader.file->records[shape].type == P21_PRODUCTDEFINITIONSHAPE;
    if (class.role == SF_IFC_PORT || (!shaped && (class.role == SF_IFC_UNKNOWN || class.role == SF_IFC_CONTAINER)))
        return SF_OK;
    uint32_t index = sf_design_add_entry(design, entry_for(it, product, &class));
    size_t first = design->instances.count;
    if (index == SF_NONE) return sf_design_settle(design);
    SF_APPEND(&design->work, &it->entries, (sf_ranked){product.index, index});
    sf_entry *entry = &design->entries.items[index];
    if (!entry->abstract && !add_body(it, product, (target){index, false})) {
        entry->abstract = class.role == SF_IFC_CONTAINER || sf_rank_lookup(&it->wholes, product.index) != SF_NONE;
        sf_problem(&design->work,
                   entry->abstract ? "it has no body of its own: its parts are elements" : "it has no body");
    }
    if (design->instances.count > first) {
        add_related(it, &it->openings, product.index, (target){index, true});
        /* The opening of a wall that is made of layers goes through each. */
        add_related(it, &it->openings, sf_rank_lookup(&it->parents, product.index), (target){index, true});
        add_related(it, &it->coverings, product.index, (target){index, false});
    }
    return sf_design_end_entry(design, index, first);
}

/* A product's type is not in the list of types, and its first attribute is a GlobalId. Properties start with a string
 * too, and have fewer attributes. */
static sf_status add_products(project *it) {
    const sf_exchange *file = it->reader.file;
    sf_status status = SF_OK;
    for (uint32_t i = 0; i < file->count && status == SF_OK; i++) {
        if (file->records[i].type != P21_OTHER) continue;
        sf_entity entity = sf_entity_at(&it->reader, i);
        sf_value shape = entity.first && *entity.first == '\'' ? sf_attribute(entity, SHAPE) : NULL;
        if (shape && !sf_is_complex(entity)) status = add_product(it, entity);
    }
    return status;
}

static uint32_t owner_of(const project *it, sf_value port) {
    return sf_rank_lookup(&it->entries, sf_rank_lookup(&it->ports, sf_target(&it->reader, port)));
}

static void add_links(project *it) {
    const sf_exchange *file = it->reader.file;
    for (uint32_t i = 0; i < file->count; i++) {
        if (file->records[i].type != P21_RELCONNECTSPORTS) continue;
        sf_entity joint = sf_entity_at(&it->reader, i);
        sf_link link = {owner_of(it, sf_attribute(joint, RELATING)), owner_of(it, sf_attribute(joint, RELATED))};
        if (link.a != SF_NONE && link.b != SF_NONE) SF_APPEND(it->reader.work, &it->design->links, link);
    }
}

static void build(const sf_design *design, uint64_t key, sf_work *work, sf_body *body) {
    sf_reader reader = {design->reader, work, false, design->radians};
    sf_ifc_solid(&reader, sf_entity_at(&reader, (uint32_t)key), body);
}

static sf_status read_ifc(sf_design *design) {
    project it = {.design = design, .reader = {.work = &design->work}};
    sf_status status = sf_exchange_open(design, &it.reader.file);
    if (status != SF_OK) return status;
    it.world = sf_ifc_world(design, &it.reader);
    design->radians = it.reader.radians;
    design->build = build;
    index_relationships(&it);
    status = sf_design_settle(design);
    if (status == SF_OK) status = add_products(&it);
    if (status == SF_OK) add_links(&it);
    return status;
}

static bool recognises(const char *bytes, size_t size) {
    (void)size;
    return sf_is_exchange(bytes) && sf_is_ifc(bytes);
}

const sf_design_format sf_ifc_design = {"ifc", recognises, read_ifc};
