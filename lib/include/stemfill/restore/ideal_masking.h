#pragma once

#include <functional>
#include <vector>

#include "stemfill/core/progress.h"
#include "stemfill/io/audio.h"
#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

struct MaskingOptions {
  /// Over thesis_stft().
  StftOptions stft;
  /// Oracle Wiener masks instead of binary ones.
  bool soft = false;
};

/// Where the results go. Each may be left empty.
struct MaskingSinks {
  AudioSink* mixture = nullptr;
  AudioSinks stems;
  /// Gets the next frames of a source's mask, one grid for each channel.
  std::function<void(Index source, const std::vector<Grid>& channels)> masks;
};

/// Mixes two or more sources and cuts the mixture into stems with ideal masks: each bin of each
/// channel goes to the source that is loudest there.
class IdealMasking {
 public:
  /// Checks the request. The sources must outlive this.
  IdealMasking(AudioSources sources, const MaskingOptions& options);

  /// That of every output.
  [[nodiscard]] const AudioShape& shape() const { return shape_; }
  [[nodiscard]] const StftSettings& stft() const { return stft_; }

  void run(const MaskingSinks& sinks, const Progress& progress = {}) const;

 private:
  AudioSources sources_;
  bool soft_;
  StftSettings stft_;
  AudioShape shape_;
};

}  // namespace stemfill
