/* IFC4: an element for each part, in one storey, with what was measured as properties. Ports join pipework, a system
 * holds each run, and a map conversion holds the origin. */
#include <stdlib.h>

#include "core/base/rng.h"
#include "core/exports/export.h"
#include "core/exports/ifc_bodies.h"
#include "core/exports/ifc_classes.h"
#include "core/exports/joints.h"

static const sf_p21_dialect IFC4 = {
    .schema = "IFC4",
    .description = "ViewDefinition [DesignTransferView_V1.0]",
    .point = "IFCCARTESIANPOINT(%v)",
    .direction = "IFCDIRECTION(%v)",
    .placement = "IFCAXIS2PLACEMENT3D(%r,%r,%r)",
    .longest_text = 255, /* IfcLabel's and IfcIdentifier's */
};

typedef struct {
    sf_ifc_class kind;
    sf_ref element;
    const sf_run *latest_run; /* that lists it */
} part_state;

typedef struct {
    sf_p21_writer file;
    const sf_layout *layout;
    sf_rng ids;
    sf_ref zero, body_context, storey, storey_placement;
    part_state *parts;
    sf_ref *ports; /* for each of the layout's links; 0 where it has none */
    sf_buffer list;
} ifc;

/* ---- GlobalIds: 128 bits in 22 digits of base 64 ---- */

enum { ID_LENGTH = 22 };
static const char ID_DIGITS[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_$";

typedef struct {
    char text[ID_LENGTH + 1];
} global_id;

static bool is_global_id(const char *text) {
    return strlen(text) == ID_LENGTH && strspn(text, ID_DIGITS) == ID_LENGTH && text[0] <= '3' && text[0] != '$';
}

static sf_rng ids_for(const char *result_id) {
    uint64_t seed = 0;
    for (; *result_id; result_id++) seed = sf_hash(seed + (unsigned char)*result_id);
    return sf_rng_stream(seed, 0);
}

/* A UUID of version 4. */
static global_id new_id(ifc *self) {
    uint64_t high = (sf_rng_next(&self->ids) & ~UINT64_C(0xF000)) | 0x4000;
    uint64_t low = sf_rng_next(&self->ids) >> 2 | UINT64_C(1) << 63;
    global_id id = {0};
    for (int i = ID_LENGTH; i-- > 0; low = low >> 6 | high << 58, high >>= 6) id.text[i] = ID_DIGITS[low % 64];
    return id;
}

/* ---- The project ---- */

static sf_ref add_local_placement(ifc *self, sf_ref parent, sf_ref placement) {
    return sf_p21_add(&self->file, "IFCLOCALPLACEMENT(%r,%r)", parent, placement);
}

static sf_ref add_project(ifc *self, const sf_export_source *source) {
    sf_p21_writer *file = &self->file;
    sf_ref metre = sf_p21_add(file, "IFCSIUNIT(*,.LENGTHUNIT.,$,.METRE.)");
    sf_ref radian = sf_p21_add(file, "IFCSIUNIT(*,.PLANEANGLEUNIT.,$,.RADIAN.)");
    sf_ref units = sf_p21_add(file, "IFCUNITASSIGNMENT((%r,%r))", metre, radian);
    sf_ref context = sf_p21_add(file, "IFCGEOMETRICREPRESENTATIONCONTEXT($,'Model',3,1.E-6,%r,$)", self->zero);
    self->body_context =
        sf_p21_add(file, "IFCGEOMETRICREPRESENTATIONSUBCONTEXT('Body','Model',*,*,*,*,%r,$,.MODEL_VIEW.,$)", context);
    sf_vec3 origin = self->layout->origin;
    const char *crs = source->model->crs;
    if (sf_norm(origin) > 0 || crs[0]) {
        sf_ref map = sf_p21_add(file, "IFCPROJECTEDCRS(%t,$,$,$,$,$,%r)", crs[0] ? crs : "Unknown", metre);
        sf_p21_add(file, "IFCMAPCONVERSION(%r,%r,%f,%f,%f,1.,0.,1.)", context, map, origin.x, origin.y, origin.z);
    }
    return sf_p21_add(file, "IFCPROJECT(%t,$,%t,$,$,$,$,(%r),%r)", new_id(self).text, source->name, context, units);
}

/* Importers expect elements to stand in a storey of a building on a site. */
static void add_places(ifc *self, sf_ref project) {
    static const char *const PLACES[] = {
        "IFCSITE(%t,$,'Site',$,$,%r,$,$,.ELEMENT.,$,$,$,$,$)",
        "IFCBUILDING(%t,$,'Building',$,$,%r,$,$,.ELEMENT.,$,$,$)",
        "IFCBUILDINGSTOREY(%t,$,'Scan',$,$,%r,$,$,.ELEMENT.,0.)",
    };
    sf_ref whole = project, placement = 0;
    for (size_t i = 0; i < sizeof PLACES / sizeof *PLACES; i++) {
        placement = add_local_placement(self, placement, self->zero);
        sf_ref place = sf_p21_add(&self->file, PLACES[i], new_id(self).text, placement);
        sf_p21_add(&self->file, "IFCRELAGGREGATES(%t,$,$,$,%r,(%r))", new_id(self).text, whole, place);
        whole = place;
    }
    self->storey = whole;
    self->storey_placement = placement;
}

static sf_status begin(sf_task *task, sf_export *export) {
    (void)task;
    ifc *self = export->state;
    const sf_model *model = export->source.model;
    const sf_layout *layout = &export->layout;
    *self = (ifc){.file = {&IFC4, &export->out, 0},
                  .layout = layout,
                  .ids = ids_for(export->source.id),
                  .parts = sf_arena_zeroed(&export->memory, layout->part_count, sizeof(part_state)),
                  .ports = sf_arena_zeroed(&export->memory, 2 * model->connection_count, sizeof(sf_ref))};
    if (export->memory.failed) return SF_NO_MEMORY;
    for (size_t i = 0; i < layout->part_count; i++) self->parts[i].kind = sf_ifc_class_of(layout, &layout->parts[i]);
    sf_p21_begin(&self->file, export->source.name, export->source.time);
    self->zero = sf_p21_placement(&self->file, (sf_vec3){0}, &SF_NO_MOTION.rotation);
    add_places(self, add_project(self, &export->source));
    export->piece_count = layout->part_count + model->connection_count + model->run_count;
    return SF_OK;
}

/* ---- Properties ---- */

static void add_text(ifc *self, const char *name, const char *text) {
    if (!text) return;
    sf_ref property = sf_p21_add(&self->file, "IFCPROPERTYSINGLEVALUE(%t,$,IFCLABEL(%t),$)", name, text);
    sf_p21_item(&self->file, &self->list, "%r", property);
}

static void add_measure(ifc *self, const char *name, const char *kind, double value) {
    if (!isfinite(value)) return;
    sf_ref property = sf_p21_add(&self->file, "IFCPROPERTYSINGLEVALUE(%t,$,IFC%sMEASURE(%f),$)", name, kind, value);
    sf_p21_item(&self->file, &self->list, "%r", property);
}

static void add_integer(ifc *self, const char *name, uint64_t value) {
    sf_ref property = sf_p21_add(&self->file, "IFCPROPERTYSINGLEVALUE(%t,$,IFCINTEGER(%u),$)", name, value);
    sf_p21_item(&self->file, &self->list, "%r", property);
}

static void add_deviation(ifc *self, const sf_report_row *row) {
    add_text(self, "Reason", row->reason);
    add_measure(self, "Coverage", "RATIO", row->coverage);
    add_measure(self, "Offset", "LENGTH", row->offset * self->layout->scale);
    add_measure(self, "Angle", "PLANEANGLE", row->angle_deg / 180 * SF_PI);
    add_measure(self, "RadiusChange", "LENGTH", row->radius_change * self->layout->scale);
}

static void add_fit(ifc *self, const sf_part *part) {
    uint64_t points = 0;
    double squares = 0;
    for (size_t i = 0; i < part->shapes.count; i++) {
        const sf_shape *shape = &self->layout->shapes[part->shapes.items[i]];
        points += shape->points;
        squares += (double)shape->points * shape->rms * shape->rms;
    }
    add_integer(self, "Points", points);
    add_measure(self, "Rms", "LENGTH", sqrt(squares / (double)points));
    const sf_shape *first = &self->layout->shapes[part->shapes.items[0]];
    if (part->shapes.count > 1 || first->type != SF_CYLINDER) return;
    add_measure(self, "Radius", "LENGTH", first->cylinder.radius);
    if (first->cylinder.nominal.dn) add_integer(self, "DN", (uint64_t)first->cylinder.nominal.dn);
    add_text(self, "NPS", first->cylinder.nominal.nps);
}

static void add_properties(ifc *self, const sf_part *part, sf_ref element) {
    add_text(self, "Status", part->status);
    if (part->row) add_deviation(self, part->row);
    add_fit(self, part);
    sf_ref set = sf_p21_add(&self->file, "IFCPROPERTYSET(%t,$,'Scanfit_AsBuilt',$,%l)", new_id(self).text, &self->list);
    sf_p21_add(&self->file, "IFCRELDEFINESBYPROPERTIES(%t,$,$,$,(%r),%r)", new_id(self).text, element, set);
}

/* ---- Elements, connections and runs ---- */

static part_state *part_with(const ifc *self, size_t shape) {
    return &self->parts[self->layout->part_of[shape] - self->layout->parts];
}

static bool takes_port(const ifc *self, size_t shape) {
    return part_with(self, shape)->kind.has_ports && sf_is_tube(&self->layout->shapes[shape]);
}

/* A port's third axis points out of its element. */
static void add_ports(ifc *self, size_t shape, sf_ref element_placement) {
    for (const sf_link *link = self->layout->link_of[shape]; link; link = link->next) {
        bool inner = part_with(self, shape) == part_with(self, link->other);
        if (inner || link->connection->kind == SF_CONTACT || !takes_port(self, shape) || !takes_port(self, link->other))
            continue;
        sf_joint joint = sf_joint_of(self->layout->shapes, link->connection, shape);
        sf_frame frame = sf_frame_about(joint.outward);
        sf_ref placement =
            add_local_placement(self, element_placement, sf_p21_placement(&self->file, joint.point, &frame));
        sf_ref port = sf_p21_add(&self->file, "IFCDISTRIBUTIONPORT(%t,$,$,$,$,%r,$,.SOURCEANDSINK.,$,$)",
                                 new_id(self).text, placement);
        self->ports[link - self->layout->links] = port;
        sf_p21_item(&self->file, &self->list, "%r", port);
    }
}

/* 0 if memory runs out. */
static sf_ref add_geometry(ifc *self, const sf_part *part) {
    const char *kind = NULL;
    for (size_t i = 0; i < part->shapes.count; i++) {
        sf_ifc_body body = sf_ifc_add_body(&self->file, &self->layout->shapes[part->shapes.items[i]]);
        if (!body.item) return 0;
        sf_p21_item(&self->file, &self->list, "%r", body.item);
        kind = !kind || strcmp(kind, body.kind) == 0 ? body.kind : "SurfaceOrSolidModel";
    }
    sf_ref body =
        sf_p21_add(&self->file, "IFCSHAPEREPRESENTATION(%r,'Body',%t,%l)", self->body_context, kind, &self->list);
    return sf_p21_add(&self->file, "IFCPRODUCTDEFINITIONSHAPE($,$,(%r))", body);
}

static sf_status add_element(ifc *self, const sf_part *part, part_state *state) {
    sf_ref geometry = add_geometry(self, part);
    if (!geometry) return SF_NO_MEMORY;
    sf_ref placement = add_local_placement(self, self->storey_placement, self->zero);
    global_id made = new_id(self);
    const char *id = part->row && is_global_id(part->id) ? part->id : made.text;
    state->element = sf_p21_add(&self->file, "%s(%t,$,%t,$,%t,%r,%r,%t,%s)", state->kind.entity, id, part->name,
                                part->row ? part->row->element.class_name : NULL, placement, geometry, part->id,
                                state->kind.predefined_type);
    add_properties(self, part, state->element);
    for (size_t i = 0; i < part->shapes.count; i++) add_ports(self, part->shapes.items[i], placement);
    if (self->list.size)
        sf_p21_add(&self->file, "IFCRELNESTS(%t,$,$,$,%r,%l)", new_id(self).text, state->element, &self->list);
    return SF_OK;
}

static void add_connection(ifc *self, const sf_connection *connection, const sf_ref ports[2]) {
    sf_ref a = part_with(self, connection->a)->element, b = part_with(self, connection->b)->element;
    const char *kind = sf_connection_name(connection->kind);
    if (ports[0])
        sf_p21_add(&self->file, "IFCRELCONNECTSPORTS(%t,$,%t,$,%r,%r,$)", new_id(self).text, kind, ports[0], ports[1]);
    else if (a != b)
        sf_p21_add(&self->file, "IFCRELCONNECTSELEMENTS(%t,$,%t,$,$,%r,%r)", new_id(self).text, kind, a, b);
}

static void add_run(ifc *self, const sf_run *run) {
    for (size_t i = 0; i < run->shapes.count; i++) {
        part_state *member = part_with(self, run->shapes.items[i]);
        if (member->latest_run != run) sf_p21_item(&self->file, &self->list, "%r", member->element);
        member->latest_run = run;
    }
    sf_ref system = sf_p21_add(&self->file, "IFCDISTRIBUTIONSYSTEM(%t,$,%t,$,$,$,$)", new_id(self).text, run->id);
    sf_p21_add(&self->file, "IFCRELASSIGNSTOGROUP(%t,$,$,$,%l,$,%r)", new_id(self).text, &self->list, system);
}

static sf_status add_piece(sf_export *export, size_t index) {
    ifc *self = export->state;
    const sf_model *model = export->source.model;
    if (index < self->layout->part_count) return add_element(self, &self->layout->parts[index], &self->parts[index]);
    index -= self->layout->part_count;
    if (index < model->connection_count)
        add_connection(self, &model->connections[index], &self->ports[2 * index]);
    else
        add_run(self, &model->runs[index - model->connection_count]);
    return SF_OK;
}

static void end(sf_export *export) {
    ifc *self = export->state;
    for (size_t i = 0; i < self->layout->part_count; i++)
        sf_p21_item(&self->file, &self->list, "%r", self->parts[i].element);
    sf_p21_add(&self->file, "IFCRELCONTAINEDINSPATIALSTRUCTURE(%t,$,$,$,%l,%r)", new_id(self).text, &self->list,
               self->storey);
    sf_p21_end(&self->file);
}

static void release(sf_export *export) {
    free(((ifc *)export->state)->list.bytes);
}

const sf_export_ops sf_ifc_export = {
    .format = {"ifc", "application/x-step"},
    .unit = SF_UNIT_M,
    .state_size = sizeof(ifc),
    .begin = begin,
    .piece = add_piece,
    .end = end,
    .release = release,
};
