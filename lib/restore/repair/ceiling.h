#pragma once

// Tells clipping from the ceilings that limiting and saturation leave. Those bend the waveform on
// its way up. Clipping leaves all that is below the rail as it was, and moves the rest onto it.
//
// The excerpts are scaled so that the ceiling is at 1. A verdict is kClipping, kPossibleClipping,
// or unset if there is nothing to report.

#include "stemfill/restore/repair/fault.h"

namespace stemfill {

struct JudgedRail {
  Rail rail;
  Damage kind;
};

/// For an exact rail. `height` is its share of the recording's peak.
std::optional<Damage> judge_rail(const std::vector<Waveform>& excerpts, double height);

/// A band of levels around 1, in which samples gather.
struct Blur {
  double width = 0;
  bool is_mirrored = false;       ///< there is another around -1
  bool is_clipped_again = false;  ///< its upper half lies on an exact rail

  [[nodiscard]] Waveform heights(const Waveform& excerpt) const {
    return is_mirrored ? Waveform(excerpt.abs()) : excerpt;
  }
};

std::optional<Damage> judge_blur(const std::vector<Waveform>& excerpts, const Blur& blur);

}  // namespace stemfill
