#pragma once

#include <optional>
#include <vector>

#include "stemfill/core/array.h"
#include "stemfill/core/progress.h"

namespace stemfill {

struct PsdtfOptions {
  int iterations = 14;
  /// Stops once an iteration lowers the cost by less than this much per value; 0 runs them all.
  double tolerance = 0;
  /// Frames follow Student's t if this is set (t-PSDTF), and are Gaussian otherwise.
  std::optional<double> degrees_of_freedom;
  /// As in NmfOptions.
  std::optional<double> anneal_from;
  /// Whether the activations are updated too, as in the papers. That lowers the cost further but
  /// separates worse: a basis soon takes up its neighbour's attacks, and sounds when it should not.
  bool free_activations = false;

  /// Throws a UsageError that names the field.
  void validate() const;
};

/// Log-determinant positive semidefinite tensor factorisation (Yoshii, Itoyama and Goto).
///
/// A frame is a real vector whose covariance is the sum of activation x basis, and each basis is a
/// positive definite matrix. Coordinates are cut into blocks that share the activations but are
/// uncorrelated. One block is the exact model; blocks of one coordinate are Itakura-Saito NMF.
class Psdtf {
 public:
  /// One array for each block, with a row for each of its coordinates.
  using Blocks = std::vector<Grid>;

  /// Positive semidefinite matrices: by block, then by component.
  using Bases = std::vector<std::vector<Eigen::MatrixXf>>;

  /// Start from NMF's result on the diagonals: from random bases the updates do not find the
  /// sources.
  Psdtf(Bases start, const PsdtfOptions& options);

  /// Updates the bases. `data` and the positive `activations` have a column for each frame. Returns
  /// the cost before each iteration: minus the log-likelihood per value, up to a constant.
  std::vector<double> fit(const Blocks& data, const Grid& activations,
                          const Progress& progress = {});

  /// The expected share of each source in `data`, where basis k belongs to source `owners[k]`. The
  /// shares add up to the data. Frames do not affect one another.
  [[nodiscard]] std::vector<Blocks> split(const Blocks& data, Grid activations,
                                          const std::vector<Index>& owners, Index sources,
                                          const Progress& progress = {}) const;

  [[nodiscard]] const Bases& bases() const { return bases_; }

  /// About the most memory that fit() takes for `blocks` blocks of `side` coordinates.
  static double bytes_needed(Index side, Index blocks, Index rank);

 private:
  struct Evaluation;

  [[nodiscard]] Evaluation evaluate(const Blocks& data, const Grid& activations, int iteration,
                                    bool for_update, const Progress& progress) const;
  [[nodiscard]] Grid activation_steps(const Evaluation& state) const;
  void update_bases(Evaluation& state, const Progress& progress);
  void load_diagonals();

  PsdtfOptions options_;
  Index rank_;
  Bases bases_;
};

}  // namespace stemfill
