#pragma once

#include "score/correlation.h"
#include "score/energies.h"
#include "score/toeplitz.h"

namespace stemfill {

/// The least-squares filters that explain each estimate by all references together, and by each
/// reference alone.
class Projection {
 public:
  /// With kEnergies, the joint filters are solved for anew each time that they are asked for.
  Projection(const Signals& signals, Index taps, Solve wanted, const Progress& progress);

  [[nodiscard]] Index taps() const { return taps_; }
  /// Whether two or more references sound, so that one can interfere with another.
  [[nodiscard]] bool has_interference() const;

  [[nodiscard]] const Correlations& correlations() const { return correlations_; }

  /// Row τ M + i, column k: the tap τ from the i-th of M reference channels to estimate channel k.
  [[nodiscard]] Eigen::ArrayXXd joint_filters(const Progress& progress) const;
  /// The same from the channels of one reference.
  [[nodiscard]] const Eigen::ArrayXXd& own_filters(Index reference) const {
    return own_[reference].filters;
  }

  /// Over the whole signals, from the correlations alone.
  [[nodiscard]] Energies energies(StemPair pair) const;
  /// Whether they can be trusted. The small energies are differences of large ones, so a ratio
  /// above 90 dB has to be measured by filtering.
  [[nodiscard]] bool is_precise(StemPair pair) const;

 private:
  Index taps_;
  Correlations correlations_;
  ToeplitzSolution joint_;
  std::vector<ToeplitzSolution> own_;
};

}  // namespace stemfill
