#pragma once

// Stems that were normalised, trimmed or delayed after they were cut are viewed as they were
// before, and what is done to the view is carried back to the stem as it is.

#include <memory>
#include <vector>

#include "stemfill/restore/complete/complete.h"

namespace stemfill {

using Placements = std::vector<Placement>;

/// Owns views of stems and mixtures. The originals must outlive it.
class StemViews {
 public:
  /// With the mixture at the rate of the stems' `shape`, and mono or stereo as they are.
  [[nodiscard]] CompleteInputs conformed(CompleteInputs inputs, const AudioShape& shape);
  /// The stems with their placements undone, each `length` samples long.
  [[nodiscard]] CompleteInputs placed(CompleteInputs inputs, const Placements& placements,
                                      Index length);
  /// The stems and the mixture at this rate.
  [[nodiscard]] CompleteInputs resampled(CompleteInputs inputs, int rate);

 private:
  std::vector<std::unique_ptr<AudioSource>> views_;
};

/// Takes a changed view of a stem, and writes the stem with the same change. Where the view is
/// unchanged, or does not reach, the stem keeps every bit.
class RestoringSink final : public AudioSink {
 public:
  RestoringSink(const AudioSource& stem, const AudioSource& view, const Placement& placement,
                AudioSink& sink)
      : stem_(stem), view_(view), placement_(placement), sink_(sink) {}

  /// With the view's last sample, this writes the rest of the stem.
  void write(const Eigen::Ref<const Samples>& block) override;

 private:
  void pass_through(Index end);

  const AudioSource& stem_;
  const AudioSource& view_;
  Placement placement_;
  AudioSink& sink_;
  Index taken_ = 0;
  Index written_ = 0;
};

}  // namespace stemfill
