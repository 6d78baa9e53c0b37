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

  /// The STFT with which the masks explain the stems in the contest's `block`; nothing if
  /// they are soft. Throws if they belong to other stems.
  [[nodiscard]] std::optional<StftSettings> identify(const StemBlock& block,
                                                     const Contest& contest) const;

  /// For `count` stems, their masks on the frames of `stft`, whose signal begins at `start`.
  [[nodiscard]] std::vector<Grid> read(const Stft& stft, Index start, Index channel,
                                       Index count) const;

 private:
  [[nodiscard]] std::optional<Index> lead(const StftSettings& grid, Index frames) const;
  [[nodiscard]] std::vector<StftSettings> grids_for(const MaskSource& mask) const;
  [[nodiscard]] double misfit(const StemExcerpt& excerpt, const StftSettings& settings, Index stem,
                              Index channel, bool is_lone) const;
  [[nodiscard]] Grid read_one(Index stem, const Stft& stft, Index start, Index channel) const;

  const CompleteInputs& inputs_;
  Index length_;
  StftOptions known_;
  /// Those that the masks' shape suits, with a window that leaves no gaps.
  std::vector<StftSettings> grids_;
};

}  // namespace stemfill
