#pragma once

#include <Eigen/Core>
#include <optional>

namespace stemfill {

/// The positive semidefinite X with X a X = w b w, for symmetric matrices of one size. It is the
/// matrix form of the multiplicative update w sqrt(b / a). Unset unless `a` is positive definite.
std::optional<Eigen::MatrixXd> solve_riccati(Eigen::MatrixXd a, Eigen::MatrixXd w,
                                             Eigen::MatrixXd b);

}  // namespace stemfill
