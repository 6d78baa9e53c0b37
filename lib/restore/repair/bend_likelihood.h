#pragma once

// If y = f(x) and x is autoregressive with the error variance sigma^2, N known samples of y have
// the log likelihood
//
//   -N log sigma - sum log f'(x)
//
// so the likeliest f is the one whose inverse makes the sound easiest to predict.

#include "restore/repair/curve.h"
#include "restore/repair/flanks.h"
#include "restore/repair/likelihood.h"

namespace stemfill {

/// The likelihood of bends, under models that stay as they were fitted.
class BendLikelihood {
 public:
  /// The models are those of `frames` with `bend` undone. `frames` peak near 1, and outlive this.
  BendLikelihood(const std::vector<FlankFrame>& frames, const Bend& bend);

  /// The log likelihood of each frame, up to a constant. Only a flank that rises to a plateau has a
  /// past to predict it from, so it is the sum of those forward and backward in time.
  [[nodiscard]] Eigen::ArrayXd of(const Bend& bend) const;

 private:
  const std::vector<FlankFrame>& frames_;
  std::vector<Autoregression> models_;
};

}  // namespace stemfill
