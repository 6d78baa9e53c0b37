#pragma once

// Systems compared over the tracks of a data set.

#include "score/data_set.h"
#include "score/statistics.h"

namespace stemfill {

/// The scores of a study by stem, system and track.
struct ScoreSamples {
  using ByTrack = std::map<Path, Scores>;
  struct Stem {
    std::string name;
    std::vector<ByTrack> systems;
  };

  /// The baseline, if there is one, is the first system. If the systems share several stems, a last
  /// one holds each track's mean over those.
  explicit ScoreSamples(const Study& study);

  std::vector<std::string> systems;
  std::vector<Stem> stems;
};

/// Those that are not NaN.
Sample defined_scores(const ScoreSamples::ByTrack& scores, Metric metric);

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
