#include "core/reconstruct/energy.h"

/* The weights of the terms. A perfect match, or two perfect joints, outweigh a shape's price, so that such a shape
 * needs only the least support that any must have. */
static const double PRIOR_WEIGHT = 40, JOINT_WEIGHT = 12, CONTACT_WEIGHT = 2, LOOSE_WEIGHT = 70;
static const double BASE_PRICE = 12, PARAMETER_PRICE = 2;
/* Where each of the topology's bells crosses zero: shares of the radius, and radians. */
static const double MISS_TOLERANCE = 0.35, RADIUS_TOLERANCE = 0.15, ANGLE_TOLERANCE = 0.12;

double sf_roughness(double sigma, double noise) {
    static const double MOST = 0.6; /* a rough surface is still a surface */
    return fmin(2 * log(sigma / noise) / (SF_BAND * SF_BAND), MOST);
}

double sf_shape_price(sf_shape_type type, bool held) {
    return BASE_PRICE + PARAMETER_PRICE * (held ? 1 : sf_surface_dof(type));
}

double sf_prior_energy(const sf_part *design, const sf_part *built, const sf_limits *limits) {
    sf_vec3 center = sf_part_center(built);
    double radii[2] = {sf_part_radius(design), sf_part_radius(built)};
    double angle = sf_parts_angle(design, built) / limits->max_angle,
           shift = sf_distance(center, sf_spine_foot(design, center)) / limits->max_shift,
           size = radii[0] > 0 ? (radii[1] - radii[0]) / fmax(radii[0], radii[1]) : 0;
    return PRIOR_WEIGHT * (fmin((angle * angle + shift * shift + size * size) / 3, 1) - 1);
}

/* An inverted Gaussian: -1 at 0, 0 at the tolerance, and 1 far away. */
static double bell(double error, double tolerance) {
    return 1 - 2 * exp2(-error * error / (tolerance * tolerance));
}

/* Things are built at multiples of 45 degrees. */
static double angle_bell(double radians) {
    return bell(remainder(radians, SF_PI / 4), ANGLE_TOLERANCE);
}

double sf_joint_energy(double miss, double radians, double radius, double other_radius) {
    double widest = fmax(radius, other_radius);
    double sameness = fmin(bell(radius - other_radius, RADIUS_TOLERANCE * widest), 0); /* favoured, not demanded */
    return JOINT_WEIGHT * (bell(miss, MISS_TOLERANCE * widest) + angle_bell(radians) + sameness) / 3;
}

/* A long cylinder is a pipe even alone. A stub, a bend or a cone on its own is more often a patch of a valve. */
double sf_loose_energy(const sf_part *tube) {
    static const double STUB = 4; /* radii */
    double slenderness = sf_part_length(tube) / (STUB * sf_part_radius(tube));
    return LOOSE_WEIGHT * (tube->surface.type == SF_CYLINDER ? exp2(-pow(slenderness, 4)) : 1);
}

double sf_contact_energy(const sf_part *a, const sf_part *b) {
    bool has_axes = sf_part_has_axis(a) && sf_part_has_axis(b);
    return has_axes ? CONTACT_WEIGHT * angle_bell(sf_parts_angle(a, b)) : 0;
}
