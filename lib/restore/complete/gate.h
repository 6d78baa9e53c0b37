#pragma once

// A spectral gate keeps the bins of the mixture that pass a threshold. Its mask compares no
// sources, and so says nothing that the mixture does not, but it shows that the rest is steady
// noise.

#include <optional>
#include <vector>

#include "core/tunable.h"
#include "restore/complete/masked_channel.h"

namespace stemfill {

struct GateTuning {
  /// The most by which a gate's holes may exceed their row's threshold, as a share of it.
  float excess = tunable("complete.gate.excess", 0.012F, 0.002, 0.1);
  /// The Wiener filter's window, in seconds.
  float window = tunable("complete.gate.window", 0.032F, 0.016, 0.128);
  /// The standard deviation of the local mean, in bins and in frames.
  float reach = tunable("complete.gate.reach", 1.3F, 0.5, 3);
  /// The share of the way to the filter's output that the stem is moved.
  float step = tunable("complete.gate.step", 0.65F, 0.3, 1);
};
inline const GateTuning kGate;

/// Which of two stems a gate let through, if one did: in each row of these one or two channels, it
/// got just the loudest bins.
std::optional<Index> gated_stem(const std::vector<MaskedChannel>& channels);

/// What to add to a gated stem. It moves toward the Wiener filter <|s|>^2 / (<|s|>^2 + n_f), where
/// <> is a local mean and n_f the mean power of the rest.
Signal gate_correction(const Signal& stem, const Signal& mixture, int rate);

}  // namespace stemfill
