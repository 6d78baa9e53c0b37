#pragma once

#include <optional>

#include "restore/complete/stem_block.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// The masks that the user gave, checked against the stems and laid on the frame grid.
class GivenMasks {
 public:
  /// Throws if their number or shapes do not suit the stems and the `known` settings.
  GivenMasks(const CompleteInputs& inputs, const AudioShape& shape, const StftOptions& known);

  /// The STFT with which the masks explain the stems; nothing if they are soft. Throws if they
  /// belong to other stems.
  [[nodiscard]] std::optional<StftSettings> identify(const Contest& contest) const;

  /// For `count` stems, their masks on the frames of `stft`, whose signal begins at `start`.
  [[nodiscard]] std::vector<Grid> read(const Stft& stft, Index start, Index channel,
                                       Index count) const;

 private:
  [[nodiscard]] Index frames_at(Index hop) const;
  [[nodiscard]] Index lead(Index hop, Index frames) const;
  [[nodiscard]] double misfit(const StemExcerpt& excerpt, const StftSettings& settings, Index stem,
                              Index channel) const;
  [[nodiscard]] bool fits(Index hop, Index frames) const;
  [[nodiscard]] Index find_hop(const MaskSource& mask, Index size) const;
  [[nodiscard]] Grid read_one(Index stem, const Stft& stft, Index start, Index channel) const;

  const CompleteInputs& inputs_;
  Index length_;
  StftOptions known_;
  StftSettings grid_;
};

}  // namespace stemfill
