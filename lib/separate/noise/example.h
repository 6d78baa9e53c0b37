#pragma once

// Whether an example is of steady noise, and which part of it is.

#include "spectral/blocks.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// A mixture's |STFT|^2, and the grid and scale on which an example is compared with it.
struct MixturePowers {
  Grid powers;
  StftSettings settings;
  Level level;
  int rate;
  Index known;  ///< the bins that the example has
};

/// The part of an example's `samples` that is steady noise; empty if none is. Only one that
/// `is_named` as noise is cut.
Interval noise_part(const Samples& samples, const MixturePowers& mixture, bool is_named);

}  // namespace stemfill
