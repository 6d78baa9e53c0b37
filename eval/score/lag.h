#pragma once

#include "score/excerpt.h"

namespace stemfill {

/// For each estimate, the samples by which it comes after the reference that it is most like;
/// negative if it is early. Zero unless undoing the lag would gain at least 1 dB of SI-SDR.
///
/// The search reaches 60 ms or 4096 samples, whichever is more, which covers the delays of MP3 and
/// AAC. It looks at a few short probes, so it costs little however long the track is.
std::vector<Index> find_lags(const Signals& signals, int rate);

}  // namespace stemfill
