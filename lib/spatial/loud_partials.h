#pragma once

#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// Bins on each side of one that may hold the same partial.
constexpr Index kPartialReach = 3;

/// The partials of one note rise and fall together, however far apart they are. This compares the
/// loudest of all bins' sources, which are the ones whose order can spoil a stem.
class LoudPartials {
 public:
  /// `powers` has a row for each frame. Source j of bin f is column f * sources + j.
  LoudPartials(const Eigen::MatrixXf& powers, Index sources);

  /// For each loud source, the mean of the other partials' rows of `odds`, weighted by the fourth
  /// power of the correlation between their magnitudes. It tends to 0 where none is like it.
  [[nodiscard]] Eigen::MatrixXf votes(const Eigen::MatrixXf& odds) const;

  /// With S the sum of those weights, the mean of S / (S + 1) by magnitude. It is near 1 where a
  /// few envelopes move all that is loud, as in a passage of a few notes, and about 0.8 for speech.
  [[nodiscard]] float lockstep() const { return lockstep_; }

 private:
  std::vector<Index> loudest_;
  Eigen::MatrixXf weights_;
  float lockstep_ = 0;
};

}  // namespace stemfill
