#pragma once

#include <span>
#include <vector>

#include "restore/complete/separation_signs.h"

namespace stemfill {

/// What the survey measures in one block, or the sum of that over several.
struct SurveySums {
  /// The columns of `powers`. The last four are filled in the refined band only.
  enum Column { kSum, kMixture, kResidual, kExposed, kUnexplained, kMatched, kColumns };

  /// All zero.
  SurveySums(Index stems, int rate);
  /// `mixture` may be empty.
  SurveySums(std::span<const Samples> stems, const Samples& mixture, int rate);

  void add(const SurveySums& other);

  Index band;  ///< the bins that are refined
  std::vector<SeparationSigns> signs;
  std::vector<BinMean> in_mixture;  ///< each stem's cosine with what it leaves of the mixture
  Eigen::ArrayXXd powers;           ///< for each bin, summed over the frames

 private:
  void add_residual(const Spectrogram& sum, const Spectrogram& mixture,
                    const std::vector<Grid>& magnitudes, double scale);
};

}  // namespace stemfill
