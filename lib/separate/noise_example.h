#pragma once

// Whether an example is of steady noise, and which part of it is.

#include <string_view>

#include "spectral/blocks.h"
#include "stemfill/spectral/stft.h"

namespace stemfill {

/// Whether a stem's name has a word such as "noise" or "hum". No signal tells noise with a stray
/// word in it from a talker with a long pause, but the name does.
bool names_noise(std::string_view name);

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
