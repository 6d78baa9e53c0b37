#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "stemfill/core/array.h"
#include "stemfill/core/progress.h"
#include "stemfill/factor/divergence.h"

namespace stemfill {

constexpr int kMaxRank = 4096;
constexpr int kMaxIterations = 1000000;
constexpr int kMaxRestarts = 1000;

/// Weights apply to the data scaled to a mean of 1, so they do not depend on its level.
enum class Penalty {
  kNone,
  /// Half the squared entries of both factors.
  kRidge,
  /// KL only: the sum of the activations, with each free basis rescaled to sum to 1 after every
  /// iteration (Wake 2024, section 4.4). The rescaling makes it a heuristic that need not descend.
  kL1,
  /// KL only: the cosine between each pair of bases (section 4.3) or, if some are fixed, between
  /// each fixed and each free one (section 3.2).
  kCosine,
};

struct NmfOptions {
  Divergence divergence = Divergence::kKl;
  int rank = 10;
  int iterations = 200;
  /// Stops once ten iterations lower the cost by less than this share; 0 runs them all.
  double tolerance = 0;
  /// Starts, of which the one with the lowest final cost is kept.
  int restarts = 1;
  std::uint64_t seed = 0;
  /// Extrapolates each factor before its update. That takes fewer iterations, but the cost may
  /// rise.
  bool momentum = false;

  Penalty penalty = Penalty::kNone;
  double penalty_weight = 0;

  /// Student's t only; 1 is Cauchy.
  double degrees_of_freedom = 2;
  /// If set, the degrees of freedom move from this, geometrically, over half of the iterations.
  std::optional<double> anneal_from;

  /// This many leading bases keep their starting values.
  int fixed_bases = 0;
  /// Without a history, the cost is computed only where the tolerance or the restarts need it.
  bool keep_history = true;

  /// Throws a UsageError that names the field.
  void validate() const;
};

/// The degrees of freedom at an iteration, as NmfOptions::anneal_from describes them.
double annealed(double final, std::optional<double> first, int iteration, int iterations);

/// data ~ bases x activations (W and H in the papers).
struct Factors {
  Grid bases;        ///< rows x rank
  Grid activations;  ///< rank x columns

  [[nodiscard]] Grid product() const;
};

struct CostPoint {
  int iteration;
  double cost;  ///< divergence plus penalty, in the data's units
};

struct NmfResult {
  Factors factors;
  int iterations = 0;
  /// Every tenth iteration and the last.
  std::vector<CostPoint> history;
};

/// Nonnegative matrix factorisation by multiplicative updates.
///
/// `weights` is empty, or gives each cell a weight from 0 (missing: the data there is ignored and
/// may be NaN) upward. Other cells must be finite and nonnegative. `start` may give the first few
/// or all bases, and the first few or all rows of activations; the rest start at random. Passing a
/// result's factors back resumes it. Memory is about twice that of the data and weights.
NmfResult factorize(const Grid& data, const Grid& weights, const NmfOptions& options,
                    const Factors& start = {}, const Progress& progress = {});

}  // namespace stemfill
