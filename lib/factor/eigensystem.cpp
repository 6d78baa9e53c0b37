#include "factor/eigensystem.h"

#include <Eigen/Householder>
#include <cmath>
#include <limits>

#include "factor/eigensystem_kernel.h"
#include "stemfill/core/array.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

// One implicit QR step with Wilkinson's shift, on rows `first` to `last` of the tridiagonal matrix
// with the diagonal a and the subdiagonal b.
RotationSweep qr_step(Eigen::ArrayXd& a, Eigen::ArrayXd& b, Index first, Index last) {
  const double half_gap = (a[last - 1] - a[last]) / 2;
  const double corner = b[last - 1];
  const double shift =
      a[last] -
      corner * corner / (half_gap + std::copysign(std::hypot(half_gap, corner), half_gap));
  RotationSweep sweep{first, std::vector<PlaneRotation>(last - first)};
  double x = a[first] - shift;
  double bulge = b[first];
  for (Index k = first; k < last; ++k) {
    const double length = std::sqrt(x * x + bulge * bulge);
    const double c = length > 0 ? x / length : 1;
    const double s = length > 0 ? bulge / length : 0;
    sweep.rotations[k - first] = {c, s};
    if (k > first) b[k - 1] = length;
    const double turn = s * (a[k + 1] - a[k]) + 2 * c * b[k];
    a[k] += s * turn;
    a[k + 1] -= s * turn;
    x = b[k] = c * turn - b[k];
    if (k + 1 == last) break;
    bulge = s * b[k + 1];
    b[k + 1] *= c;
  }
  return sweep;
}

// Leaves the eigenvalues in a. The matrix's largest entries are about 1.
std::vector<RotationSweep> diagonalise(Eigen::ArrayXd& a, Eigen::ArrayXd b) {
  constexpr Index kMostStepsPerValue = 30;  // about two are needed
  const auto is_coupled = [&](Index row) {
    return row > 0 && std::abs(b[row - 1]) > std::numeric_limits<double>::epsilon();
  };
  std::vector<RotationSweep> sweeps;
  for (Index last = a.size() - 1; last > 0; --last) {
    while (is_coupled(last) && std::ssize(sweeps) < kMostStepsPerValue * a.size()) {
      Index first = last;
      while (is_coupled(first)) --first;
      sweeps.push_back(qr_step(a, b, first, last));
    }
  }
  return sweeps;
}

}  // namespace

Eigensystem eigensystem_of(const Eigen::MatrixXd& matrix) {
  const double scale = std::max(matrix.cwiseAbs().maxCoeff(), std::numeric_limits<double>::min());
  const Index side = matrix.rows();
  // Householder's reduction to a tridiagonal matrix. Each column is left holding its reflector.
  Eigen::MatrixXd reduced = matrix / scale;
  Eigen::ArrayXd gains(side - 1);
  Eigen::ArrayXd subdiagonal(side - 1);
  for (Index k = 0; k + 1 < side; ++k) {
    auto v = reduced.col(k).tail(side - k - 1);
    v.makeHouseholderInPlace(gains[k], subdiagonal[k]);
    v[0] = 1;
    reflect_both_sides(v.data(), gains[k], v.size(), side, &reduced(k + 1, k + 1));
  }
  Eigensystem system{reduced.diagonal(), Eigen::MatrixXd(side, side)};
  const std::vector<RotationSweep> sweeps = diagonalise(system.values, std::move(subdiagonal));
  constexpr Index kRowsPerTask = 64;
  parallel_chunks(side, kRowsPerTask, [&](Index first, Index count) {
    form_eigenvectors({side, reduced.data(), gains.data(), sweeps}, first, first + count,
                      system.vectors.data());
  });
  system.values *= scale;
  return system;
}

}  // namespace stemfill
