#pragma once

// What the ratio of two spectrograms says of a cut, whatever its STFT was.

#include <optional>

#include "stemfill/core/array.h"

namespace stemfill {

/// The two values of a binary mask: a stem is `low` times the mixture in its holes.
struct MaskLevels {
  double low = 0;
  double high = 1;

  bool operator==(const MaskLevels&) const = default;
};

/// Deep inside a hole, or a kept region, the ratio of stem to mixture is exactly the mask's value,
/// and real. Each level is a spike among such ratios, or keeps its default if there is none.
MaskLevels find_mask_levels(const Waveform& stem, const Waveform& mixture);

/// At the edge of a hole both stems hold the mixture, in phase and in about equal parts. This is
/// the ratio of their levels in such bins, if there are clearly some and it is far from 1.
std::optional<double> ratio_of_overlap(const Waveform& stem, const Waveform& other);

}  // namespace stemfill
