#pragma once

#include <optional>
#include <string>
#include <vector>

#include "separate/noise/floor.h"
#include "separate/noise/hum.h"
#include "separate/training_set.h"

namespace stemfill {

/// Hiss, rumble and hum, learnt from an example and taken out of any block of one recording.
///
/// The channels are rotated to the recording's principal axes, which gathers the wanted sound in
/// few of them. On each axis the hum is subtracted, and then what wiener_noise() finds.
class SteadyNoise {
 public:
  /// The noise that `examples` are of, unless it is not steady. If the stem's `name` says that it
  /// is noise, other sound is cut from them first. `training` is of `mixture`, on the `settings`.
  /// With `keeps_settings` those replace the two windows.
  static std::optional<SteadyNoise> from(const std::string& name, const AudioSources& examples,
                                         const AudioShape& mixture, const TrainingSet& training,
                                         const StftSettings& settings, bool keeps_settings);

  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// The most lines of hum on an axis.
  [[nodiscard]] Index lines() const;
  /// The blocks to cut the recording into.
  [[nodiscard]] BlockPlan plan() const;
  /// The noise in a block's samples.
  [[nodiscard]] Samples in(const Samples& audio, const Progress& progress) const;

 private:
  struct Axis {
    Hum hum;
    std::vector<NoiseSpectrum> spectra;  ///< for each window
  };

  SteadyNoise() = default;
  [[nodiscard]] Signal on_axis(const Axis& axis, const Signal& signal,
                               const Progress& progress) const;

  AudioShape shape_;
  Level level_;
  std::vector<StftSettings> windows_;  ///< the longest last
  Eigen::MatrixXd rotation_;           ///< channels x axes
  std::vector<Axis> axes_;
  std::vector<std::string> warnings_;
};

}  // namespace stemfill
