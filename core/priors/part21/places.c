/* Points, directions, placements and units. */
#include "core/priors/part21/geometry.h"

static const sf_vec3 X = {1, 0, 0}, Y = {0, 1, 0}, Z = {0, 0, 1};

/* Whatever stood in for a place that cannot be read would move the shape. */
static void misplace(const sf_reader *reader, sf_entity entity, const char *role) {
    sf_unsupported(reader, entity, role);
    reader->work->misread = true;
}

sf_vec3 sf_read_point(const sf_reader *reader, sf_value reference) {
    sf_entity point = sf_follow_geometry(reader, reference);
    if (point.type == P21_VERTEXPOINT) point = sf_follow_geometry(reader, point.first);
    if (point.type == P21_CARTESIANPOINT) return sf_coordinates(reader, point.first);
    misplace(reader, point, "point");
    return (sf_vec3){0};
}

sf_vec3 sf_read_direction(const sf_reader *reader, sf_value reference, sf_vec3 otherwise) {
    sf_entity direction = sf_follow_geometry(reader, reference);
    double length = 1;
    if (direction.type == P21_VECTOR) {
        length = sf_number(reader, sf_attribute(direction, 1));
        direction = sf_follow_geometry(reader, direction.first);
    }
    if (sf_is_set(reference) && direction.type != P21_DIRECTION) misplace(reader, direction, "direction");
    sf_vec3 ratios = direction.type == P21_DIRECTION ? sf_coordinates(reader, direction.first) : (sf_vec3){0};
    return sf_norm(ratios) > 1e-100 ? sf_scale(sf_normalize(ratios), length) : otherwise;
}

/* The standard's first_proj_axis. */
static sf_frame frame_of(sf_vec3 z, sf_vec3 towards_x) {
    sf_vec3 x = sf_reject(towards_x, z = sf_normalize(z));
    if (sf_norm(x) < 1e-9) x = sf_reject(fabs(z.x) < 0.9 ? X : Y, z);
    x = sf_normalize(x);
    return (sf_frame){{x, sf_cross(z, x), z}};
}

/* Its second axis may be mirrored. In STEP it has a second name and a description first. */
static sf_affine read_operator(const sf_reader *reader, sf_entity it, bool spatial) {
    while (reader->step && it.first && (*it.first == '\'' || (*it.first == '$' && sf_attribute(it, 5))))
        it.first = sf_next(it.first);
    sf_vec3 z = spatial ? sf_read_direction(reader, sf_attribute(it, 4), Z) : Z;
    sf_vec3 y = sf_read_direction(reader, sf_attribute(it, 1), (sf_vec3){0});
    sf_frame frame = frame_of(z, sf_read_direction(reader, it.first, spatial || sf_norm(y) == 0 ? X : sf_cross(y, Z)));
    double scale = sf_number_or(reader, sf_attribute(it, 3), 1), mirror = sf_dot(y, frame.axis[1]) < 0 ? -1 : 1;
    frame.axis[0] = sf_scale(frame.axis[0], scale);
    frame.axis[1] = sf_scale(frame.axis[1], mirror * sf_number_or(reader, sf_attribute(it, spatial ? 5 : 4), scale));
    frame.axis[2] = sf_scale(frame.axis[2], sf_number_or(reader, sf_attribute(it, 6), scale));
    return (sf_affine){frame, sf_read_point(reader, sf_attribute(it, 2))};
}

sf_affine sf_read_placement(const sf_reader *reader, sf_value reference) {
    sf_entity it = sf_follow_geometry(reader, reference);
    sf_value second = sf_attribute(it, 1);
    switch (it.type) {
    case P21_AXIS1PLACEMENT:
    case P21_AXIS2PLACEMENT3D:
        return (sf_affine){
            frame_of(sf_read_direction(reader, second, Z), sf_read_direction(reader, sf_next(second), X)),
            sf_read_point(reader, it.first)};
    case P21_AXIS2PLACEMENT2D:
        return (sf_affine){frame_of(Z, sf_read_direction(reader, second, X)), sf_read_point(reader, it.first)};
    case P21_CARTESIANTRANSFORMATIONOPERATOR2D:
    case P21_CARTESIANTRANSFORMATIONOPERATOR2DNONUNIFORM: return read_operator(reader, it, false);
    case P21_CARTESIANTRANSFORMATIONOPERATOR3D:
    case P21_CARTESIANTRANSFORMATIONOPERATOR3DNONUNIFORM: return read_operator(reader, it, true);
    default:
        if (sf_is_set(reference)) misplace(reader, it, "placement");
        return SF_NO_MOTION;
    }
}

sf_affine sf_inverse_motion(const sf_affine *motion) {
    const sf_frame *frame = &motion->rotation;
    return (sf_affine){{{sf_into_frame(frame, X), sf_into_frame(frame, Y), sf_into_frame(frame, Z)}},
                       sf_into_frame(frame, sf_scale(motion->translation, -1))};
}

static double prefix_of(sf_value prefix) {
    static const struct {
        const char *name;
        double factor;
    } PREFIXES[] = {{"KILO", 1e3},   {"HECTO", 1e2},  {"DECA", 10},    {"DECI", 0.1},
                    {"CENTI", 0.01}, {"MILLI", 1e-3}, {"MICRO", 1e-6}, {"NANO", 1e-9}};
    for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++)
        if (sf_value_is(prefix, PREFIXES[i].name)) return PREFIXES[i].factor;
    return sf_is_set(prefix) ? 0 : 1;
}

/* As a simple instance, a unit starts with its dimensions, and in IFC with its kind too. */
double sf_read_unit(const sf_reader *reader, sf_value reference) {
    enum { MAX_CONVERSIONS = 8 };
    double size = 1;
    for (int i = 0; i < MAX_CONVERSIONS; i++) {
        sf_entity unit = sf_follow(reader, reference), metric = sf_part(reader, unit, P21_SIUNIT);
        int inherited = sf_is_complex(unit) ? 0 : reader->step ? 1 : 2;
        if (metric.type == P21_SIUNIT) return size * prefix_of(sf_attribute(metric, inherited));
        if (sf_is_complex(unit)) unit = sf_part(reader, unit, P21_CONVERSIONBASEDUNIT);
        sf_entity measure = sf_follow(reader, sf_attribute(unit, inherited + 1));
        size *= fabs(sf_number_or(reader, measure.first, 0));
        reference = sf_attribute(measure, 1);
    }
    return 0;
}
