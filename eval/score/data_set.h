#pragma once

#include "score/tracks.h"
#include "stemfill/eval/score/score.h"
#include "stemfill/io/audio_reader.h"

namespace stemfill {

/// A track's files, open.
class TrackAudio {
 public:
  explicit TrackAudio(const Track& track);

  [[nodiscard]] const ScoreInputs& inputs() const { return inputs_; }
  [[nodiscard]] const AudioReaders& readers() const { return readers_; }

 private:
  AudioReaders readers_;
  ScoreInputs inputs_;
};

struct TrackScores {
  Path name;
  ScoreSummary summary;
};

struct TrackFailure {
  Path name;
  std::string message;
};

/// The scores of one stem name: of the only track, or the median over the tracks that have it.
struct OverallScores {
  std::string name;
  Scores scores;
  std::optional<Scores> improvement;
  Index tracks = 0;
};

struct DataSetScores {
  /// Otherwise there is exactly one track.
  bool is_data_set = false;
  /// At least one, all of one variant.
  std::vector<TrackScores> tracks;
  std::vector<TrackFailure> failures = {};
  std::vector<std::string> notes = {};

  [[nodiscard]] std::vector<OverallScores> overall() const;
  [[nodiscard]] bool has_baseline() const;
  /// Ours and every track's; in a data set, each behind its track's name.
  [[nodiscard]] std::vector<std::string> all_notes() const;
};

/// Scores the tracks in parallel. In a data set, a bad track becomes a failure and the others go
/// on. Throws if no track can be scored.
DataSetScores score_tracks(const TrackList& list, const ScoreOptions& options = {},
                           const Progress& progress = {});

}  // namespace stemfill
