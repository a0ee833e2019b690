/* A spline is one instance, or in STEP often a complex one whose knots and weights are parts of their own. */
#include "core/priors/part21/geometry.h"

bool sf_is_spline_curve(sf_entity_type type) {
    return type == P21_BSPLINECURVE || (type >= P21_BSPLINECURVEWITHKNOTS && type <= P21_QUASIUNIFORMCURVE);
}

bool sf_is_spline_surface(sf_entity_type type) {
    return type == P21_BSPLINESURFACE || (type >= P21_BSPLINESURFACEWITHKNOTS && type <= P21_QUASIUNIFORMSURFACE);
}

static void read_knots(const sf_reader *reader, sf_value repeats, sf_value knots, sf_basis *basis) {
    sf_value repeat = sf_inside(repeats);
    SF_EACH(knot, knots) {
        double value = sf_number(reader, knot);
        for (size_t n = sf_count(reader, repeat, SF_MAX_DEGREE + 1); n > 0; n--)
            SF_APPEND(reader->work, &basis->knots, value);
        repeat = sf_next(repeat);
    }
}

static bool is_either(const sf_reader *reader, sf_entity entity, sf_entity_type curve, sf_entity_type surface) {
    return sf_part(reader, entity, curve).type == curve || sf_part(reader, entity, surface).type == surface;
}

/* The knots that a uniform, quasi-uniform or piecewise Bezier spline implies. */
static void imply_knots(const sf_reader *reader, sf_entity entity, sf_basis *basis) {
    bool uniform = is_either(reader, entity, P21_UNIFORMCURVE, P21_UNIFORMSURFACE);
    bool bezier = is_either(reader, entity, P21_BEZIERCURVE, P21_BEZIERSURFACE) && basis->degree > 0;
    double degree = (double)basis->degree;
    for (size_t i = 0; i <= basis->count + basis->degree; i++) {
        double knot = (double)i - degree;
        if (!uniform) knot = fmin(fmax(knot, 0), (double)basis->count - degree);
        SF_APPEND(reader->work, &basis->knots, bezier ? ceil(knot / degree) : knot);
    }
}

static void read_row(const sf_reader *reader, sf_value points, sf_value weights, sf_spline *spline) {
    SF_EACH(point, points) SF_APPEND(reader->work, &spline->controls, sf_read_point(reader, point));
    SF_EACH(weight, weights) SF_APPEND(reader->work, &spline->weights, sf_number(reader, weight));
}

static void read_curve(const sf_reader *reader, sf_entity entity, sf_spline *spline) {
    bool parted = sf_is_complex(entity);
    sf_value repeats = parted ? sf_part(reader, entity, P21_BSPLINECURVEWITHKNOTS).first : sf_attribute(entity, 5);
    read_row(reader, sf_attribute(entity, 1),
             parted ? sf_part(reader, entity, P21_RATIONALBSPLINECURVE).first : sf_attribute(entity, 8), spline);
    spline->rows = (sf_basis){sf_count(reader, entity.first, SF_MAX_DEGREE), spline->controls.count, {0}};
    spline->columns.count = 1;
    read_knots(reader, repeats, sf_next(repeats), &spline->rows);
}

static void read_surface(const sf_reader *reader, sf_entity entity, sf_spline *spline) {
    bool parted = sf_is_complex(entity);
    sf_entity knots = {.first = parted ? sf_part(reader, entity, P21_BSPLINESURFACEWITHKNOTS).first
                                       : sf_attribute(entity, 7)};
    sf_value weights =
        sf_inside(parted ? sf_part(reader, entity, P21_RATIONALBSPLINESURFACE).first : sf_attribute(entity, 12));
    SF_EACH(row, sf_attribute(entity, 2)) {
        read_row(reader, row, weights, spline);
        weights = sf_next(weights);
        if (spline->rows.count++ == 0) spline->columns.count = spline->controls.count;
    }
    spline->rows.degree = sf_count(reader, entity.first, SF_MAX_DEGREE);
    spline->columns.degree = sf_count(reader, sf_attribute(entity, 1), SF_MAX_DEGREE);
    read_knots(reader, knots.first, sf_attribute(knots, 2), &spline->rows);
    read_knots(reader, sf_attribute(knots, 1), sf_attribute(knots, 3), &spline->columns);
}

bool sf_read_spline(const sf_reader *reader, sf_entity entity, sf_spline *spline) {
    *spline = (sf_spline){0};
    (sf_is_spline_curve(entity.type) ? read_curve : read_surface)(reader, entity, spline);
    if (spline->rows.knots.count == 0) imply_knots(reader, entity, &spline->rows);
    if (spline->columns.knots.count == 0) imply_knots(reader, entity, &spline->columns);
    if (sf_spline_is_valid(spline)) return true;
    sf_problem(reader->work, "a spline's degree, knots, weights and points do not agree");
    return false;
}
