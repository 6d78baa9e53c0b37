#pragma once

#include "stemfill/core/progress.h"
#include "stemfill/io/audio.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

struct DetectionOptions {
  bool finds_clicks = false;
  /// A sample value, at which both rails are taken to lie.
  std::optional<double> clip_level{};
  /// A channel that shows no rail is taken to be clipped all the same.
  bool assumes_clipping = false;
};

/// The faults of a recording, possible ones included, in no order. Reads it once, and its
/// loudest blocks and those that clip again.
Faults detect_damage(const AudioSource& source, const DetectionOptions& options,
                     const Progress& progress = {});

/// The clipping in a `span` of one channel that the user says is clipped.
Faults detect_marked_clipping(const AudioSource& source, Index channel, Interval span);

}  // namespace stemfill
