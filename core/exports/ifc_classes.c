#include "core/exports/ifc_classes.h"

#include <strings.h>

#include "core/shapes/tube.h"

/* The prior's classes that are kept. Each has IfcElement's attributes and an optional PredefinedType, and no more. */
static const sf_ifc_class KEPT[] = {
    {"IFCDUCTSEGMENT", "$", true},
    {"IFCDUCTFITTING", "$", true},
    {"IFCCABLECARRIERSEGMENT", "$", true},
    {"IFCCABLECARRIERFITTING", "$", true},
    {"IFCVALVE", "$", true},
    {"IFCDAMPER", "$", true},
    {"IFCFLOWMETER", "$", true},
    {"IFCFILTER", "$", true},
    {"IFCPUMP", "$", true},
    {"IFCFAN", "$", true},
    {"IFCCOMPRESSOR", "$", true},
    {"IFCTANK", "$", true},
    {"IFCBOILER", "$", true},
    {"IFCCHILLER", "$", true},
    {"IFCHEATEXCHANGER", "$", true},
    {"IFCSPACEHEATER", "$", true},
    {"IFCAIRTERMINAL", "$", true},
    {"IFCUNITARYEQUIPMENT", "$", true},
    {"IFCPIPESEGMENT", "$", true},
    {"IFCPIPEFITTING", "$", true},
    {"IFCWALL", "$", false},
    {"IFCSLAB", "$", false},
    {"IFCROOF", "$", false},
    {"IFCBEAM", "$", false},
    {"IFCCOLUMN", "$", false},
    {"IFCMEMBER", "$", false},
    {"IFCPLATE", "$", false},
    {"IFCFOOTING", "$", false},
    {"IFCRAILING", "$", false},
    {"IFCSTAIR", "$", false},
    {"IFCCOVERING", "$", false},
};

/* Other names for those, in IFC2X3 and in PCF. */
static const struct {
    const char *name, *entity;
} SYNONYMS[] = {
    {"IfcWallStandardCase", "IFCWALL"},
    {"IfcFlowFitting", "IFCPIPEFITTING"},
    {"TEE", "IFCPIPEFITTING"},
    {"FLANGE", "IFCPIPEFITTING"},
    {"VALVE", "IFCVALVE"},
};

static const sf_ifc_class PIPE = {"IFCPIPESEGMENT", ".RIGIDSEGMENT.", true}, BEND = {"IFCPIPEFITTING", ".BEND.", true},
                          REDUCER = {"IFCPIPEFITTING", ".TRANSITION.", true},
                          OTHER = {"IFCBUILDINGELEMENTPROXY", "$", false};

static sf_ifc_class by_shapes(const sf_layout *layout, const sf_shape_list *shapes) {
    for (size_t i = 0; i < shapes->count; i++) {
        size_t shape = shapes->items[i];
        if (!sf_is_tube(&layout->shapes[shape]) || (shapes->count > 1 && !layout->link_of[shape])) return OTHER;
    }
    sf_shape_type type = layout->shapes[shapes->items[0]].type;
    return shapes->count > 1 || type == SF_CYLINDER ? PIPE : type == SF_TORUS ? BEND : REDUCER;
}

sf_ifc_class sf_ifc_class_of(const sf_layout *layout, const sf_part *part) {
    sf_ifc_class seen = by_shapes(layout, &part->shapes);
    const char *name = part->row ? part->row->element.class_name : NULL;
    if (!name) return seen;
    for (size_t i = 0; i < sizeof SYNONYMS / sizeof *SYNONYMS; i++)
        if (strcasecmp(name, SYNONYMS[i].name) == 0) name = SYNONYMS[i].entity;
    for (size_t i = 0; i < sizeof KEPT / sizeof *KEPT; i++)
        if (strcasecmp(name, KEPT[i].entity) == 0 && strcasecmp(name, seen.entity) != 0) return KEPT[i];
    return seen;
}
