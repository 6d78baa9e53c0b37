#pragma once

// A spectral gate keeps the bins of the mixture that pass a threshold. Its mask compares no
// sources, and so says little that the mixture does not, but it shows that the rest is steady
// noise.

#include <optional>
#include <vector>

#include "core/tunable.h"
#include "restore/complete/masked_channel.h"

namespace stemfill {

struct GateTuning {
  /// The most by which a gate's holes may exceed their row's threshold, as a share of it.
  float excess = tunable("complete.gate.excess", 0.03F, 0.002, 0.1);
  /// The shortest window of a Wiener filter, in seconds.
  float window = tunable("complete.gate.window", 0.032F, 0.016, 0.128);
  /// The number of filters, each with twice the window of the last. Hum needs the long ones.
  int windows = tunable("complete.gate.windows", 4, 1, 5);
  /// A filter's weight falls with this power of its expected error.
  float risk_exponent = tunable("complete.gate.risk_exponent", 3.0F, 0, 8);
  /// The standard deviation of the local mean, in bins and in frames.
  float reach = tunable("complete.gate.reach", 1.0F, 0.5, 3);
  /// The share of the posterior's correction that is added to the filters'.
  float filling = tunable("complete.gate.filling", 0.3F, 0, 1);
  /// The trust by which a gate's floor is taken out. Worth 0.6 on gates that have one.
  double trust = tunable("complete.gate.trust", 0.75, 0, 1);
  /// The rise in the log of the odds of a loss for each neper by which the noise's level varies.
  /// Where the "noise" is an instrument, the worst case loses 7 dB more without it.
  double unsteadiness_weight = tunable("complete.gate.unsteadiness_weight", 4.0, 0, 10);
  /// The exponent in those odds of the correction's energy over the rest's.
  double share_exponent = tunable("complete.gate.share_exponent", 1.25, 0.5, 4);
};
inline const GateTuning kGate;

/// Which of two stems a gate let through, if one did: in each row of these one or two channels, it
/// got just the loudest bins.
std::optional<Index> gated_stem(const std::vector<MaskedChannel>& channels);

/// What to add to a gated stem. It moves toward a weighted mean of Wiener filters v / (v + n_f),
/// where v is the square of its local mean magnitude and n_f the power of the rest in its holes.
/// It moves less where n_f is not steady. `filling` is the posterior's correction to the stem.
Signal gate_correction(const Signal& stem, const Signal& mixture, const Signal& filling, int rate);

}  // namespace stemfill
