#pragma once

// The scores of a study by stem, system and track.

#include "score/data_set.h"
#include "score/statistics.h"

namespace stemfill {

/// A system must not gain by failing on its hard tracks, so a score that it lacks is −∞.
struct ScoreSamples {
  using ByTrack = std::map<Path, Scores>;
  /// Of one system and stem. All are empty if the system never estimates that stem.
  struct Record {
    /// −∞ where the estimate is silent, or none resembles the reference.
    ByTrack known;
    /// Also −∞ where it has no readable estimate, but another system has.
    ByTrack ranked;
    /// `ranked` less the baseline's.
    ByTrack gains;
    /// The tracks in which it has no score of its own.
    Index failures = 0;
  };
  struct Stem {
    std::string name;
    std::vector<Record> systems;
    bool is_mean = false;
  };

  /// The baseline, if there is one, is the first system. If the systems share several stems, a last
  /// one holds each track's mean over those.
  explicit ScoreSamples(const Study& study);

  std::vector<std::string> systems;
  std::vector<Stem> stems;
};

/// Those that are not NaN.
Sample defined_scores(const ScoreSamples::ByTrack& scores, Metric metric);

/// `combine(left, right)` for each track that both have.
ScoreSamples::ByTrack in_common_tracks(const ScoreSamples::ByTrack& left,
                                       const ScoreSamples::ByTrack& right, const auto& combine) {
  ScoreSamples::ByTrack combined;
  for (const auto& [track, scores] : left) {
    if (right.contains(track)) combined[track] = combine(scores, right.at(track));
  }
  return combined;
}

/// The scores of one stem: of the only track, or the median over the tracks.
struct OverallScores {
  std::string name;
  Scores scores;
  std::optional<Scores> improvement;
  Index tracks = 0;
  /// Of those.
  Index failures = 0;
};

/// For each of the study's systems.
std::vector<std::vector<OverallScores>> overall_scores(const Study& study);

}  // namespace stemfill
