#include "box.h"

#include <CGAL/Exact_predicates_inexact_constructions_kernel.h>
#include <CGAL/optimal_bounding_box.h>

Box minimal_box(const Cloud &cloud, unsigned seed) {
    using Kernel = CGAL::Exact_predicates_inexact_constructions_kernel;
    std::vector<Kernel::Point_3> points;
    points.reserve(cloud.size());
    for (const auto &p : cloud) points.emplace_back(p[0], p[1], p[2]);

    // Asking for the rotation rather than the corners keeps the axes of a flat box defined.
    Kernel::Aff_transformation_3 to_box;
    CGAL::oriented_bounding_box(points, to_box, CGAL::parameters::use_convex_hull(true).random_seed(seed));
    Eigen::Matrix3d axes;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) axes(i, j) = to_box.m(j, i);
    if (axes.determinant() < 0) axes.col(2) *= -1;

    Eigen::AlignedBox3d extent;
    for (const auto &p : cloud) extent.extend(axes.transpose() * Eigen::Vector3d(p[0], p[1], p[2]));
    return {axes * extent.center(), extent.sizes(), axes};
}
