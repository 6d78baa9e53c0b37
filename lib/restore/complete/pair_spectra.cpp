#include "restore/complete/pair_spectra.h"

#include <algorithm>

#include "restore/complete/stem_samples.h"

namespace stemfill {

PairSpectra pair_spectra(const Stft& stft, const Samples& samples, Index first,
                         const Level& level) {
  PairSpectra spectra;
  for (Index channel = first; channel < std::min(first + 2, samples.cols()); ++channel) {
    spectra.push_back(stft.forward(level.normalised(samples.col(channel))));
  }
  return spectra;
}

Grid pair_magnitudes(const PairSpectra& spectra) {
  return (0.5F * (spectra.front().abs2() + spectra.back().abs2())).sqrt() + kMagnitudeFloor;
}

void make_shares(std::vector<Grid>& weights) {
  const Grid total = sum_of(weights);
  for (Grid& weight : weights) weight /= total;
}

}  // namespace stemfill
