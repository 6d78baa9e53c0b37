#include "restore/complete/gate.h"

#include <algorithm>
#include <cmath>

#include "spectral/masks.h"
#include "spectral/smoothing.h"

namespace stemfill {
namespace {

// How far a mask is from a threshold on each row of `powers`: the sum of the magnitudes by which
// holes exceed it, over the threshold's for each bin of the rarer kind. A misread bit lies near the
// threshold, and adds little. Only the bins that are `is_known` count.
float excess_of_holes(const Grid& is_kept, const Grid& is_known, const Grid& powers) {
  float excess = 0;
  float scale = 0;
  for (Index row = 0; row < powers.rows(); ++row) {
    const Signal kept = is_kept.row(row) * is_known.row(row);
    const float rarer = std::min(kept.sum(), is_known.row(row).sum() - kept.sum());
    if (rarer == 0) continue;
    const Signal magnitudes = (powers.row(row) * is_known.row(row)).sqrt();
    Signal sorted = magnitudes;
    const auto threshold = sorted.end() - static_cast<Index>(kept.sum());
    std::nth_element(sorted.begin(), threshold, sorted.end());
    excess += ((magnitudes - *threshold).max(0) * (1 - kept)).sum();
    scale += *threshold * rarer;
  }
  return scale > 0 ? excess / scale : 1;
}

}  // namespace

std::optional<Index> gated_stem(const std::vector<MaskedChannel>& channels) {
  constexpr Index kRows = 128;
  const auto some = [](const auto& grid) {
    return grid(Eigen::seq(0, Eigen::indexing::last, ceil_div(grid.rows(), kRows)),
                Eigen::indexing::all);
  };
  // A stereo gate listens to each channel, or to both.
  const Grid own = some(channels.front().mixture).abs2();
  const Grid both = own + some(channels.back().mixture).abs2();
  constexpr float kOverMisfit = 30;
  const Grid is_known = (own > kOverMisfit * some(channels.front().error)).cast<float>();
  for (const Index stem : {0, 1}) {
    const Grid is_kept = (some(channels.front().winner) == static_cast<float>(stem)).cast<float>();
    if (std::min(excess_of_holes(is_kept, is_known, own),
                 excess_of_holes(is_kept, is_known, both)) < kGate.excess)
      return stem;
  }
  return std::nullopt;
}

Signal gate_correction(const Signal& stem, const Signal& mixture, int rate) {
  const Index size = window_size_near(kGate.window, rate);
  const Stft stft({Window::kHann, size, size / 4}, stem.size());
  const Grid own =
      gaussian_smoothed(stft.forward(stem).abs2().sqrt(), kGate.reach, kGate.reach).square();
  const Signal noise = stft.forward(mixture - stem).abs2().rowwise().mean();
  const Grid gains = wiener_masks({own, noise.replicate(1, own.cols())}).front();
  return kGate.step * (stft.weigh(mixture, gains) / stft.coverage() - stem);
}

}  // namespace stemfill
