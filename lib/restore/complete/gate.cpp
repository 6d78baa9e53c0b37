#include "restore/complete/gate.h"

#include <algorithm>
#include <cmath>

#include "spectral/smoothing.h"
#include "stemfill/core/parallel.h"

namespace stemfill {
namespace {

constexpr float kFloor = 1e-20F;

// How far a mask is from a threshold on each row of `powers`: the sum of the magnitudes by which
// holes exceed it, over the threshold's for each bin of the rarer kind. A misread bit lies near the
// threshold, and adds little. Only the bins that are `is_known` count.
float excess_of_holes(const Grid& is_kept, const Grid& is_known, const Grid& powers) {
  float excess = 0;
  float of_all = 0;
  float scale = 0;
  for (Index row = 0; row < powers.rows(); ++row) {
    const Signal kept = is_kept.row(row) * is_known.row(row);
    const float rarer = std::min(kept.sum(), is_known.row(row).sum() - kept.sum());
    if (rarer == 0) continue;
    const Signal magnitudes = (powers.row(row) * is_known.row(row)).sqrt();
    Signal sorted = magnitudes;
    const auto threshold = sorted.end() - static_cast<Index>(kept.sum());
    std::nth_element(sorted.begin(), threshold, sorted.end());
    const Signal over = (magnitudes - *threshold).max(0);
    excess += (over * (1 - kept)).sum();
    of_all += over.sum();
    scale += *threshold * rarer;
  }
  // If few bins were kept, none lies far over the threshold, and it tells more which of them do.
  return 2 * excess < of_all ? excess / scale : 1;
}

struct WienerEstimate {
  Signal stem;
  double risk;          // the error that the model expects, for each sample
  double unsteadiness;  // u: 0 if the noise is as steady as the model has it
};

// The RMS of log q, where q is a frame's power in the holes over the noise's. Frames count by their
// power, so digital silence does not.
double unsteadiness_of(const Grid& rest, const Grid& holes, const Signal& noise) {
  constexpr float kLeast = 1e-3F;
  const Grid levels = (((holes * rest).colwise() / noise).colwise().sum() + kLeast) /
                      (holes.colwise().sum() + kLeast);
  const Grid powers = rest.colwise().sum() + kFloor;
  const Grid log_levels = (gaussian_smoothed(levels, 0, kGate.reach) + kLeast).log();
  return std::sqrt((powers * log_levels.square()).sum() / powers.sum());
}

WienerEstimate wiener_estimate(const Signal& stem, const Signal& mixture, Index size) {
  const Stft stft({Window::kHann, size, size / 4}, stem.size());
  const auto local_mean = [](const Grid& grid) {
    return gaussian_smoothed(grid, kGate.reach, kGate.reach);
  };
  const Grid own = local_mean(stft.forward(stem).abs2().sqrt()).square();
  const Grid rest = stft.forward(mixture - stem).abs2();
  // The rest holds all of the noise only where the gate was shut.
  Grid weights = local_mean(rest);
  weights = (weights / (weights + own + kFloor)).square().square() + 1e-9F;
  const Signal noise = (weights * rest).rowwise().sum() / weights.rowwise().sum() + kFloor;
  const Grid gains = own / (own.colwise() + noise);
  return {stft.weigh(mixture, gains) / stft.coverage(),
          (gains.rowwise().mean() * noise).mean() / stft.window().square().sum() + kFloor,
          unsteadiness_of(rest, weights, noise)};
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
    // A faint steady source wins just the quietest bins too, but far fewer than a gate shuts.
    constexpr float kMostKept = 0.997F;
    if (is_kept.mean() > kMostKept) continue;
    if (std::min(excess_of_holes(is_kept, is_known, own),
                 excess_of_holes(is_kept, is_known, both)) < kGate.excess)
      return stem;
  }
  return std::nullopt;
}

Signal gate_correction(const Signal& stem, const Signal& mixture, const Signal& filling, int rate) {
  std::vector<WienerEstimate> estimates(kGate.windows);
  parallel_for(kGate.windows, [&](Index n) {
    estimates[n] = wiener_estimate(stem, mixture, window_size_near(kGate.window * (1 << n), rate));
  });
  Eigen::ArrayXd weights = Eigen::ArrayXd::NullaryExpr(
      kGate.windows, [&](Index n) { return std::pow(estimates[n].risk, -kGate.risk_exponent); });
  weights /= weights.sum();
  Signal correction = -stem;
  double unsteadiness = 0;
  for (Index n = 0; n < kGate.windows; ++n) {
    correction += static_cast<float>(weights[n]) * estimates[n].stem;
    unsteadiness += estimates[n].unsteadiness / kGate.windows;
  }
  const double share = correction.square().sum() / ((mixture - stem).square().sum() + kFloor);
  const double odds =
      std::exp(kGate.unsteadiness_weight * unsteadiness) * std::pow(share, kGate.share_exponent);
  return (correction + kGate.filling * filling) / static_cast<float>(1 + odds);
}

}  // namespace stemfill
