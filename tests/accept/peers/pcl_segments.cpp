// PCL smooth-surface segmentation: NormalEstimationOMP, then RegionGrowing.
// Writes one int32 label per input point (-1: unassigned) and prints one JSON line, without shapes.
#define PCL_NO_PRECOMPILE // instantiate the templates here, with this build's optimisation flags
#include <omp.h>
#include <pcl/features/normal_3d_omp.h>
#include <pcl/point_types.h>
#include <pcl/search/kdtree.h>
#include <pcl/segmentation/region_growing.h>

#include "common.h"

// RegionGrowing with its serial neighbour search, most of its time, spread over all cores.
struct Growing : pcl::RegionGrowing<pcl::PointXYZ, pcl::Normal> {
    void findPointNeighbours() override {
        point_neighbours_.resize(input_->size());
        std::vector<float> distances;
#pragma omp parallel for private(distances) schedule(dynamic, 1024)
        for (size_t i = 0; i < input_->size(); i++)
            search_->nearestKSearch((*input_)[i], neighbour_number_, point_neighbours_[i], distances);
    }
};

// A tree over one fixed cloud: each stage sets the input again, which would rebuild it.
struct Tree : pcl::search::KdTree<pcl::PointXYZ> {
    void setInputCloud(const PointCloudConstPtr &cloud, const IndicesConstPtr & = {}) override {
        if (cloud != input_) KdTree::setInputCloud(cloud);
    }
};

// Point indices in Morton order, which keeps the neighbour searches in cache.
static std::vector<uint32_t> spatial_order(const Cloud &cloud) {
    Eigen::AlignedBox3f bounds;
    for (const auto &p : cloud) bounds.extend(Eigen::Vector3f(p.data()));
    const float scale = 1023 / std::max(bounds.sizes().maxCoeff(), 1e-30f);
    std::vector<uint64_t> keys(cloud.size());
#pragma omp parallel for
    for (size_t i = 0; i < cloud.size(); i++) {
        keys[i] = i;
        for (int a = 0; a < 3; a++) {
            const uint64_t cell = (cloud[i][a] - bounds.min()[a]) * scale;
            for (int bit = 0; bit < 10; bit++) keys[i] |= (cell >> bit & 1) << (32 + 3 * bit + a);
        }
    }
    std::sort(keys.begin(), keys.end());
    return {keys.begin(), keys.end()}; // the low 32 bits
}

int main(int argc, char **argv) {
    const double start = now();
    Args args(argc, argv);
    if (args.words.size() != 2)
        die("usage: pcl_segments in.ply out.labels [k=30 neighbours=30 smoothness_deg=30 curvature=0.05 min_points=1]");
    const double k = args.number("k", 30, 3);
    Growing growing; // the fallbacks below are PCL's defaults
    growing.setNumberOfNeighbours(args.number("neighbours", 30, 1));
    growing.setSmoothnessThreshold(args.number("smoothness_deg", 30) * M_PI / 180);
    growing.setCurvatureThreshold(args.number("curvature", 0.05));
    growing.setMinClusterSize(args.number("min_points", 1));
    args.done();
    const Cloud input = read_ply(args.words[0]);
    const double read = now();

    const std::vector<uint32_t> order = spatial_order(input);
    const auto cloud = pcl::make_shared<pcl::PointCloud<pcl::PointXYZ>>();
    cloud->reserve(input.size());
    for (uint32_t i : order) cloud->emplace_back(input[i][0], input[i][1], input[i][2]);
    const auto tree = pcl::make_shared<Tree>();
    const auto normals = pcl::make_shared<pcl::PointCloud<pcl::Normal>>();
    pcl::NormalEstimationOMP<pcl::PointXYZ, pcl::Normal> estimation(omp_get_max_threads());
    estimation.setInputCloud(cloud);
    estimation.setSearchMethod(tree);
    estimation.setKSearch(std::min<double>(k, input.size()));
    estimation.compute(*normals);
    const double estimated = now();

    std::vector<pcl::PointIndices> segments;
    growing.setInputCloud(cloud);
    growing.setInputNormals(normals);
    growing.setSearchMethod(tree);
    growing.extract(segments);
    Labels labels(input.size(), -1);
    for (size_t s = 0; s < segments.size(); s++)
        for (auto i : segments[s].indices) labels[order[i]] = s;
    const double detect = now();

    write_labels(args.words[1], labels);
    report(start, read, estimated, detect, {});
}
