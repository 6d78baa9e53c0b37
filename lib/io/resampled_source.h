#pragma once

#include "stemfill/io/audio.h"

namespace stemfill {

/// Another recording at a new rate, converted block by block at libsoxr's highest quality. Samples
/// do not depend on where a block starts, and there is no delay.
class ResampledSource final : public AudioSource {
 public:
  /// `original` must outlive this. At its own rate it passes through unchanged.
  ResampledSource(const AudioSource& original, int rate);

 private:
  void fetch(Index start, Eigen::Ref<Samples> block) const override;

  const AudioSource& original_;
};

}  // namespace stemfill
