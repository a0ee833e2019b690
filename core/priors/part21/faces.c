/* Boundary representations. Flat faces are gathered in a mesh, because many of them may be the facets of a pipe. */
#include "core/priors/part21/geometry.h"

typedef struct {
    const sf_reader *reader;
    sf_body *body;
    sf_skin mesh;
    sf_point_list latest;
    /* Of the face being read. */
    sf_points corners;
    SF_WORK_LIST(sf_polygon) loops;
} shell;

/* Adds an edge's points but the last. Both of its faces trace it the same way, and so get the same points. */
static void add_edge(shell *it, sf_value reference) {
    const sf_reader *reader = it->reader;
    sf_entity edge = sf_follow_geometry(reader, reference);
    bool forward = edge.type != P21_ORIENTEDEDGE || !sf_value_is(sf_attribute(edge, 3), "F");
    if (edge.type == P21_ORIENTEDEDGE) edge = sf_follow_geometry(reader, sf_attribute(edge, 2));
    sf_stretch stretch = {{.has_point = true, .point = sf_read_point(reader, edge.first)},
                          {.has_point = true, .point = sf_read_point(reader, sf_attribute(edge, 1))},
                          sf_value_is(sf_attribute(edge, 3), "F")};
    SF_APPEND(reader->work, &it->corners, forward ? stretch.from.point : stretch.to.point);
    uint32_t curve = edge.type == P21_EDGECURVE ? sf_target(reader, sf_attribute(edge, 2)) : SF_NONE;
    if (curve == SF_NONE || reader->file->records[curve].type == P21_LINE) return;
    sf_path path = sf_read_curve(reader, sf_attribute(edge, 2), stretch);
    for (size_t i = 1; i + 1 < path.count; i++)
        SF_APPEND(reader->work, &it->corners, path.items[forward ? i : path.count - 1 - i].at);
}

static void add_bound(shell *it, sf_value reference, bool reversed) {
    const sf_reader *reader = it->reader;
    sf_entity bound = sf_follow_geometry(reader, reference), loop = sf_follow_geometry(reader, bound.first);
    size_t first = it->corners.count;
    if (loop.type == P21_POLYLOOP) {
        SF_EACH(point, loop.first) SF_APPEND(reader->work, &it->corners, sf_read_point(reader, point));
    } else if (loop.type == P21_EDGELOOP) {
        SF_EACH(edge, loop.first) add_edge(it, edge);
    } else if (loop.type != P21_VERTEXLOOP) {
        sf_unsupported(reader, loop, "loop");
    }
    if (it->corners.count == first) return;
    /* If the corners move as they grow, the old ones stay where they were. */
    sf_polygon polygon = {it->corners.items + first, it->corners.count - first};
    if (reversed != sf_value_is(sf_attribute(bound, 1), "F")) sf_polygon_reverse(polygon);
    SF_APPEND(reader->work, &it->loops, polygon);
}

static void add_face(shell *it, sf_entity face) {
    const sf_reader *reader = it->reader;
    sf_value surface = face.type == P21_FACE ? NULL : sf_attribute(face, 1);
    uint32_t target = sf_target(reader, surface);
    bool flat = face.type == P21_FACE || (target != SF_NONE && reader->file->records[target].type == P21_PLANE);
    it->corners.count = it->loops.count = 0;
    SF_EACH(bound, face.first) add_bound(it, bound, !flat && sf_value_is(sf_attribute(face, 2), "F"));
    sf_polygons loops = {it->loops.items, it->loops.count};
    if (flat)
        sf_skin_add_face(reader->work, &it->mesh, loops);
    else
        sf_read_surface(reader, surface, loops, &it->mesh, it->body);
}

static bool add_item(shell *it, sf_entity item);

static void add_member(shell *it, sf_value reference) {
    if (!sf_enter(it->reader->work)) return;
    sf_entity member = sf_follow(it->reader, reference);
    if (!sf_value_is(member.first, SF_LID_NAME) && !add_item(it, sf_as_geometry(it->reader, member)))
        sf_unsupported(it->reader, member, "face or shell");
    sf_leave(it->reader->work);
}

static bool add_item(shell *it, sf_entity item) {
    switch (item.type) {
    case P21_FACE:
    case P21_FACESURFACE:
    case P21_ADVANCEDFACE: add_face(it, item); return true;
    case P21_ORIENTEDFACE:
    case P21_ORIENTEDCLOSEDSHELL:
    case P21_ORIENTEDOPENSHELL: add_member(it, sf_attribute(item, 1)); return true;
    case P21_MANIFOLDSOLIDBREP: /* no scanner sees the voids of these */
    case P21_BREPWITHVOIDS:
    case P21_FACETEDBREP:
    case P21_FACETEDBREPWITHVOIDS:
    case P21_ADVANCEDBREP:
    case P21_ADVANCEDBREPWITHVOIDS: add_member(it, item.first); return true;
    case P21_CLOSEDSHELL:
    case P21_OPENSHELL:
    case P21_CONNECTEDFACESET:
    case P21_SHELLBASEDSURFACEMODEL:
    case P21_FACEBASEDSURFACEMODEL:
    case P21_TESSELLATEDSOLID:
    case P21_TESSELLATEDSHELL: SF_EACH(member, item.first) add_member(it, member); return true;
    default: return sf_read_indexed_faces(it->reader, item, &it->latest, &it->mesh);
    }
}

bool sf_read_faces(const sf_reader *reader, sf_entity item, sf_body *body) {
    shell it = {.reader = reader, .body = body};
    bool known = add_item(&it, item);
    sf_skin_recover(reader->work, &it.mesh, body);
    return known;
}
