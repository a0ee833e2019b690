#include "core/shapes/shapes.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/vec.h"

const sf_shape_ops *const sf_shape_table[SF_SHAPE_TYPES] = {
    [SF_PLANE] = &sf_plane_ops, [SF_CYLINDER] = &sf_cylinder_ops, [SF_SPHERE] = &sf_sphere_ops,
    [SF_CONE] = &sf_cone_ops,   [SF_TORUS] = &sf_torus_ops,       [SF_CUBOID] = &sf_cuboid_ops,
};

const char *sf_shape_name(sf_shape_type type) {
    return sf_shape_table[type]->name;
}

const sf_field *sf_shape_fields(sf_shape_type type) {
    return sf_shape_table[type]->fields;
}

const char *sf_shape_flaw(const sf_shape *shape) {
    return sf_shape_table[shape->type]->flaw ? sf_shape_table[shape->type]->flaw(shape) : NULL;
}

double sf_shape_distance(const sf_shape *shape, sf_vec3 point) {
    const sf_shape_ops *ops = sf_shape_table[shape->type];
    if (ops->distance) return ops->distance(shape, point);
    sf_surface surface = ops->surface(shape);
    return fabs(sf_surface_distance(&surface, point));
}

/* A field's polygons, which are none for most kinds. */
static sf_polygons polygons_of(sf_shape *shape, const sf_field *field) {
    void *value = (char *)shape + field->offset;
    if (field->kind == SF_FIELD_POLYGONS) return *(sf_polygons *)value;
    return (sf_polygons){value, field->kind == SF_FIELD_POLYGON};
}

/* Scales a value about the origin, then moves it. */
static void map_value(void *value, sf_field_kind kind, double factor, const sf_motion *motion) {
    sf_vec3 *vectors = value;
    double *numbers = value;
    switch (kind) {
    case SF_FIELD_POINT: *vectors = sf_move(motion, sf_scale(*vectors, factor)); break;
    case SF_FIELD_DIRECTION: *vectors = sf_out_of_frame(&motion->rotation, *vectors); break;
    case SF_FIELD_ROTATION:
        for (int k = 0; k < 3; k++) vectors[k] = sf_out_of_frame(&motion->rotation, vectors[k]);
        break;
    case SF_FIELD_LENGTH: *numbers *= factor; break;
    case SF_FIELD_LENGTHS:
        for (int k = 0; k < 3; k++) numbers[k] *= factor;
        break;
    case SF_FIELD_VOLUME: *numbers *= factor * factor * factor; break;
    case SF_FIELD_NOMINAL: ((sf_nominal *)value)->outer_radius *= factor; break;
    default: break;
    }
}

static void map_shape(sf_shape *shape, double factor, const sf_motion *motion) {
    for (const sf_field *field = sf_shape_fields(shape->type); field->name; field++) {
        map_value((char *)shape + field->offset, field->kind, factor, motion);
        sf_polygons polygons = polygons_of(shape, field);
        for (size_t i = 0; i < polygons.count; i++)
            for (size_t k = 0; k < polygons.items[i].count; k++)
                map_value(&polygons.items[i].vertices[k], SF_FIELD_POINT, factor, motion);
    }
}

void sf_shape_translate(sf_shape *shape, sf_vec3 shift) {
    map_shape(shape, 1, &(sf_motion){SF_NO_MOTION.rotation, shift});
}

void sf_shape_move(sf_shape *shape, const sf_motion *motion) {
    map_shape(shape, 1, motion);
}

void sf_shape_scale(sf_shape *shape, double factor) {
    map_shape(shape, factor, &SF_NO_MOTION);
    shape->rms *= factor;
    shape->p85 *= factor;
}

/* NULL for nothing, and where memory runs out, which sets `failed`. */
static void *duplicate(const void *original, size_t bytes, bool *failed) {
    if (bytes == 0) return NULL;
    void *copy = malloc(bytes);
    *failed |= !copy;
    return copy ? memcpy(copy, original, bytes) : NULL;
}

sf_status sf_shape_copy(const sf_shape *shape, sf_shape *copy) {
    bool failed = false;
    *copy = *shape;
    copy->id = duplicate(shape->id, shape->id ? strlen(shape->id) + 1 : 0, &failed);
    copy->prior_id = duplicate(shape->prior_id, shape->prior_id ? strlen(shape->prior_id) + 1 : 0, &failed);
    for (const sf_field *field = sf_shape_fields(shape->type); field->name; field++) {
        if (field->kind == SF_FIELD_POLYGONS) {
            sf_polygons *list = (sf_polygons *)((char *)copy + field->offset);
            list->items = duplicate(list->items, list->count * sizeof(sf_polygon), &failed);
            if (!list->items) list->count = 0;
        }
        sf_polygons polygons = polygons_of(copy, field);
        for (size_t i = 0; i < polygons.count; i++)
            polygons.items[i].vertices =
                duplicate(polygons.items[i].vertices, polygons.items[i].count * sizeof(sf_vec3), &failed);
    }
    return failed ? SF_NO_MEMORY : SF_OK;
}

void sf_shape_release(sf_shape *shape) {
    for (const sf_field *field = sf_shape_fields(shape->type); field->name; field++) {
        sf_polygons polygons = polygons_of(shape, field);
        for (size_t i = 0; i < polygons.count; i++) free(polygons.items[i].vertices);
        if (field->kind == SF_FIELD_POLYGONS) free(polygons.items);
    }
    free(shape->id);
    free(shape->prior_id);
}
