#pragma once

// Repairs are made in patches: a few seconds of one channel at most, each from its own excerpt of
// the recording. So work follows the damage, and memory is bounded.

#include "spectral/blocks.h"
#include "stemfill/restore/repair/fault.h"

namespace stemfill {

struct Patch {
  /// Where damage goes on, it overlaps the last patch of its channel and fades in.
  Block block;
  /// All that reach into `block.read`.
  std::vector<const Fault*> faults;

  /// The samples of `block.read`, repaired within `block.kept`.
  [[nodiscard]] Waveform mended(const AudioSource& source, const Progress& progress) const;
};

/// The patches that cover `faults`, in order of their start. `faults` must outlive them.
std::vector<Patch> plan_patches(const Faults& faults, const AudioShape& shape);

}  // namespace stemfill
