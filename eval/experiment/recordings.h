#pragma once

// The short mono recordings that the audio experiments keep in memory.

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "stemfill/eval/score/score.h"
#include "stemfill/io/audio.h"

namespace stemfill::experiment {

using Recordings = std::deque<MemorySource>;

/// The first channel of each source, padded to one length, or cut to `seconds` with a warning.
/// Throws if their rates differ or one is silent.
Recordings first_channels(const AudioSources& sources, double seconds,
                          std::vector<std::string>& warnings);

/// The `count` recordings that `make` writes.
Recordings collect(const AudioShape& shape, Index count,
                   const std::function<void(const AudioSinks&)>& make);

/// BSS-Eval's `sources` ratios for each reference, in their order.
std::vector<Scores> scores_of(const Recordings& references, const Recordings& estimates,
                              Pairing pairing);

/// A digest of the samples, by which a journal knows them again.
std::string fingerprint(const Recordings& recordings);

}  // namespace stemfill::experiment
