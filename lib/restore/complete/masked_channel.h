#pragma once

#include <vector>

#include "restore/complete/identification.h"
#include "restore/complete/stem_block.h"
#include "restore/complete/winners.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// One channel of a block in the STFT that cut it.
struct MaskedChannel {
  /// Reads the masks back from the stems, unless the cut has given ones.
  MaskedChannel(const Stft& stft, const MaskCut& cut, const StemBlock& block, Index channel);

  Spectrogram mixture;
  Grid winner;  ///< the number of the stem that got each bin
  Grid error;   ///< the power of what the masks leave unexplained of the stems
  /// For each sample, from 1 where the masks explain the stems to 0 where they do not, as after an
  /// edit that moved the frame grid.
  Signal explained;

  [[nodiscard]] Grid mask(Index stem) const { return 1 - differ(winner, static_cast<float>(stem)); }
};

}  // namespace stemfill
