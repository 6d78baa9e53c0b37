#include "restore/complete/tuning.h"

#include <algorithm>
#include <cmath>

namespace stemfill {

// Theory puts most factors at 1. The bins of an STFT are not independent, as the theory has them,
// and these values make up for it. They were found by coordinate search, for ideal and for poor
// masks, on pairs of music, speech and noise at half and at 3/4 overlap.
Tuning Tuning::for_doubt(float doubt) {
  const float poorness = std::min(doubt / kPoorDoubt, 1.0F);
  const auto between = [&](float ideal, float poor) {
    return ideal * std::pow(poor / ideal, poorness);
  };
  return {.softness = std::hypot(0.015F, 1.9F * doubt),
          .outliers = between(6e-5F, 7e-3F),
          .prior_scale = between(2.25F, 1.3F),
          .least_share = between(3e-5F, 1e-3F),
          .kept_boost = between(0.8F, 1.35F),
          .neighbour_trust = between(0.8F, 0.4F),
          .feedback = 0.54F,
          .push = between(1.4F, 0.8F),
          .damping = between(0.6F, 0.7F),
          .momentum = between(0.8F, 0.5F),
          .kept_variance = between(0.33F, 1.15F),
          .hole_variance = between(0.27F, 0.5F),
          .overshoot = between(0.13F, 0.2F)};
}

}  // namespace stemfill
