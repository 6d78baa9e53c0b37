#include "restore/complete/gate.h"

#include <algorithm>
#include <cmath>

#include "spectral/masks.h"
#include "spectral/smoothing.h"

namespace stemfill {
namespace {

// Of the rarer kind of bin in each row, the share that a threshold on `powers` would get wrong.
// Only the bins that are `is_known` count, and each row by the magnitude at its threshold.
float share_of_exceptions(const Grid& is_kept, const Grid& is_known, const Grid& powers) {
  float wrong = 0;
  float rarer = 0;
  for (Index row = 0; row < powers.rows(); ++row) {
    const Signal kept = is_kept.row(row) * is_known.row(row);
    const Signal known = powers.row(row) * is_known.row(row);
    const float fewer = std::min(kept.sum(), is_known.row(row).sum() - kept.sum());
    if (fewer == 0) continue;
    Signal sorted = known;
    const Index below = sorted.size() - static_cast<Index>(kept.sum());
    std::nth_element(sorted.begin(), sorted.begin() + below, sorted.end());
    wrong += std::sqrt(sorted[below]) * (known < sorted[below]).select(kept, 0).sum();
    rarer += std::sqrt(sorted[below]) * fewer;
  }
  return rarer > 0 ? wrong / rarer : 1;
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
    if (std::min(share_of_exceptions(is_kept, is_known, own),
                 share_of_exceptions(is_kept, is_known, both)) < kGate.exceptions)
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
