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
  /// The most noise that is added to hide a blur, as a share of the peak.
  double noise = tunable("repair.saturation.noise", 0.01, 0, 0.05);
};
const SaturationTuning kSaturation;

constexpr Index kFlankOrder = kShortOrder / 2;
/// As shares of the peak. The first bend is a plain tanh, and the others sharpen its end.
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

/// The likeliest bend from `knee` on, if it is clearly likelier than none, which has `straight`.
/// The search climbs along the drive t, which leaves a slope of 1 / cosh(t)^2 at the `peak`.
std::optional<Bend> likeliest_bend(const std::vector<FlankFrame>& frames, double knee, double peak,
                                   const Eigen::ArrayXd& straight) {
  constexpr double kStep = 0.25;
  constexpr double kMostDrive = 5;
  const auto bend_at = [&](double drive) { return Bend{knee, (peak - knee) / std::tanh(drive)}; };
  const auto gains_at = [&](double drive) -> Eigen::ArrayXd {
    return log_likelihoods(frames, bend_at(drive)) - straight;
  };
  double drive = 0;
  double below = 0;
  double best = 0;
  double above = gains_at(kStep).sum();
  while (above > best && drive < kMostDrive) {
    drive += kStep;
    below = std::exchange(best, above);
    above = gains_at(drive + kStep).sum();
  }
  if (best <= kSaturation.least_nats) return std::nullopt;
  // The top of the parabola through the last three.
  if (above <= best) drive += kStep / 2 * (above - below) / (2 * best - above - below);
  // Saturation bends every loud frame, while one frame alone may hold a note with a round crest.
  const Eigen::ArrayXd gains = gains_at(drive);
  if (gains.sum() - gains.maxCoeff() <= kSaturation.least_nats) return std::nullopt;
  return bend_at(drive);
}

}  // namespace

Waveform Bend::applied(const Waveform& x) const {
  const Waveform straight = x.max(-knee).min(knee);
  return straight + room * ((x - straight) / room).tanh();
}

Waveform Bend::undone(const Waveform& y) const {
  const Waveform straight = y.max(-knee).min(knee);
  return straight + room / 2 * ((room + (y - straight)) / (room - (y - straight))).log();
}

Waveform Bend::slopes(const Waveform& y) const {
  return 1 - ((y.abs() - knee).max(0) / room).square();
}

Saturation::Saturation(const Waveform& samples, Interval range, const Intervals& plateaus,
                       const Intervals& gaps, double blur, int rate) {
  // Levels are fitted relative to the peak, so that no result depends on the scale.
  const double scale = range.of(samples).abs().maxCoeff();
  auto frames = highest_frames(samples, range, kSaturation.high * scale, plateaus, gaps, rate);
  // The ringing beside a blurred plateau would pass for a sharp bend, so it is drowned in noise.
  const double noise = std::min(blur / scale, kSaturation.noise);
  Random random(0);
  for (FlankFrame& frame : frames) {
    for (double& sample : frame.samples)
      sample = std::clamp(sample / scale + noise * (random.uniform() - 0.5), -1.0, 1.0);
  }
  Waveform peak = Waveform::Ones(1);
  Eigen::ArrayXd straight = log_likelihoods(frames, std::nullopt);
  for (const double knee : kKnees) {
    const auto bend = likeliest_bend(frames, knee * peak[0], peak[0], straight);
    if (!bend) continue;
    bends_.push_back({scale * bend->knee, scale * bend->room});
    peak = bend->undone(peak);
    for (FlankFrame& frame : frames) frame.samples = bend->undone(frame.samples);
    straight = log_likelihoods(frames, std::nullopt);
  }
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
