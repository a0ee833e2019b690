// Algorithm 1 of Jung, Hyeon and Doh, "Robust Cuboid Modeling from Noisy and Incomplete 3D Point
// Clouds Using Gaussian Mixture Model", Remote Sensing 14(19):5035, 2022. One JSON line a file.
//
// Readings of the text: eq. 4's denominator includes tau; the threshold "e^-8" is 1e-8; a halving
// counts as an iteration; sigma, which the paper never gives, is an option. The starting box is CGAL's.
#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include "box.h"

using namespace Eigen;
using Points = Matrix<double, Dynamic, 3>;
using Vector6d = Matrix<double, 6, 1>;

// Face j lies across axis j % 3, on the positive side for j < 3.
struct Model {
    Box box;
    Vector6d tau;
    double offset(int j) const {
        return (j < 3 ? 0.5 : -0.5) * box.size[j % 3];
    }
};

// Per face, the sum of T [q 1][q 1]' over points q in the box frame, T being eq. 4's responsibility.
// Eqs. 5 to 15 depend on the points only through these sums.
using Moments = std::array<Matrix4d, 6>;

static Moments e_step(const Points &x, const Model &m, double sigma) {
    constexpr int block = 256;
    const Vector6d log_tau = m.tau.array().max(1e-300).log();
    const auto add_block = [&](const tbb::blocked_range<Index> &r, Moments sum) {
        const Index n = r.size();
        Matrix<double, Dynamic, 4, 0, block, 4> q(n, 4);
        Array<double, Dynamic, 6, 0, block, 6> t(n, 6);
        q.leftCols<3>() = (x.middleRows(r.begin(), n).rowwise() - m.box.center.transpose()).lazyProduct(m.box.rotation);
        q.col(3).setOnes();
        for (int j = 0; j < 6; j++)
            t.col(j) = log_tau[j] - (q.col(j % 3).array() - m.offset(j)).square() * (0.5 / (sigma * sigma));
        // Shift by the largest exponent, and floor, so that nothing underflows.
        Array<double, Dynamic, 1, 0, block, 1> w = t.rowwise().maxCoeff();
        for (int j = 0; j < 6; j++) t.col(j) = (t.col(j) - w).max(-500.0).exp();
        t.colwise() *= t.rowwise().sum().inverse().eval();
        for (int j = 0; j < 6; j++)
            for (int a = 0; a < 4; a++) {
                w = t.col(j) * q.col(a).array();
                for (int b = 0; b <= a; b++) sum[j](b, a) = sum[j](a, b) += w.matrix().dot(q.col(b));
            }
        return sum;
    };
    Moments zero;
    zero.fill(Matrix4d::Zero());
    return tbb::parallel_deterministic_reduce(tbb::blocked_range<Index>(0, x.rows(), block), zero, add_block,
                                              [](Moments a, const Moments &b) {
                                                  for (int j = 0; j < 6; j++) a[j] += b[j];
                                                  return a;
                                              });
}

// Signed distance to face j, as a linear form on [q 1].
static Vector4d face(const Model &m, int j) {
    return Vector4d::Unit(j % 3) - m.offset(j) * Vector4d::Unit(3);
}

// Eq. 5, with the responsibilities taken at the same parameters, as Algorithm 1 has it.
static double expectation(const Moments &s, const Model &m, double sigma) {
    double q = 0;
    for (int j = 0; j < 6; j++)
        q += s[j](3, 3) * (std::log(std::max(m.tau[j], 1e-300)) - 0.5 * std::log(2 * M_PI * sigma * sigma)) -
             face(m, j).dot(s[j] * face(m, j)) / (2 * sigma * sigma);
    return q;
}

// A change of tau, size, centre (box frame) and orientation (rotation vector, box frame).
using Step = Matrix<double, 15, 1>;

// Eqs. 7, 8, 12 and 15. The paper leaves open whether eq. 12 takes the new size (`sequential`) or
// the old one; the new size comes closer to the centre errors of its Table 3.
static Step m_step(const Moments &s, const Model &m, double n, bool sequential) {
    Step step;
    Matrix3d hessian = Matrix3d::Zero();
    Vector3d gradient = Vector3d::Zero();
    for (int j = 0; j < 6; j++) {
        step[j] = s[j](3, 3) / n - m.tau[j];
        const Matrix3d lever = Matrix3d::Identity().colwise().cross(Vector3d::Unit(j % 3)); // q -> q x axis
        hessian += lever * s[j].topLeftCorner<3, 3>() * lever.transpose();
        gradient += lever * (s[j] * face(m, j)).head<3>();
    }
    for (int a = 0; a < 3; a++) {
        const Matrix4d &plus = s[a], &minus = s[a + 3];
        const double weight = plus(3, 3) + minus(3, 3);
        const double size = 2 * (plus(a, 3) - minus(a, 3)) / weight;
        step[6 + a] = size - m.box.size[a];
        step[9 + a] =
            (plus(a, 3) + minus(a, 3) - (sequential ? size : m.box.size[a]) / 2 * (plus(3, 3) - minus(3, 3))) / weight;
    }
    step.tail<3>() = hessian.ldlt().solve(gradient);
    return step;
}

static Model moved(Model m, const Step &step) {
    const Vector3d turn = step.tail<3>();
    m.tau += step.head<6>();
    m.box.size += step.segment<3>(6);
    m.box.center += m.box.rotation * step.segment<3>(9);
    m.box.rotation *= AngleAxisd(turn.norm(), turn.normalized()).matrix();
    return m;
}

// Refines `box` in place and returns the number of iterations.
static int fit(const Points &x, Box &box, double sigma, double tolerance, int max_iterations, bool sequential) {
    Model model{box, Vector6d::Constant(1.0 / 6)};
    Moments s = e_step(x, model, sigma);
    double q = expectation(s, model, sigma);
    Step step = m_step(s, model, x.rows(), sequential);
    int count = 0;
    while (count < max_iterations) {
        count++;
        const Model trial = moved(model, step);
        s = e_step(x, trial, sigma);
        const double trial_q = expectation(s, trial, sigma);
        const double norm =
            std::hypot(model.box.size.norm(), model.box.center.norm(), AngleAxisd(model.box.rotation).angle());
        if (std::abs(trial_q - q) <= tolerance * std::abs(q) || step.tail<9>().norm() <= tolerance * norm) break;
        if (trial_q > q) {
            model = trial;
            q = trial_q;
            step = m_step(s, model, x.rows(), sequential);
        } else {
            step /= 2;
        }
    }
    box = model.box;
    box.size = box.size.cwiseAbs(); // a negative size is the same two planes, swapped
    return count;
}

int main(int argc, char **argv) {
    Args args(argc, argv);
    const double sigma = args.number("sigma", 0.02, 1e-12);
    const double tolerance = args.number("tolerance", 1e-8);
    const int max_iterations = args.number("iterations", 100);
    const bool sequential = args.number("sequential", 1);
    const unsigned seed = args.number("seed", 1);
    args.done();
    if (args.words.empty())
        die("usage: paper_cuboid in.ply [in2.ply ...] [sigma=0.02 tolerance=1e-8 iterations=100 sequential=1 seed=1]");
    for (const std::string &path : args.words) {
        const double start = now();
        const Cloud cloud = read_ply(path);
        Box box = minimal_box(cloud, seed);
        const double boxed = now();
        const Points x = Map<const Matrix3Xf>(cloud[0].data(), 3, cloud.size()).transpose().cast<double>();
        const int iterations = fit(x, box, sigma, tolerance, max_iterations, sequential);
        const double end = now();
        std::printf("{\"seconds\":%.6f,\"em_s\":%.6f,\"iterations\":%d,%s}\n", end - start, end - boxed, iterations,
                    json_fields(box).c_str());
        std::fflush(stdout);
    }
}
