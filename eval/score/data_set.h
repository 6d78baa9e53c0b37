#pragma once

#include "score/tracks.h"
#include "stemfill/eval/score/score.h"

namespace stemfill {

struct TrackScores {
  Path name;
  ScoreSummary summary;
};

/// A track, or a whole system, that could not be scored.
struct ScoreFailure {
  Path name;
  std::string message;
};

struct SystemScores {
  std::string name;
  /// Otherwise there is exactly one track.
  bool is_data_set = false;
  /// At least one, all of one variant.
  std::vector<TrackScores> tracks = {};
  std::vector<ScoreFailure> failures = {};
  std::vector<std::string> notes = {};

  /// Ours and every track's; in a data set, each behind its track's name.
  [[nodiscard]] std::vector<std::string> all_notes() const;
};

/// Systems that were scored on the same references.
struct Study {
  /// At least one.
  std::vector<SystemScores> systems;
  /// The systems of which no track could be scored.
  std::vector<ScoreFailure> failures;
  /// Unlike any system's.
  std::string baseline_name;

  [[nodiscard]] bool is_data_set() const { return systems.front().is_data_set; }
  [[nodiscard]] bool is_of_several() const { return systems.size() + failures.size() > 1; }
  /// Any one summary, for the variant and the metrics that all share.
  [[nodiscard]] const ScoreSummary& first() const { return systems.front().tracks.front().summary; }
  [[nodiscard]] bool has_baseline() const;
  /// Each behind its system's name, unless all systems have it.
  [[nodiscard]] std::vector<std::string> all_notes() const;
};

/// Scores the tracks in parallel, and the systems of each together. A bad track or system becomes a
/// failure and the others go on. Throws if nothing can be scored.
Study score_tracks(const std::vector<TrackList>& systems, const ScoreOptions& options = {},
                   const Progress& progress = {});

}  // namespace stemfill
