#include "restore/repair/bend_likelihood.h"

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>

namespace stemfill {
namespace {

/// The sum of w w' over the windows w of kFlankOrder + 1 samples that lie in a flank.
Eigen::MatrixXd moments_of(const FlankFrame& frame) {
  // An entry is the one before it on its diagonal, with each flank's windows moved on by a sample.
  Eigen::MatrixXd moments = Eigen::MatrixXd::Zero(kFlankOrder + 1, kFlankOrder + 1);
  auto inner = moments.bottomRightCorner<kFlankOrder, kFlankOrder>();
  for (const Interval& flank : frame.flanks) {
    const auto x = flank.of(frame.samples).matrix();
    const Index count = predicted_of(flank).size();
    for (Index lag = 0; lag <= kFlankOrder; ++lag)
      moments(lag, 0) += x.head(count).dot(x.segment(lag, count));
    inner.noalias() += x.tail<kFlankOrder>() * x.tail<kFlankOrder>().transpose();
    inner.noalias() -= x.head<kFlankOrder>() * x.head<kFlankOrder>().transpose();
  }
  moments.row(0) = moments.col(0).transpose().eval();
  for (Index n = 0; n < kFlankOrder; ++n) inner.col(n) += moments.col(n).head<kFlankOrder>();
  return moments;
}

double predicted_count(const FlankFrame& frame) {
  Index count = 0;
  for (const Interval& flank : frame.flanks) count += predicted_of(flank).size();
  return static_cast<double>(count);
}

/// The predictor with the least squared errors, forward and backward in time, at just the samples
/// that the likelihood counts (the modified covariance method). Burg's method falls short of it on
/// short flanks, and by more the more their ends are stretched, which would count against a bend.
Waveform likeliest_predictor(const FlankFrame& frame) {
  const Eigen::MatrixXd forward = moments_of(frame);
  Eigen::MatrixXd moments = forward + forward.reverse();
  moments.diagonal().array() += 2 * predicted_count(frame) * kLeastFitNoise * kLeastFitNoise;
  const Eigen::VectorXd column = moments.ldlt().solve(Eigen::VectorXd::Unit(kFlankOrder + 1, 0));
  return column.array() / column[0];
}

/// That the flanks of `frame` follow `model`, forward in time.
double log_likelihood(const FlankFrame& frame, const Autoregression& model) {
  const Waveform errors = model.errors(frame.samples);
  const double count = predicted_count(frame);
  double squares = 0;
  for (const Interval& flank : frame.flanks)
    squares += predicted_of(flank).of(errors).square().sum();
  const double sigma = std::hypot(std::sqrt(squares / count), kLeastFitNoise);
  double nats = -count * std::log(sigma);
  // A plateau's first sample is censored: it lay on the rail or beyond. Without this term, noise
  // that lacks its tails would look saturated.
  constexpr double kFarthest = 20;  // erfc() is 0 from 27 on
  for (const Interval& flank : frame.flanks) {
    if (flank.end == errors.size()) continue;
    const double sign = std::copysign(1.0, frame.samples[flank.end]);
    const double shortfall = sign * errors[flank.end] / sigma;
    nats += std::log(std::erfc(std::min(shortfall / std::numbers::sqrt2, kFarthest)));
  }
  return nats;
}

/// The sum of log f'(x) over the samples that are predicted forward, and those predicted backward.
double log_slopes(const FlankFrame& frame, const Bend& bend) {
  double sum = 0;
  for (const Interval& flank : frame.flanks) {
    for (Index n = flank.start; n < flank.end; ++n) {
      if (std::abs(frame.samples[n]) <= bend.knee) continue;
      const double log_slope = std::log(bend.slope_at(frame.samples[n]));
      if (n >= flank.start + kFlankOrder) sum += log_slope;
      if (n < flank.end - kFlankOrder) sum += log_slope;
    }
  }
  return sum;
}

}  // namespace

BendLikelihood::BendLikelihood(const std::vector<FlankFrame>& frames, const Bend& bend)
    : frames_(frames) {
  for (const FlankFrame& frame : frames)
    models_.emplace_back(likeliest_predictor({bend.undone(frame.samples), frame.flanks}));
}

Eigen::ArrayXd BendLikelihood::of(const Bend& bend) const {
  Eigen::ArrayXd nats(std::ssize(frames_));
  for (Index n = 0; n < nats.size(); ++n) {
    const FlankFrame unbent{bend.undone(frames_[n].samples), frames_[n].flanks};
    nats[n] = log_likelihood(unbent, models_[n]) + log_likelihood(unbent.reversed(), models_[n]) -
              log_slopes(frames_[n], bend);
  }
  return nats;
}

}  // namespace stemfill
