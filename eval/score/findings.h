#pragma once

// Systems compared over the tracks of a data set.

#include "score/samples.h"

namespace stemfill {

/// One system's scores of one stem; or with `versus`, by how much they exceed that system's.
struct Finding {
  Metric metric;
  std::string stem;
  std::string system;
  std::string versus;
  Index tracks;
  Averages averages = {};
  double p = kUndefined;
  /// Adjusted for all the pairs and stems of this metric.
  double holm_p = kUndefined;
};

struct Findings {
  std::vector<Finding> systems;
  /// Each system less each earlier one, on the tracks in which both have a score.
  std::vector<Finding> differences;
};

/// For those of `metrics` that were computed. There are none unless the study is of a data set.
Findings findings_of(const Study& study, const std::vector<Metric>& metrics);

}  // namespace stemfill
