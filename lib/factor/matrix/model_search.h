#pragma once

// The choice of divergence, rank and penalty weight, without the truth.

#include <cstdint>
#include <optional>

#include "stemfill/core/progress.h"
#include "stemfill/factor/matrix/hold_out.h"
#include "stemfill/factor/method.h"

namespace stemfill {

constexpr int kExactMatrixIterations = 500;
constexpr double kExactMatrixTolerance = 1e-5;
constexpr int kTunedMatrixIterations = 120;
constexpr int kAveragedMatrixFits = 4;

/// What is asked of a matrix's NMF. A method, rank or penalty that is unset is chosen.
struct ModelRequest {
  std::optional<Method> method;
  std::optional<int> rank;
  /// The weight of the ridge, or of the penalty that the method names. None if the fit is exact.
  std::optional<double> penalty;
  std::optional<int> iterations;
  std::optional<double> tolerance;  ///< 0 for a tuned fit, unless set
  /// If exact, starts of which the best is kept, by default 1; otherwise fits to average.
  std::optional<int> restarts;
  std::optional<double> degrees_of_freedom;  ///< of Student's t
  std::uint64_t seed = 0;

  /// With both a method and a rank, nothing is tuned.
  [[nodiscard]] bool is_exact() const { return method && rank; }
};

struct MatrixModel {
  Method method = Method::kEuclidean;
  NmfOptions nmf;
};

/// The request with every default filled in, and the plainest choice wherever one is open.
/// Throws a UsageError if it is out of range.
MatrixModel plain_model(const ModelRequest& request);

/// The model that best predicts held-out cells of `matrix`, whose columns have similar scales.
///
/// It tries each divergence at a middling rank, then walks downhill in rank and weight: about 20
/// fits, where a full grid has hundreds. A large matrix is judged on a sample of rows and columns.
MatrixModel choose_model(const PartialMatrix& matrix, const ModelRequest& request,
                         const Progress& progress = {});

}  // namespace stemfill
