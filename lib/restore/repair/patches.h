#pragma once

// Repairs are made in patches: a few seconds of one channel at most, each from its own excerpt of
// the recording. So work follows the damage, and memory is bounded.

#include "stemfill/core/progress.h"
#include "stemfill/io/audio.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

struct Patch {
  Index channel = 0;
  Interval span;
  /// `span` with the sound around it that is read.
  Interval excerpt;
  /// Where damage goes on, a patch overlaps the last by this many samples and takes over gradually.
  Index crossfade = 0;
  /// All that reach into `excerpt`.
  std::vector<const Fault*> faults;
  /// For `span`; empty until mend() is called.
  Waveform samples{};

  void mend(const AudioSource& source, const Progress& progress);
  /// Writes the part that lies in `block`, whose first frame is `start`. Patches of a channel must
  /// be laid in order.
  void lay(Index start, Samples& block) const;
};

/// The patches that cover `faults`, in order of their start. `faults` must outlive them.
std::vector<Patch> plan_patches(const Faults& faults, const AudioShape& shape);

}  // namespace stemfill
