#include "restore/repair/bands.h"

#include "spectral/consistency.h"
#include "stemfill/factor/nmf.h"

namespace stemfill {
namespace {

/// The main lobe of a Hann window. A box is widened by it, so that a tone at its edge is covered.
constexpr Index kLobeBins = 2;

Stft box_stft(Index length, int rate) {
  const Index size = window_size_near(0.046, rate);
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
                              .widened(kLobeBins)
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
  const double peak = change.abs().maxCoeff();
  if (peak == 0) return;
  const Signal masked = stft.weigh((change / peak).cast<float>(), mask) / stft.coverage();
  samples = (masked == 0).select(samples, samples + peak * masked.cast<double>());
}

}  // namespace

void take_boxes_from(const Waveform& other, const std::vector<SpectralBox>& boxes, int rate,
                     Waveform& samples) {
  const Stft stft = box_stft(samples.size(), rate);
  add_masked(stft, box_mask(stft, boxes, rate), other - samples, samples);
}

void erase_boxes(const std::vector<SpectralBox>& boxes, int rate, Waveform& samples,
                 const Progress& progress) {
  // A row that is masked from end to end has only the bridge to go by.
  constexpr float kBridgeWeight = 0.02F;
  // How much the good bins may give way, as a share of their power: less in each round.
  constexpr std::array kSlack{1e-2F, 2e-3F};
  constexpr int kStepsPerRound = 30;
  const double peak = samples.abs().maxCoeff();
  if (peak == 0) return;
  const Stft stft = box_stft(samples.size(), rate);
  const Grid mask = box_mask(stft, boxes, rate);
  const Spectrogram kept = stft.forward((samples / peak).cast<float>()) * (1 - mask);
  const Grid seen = bridged_across_frequency(kept.abs2().sqrt(), mask);

  Signal signal = stft.inverse(kept);
  if (seen.maxCoeff() > 0) {
    NmfOptions options;
    options.rank = 20;
    options.iterations = 30;
    options.keep_history = false;
    const Grid model = factorize(seen, 1 - (1 - kBridgeWeight) * mask, options).factors.product();
    Grid power = (mask > 0)
                     .select(model.min(seen.rowwise().maxCoeff().replicate(1, seen.cols())), seen)
                     .square();
    power = power / power.mean() + 1e-6F;
    for (std::size_t round = 0; round < kSlack.size(); ++round) {
      const Grid variance = power * (mask + (1 - mask) * kSlack[round]);
      signal = consistent_signal(stft, kept, variance, std::move(signal), kStepsPerRound);
      progress(round + 1, kSlack.size());
    }
  }
  add_masked(stft, mask, peak * signal.cast<double>() - samples, samples);
}

}  // namespace stemfill
