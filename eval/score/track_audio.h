#pragma once

#include <map>
#include <memory>

#include "score/tracks.h"
#include "stemfill/eval/score/score.h"
#include "stemfill/io/audio_reader.h"

namespace stemfill {

/// A track's files, open. The systems share one reading of its references and baseline.
///
/// The tracks of a .stem.mp4 are rounded to 16 bits, as the musdb package reads them. AAC leaves
/// the top of the spectrum empty, and without the rounding's noise there, museval's filters ring.
class TrackAudio {
 public:
  /// The same track of each system.
  explicit TrackAudio(const std::vector<const Track*>& systems);
  /// Other systems of the same track, with the files that they share with `earlier`.
  TrackAudio(const std::vector<const Track*>& systems, const TrackAudio& earlier);

  /// One for each system.
  [[nodiscard]] const std::vector<ScoreInputs>& inputs() const { return inputs_; }
  /// What the readers of one system's inputs had to say.
  [[nodiscard]] std::vector<std::string> warnings(std::size_t system) const;

 private:
  struct OpenFile {
    std::shared_ptr<const AudioReader> reader;
    std::shared_ptr<const AudioSource> source;
  };
  using OpenFiles = std::map<Path, OpenFile>;

  TrackAudio(const std::vector<const Track*>& systems, const OpenFiles& at_hand);

  std::vector<TrackFiles> paths_;
  OpenFiles files_;
  std::vector<ScoreInputs> inputs_;
};

}  // namespace stemfill
