#pragma once

// The log likelihood of saturation.h, on the known samples between clipped crests.

#include <vector>

#include "restore/repair/bend.h"
#include "restore/repair/likelihood.h"

namespace stemfill {

constexpr Index kFlankOrder = kShortOrder / 2;

/// A stretch with a model of its own. Its `flanks` are the runs of known samples that are longer
/// than the model's order. Each ends at a plateau or with the frame.
struct FlankFrame {
  Waveform samples;
  Intervals flanks;
};

/// The samples of `flank` that have a whole past in it.
inline Interval predicted_of(Interval flank) { return {flank.start + kFlankOrder, flank.end}; }

/// The likelihood of bends, under models that stay as they were fitted.
class BendLikelihood {
 public:
  /// The models are those of `frames`, which must outlive this, with `bend` undone.
  BendLikelihood(const std::vector<FlankFrame>& frames, const Bend& bend);

  /// The log likelihood of each frame. Only a flank that rises to a plateau has a past to predict
  /// it from, so it is the sum of those forward and backward in time.
  [[nodiscard]] Eigen::ArrayXd of(const Bend& bend) const;

 private:
  const std::vector<FlankFrame>& frames_;
  std::vector<Autoregression> models_;
};

}  // namespace stemfill
