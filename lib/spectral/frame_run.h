#pragma once

#include <algorithm>

#include "stemfill/spectral/stft_settings.h"

namespace stemfill {

/// A run of a recording's frames, with enough on both sides that it is transformed, and comes back,
/// as it would within the whole recording.
class FrameRun {
 public:
  FrameRun(const StftSettings& settings, Index recording_length, Index first_frame, Index frames)
      : hop_(settings.hop),
        lead_(std::min(first_frame, margin(settings))),
        frames_(frames),
        start_((first_frame - lead_) * hop_),
        length_(std::min((lead_ + frames + margin(settings)) * hop_, recording_length - start_)) {}

  /// The frames on each side of a run.
  static Index margin(const StftSettings& settings) {
    return 2 * ceil_div(settings.size, settings.hop) + 1;
  }

  /// The samples to transform, margins included.
  [[nodiscard]] Index start() const { return start_; }
  [[nodiscard]] Index length() const { return length_; }

  /// Views of the run's own frames or samples, out of ones that include the margins.
  [[nodiscard]] auto own_frames(const auto& grid) const { return grid.middleCols(lead_, frames_); }
  [[nodiscard]] auto own_samples(const Samples& samples) const {
    const Index skipped = std::min(lead_ * hop_, length_);
    return samples.middleRows(skipped, std::min(frames_ * hop_, length_ - skipped));
  }

 private:
  Index hop_;
  Index lead_;
  Index frames_;
  Index start_;
  Index length_;
};

}  // namespace stemfill
