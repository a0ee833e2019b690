#include "core/index/moments.h"

/* The determinant times the inverse. Its longest axis is the matrix's thinnest. */
static sf_symmetric adjugate(sf_symmetric a) {
    return (sf_symmetric){a.yy * a.zz - a.yz * a.yz, a.xx * a.zz - a.xz * a.xz, a.xx * a.yy - a.xy * a.xy,
                          a.xz * a.yz - a.xy * a.zz, a.xy * a.yz - a.xz * a.yy, a.xy * a.xz - a.xx * a.yz};
}

/* Newton's method on the characteristic cubic rises from zero to the least root without passing it. */
static double least_eigenvalue(sf_symmetric a) {
    enum { MAX_STEPS = 12 };
    sf_symmetric minors = adjugate(a);
    double trace = a.xx + a.yy + a.zz, pairs = minors.xx + minors.yy + minors.zz;
    double determinant = a.xx * minors.xx + a.xy * minors.xy + a.xz * minors.xz, root = 0;
    for (int i = 0; i < MAX_STEPS; i++) {
        double slope = pairs + root * (3 * root - 2 * trace);
        double step = (determinant - root * (pairs + root * (root - trace))) / slope;
        if (!(slope > 1e-12 * trace * trace && step > 1e-4 * root)) break;
        root += step;
    }
    return root;
}

static sf_vec3 largest_column(sf_symmetric a) {
    if (a.xx >= a.yy && a.xx >= a.zz) return (sf_vec3){a.xx, a.xy, a.xz};
    return a.yy >= a.zz ? (sf_vec3){a.xy, a.yy, a.yz} : (sf_vec3){a.xz, a.yz, a.zz};
}

sf_vec3 sf_thinnest_axis(sf_symmetric a) {
    double least = least_eigenvalue(a), trace = a.xx + a.yy + a.zz;
    sf_vec3 axis = largest_column(adjugate((sf_symmetric){a.xx - least, a.yy - least, a.zz - least, a.xy, a.xz, a.yz}));
    if (sf_norm(axis) > 1e-13 * trace * trace) return sf_normalize(axis);
    return sf_frame_about(sf_normalize(largest_column(a))).axis[0]; /* a line: any perpendicular will do */
}

/* The other two are the roots of a quadratic, since their sum and product follow from the matrix's invariants. */
void sf_variances_about(sf_symmetric covariance, sf_vec3 thinnest, double variance[3]) {
    sf_symmetric minors = adjugate(covariance);
    double across = sf_dot(thinnest, sf_symmetric_times(covariance, thinnest));
    double mean = (covariance.xx + covariance.yy + covariance.zz - across) / 2;
    double product = minors.xx + minors.yy + minors.zz - 2 * mean * across;
    variance[0] = mean + sqrt(mean * mean > product ? mean * mean - product : 0);
    variance[1] = product > 0 ? product / variance[0] : 0;
    variance[2] = across > 0 ? across : 0;
}

sf_spread sf_spread_of(sf_symmetric covariance) {
    sf_frame frame = sf_frame_about(sf_thinnest_axis(covariance));
    sf_vec3 u = frame.axis[0], v = frame.axis[1], normal = frame.axis[2], along_u = sf_symmetric_times(covariance, u);
    double uu = sf_dot(u, along_u), uv = sf_dot(v, along_u), vv = sf_dot(v, sf_symmetric_times(covariance, v));
    double mean = (uu + vv) / 2, half = (uu - vv) / 2, gap = sqrt(half * half + uv * uv);
    if (gap > 0) {
        u = half > 0 ? sf_add_scaled(sf_scale(u, half + gap), v, uv) : sf_add_scaled(sf_scale(u, uv), v, gap - half);
        u = sf_normalize(u);
    }
    double across = sf_dot(normal, sf_symmetric_times(covariance, normal));
    return (sf_spread){{{u, sf_cross(normal, u), normal}},
                       {mean + gap, mean > gap ? mean - gap : 0, across > 0 ? across : 0}};
}
