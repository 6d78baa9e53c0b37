#pragma once

#include <span>
#include <vector>

#include "spatial/microphone_spectra.h"

namespace stemfill {

using SpectrogramView = Eigen::Ref<const Spectrogram>;

struct ArrivalTimes {
  /// channels x sources: how many seconds later a source reaches each than the loudest channel.
  Grid delays;
  /// For each channel, -1 if it is wired the other way round from the loudest, and otherwise 1.
  Signal polarities;
  /// How much better these explain the phases between the channels than one short delay for all
  /// sources does: about 0 for a panned mix, also from a tape head that is askew, and up to 1.
  float evidence = 0;
  /// Whether the best single delay is 0 in every channel, to within about 5 microseconds.
  bool is_coincident = true;
  /// The variance of the channels' differences in level and in phase, once one delay is undone. It
  /// is 0 for mono sound, also in steady noise, and 2/3 where the channels are unrelated.
  float spread = 0;
  /// The same under 250 Hz. Microphones that are close together hear the same bass, however the
  /// room rings.
  float bass_spread = 0;
  /// The covariance of the level differences between bands 250 to 500 Hz apart, which reverberation
  /// and single partials leave at 0. A panned source has one level difference in all bands.
  float panning = 0;
};

/// Finds each source's delays by the phase transform (Knapp and Carter 1976), without knowing where
/// the microphones are. Each stretch of a few frames proposes the delays at which its correlations
/// peak, and the proposals that together suit all stretches best are kept. The frames of `spectra`
/// overlap by 3/4, and their bins are `spacing` Hz apart.
ArrivalTimes arrival_times(std::span<const SpectrogramView> spectra, double spacing, Index sources);

/// For each source of these `delays`, its share of each bin and frame, as the phases alone have it.
/// The shares are in proportion to 1 / (D_n + mean(D) / 30), with D_n = 1 - |a_n^H u|^2 for the
/// source's steering vector a_n and the channels' phasors u, each of norm 1.
std::vector<Grid> nearness_to(const Grid& delays, const MicrophoneSpectra& spectra, double spacing);

/// Near 1 only where a power is far above the one before: there the sound is direct, and its
/// reverberation is yet to come.
template <class Now, class Before>
Grid onset_weights(const Now& power, const Before& before) {
  return (power / (power + before)).square().square().square();
}

}  // namespace stemfill
