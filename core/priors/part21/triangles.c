/* Tessellations: faces that are indices into a list of points. */
#include "core/priors/part21/geometry.h"

typedef struct {
    const sf_reader *reader;
    sf_point_list *latest;
    sf_skin *mesh;
    sf_points points, corners;
    SF_WORK_LIST(sf_polygon) loops;
} tessellation;

/* STEP's list starts with its length. */
sf_points sf_read_point_list(const sf_reader *reader, sf_value reference) {
    sf_points points = {0};
    sf_value rows = sf_attribute(sf_follow_geometry(reader, reference), reader->step);
    SF_EACH(row, rows) SF_APPEND(reader->work, &points, sf_coordinates(reader, row));
    return points;
}

/* Adds the points that a list of indices names, from 1, to the corners. Any bad index leaves none. */
static sf_polygon look_up(tessellation *it, sf_value indices) {
    size_t first = it->corners.count;
    SF_EACH(index, indices) {
        size_t number = sf_count(it->reader, index, it->points.count);
        if (number == 0 || !it->points.items) return (sf_polygon){0};
        SF_APPEND(it->reader->work, &it->corners, it->points.items[number - 1]);
    }
    return it->corners.count > first ? (sf_polygon){it->corners.items + first, it->corners.count - first}
                                     : (sf_polygon){0};
}

/* Where a selection is given, faces index it and not the list itself. */
static void select_points(tessellation *it, sf_value list, sf_value selection) {
    uint32_t record = sf_target(it->reader, list);
    if (it->latest->points.count == 0 || it->latest->record != record)
        *it->latest = (sf_point_list){record, sf_read_point_list(it->reader, list)};
    it->points = it->latest->points;
    if (!sf_inside(selection)) return;
    sf_polygon chosen = look_up(it, selection);
    it->points = (sf_points){chosen.vertices, chosen.count, chosen.count};
    it->corners = (sf_points){0};
}

/* A triangle is a strip of three. */
static void add_runs(tessellation *it, sf_value runs, bool fans) {
    SF_EACH(run, runs) {
        it->corners.count = 0;
        sf_polygon p = look_up(it, run);
        for (size_t i = 2; i < p.count; i++) {
            size_t a = fans ? 0 : i - 2 + i % 2, b = fans ? i - 1 : i - 1 - i % 2;
            sf_skin_add_polygon(it->reader->work, it->mesh, (sf_vec3[]){p.vertices[a], p.vertices[b], p.vertices[i]},
                                3);
        }
    }
}

static void add_polygons(tessellation *it, sf_value faces) {
    sf_work *work = it->reader->work;
    SF_EACH(reference, faces) {
        sf_entity face = sf_follow(it->reader, reference);
        it->corners.count = it->loops.count = 0;
        SF_APPEND(work, &it->loops, look_up(it, face.first));
        SF_EACH(hole, sf_attribute(face, 1)) SF_APPEND(work, &it->loops, look_up(it, hole));
        sf_skin_add_face(work, it->mesh, (sf_polygons){it->loops.items, it->loops.count});
    }
}

bool sf_read_indexed_faces(const sf_reader *reader, sf_entity item, sf_point_list *latest, sf_skin *mesh) {
    tessellation it = {.reader = reader, .latest = latest, .mesh = mesh};
    if (item.type == P21_POLYGONALFACESET) {
        select_points(&it, item.first, sf_attribute(item, 3));
        add_polygons(&it, sf_attribute(item, 2));
    } else if (item.type == P21_TRIANGULATEDFACESET || item.type == P21_TRIANGULATEDIRREGULARNETWORK) {
        /* The first edition of IFC4 has lists of normals' indices where later ones have the selection. */
        sf_value triangles = sf_attribute(item, 3), selection = sf_next(triangles);
        select_points(&it, item.first, sf_inside(sf_inside(selection)) ? NULL : selection);
        add_runs(&it, triangles, false);
    } else if (item.type >= P21_TRIANGULATEDFACE && item.type <= P21_COMPLEXTRIANGULATEDSURFACESET) {
        sf_value selection = sf_attribute(item, item.type <= P21_COMPLEXTRIANGULATEDFACE ? 4 : 3),
                 strips = sf_next(selection);
        select_points(&it, item.first, selection);
        add_runs(&it, strips, false);
        add_runs(&it, sf_next(strips), true);
    } else {
        return false;
    }
    return true;
}
