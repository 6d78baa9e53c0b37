#pragma once

#include <algorithm>
#include <vector>

#include "stemfill/core/array.h"

namespace stemfill {

/// The two values of a binary mask: a stem is `low` times the mixture in its holes.
struct MaskLevels {
  double low = 0;
  double high = 1;

  bool operator==(const MaskLevels&) const = default;
};

/// Whether any mask has other levels than 0 and 1.
inline bool has_levels(const std::vector<MaskLevels>& levels) {
  return std::ranges::count(levels, MaskLevels()) < std::ssize(levels);
}

/// Deep inside a hole, or a kept region, the ratio of stem to mixture is exactly the mask's value,
/// and real, in any STFT. Each level is a spike in the histogram of such ratios. Where the
/// masks of all stems are known to add up to 1, an upper spike that is too faint mirrors the lower.
MaskLevels find_mask_levels(const Waveform& stem, const Waveform& mixture, bool masks_add_up);

}  // namespace stemfill
