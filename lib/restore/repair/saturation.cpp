#include "restore/repair/saturation.h"

#include <array>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "core/random.h"
#include "core/tunable.h"
#include "restore/repair/likelihood.h"

namespace stemfill {
namespace {

struct SaturationTuning {
  /// The curve is fitted to this many frames of these seconds: those with the most known samples
  /// above this share of the peak.
  Index frames = tunable("repair.saturation.frames", Index{24}, 2, 48);
  double seconds = tunable("repair.saturation.seconds", 0.02, 0.01, 0.1);
  double high = tunable("repair.saturation.high", 0.7, 0.5, 0.95);
  /// A bend must raise the log likelihood by this much, not counting the frame that gains most.
  double least_nats = tunable("repair.saturation.least_nats", 10.0, 2, 100);
  /// A curve that ends lower is preferred if its log likelihood is within this much.
  double tolerance = tunable("repair.saturation.tolerance", 2.0, 0, 10);
  /// The range of the noise that is added where the fit needs it, as a share of the peak.
  double noise = tunable("repair.saturation.noise", 0.01, 0, 0.05);
};
const SaturationTuning kSaturation;

constexpr Index kFlankOrder = kShortOrder / 2;
/// As shares of the peak. The first bend is the whole curve, and the others sharpen its end.
constexpr std::array kKnees{0.0, 0.75, 0.94};

/// A stretch with a model of its own. Its `flanks` are the runs of known samples that are longer
/// than the model's order. Each ends at a plateau or with the frame.
struct FlankFrame {
  Waveform samples;
  Intervals flanks;
};

/// The samples of `flank` that have a whole past in it.
Interval predicted_of(Interval flank) { return {flank.start + kFlankOrder, flank.end}; }

/// The frames of `range` that show most of the curve above `level`.
std::vector<FlankFrame> highest_frames(const Waveform& samples, Interval range, double level,
                                       const Intervals& plateaus, const Intervals& gaps, int rate) {
  constexpr Index kFewest = 4 * kFlankOrder;  // predicted samples
  const auto flanks_in = [&](Interval span) {
    Intervals flanks = outside(plateaus, span);
    std::erase_if(flanks, [](Interval flank) { return predicted_of(flank).empty(); });
    return flanks;
  };
  const Index size = samples_in(kSaturation.seconds, rate) + kFlankOrder;
  std::vector<std::pair<Index, Interval>> ranked;
  for (Interval span{range.start, range.start + size}; span.end <= range.end;
       span = span.shifted(size)) {
    Index predicted = 0;
    Index high = 0;
    for (const Interval& flank : flanks_in(span)) {
      predicted += predicted_of(flank).size();
      high += (predicted_of(flank).of(samples).abs() > level).count();
    }
    if (high > 0 && predicted >= kFewest && overlapping(gaps, span).empty())
      ranked.emplace_back(high, span);
  }
  std::ranges::sort(ranked, std::greater());
  ranked.resize(std::min(std::ssize(ranked), kSaturation.frames));

  std::vector<FlankFrame> frames;
  for (const auto& [high, span] : ranked) {
    frames.push_back({span.of(samples), flanks_in(span)});
    for (Interval& flank : frames.back().flanks) flank = flank.shifted(-span.start);
  }
  return frames;
}

/// That the `flanks` of `sound` are autoregressive, up to a constant.
double log_likelihood(const Waveform& sound, const Intervals& flanks) {
  const Autoregression model(fit_predictor(sound, flanks, kFlankOrder, {0, sound.size()}, 0));
  const Waveform errors = model.errors(sound);
  double count = 0;
  double squares = 0;
  for (const Interval& flank : flanks) {
    count += static_cast<double>(predicted_of(flank).size());
    squares += predicted_of(flank).of(errors).square().sum();
  }
  const double sigma =
      std::hypot(std::sqrt(squares / count), kLeastFitNoise * sound.abs().maxCoeff());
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

/// Of each of the `frames`, if it went through `bend`.
Eigen::ArrayXd log_likelihoods(const std::vector<FlankFrame>& frames,
                               const std::optional<Bend>& bend) {
  Eigen::ArrayXd nats(std::ssize(frames));
  for (Index n = 0; n < nats.size(); ++n) {
    const auto& [samples, flanks] = frames[n];
    nats[n] = log_likelihood(bend ? bend->undone(samples) : samples, flanks);
    if (!bend) continue;
    const Waveform log_slopes = bend->slopes(samples).log();
    for (const Interval& flank : flanks) nats[n] -= predicted_of(flank).of(log_slopes).sum();
  }
  return nats;
}

struct FittedBend {
  Bend bend;
  double nats;  ///< what it adds to the log likelihood
};

/// If a bend of `shape` from `knee` on is clearly likelier than none, which has `straight`: the
/// strongest that is about as likely as the best. The search climbs along the drive t,
/// which leaves a slope of 1 / cosh(t)^2 at the `peak`.
std::optional<FittedBend> fit_shape(const std::vector<FlankFrame>& frames, Bend::Shape shape,
                                    double knee, double peak, const Eigen::ArrayXd& straight) {
  constexpr double kStep = 0.25;
  constexpr double kMostDrive = 5;
  const auto bend_at = [&](double drive) {
    const double slope = std::pow(std::cosh(std::min(drive, kMostDrive)), -2);
    const double height = std::sqrt(1 - (shape == Bend::Shape::kSine ? slope * slope : slope));
    return Bend{shape, knee, (peak - knee) / height};
  };
  const auto gains_at = [&](double drive) -> Eigen::ArrayXd {
    return log_likelihoods(frames, bend_at(drive)) - straight;
  };
  double drive = 0;
  double below = 0;
  double best = 0;
  double above = gains_at(kStep).sum();
  while (above > best) {
    drive += kStep;
    below = std::exchange(best, above);
    above = gains_at(drive + kStep).sum();
  }
  if (best <= kSaturation.least_nats) return std::nullopt;
  // The parabola through the last three.
  const double curvature = 2 * best - above - below;
  drive += kStep / 2 * (above - below) / curvature;
  // Saturation bends every loud frame, while one frame alone may hold a note with a round crest.
  const Eigen::ArrayXd gains = gains_at(drive);
  if (gains.sum() - gains.maxCoeff() <= kSaturation.least_nats) return std::nullopt;
  return FittedBend{bend_at(drive + kStep * std::sqrt(2 * kSaturation.tolerance / curvature)),
                    gains.sum() - kSaturation.tolerance};
}

struct Chain {
  std::vector<Bend> bends;  ///< in the order in which they are undone
  double nats = 0;
};

/// A bend of `shape` at each knee that needs one. The peak of `frames` is 1.
Chain fit_chain(std::vector<FlankFrame> frames, Bend::Shape shape, Eigen::ArrayXd straight) {
  Chain chain;
  Waveform peak = Waveform::Ones(1);
  for (const double knee : kKnees) {
    const auto fit = fit_shape(frames, shape, knee * peak[0], peak[0], straight);
    if (!fit) continue;
    chain.bends.push_back(fit->bend);
    chain.nats += fit->nats;
    peak = fit->bend.undone(peak);
    for (FlankFrame& frame : frames) frame.samples = fit->bend.undone(frame.samples);
    straight = log_likelihoods(frames, std::nullopt);
  }
  return chain;
}

/// The bends of `frames`, whose samples are within `peak`, under uniform noise that is the share
/// `noise` of that wide.
std::vector<Bend> fit_bends(std::vector<FlankFrame> frames, double peak, double noise) {
  // Levels are fitted relative to the highest, so that no result depends on the scale.
  const double scale = peak * (1 + noise / 2);
  Random random(0);
  for (FlankFrame& frame : frames) {
    for (double& sample : frame.samples)
      sample = (sample + peak * noise * (random.uniform() - 0.5)) / scale;
  }
  const Eigen::ArrayXd straight = log_likelihoods(frames, std::nullopt);
  Chain tanhs = fit_chain(frames, Bend::Shape::kTanh, straight);
  // Slight bends are alike, so sound that no tanh fits needs no sines.
  if (tanhs.bends.empty()) return {};
  // Sines leave less room above the rail, so they are taken if they are about as likely.
  Chain sines = fit_chain(std::move(frames), Bend::Shape::kSine, straight);
  Chain& best = tanhs.nats > sines.nats + kSaturation.tolerance ? tanhs : sines;
  for (Bend& bend : best.bends) bend = {bend.shape, scale * bend.knee, scale * bend.room};
  return std::move(best.bends);
}

}  // namespace

Waveform Bend::applied(const Waveform& x) const {
  constexpr double kTop = std::numbers::pi / 2;
  const Waveform straight = x.max(-knee).min(knee);
  const Waveform rest = (x - straight) / room;
  if (shape == Shape::kSine) return straight + room * rest.max(-kTop).min(kTop).sin();
  return straight + room * rest.tanh();
}

Waveform Bend::undone(const Waveform& y) const {
  const Waveform straight = y.max(-knee).min(knee);
  const Waveform rest = (y - straight) / room;
  if (shape == Shape::kSine) return straight + room * rest.asin();
  return straight + room / 2 * ((1 + rest) / (1 - rest)).log();
}

Waveform Bend::slopes(const Waveform& y) const {
  const Waveform left = 1 - ((y.abs() - knee).max(0) / room).square();
  return shape == Shape::kSine ? left.sqrt() : left;
}

Saturation::Saturation(const Waveform& samples, Interval range, const Intervals& plateaus,
                       const Intervals& gaps, double blur, int rate) {
  const double peak = range.of(samples).abs().maxCoeff();
  // A sample at the peak may be on a rail that too few touch, and would make any flat end likely.
  Intervals censored = plateaus;
  for (Index n = range.start; n < range.end; ++n) {
    if (std::abs(samples[n]) == peak) censored.push_back({n, n + 1});
  }
  const auto frames = highest_frames(samples, range, kSaturation.high * peak,
                                     merged(std::move(censored)), gaps, rate);
  // Noise hides the end of a curve, so it is added only where it helps. The ringing beside a
  // blurred plateau would pass for a sharp bend. And pure, deep tones stay so predictable under a
  // smooth curve that all but its exact inverse make them less so.
  if (blur < kSaturation.noise * peak) bends_ = fit_bends(frames, peak, blur / peak);
  if (bends_.empty()) bends_ = fit_bends(frames, peak, kSaturation.noise);
}

Waveform Saturation::applied(Waveform x) const {
  for (auto left = std::ssize(bends_); left > 0; --left) x = bends_[left - 1].applied(x);
  return x;
}

Waveform Saturation::undone(Waveform y) const {
  for (const Bend& bend : bends_) y = bend.undone(y);
  return y;
}

}  // namespace stemfill
