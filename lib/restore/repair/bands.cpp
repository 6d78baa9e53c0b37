#include "restore/repair/bands.h"

#include "core/tunable.h"
#include "spectral/blocks.h"
#include "spectral/consistency.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {
namespace {

struct BoxTuning {
  /// The window is the power of two nearest to this many seconds. It must fit in kBandSpread.
  double window = tunable("repair.bands.window", 0.046, 0.02, 0.065);
  /// A box is widened by this many bins, a Hann window's main lobe, to cover a tone at its edge.
  Index lobe_bins = tunable("repair.bands.lobe_bins", Index{2}, 0, 5);
  /// Of the NMF that predicts the power in a long box.
  int rank = tunable("repair.bands.rank", 20, 4, 50);
  int iterations = tunable("repair.bands.iterations", 30, 10, 100);
  /// Its weight on masked bins, whose data is interpolated across frequency. A row that is masked
  /// from end to end has no other.
  float masked_weight = tunable("repair.bands.masked_weight", 0.02F, 0.002, 0.3);
  /// The variance of an unmasked bin as a share of its power, in each round of consistent
  /// synthesis.
  std::array<float, 2> known_variance{
      tunable("repair.bands.first_known_variance", 1e-2F, 1e-3, 0.1),
      tunable("repair.bands.last_known_variance", 2e-3F, 1e-4, 0.02)};
  /// Of conjugate gradients, in each round.
  int steps = tunable("repair.bands.steps", 30, 5, 100);
};
const BoxTuning kBoxes;

Stft box_stft(Index length, int rate) {
  const Index size = window_size_near(kBoxes.window, rate);
  return {{Window::kHann, size, size / 4}, length};
}

/// 1 in each bin that sees anything of a box, and 0 elsewhere.
Grid box_mask(const Stft& stft, const std::vector<SpectralBox>& boxes, int rate) {
  const StftSettings& grid = stft.settings();
  const double bins_per_hertz = static_cast<double>(grid.size) / rate;
  Grid mask = Grid::Zero(stft.bins(), stft.frames());
  for (const auto& [span, band] : boxes) {
    const Interval centres = span.widened(grid.size / 2).within({0, stft.frames() * grid.hop});
    const Interval frames{ceil_div(centres.start, grid.hop), ceil_div(centres.end, grid.hop)};
    const Interval bins = Interval{std::llround(band.low * bins_per_hertz),
                                   std::llround(band.high * bins_per_hertz) + 1}
                              .widened(kBoxes.lobe_bins)
                              .within({0, stft.bins()});
    mask.block(bins.start, frames.start, bins.size(), frames.size()) = 1;
  }
  return mask;
}

/// Each masked bin gets the lesser of the nearest unmasked magnitudes below and above it.
Grid bridged_across_frequency(const Grid& magnitudes, const Grid& mask) {
  constexpr float kNone = -1;
  Grid below = (mask > 0).select(kNone, magnitudes);
  Grid above = below;
  const Index last = mask.rows() - 1;
  for (Index frame = 0; frame < mask.cols(); ++frame) {
    for (Index bin = 1; bin <= last; ++bin) {
      if (mask(bin, frame) > 0) below(bin, frame) = below(bin - 1, frame);
      if (mask(last - bin, frame) > 0) above(last - bin, frame) = above(last - bin + 1, frame);
    }
  }
  return (below.min(above) < 0).select(below.max(above), below.min(above)).max(0);
}

/// Adds the masked part of `change`. Where it is exactly zero, samples keep every bit.
void add_masked(const Stft& stft, const Grid& mask, const Waveform& change, Waveform& samples) {
  const Level level(change.abs().maxCoeff());
  const Signal masked = stft.weigh(level.normalised(change), mask) / stft.coverage();
  samples = (masked == 0).select(samples, samples + level.restored(masked));
}

}  // namespace

void take_boxes_from(const Waveform& other, const std::vector<SpectralBox>& boxes, int rate,
                     Waveform& samples) {
  const Stft stft = box_stft(samples.size(), rate);
  add_masked(stft, box_mask(stft, boxes, rate), other - samples, samples);
}

void erase_boxes(const std::vector<SpectralBox>& boxes, int rate, Waveform& samples,
                 const Progress& progress) {
  const double peak = samples.abs().maxCoeff();
  if (peak == 0) return;
  const Level level(peak);
  const Stft stft = box_stft(samples.size(), rate);
  const Grid mask = box_mask(stft, boxes, rate);
  const Spectrogram kept = stft.forward(level.normalised(samples)) * (1 - mask);
  const Grid seen = bridged_across_frequency(kept.abs2().sqrt(), mask);

  Signal signal = stft.inverse(kept);
  if (seen.maxCoeff() > 0) {
    NmfOptions options;
    options.rank = kBoxes.rank;
    options.iterations = kBoxes.iterations;
    options.keep_history = false;
    const Grid model =
        factorize(seen, 1 - (1 - kBoxes.masked_weight) * mask, options).factors.product();
    Grid power = (mask > 0)
                     .select(model.min(seen.rowwise().maxCoeff().replicate(1, seen.cols())), seen)
                     .square();
    power = power / power.mean() + 1e-6F;
    for (std::size_t round = 0; round < kBoxes.known_variance.size(); ++round) {
      const Grid variance = power * (mask + (1 - mask) * kBoxes.known_variance[round]);
      signal = consistent_signal(stft, kept, variance, std::move(signal), kBoxes.steps);
      progress(round + 1, kBoxes.known_variance.size());
    }
  }
  add_masked(stft, mask, level.restored(signal) - samples, samples);
}

}  // namespace stemfill
