/* Isogen's piping component file: a pipeline for each run. Components are joined only by having the same end point, and
 * have a nominal bore in place of a radius. */
#include "core/base/task.h"
#include "core/base/vec.h"
#include "core/exports/export.h"
#include "core/exports/joints.h"
#include "core/shapes/nominal.h"

/* Degrees. An elbow is given by the corner where its tangents meet, which runs off as it nears a half turn. One
 * this near is a return bend, given by its apex; a wider one is split. */
static const double RETURN_SLACK = 5;
/* The share by which a fitting's radius may differ from its pipe's and still take that pipe's bore. Standard sizes
 * differ by at least 4%. */
static const double SAME_SIZE = 0.03;

enum { LONGEST_TEXT = 400 }; /* bytes; a line may have 1,024 */

typedef struct {
    sf_vec3 point; /* local */
    double radius;
    int dn; /* 0 where no size fits */
} pipe_end;

/* Stays on its line, and ends between characters. */
static void put_text(sf_buffer *out, const char *text) {
    for (size_t i = 0; text[i] && (i < LONGEST_TEXT || (text[i] & 0xC0) == 0x80); i++)
        sf_put_bytes(out, (unsigned char)text[i] < ' ' ? " " : &text[i], 1);
}

/* Starts a line. */
static void put_point(sf_export *export, const char *keyword, sf_vec3 local) {
    sf_vec3 at = sf_add(local, export->layout.origin);
    sf_put_format(&export->out, "\n    %s %.3f %.3f %.3f", keyword, at.x, at.y, at.z);
}

/* With no standard size the bore is the outside diameter, which is never whole, so that it cannot pass for a DN. */
static void put_end(sf_export *export, const char *keyword, pipe_end end) {
    put_point(export, keyword, end.point);
    double hundredths = round(200 * end.radius);
    if (end.dn)
        sf_put_format(&export->out, " %d", end.dn);
    else
        sf_put_format(&export->out, " %.2f", (hundredths + (fmod(hundredths, 100) == 0)) / 100);
}

static void put_identity(sf_export *export, size_t shape, int section) {
    const sf_part *part = export->layout.part_of[shape];
    sf_buffer *out = &export->out;
    sf_put(out, "\n    UNIQUE-COMPONENT-IDENTIFIER ");
    put_text(out, part->id);
    if (part->shapes.count > 1) {
        sf_put(out, "/");
        put_text(out, export->layout.shapes[shape].id);
    }
    if (section > 0) sf_put_format(out, "/%d", section + 1);
    sf_put(out, "\n    NAME ");
    put_text(out, part->name);
    if (part->status) sf_put_format(out, "\n    COMPONENT-ATTRIBUTE1 %s", part->status);
}

static bool joins_tubes(const sf_layout *layout, const sf_link *link, sf_connection_kind kind) {
    return link->connection->kind == kind && sf_is_tube(&layout->shapes[link->other]);
}

/* Of two ends that meet, a fitting's stays, as moving it would change the fitting's shape. */
static bool gives_way(const sf_layout *layout, size_t shape, size_t other) {
    bool pipe = layout->shapes[shape].type == SF_CYLINDER, other_pipe = layout->shapes[other].type == SF_CYLINDER;
    return pipe == other_pipe ? shape > other : pipe;
}

static pipe_end end_of(const sf_layout *layout, size_t index, int end) {
    const sf_shape *shape = &layout->shapes[index];
    sf_ring ring = sf_tube_end(shape, end);
    bool pipe = shape->type == SF_CYLINDER;
    pipe_end found = {ring.center, ring.radius,
                      (pipe ? shape->cylinder.nominal : sf_nominal_size(ring.radius, 0, SF_UNIT_MM)).dn};
    for (const sf_link *link = layout->link_of[index]; link; link = link->next) {
        if (!joins_tubes(layout, link, SF_TANGENT)) continue;
        sf_joint joint = sf_joint_of(layout->shapes, link->connection, index);
        if (joint.end != end) continue;
        const sf_shape *other = &layout->shapes[link->other];
        sf_vec3 far = sf_tube_end(other, joint.other_end).center;
        if (gives_way(layout, index, link->other) && sf_distance(far, ring.center) < ring.radius) found.point = far;
        if (!pipe && other->type == SF_CYLINDER && fabs(ring.radius / other->cylinder.radius - 1) < SAME_SIZE)
            found = (pipe_end){found.point, other->cylinder.radius, other->cylinder.nominal.dn};
    }
    return found;
}

static void put_straight(sf_export *export, size_t shape) {
    bool reducer = export->layout.shapes[shape].type == SF_CONE;
    pipe_end ends[2] = {end_of(&export->layout, shape, 0), end_of(&export->layout, shape, 1)};
    bool wide = ends[1].radius > ends[0].radius;
    sf_put(&export->out, reducer ? "\nREDUCER-CONCENTRIC" : "\nPIPE");
    put_end(export, "END-POINT", ends[wide]);
    put_end(export, "END-POINT", ends[!wide]);
    if (reducer) sf_put(&export->out, "\n    SKEY RCBW");
    put_identity(export, shape, 0);
}

static void put_bend(sf_export *export, size_t shape) {
    const sf_torus *bend = &export->layout.shapes[shape].torus;
    bool returns = fabs(bend->sweep_deg - 180) <= RETURN_SLACK;
    int sections = returns ? 1 : (int)ceil(bend->sweep_deg / (180 - RETURN_SLACK));
    double degrees = bend->sweep_deg / sections, sweep = degrees / 180 * SF_PI;
    pipe_end from = end_of(&export->layout, shape, 0), last = end_of(&export->layout, shape, 1);
    for (int i = 0; i < sections; i++) {
        sf_ring middle = sf_torus_ring(bend, (i + 0.5) * sweep);
        double beyond = returns ? 0 : bend->major_radius * (1 / cos(sweep / 2) - 1);
        pipe_end to = last;
        if (i + 1 < sections) to.point = sf_torus_ring(bend, (i + 1) * sweep).center;
        sf_put(&export->out, "\nELBOW");
        put_end(export, "END-POINT", from);
        put_end(export, "END-POINT", to);
        put_point(export, "CENTRE-POINT", sf_add_scaled(middle.center, middle.frame.axis[0], beyond));
        sf_put_format(&export->out, "\n    ANGLE %.0f\n    SKEY %s", 100 * (returns ? 180 : degrees),
                      returns ? "EUBW" : "ELBW");
        put_identity(export, shape, i);
        from = to;
    }
}

/* A branch is set on its header, which goes on unbroken. */
static void put_branches(sf_export *export, size_t header) {
    const sf_layout *layout = &export->layout;
    for (const sf_link *link = layout->link_of[header]; link; link = link->next) {
        if (!joins_tubes(layout, link, SF_TEE) || link->connection->b != header) continue;
        pipe_end branch = end_of(layout, link->other, sf_joint_of(layout->shapes, link->connection, link->other).end);
        sf_put(&export->out, "\nTEE-SET-ON");
        put_point(export, "CENTRE-POINT", sf_tube_foot(&layout->shapes[header], branch.point));
        put_end(export, "BRANCH1-POINT", branch);
        sf_put(&export->out, "\n    SKEY TESO");
    }
}

static sf_status begin(sf_task *task, sf_export *export) {
    export->piece_count = export->source.model->run_count;
    if (export->piece_count == 0)
        return sf_fail(task, SF_BAD_INPUT, "a pcf file holds pipe runs, and %s; step and ifc hold any shape",
                       export->source.model->reconstructed ? "this job found none"
                                                           : "only a reconstruct job finds those");
    sf_put(&export->out, "ISOGEN-FILES ISOGEN.FLS\nUNITS-BORE MM\nUNITS-CO-ORDS MM\nUNITS-BOLT-DIA MM\n"
                         "UNITS-BOLT-LENGTH MM\nUNITS-WEIGHT KGS");
    return SF_OK;
}

static sf_status put_run(sf_export *export, size_t index) {
    const sf_run *run = &export->source.model->runs[index];
    sf_put(&export->out, "\nPIPELINE-REFERENCE ");
    put_text(&export->out, run->id);
    for (size_t i = 0; i < run->shapes.count; i++) {
        size_t shape = run->shapes.items[i];
        if (!sf_is_tube(&export->layout.shapes[shape])) continue;
        if (export->layout.shapes[shape].type == SF_TORUS)
            put_bend(export, shape);
        else
            put_straight(export, shape);
        put_branches(export, shape);
    }
    return SF_OK;
}

static void end(sf_export *export) {
    sf_put(&export->out, "\n");
}

const sf_export_ops sf_pcf_export = {
    .format = {"pcf", "text/plain; charset=utf-8", .needs_runs = true},
    .unit = SF_UNIT_MM,
    .begin = begin,
    .piece = put_run,
    .end = end,
};
