// An oriented box, and CGAL's approximation of the smallest one around a cloud.
#pragma once
#include <Eigen/Dense>

#include "common.h"

struct Box {
    Eigen::Vector3d center, size;
    Eigen::Matrix3d rotation; // columns are the box axes
};

Box minimal_box(const Cloud &cloud, unsigned seed);

inline std::string json_fields(const Box &b) {
    return "\"center\":" + json3(b.center) + ",\"size\":" + json3(b.size) + ",\"rotation\":[" +
           json3(b.rotation.row(0)) + "," + json3(b.rotation.row(1)) + "," + json3(b.rotation.row(2)) + "]";
}
