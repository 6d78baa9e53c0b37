#pragma once

#include <Eigen/Core>

namespace stemfill {

/// matrix = vectors diag(values) vectors'. The values are in no order.
struct Eigensystem {
  Eigen::ArrayXd values;
  Eigen::MatrixXd vectors;
};

/// Of a symmetric matrix, by the symmetric QR algorithm (Golub and Van Loan, Matrix Computations).
/// Entries above the diagonal may be left as zeros. Most of its work goes into the vectors, which a
/// kernel forms where Eigen's solver cannot use the processor's widest instructions.
Eigensystem eigensystem_of(const Eigen::MatrixXd& matrix);

}  // namespace stemfill
