#include "restore/complete/gate.h"

#include <algorithm>

#include "spectral/masks.h"
#include "spectral/smoothing.h"

namespace stemfill {
namespace {

// Of the rarer kind of bin in each row, the share that a threshold on `powers` would get wrong.
float share_of_exceptions(const Grid& is_kept, const Grid& powers) {
  float wrong = 1;
  float rarer = 1;
  for (Index row = 0; row < powers.rows(); ++row) {
    const auto dropped = powers.cols() - static_cast<Index>(is_kept.row(row).sum());
    if (dropped == 0 || dropped == powers.cols()) continue;
    Signal sorted = powers.row(row);
    std::nth_element(sorted.begin(), sorted.begin() + dropped, sorted.end());
    wrong += (powers.row(row) < sorted[dropped]).select(is_kept.row(row), 0).sum();
    rarer += static_cast<float>(std::min(dropped, powers.cols() - dropped));
  }
  return wrong / rarer;
}

}  // namespace

std::optional<Index> gated_stem(const std::vector<MaskedChannel>& channels) {
  constexpr Index kRows = 48;
  const auto some = [](const auto& grid) {
    return grid(Eigen::seq(0, Eigen::last, ceil_div(grid.rows(), kRows)), Eigen::all);
  };
  // A stereo gate listens to each channel, or to both.
  const Grid own = some(channels.front().mixture).abs2();
  const Grid both = own + some(channels.back().mixture).abs2();
  for (const Index stem : {0, 1}) {
    const Grid is_kept = (some(channels.front().winner) == static_cast<float>(stem)).cast<float>();
    if (std::min(share_of_exceptions(is_kept, own), share_of_exceptions(is_kept, both)) <
        kGate.exceptions)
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
