#include "restore/repair/bend_likelihood.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>

namespace stemfill {
namespace {

FlankFrame backward_in_time(const FlankFrame& frame) {
  const auto& [samples, flanks] = frame;
  FlankFrame backward{samples.reverse(), {flanks.rbegin(), flanks.rend()}};
  for (Interval& flank : backward.flanks)
    flank = {samples.size() - flank.end, samples.size() - flank.start};
  return backward;
}

/// That the flanks of `frame` follow `model`, up to a constant.
double log_likelihood(const FlankFrame& frame, const Autoregression& model) {
  const auto& [sound, flanks] = frame;
  const Waveform errors = model.errors(sound);
  double count = 0;
  double squares = 0;
  for (const Interval& flank : flanks) {
    count += static_cast<double>(predicted_of(flank).size());
    squares += predicted_of(flank).of(errors).square().sum();
  }
  const double sigma = std::hypot(std::sqrt(squares / count), kLeastFitNoise);
  double nats = -count * std::log(sigma);
  // A plateau's first sample is censored: it lay on the rail or beyond. Without this term, noise
  // that lacks its tails would look saturated.
  constexpr double kFarthest = 20;  // erfc() is 0 from 27 on
  for (const Interval& flank : flanks) {
    if (flank.end == sound.size()) continue;
    const double shortfall = std::copysign(1.0, sound[flank.end]) * errors[flank.end] / sigma;
    nats += std::log(std::erfc(std::min(shortfall / std::numbers::sqrt2, kFarthest)));
  }
  return nats;
}

/// The predictor with the least squared errors, forward and backward in time, at just the samples
/// that the likelihood counts (the modified covariance method). Burg's method falls short of it on
/// short flanks, and by more the more their ends are stretched, which would count against a bend.
Waveform likeliest_predictor(const FlankFrame& frame) {
  using Moments = Eigen::Matrix<double, kFlankOrder + 1, kFlankOrder + 1>;
  Moments forward = Moments::Zero();
  double count = 0;
  for (const Interval& flank : frame.flanks) {
    for (Index n = flank.start; n + kFlankOrder < flank.end; ++n, ++count) {
      const auto window = frame.samples.matrix().segment<kFlankOrder + 1>(n);
      forward.noalias() += window * window.transpose();
    }
  }
  Eigen::MatrixXd moments = forward + forward.reverse();
  moments.diagonal().array() += 2 * count * kLeastFitNoise * kLeastFitNoise;
  const Eigen::VectorXd column = moments.ldlt().solve(Eigen::VectorXd::Unit(kFlankOrder + 1, 0));
  return column.array() / column[0];
}

}  // namespace

BendLikelihood::BendLikelihood(const std::vector<FlankFrame>& frames, const Bend& bend)
    : frames_(frames) {
  for (const auto& [samples, flanks] : frames)
    models_.emplace_back(likeliest_predictor({bend.undone(samples), flanks}));
}

Eigen::ArrayXd BendLikelihood::of(const Bend& bend) const {
  Eigen::ArrayXd nats(std::ssize(frames_));
  for (Index n = 0; n < nats.size(); ++n) {
    const auto& [samples, flanks] = frames_[n];
    const FlankFrame unbent{bend.undone(samples), flanks};
    nats[n] =
        log_likelihood(unbent, models_[n]) + log_likelihood(backward_in_time(unbent), models_[n]);
    for (const Interval& flank : flanks) {
      for (Index k = flank.start; k < flank.end; ++k) {
        if (std::abs(samples[k]) <= bend.knee) continue;
        const double log_slope = std::log(bend.slope_at(samples[k]));
        if (k >= flank.start + kFlankOrder) nats[n] -= log_slope;
        if (k < flank.end - kFlankOrder) nats[n] -= log_slope;
      }
    }
  }
  return nats;
}

}  // namespace stemfill
