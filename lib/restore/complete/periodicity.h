#pragma once

// A stem and the rest of its mixture overlap least where the cutting STFT has a frame's centre. So
// their overlap ripples with the period of the hop, which makes a line in its periodogram.

#include <vector>

#include "restore/complete/excerpt.h"

namespace stemfill {

struct FramePeriod {
  double hop = 0;        ///< not a whole number if the stems were resampled
  double tolerance = 0;  ///< of the hop
  double strength = 0;   ///< the line's height over the periodogram around it, in dB
};

/// The hops that the excerpt suggests, the likeliest first. Overlaps up to about 7/8 show.
std::vector<FramePeriod> find_frame_periods(const StemExcerpt& excerpt);

}  // namespace stemfill
