#include "restore/complete/refinement_block.h"

#include <algorithm>

#include "core/memory.h"
#include "restore/complete/refinement_tuning.h"
#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {

StftSettings hann_grid(Index size) {
  return {.window = Window::kHann, .size = size, .hop = size / 4};
}

Index refinement_window(int rate) { return window_size_near(kRefinement.window, rate); }

Index refinement_band_window(int rate) {
  const auto octaves = std::max(std::lround(std::log2(rate / kRefinement.band_rate)), 0L);
  return refinement_window(rate) >> octaves;
}

BlockPlan plan_refinement(const AudioShape& shape, Index stems) {
  constexpr Index kSamplesPerBlock = 5000000;
  constexpr Index kFewestMargins = 12;
  constexpr double kBytesPerSample = 32;
  const StftSettings grid = hann_grid(refinement_window(shape.rate));
  const Index margin = 2 * grid.size;
  const Index tracks = (stems + 1) * shape.channels;
  const Index longest = std::max(
      std::min<Index>(std::lround(kRefinement.block * shape.rate), kSamplesPerBlock / tracks),
      kFewestMargins * margin);
  BlockPlan plan{shape, cross_faded_blocks(shape.length, longest, margin, grid.hop)};
  plan.bytes_per_block =
      kBytesPerSample * static_cast<double>(tracks * plan.blocks.front().read.size());
  if (plan.bytes_per_block > available_memory()) {
    throw Error("{} stems of {} channels need about {:.0f} MB, more than there is", stems,
                shape.channels, plan.bytes_per_block / kMegabyte);
  }
  return plan;
}

std::vector<Samples> read_each(const AudioSources& sources, Interval stretch) {
  std::vector<Samples> samples(sources.size());
  parallel_for(std::ssize(sources),
               [&](Index n) { samples[n] = sources[n]->read(stretch.start, stretch.size()); });
  return samples;
}

Samples sum_of(std::span<const Samples> stems) {
  Samples sum = stems.front();
  for (const Samples& stem : stems.subspan(1)) sum += stem;
  return sum;
}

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

float trust_in(double ratio, double steepness) {
  return static_cast<float>(1 - 1 / (1 + std::pow(ratio, steepness)));
}

void make_shares(std::vector<Grid>& weights) {
  Grid total = weights.front();
  for (std::size_t n = 1; n < weights.size(); ++n) total += weights[n];
  for (Grid& weight : weights) weight /= total;
}

}  // namespace stemfill
