#pragma once

#include <span>

#include "stemfill/core/array.h"

namespace stemfill {

using SpectrogramView = Eigen::Ref<const Spectrogram>;

struct ArrivalTimes {
  /// channels x sources: how many seconds later a source reaches each than the loudest channel.
  Grid delays;
  /// For each channel, -1 if it is wired the other way round from the loudest, and otherwise 1.
  Signal polarities;
  /// How much better these explain the phases between the channels than no delays do: about 0 for
  /// a panned mix, and up to 1.
  float evidence = 0;
  /// The same beside one delay for all sources, as from a tape head that is askew.
  float diversity = 0;
  /// Once that one delay is undone, the variance of the channels' phase differences over that of
  /// their level differences. Panning spreads only the levels, and a room spreads both alike.
  float phase_spread = 0;
  /// The mean square of the phase differences over the variance of the level differences, where
  /// each is averaged over 1 kHz so that reverberation cancels. It shows delays that are too short
  /// for `evidence`, as between microphones a few centimetres apart.
  float phase_lead = 0;
};

/// Finds each source's delays by the phase transform (Knapp and Carter 1976), without knowing where
/// the microphones are. Each stretch of a few frames proposes the delays at which its correlations
/// peak, and the proposals that together suit all stretches best are kept. The frames of `spectra`
/// overlap by 3/4, and their bins are `spacing` Hz apart.
ArrivalTimes arrival_times(std::span<const SpectrogramView> spectra, double spacing, Index sources);

}  // namespace stemfill
