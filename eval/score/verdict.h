#pragma once

#include "score/bss_eval.h"

namespace stemfill {

/// What was measured of one pair. Without `whole`, its score is the median over `windows`.
struct Evidence {
  std::optional<Measurement> whole;
  std::vector<Measurement> windows;
  bool lost_windows = false;
};

/// The peers' rule: a window in which any reference or estimate is silent is undefined for all.
/// A stem that is silent throughout, which they refuse, does not count. Returns how many go.
Index drop_silent_windows(std::vector<Evidence>& pairs);

/// The scores of a pair, with the reason for each of `metrics` that is undefined.
EstimateScores verdict(const Evidence& evidence, const std::vector<Metric>& metrics);

}  // namespace stemfill
