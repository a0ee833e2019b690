// CGAL shape detection (Efficient RANSAC or region growing) on a cloud without normals.
// Writes one int32 label per input point (-1: unassigned) and prints one JSON line.
// Planes satisfy normal . x + offset = 0; a cone's axis points from its apex into the cone.
#include <CGAL/Simple_cartesian.h>

#include <CGAL/Orthogonal_k_neighbor_search.h>
#include <CGAL/Search_traits_3.h>
#include <CGAL/Search_traits_adapter.h>
#include <CGAL/Shape_detection/Efficient_RANSAC.h>
#include <CGAL/Shape_detection/Region_growing/Region_growing.h>
#include <CGAL/Shape_detection/Region_growing/Region_growing_on_point_set.h>
#include <CGAL/Spatial_sort_traits_adapter_3.h>
#include <CGAL/hilbert_sort.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <boost/property_map/function_property_map.hpp>
#include <numeric>
#include <sstream>

#include "common.h"

namespace sd = CGAL::Shape_detection;
using Kernel = CGAL::Simple_cartesian<double>;
using Point = Kernel::Point_3;
using Vector = Kernel::Vector_3;
using Indices = std::vector<size_t>;

// A point, its normal and its position in the input file, which survives any reordering.
using Sample = std::tuple<Point, Vector, uint32_t>;
using Samples = std::vector<Sample>;
using Point_of = CGAL::Nth_of_tuple_property_map<0, Sample>;
using Normal_of = CGAL::Nth_of_tuple_property_map<1, Sample>;

// Reads member N of a sample through its index.
template <int N> struct Member {
    using key_type = size_t;
    using value_type = std::tuple_element_t<N, Sample>;
    using reference = const value_type &;
    using category = boost::lvalue_property_map_tag;
    const Sample *samples = nullptr;
    reference operator[](size_t i) const {
        return std::get<N>(samples[i]);
    }
    friend reference get(const Member &map, size_t i) {
        return map[i];
    }
};

struct Result {
    Labels labels;
    std::vector<std::string> shapes;
    void add(const Samples &samples, const Indices &members, const std::string &shape) {
        for (size_t i : members) labels[std::get<2>(samples[i])] = shapes.size();
        shapes.push_back(shape + ",\"points\":" + std::to_string(members.size()));
    }
};

static Vector unit(const Vector &v) {
    return v / std::sqrt(v.squared_length());
}

static std::string plane_json(const Kernel::Plane_3 &p) {
    const Vector n = unit(p.orthogonal_vector());
    return "\"type\":\"plane\",\"normal\":" + json3(n) +
           ",\"offset\":" + json(n * (CGAL::ORIGIN - p.projection(CGAL::ORIGIN)));
}
static std::string cylinder_json(const Kernel::Line_3 &axis, double radius) {
    return "\"type\":\"cylinder\",\"point\":" + json3(axis.point()) + ",\"axis\":" + json3(unit(axis.to_vector())) +
           ",\"radius\":" + json(radius);
}
static std::string sphere_json(const Point &center, double radius) {
    return "\"type\":\"sphere\",\"center\":" + json3(center) + ",\"radius\":" + json(radius);
}

// What region growing keeps from the normal pass, so that each point is searched only once.
struct Graph {
    size_t degree = 0;
    std::vector<uint32_t> neighbours;
    std::vector<float> flatness;
};

// The search and fit of CGAL::pca_estimate_normals, with the tree built in parallel too.
static void estimate_normals(Samples &samples, size_t k, Graph &graph) {
    using Traits = CGAL::Search_traits_adapter<size_t, Member<0>, CGAL::Search_traits_3<Kernel>>;
    using Splitter = CGAL::Sliding_midpoint<Traits>;
    using Tree = CGAL::Kd_tree<Traits, Splitter, CGAL::Tag_true, CGAL::Tag_true>;
    using Distance = CGAL::Distance_adapter<size_t, Member<0>, CGAL::Euclidean_distance<CGAL::Search_traits_3<Kernel>>>;
    using Search = CGAL::Orthogonal_k_neighbor_search<Traits, Distance, Splitter, Tree>;
    const size_t n = samples.size();
    const Member<0> point{samples.data()};
    Tree tree(boost::counting_iterator<size_t>(0), boost::counting_iterator<size_t>(n), Splitter(), Traits(point));
    tree.build<CGAL::Parallel_tag>();
    graph.neighbours.resize(n * graph.degree);
    graph.flatness.resize(n);
    tbb::parallel_for(tbb::blocked_range<size_t>(0, n), [&](const auto &range) {
        std::vector<Point> patch;
        for (size_t i = range.begin(); i < range.end(); i++) {
            patch.clear();
            size_t rank = 0;
            for (const auto &hit :
                 Search(tree, point[i], std::max(k, graph.degree), 0, true, Distance(point), graph.degree > 0)) {
                if (rank < k) patch.push_back(point[hit.first]);
                if (rank < graph.degree) graph.neighbours[i * graph.degree + rank] = hit.first;
                rank++;
            }
            Kernel::Plane_3 plane;
            graph.flatness[i] =
                CGAL::linear_least_squares_fitting_3(patch.begin(), patch.end(), plane, CGAL::Dimension_tag<0>());
            std::get<1>(samples[i]) = unit(plane.orthogonal_vector());
        }
    });
}

using Ransac_traits = sd::Efficient_RANSAC_traits<Kernel, Samples, Point_of, Normal_of>;
using Ransac = sd::Efficient_RANSAC<Ransac_traits>;

static void ransac(Samples &samples, const std::vector<std::string> &types, const Ransac::Parameters &parameters,
                   Result &out) {
    using Plane = sd::Plane<Ransac_traits>;
    using Cylinder = sd::Cylinder<Ransac_traits>;
    using Cone = sd::Cone<Ransac_traits>;
    using Sphere = sd::Sphere<Ransac_traits>;
    using Torus = sd::Torus<Ransac_traits>;
    Ransac detector;
    detector.set_input(samples);
    for (const std::string &type : types) {
        if (type == "plane")
            detector.add_shape_factory<Plane>();
        else if (type == "cylinder")
            detector.add_shape_factory<Cylinder>();
        else if (type == "cone")
            detector.add_shape_factory<Cone>();
        else if (type == "sphere")
            detector.add_shape_factory<Sphere>();
        else if (type == "torus")
            detector.add_shape_factory<Torus>();
        else
            die("unknown type: " + type);
    }
    detector.detect(parameters);
    for (const auto &shape : detector.shapes()) {
        std::string text;
        if (auto *s = dynamic_cast<Plane *>(shape.get())) text = plane_json(*s);
        if (auto *s = dynamic_cast<Cylinder *>(shape.get())) text = cylinder_json(s->axis(), s->radius());
        if (auto *s = dynamic_cast<Sphere *>(shape.get())) text = sphere_json(s->center(), s->radius());
        if (auto *s = dynamic_cast<Cone *>(shape.get()))
            text = "\"type\":\"cone\",\"apex\":" + json3(s->apex()) + ",\"axis\":" + json3(unit(s->axis())) +
                   ",\"half_angle\":" + json(s->angle());
        if (auto *s = dynamic_cast<Torus *>(shape.get()))
            text = "\"type\":\"torus\",\"center\":" + json3(s->center()) + ",\"axis\":" + json3(unit(s->axis())) +
                   ",\"major_radius\":" + json(s->major_radius()) + ",\"minor_radius\":" + json(s->minor_radius());
        out.add(samples, shape->indices_of_assigned_points(), text);
    }
}

struct Growth {
    double epsilon, angle_deg, min_radius, max_radius, retries;
    size_t min_points;
};

// CGAL regrows a rejected region from every one of its points, which is quadratic.
// This wrapper counts rejections so that a point stops being a seed after `retries` of them.
template <class Region> struct Counting {
    Region &region;
    std::vector<uint32_t> &rejections;
    bool is_part_of_region(size_t from, size_t to, const Indices &r) {
        return region.is_part_of_region(from, to, r);
    }
    void update(const Indices &r) {
        region.update(r);
    }
    bool is_valid_region(const Indices &r) {
        if (region.is_valid_region(r)) return true;
        for (size_t i : r) rejections[i]++;
        return false;
    }
};

// One pass per type, each on the points that the earlier ones left; flattest seeds first.
static void grow(const Samples &samples, const Graph &graph, const std::vector<std::string> &types, const Growth &g,
                 Result &out) {
    // The items are indices: CGAL 5.5's cylinder fit keeps references into temporary copies of items.
    Indices items(samples.size());
    std::iota(items.begin(), items.end(), 0);
    Indices seeds = items;
    tbb::parallel_sort(
        seeds, [&](size_t a, size_t b) { return std::tie(graph.flatness[a], a) > std::tie(graph.flatness[b], b); });
    const Member<0> point{samples.data()};
    const Member<1> normal{samples.data()};
    std::vector<bool> taken(samples.size());

    auto neighbours = [&](size_t i, Indices &found) {
        for (size_t j = i * graph.degree; j < (i + 1) * graph.degree; j++)
            if (!taken[graph.neighbours[j]]) found.push_back(graph.neighbours[j]);
    };
    const auto pass = [&](auto region, const auto &describe) {
        std::vector<uint32_t> rejections(samples.size());
        Counting<decltype(region)> counting{region, rejections};
        const auto seed = boost::make_function_property_map<size_t>(
            [&](size_t i) { return taken[seeds[i]] || rejections[seeds[i]] > g.retries ? size_t(-1) : seeds[i]; });
        std::vector<Indices> regions;
        sd::Region_growing(items, neighbours, counting, seed).detect(std::back_inserter(regions));
        for (const Indices &r : regions) {
            std::vector<Point> points;
            for (size_t i : r) points.push_back(point[i]), taken[i] = true;
            out.add(samples, r, describe(r, points));
        }
    };

    // CGAL 5.5 returns only the members of a region, so its own fits are repeated for the parameters.
    const auto root = [](double x) { return std::sqrt(x); };
    const Kernel::Compute_squared_distance_3 distance;
    for (const std::string &type : types) {
        if (type == "plane")
            pass(sd::Point_set::Least_squares_plane_fit_region<Kernel, Indices, Member<0>, Member<1>>(
                     items, g.epsilon, g.angle_deg, g.min_points, point, normal),
                 [&](const Indices &, const std::vector<Point> &points) {
                     Kernel::Plane_3 plane;
                     CGAL::linear_least_squares_fitting_3(points.begin(), points.end(), plane,
                                                          CGAL::Dimension_tag<0>());
                     return plane_json(plane);
                 });
        else if (type == "cylinder")
            pass(sd::Point_set::Least_squares_cylinder_fit_region<Kernel, Indices, Member<0>, Member<1>>(
                     items, g.epsilon, g.angle_deg, g.min_points, g.min_radius, g.max_radius, point, normal),
                 [&](const Indices &r, const std::vector<Point> &) {
                     Kernel::Line_3 axis(CGAL::ORIGIN, Vector(0, 0, 0));
                     double radius = NAN;
                     sd::internal::cylinder_fit(r, point, normal, root, distance, axis, radius);
                     return cylinder_json(axis, radius);
                 });
        else if (type == "sphere")
            pass(sd::Point_set::Least_squares_sphere_fit_region<Kernel, Indices, Member<0>, Member<1>>(
                     items, g.epsilon, g.angle_deg, g.min_points, g.min_radius, g.max_radius, point, normal),
                 [&](const Indices &, const std::vector<Point> &points) {
                     Point center = CGAL::ORIGIN;
                     double radius = NAN;
                     sd::internal::sphere_fit(points, root, distance, center, radius);
                     return sphere_json(center, radius);
                 });
        else
            die("region growing has no type " + type);
    }
}

int main(int argc, char **argv) {
    const double start = now();
    Args args(argc, argv);
    if (args.words.size() != 3 || (args.words[0] != "ransac" && args.words[0] != "grow"))
        die("usage: cgal_shapes ransac|grow in.ply out.labels [key=value ...]\n"
            "  both:   k=18 types=plane,cylinder,... epsilon=(1% of the diagonal) normal_threshold=0.9\n"
            "          min_points=(1% of the points) seed=1\n"
            "  ransac: cluster_epsilon=(1% of the diagonal) probability=0.01\n"
            "  grow:   neighbours=12 min_radius=0 max_radius=inf retries=3 (inf: plain CGAL)");
    const bool growing = args.words[0] == "grow";
    std::vector<std::string> types;
    std::istringstream list(args.text("types", growing ? "plane,cylinder,sphere" : "plane,cylinder,cone,sphere,torus"));
    for (std::string type; std::getline(list, type, ',');) types.push_back(type);
    CGAL::get_default_random() = CGAL::Random(unsigned(args.number("seed", 1)));

    Samples samples;
    CGAL::Bbox_3 bounds;
    {
        const Cloud cloud = read_ply(args.words[1]);
        samples.reserve(cloud.size());
        for (const auto &p : cloud) {
            samples.emplace_back(Point(p[0], p[1], p[2]), Vector(), samples.size());
            bounds += std::get<0>(samples.back()).bbox();
        }
    }
    const double n = samples.size(), diagonal = std::hypot(bounds.x_span(), bounds.y_span(), bounds.z_span());
    const size_t k = std::min(n, args.number("k", 18, 3));
    Ransac::Parameters p;
    p.normal_threshold = args.number("normal_threshold", p.normal_threshold);
    Growth g{};
    Graph graph;
    if (growing) {
        // CGAL's own defaults here (1 unit, 3 points) ignore the scale, so RANSAC's are used.
        g = {args.number("epsilon", 0.01 * diagonal),
             std::acos(std::min(p.normal_threshold, 1.0)) * 180 / M_PI,
             args.number("min_radius", 0),
             args.number("max_radius", INFINITY),
             args.number("retries", 3),
             size_t(args.number("min_points", std::max(10.0, 0.01 * n), 3))};
        graph.degree = std::min(n, args.number("neighbours", 12, 2));
    } else {
        p.epsilon = args.number("epsilon", p.epsilon, 1e-12);
        p.cluster_epsilon = args.number("cluster_epsilon", p.cluster_epsilon, 1e-12);
        p.probability = args.number("probability", p.probability);
        if (const size_t given = args.number("min_points", 0, 1)) p.min_points = given;
    }
    args.done();
    const double read = now();

    // Spatial order keeps the neighbour searches, and the detection, in cache.
    CGAL::hilbert_sort<CGAL::Parallel_tag>(samples.begin(), samples.end(),
                                           CGAL::Spatial_sort_traits_adapter_3<Kernel, Point_of>(),
                                           CGAL::Hilbert_sort_median_policy());
    estimate_normals(samples, k, graph);
    const double normals = now();

    Result out{Labels(samples.size(), -1), {}};
    if (growing)
        grow(samples, graph, types, g, out);
    else
        ransac(samples, types, p, out);
    const double detect = now();

    write_labels(args.words[2], out.labels);
    report(start, read, normals, detect, out.shapes);
}
