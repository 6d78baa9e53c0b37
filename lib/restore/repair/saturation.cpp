#include "restore/repair/saturation.h"

#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/random.h"
#include "core/tunable.h"
#include "restore/repair/bend_likelihood.h"

namespace stemfill {
namespace {

struct SaturationTuning {
  /// The curve is fitted to frames of these seconds with this many samples in all: those with the
  /// most known samples above this share of the peak.
  double seconds = tunable("repair.saturation.seconds", 0.02, 0.01, 0.1);
  Index samples = tunable("repair.saturation.samples", Index{24000}, 4000, 80000);
  double high = tunable("repair.saturation.high", 0.85, 0.5, 0.95);
  /// A bend must raise the log likelihood by this much, and by this much more times the depth of
  /// its knee: a broad curve also gains wherever the sound is not quite autoregressive.
  double least_nats = tunable("repair.saturation.least_nats", 8.0, 2, 100);
  double broad_nats = tunable("repair.saturation.broad_nats", 35.0, 0, 100);
  /// A curve that ends lower is preferred if its log likelihood is within this much.
  double tolerance = tunable("repair.saturation.tolerance", 2.0, 0, 10);
  /// The range of the noise that is added where the fit needs it, as a share of the peak.
  double noise = tunable("repair.saturation.noise", 0.01, 0, 0.05);
  /// The sharpest knee that is tried starts this share of the peak below it.
  double sharpest = tunable("repair.saturation.sharpest", 0.003, 0.001, 0.1);
  /// The most bends in a curve, and how often the models are fitted again for each.
  Index bends = tunable("repair.saturation.bends", Index{2}, 1, 3);
  int refits = tunable("repair.saturation.refits", 3, 0, 4);
};
const SaturationTuning kSaturation;

constexpr Bend kStraight{.knee = std::numeric_limits<double>::infinity(), .room = 1};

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
      high += (flank.of(samples).abs() > level).count();
    }
    if (high > 0 && predicted >= kFewest && overlapping(gaps, span).empty())
      ranked.emplace_back(high, span);
  }
  std::ranges::sort(ranked, std::greater());
  ranked.resize(std::min(std::ssize(ranked), ceil_div(kSaturation.samples, size)));

  std::vector<FlankFrame> frames;
  for (const auto& [high, span] : ranked) {
    frames.push_back({span.of(samples), flanks_in(span)});
    for (Interval& flank : frames.back().flanks) flank = flank.shifted(-span.start);
  }
  return frames;
}

struct FittedBend {
  Bend bend;
  double nats;    ///< what it adds to the log likelihood
  bool is_clear;  ///< that is enough to believe it
};

/// If a bend of `shape` from `knee` on is likelier than none, which has `straight`: the strongest
/// that is about as likely as the best. The search climbs along the drive t, which leaves a slope
/// of 1 / cosh(t)^2 at the peak of 1.
std::optional<FittedBend> fit_shape(const BendLikelihood& likelihood, Bend::Shape shape,
                                    double knee, const Eigen::ArrayXd& straight) {
  constexpr double kStep = 0.25;
  constexpr double kMostDrive = 5;
  const auto bend_at = [&](double drive) {
    const double slope = std::pow(std::cosh(std::min(drive, kMostDrive)), -2);
    const double height = std::sqrt(1 - (shape == Bend::Shape::kSine ? slope * slope : slope));
    return Bend{shape, knee, (1 - knee) / height};
  };
  const auto gains_at = [&](double drive) -> Eigen::ArrayXd {
    return likelihood.of(bend_at(drive)) - straight;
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
  if (best <= kSaturation.least_nats / 2) return std::nullopt;
  // The parabola through the last three.
  const double curvature = 2 * best - above - below;
  drive += kStep / 2 * (above - below) / curvature;
  // A broad curve bends every loud frame, while one frame alone may hold a note with a round crest.
  // A sharp knee bends only the few samples that lie in it.
  const Eigen::ArrayXd gains = gains_at(drive);
  return FittedBend{bend_at(drive + kStep * std::sqrt(2 * kSaturation.tolerance / curvature)),
                    gains.sum(),
                    gains.sum() - (1 - knee) * (gains.maxCoeff() + kSaturation.broad_nats) >
                        kSaturation.least_nats};
}

/// Of the clear bends that start at one of these `depths` below the peak and are about as likely as
/// the best, the one that ends lowest.
std::optional<Bend> choose_bend(const BendLikelihood& likelihood,
                                const std::vector<double>& depths) {
  const Eigen::ArrayXd straight = likelihood.of(kStraight);
  std::vector<FittedBend> fits;
  for (const double depth : depths) {
    for (const auto shape : {Bend::Shape::kTanh, Bend::Shape::kSine}) {
      const auto fit = fit_shape(likelihood, shape, 1 - depth, straight);
      // Slight bends are alike, so sound that no tanh fits needs no sine.
      if (!fit) break;
      if (fit->is_clear) fits.push_back(*fit);
    }
  }
  if (fits.empty()) return std::nullopt;
  const double least = std::ranges::max(fits, {}, &FittedBend::nats).nats - kSaturation.tolerance;
  std::erase_if(fits, [&](const FittedBend& fit) { return fit.nats < least; });
  const auto end_of = [](const FittedBend& fit) { return fit.bend.knee + fit.bend.room; };
  return std::ranges::min(fits, {}, end_of).bend;
}

/// Tries knees an octave of depth apart, down to `sharpest`. Models of bent sound have learnt some
/// of its distortion, so they are then fitted again, while the search narrows.
std::optional<Bend> fit_bend(const std::vector<FlankFrame>& frames, double sharpest) {
  std::vector<double> depths{1};
  while (depths.back() / 2 > sharpest) depths.push_back(depths.back() / 2);
  auto bend = choose_bend({frames, kStraight}, depths);
  for (int turn = 0; bend && turn < kSaturation.refits; ++turn) {
    const double factor = std::exp2(std::exp2(-turn));
    const double depth = 1 - bend->knee;
    depths = {depth};
    if (depth / factor > sharpest) depths.push_back(depth / factor);
    if (depth < 1) depths.push_back(std::min(depth * factor, 1.0));
    bend = choose_bend({frames, *bend}, depths).value_or(*bend);
  }
  return bend;
}

/// The bends of `frames`, whose samples are within `peak`, under uniform noise that is the share
/// `noise` of that wide.
std::vector<Bend> fit_bends(std::vector<FlankFrame> frames, double peak, double noise) {
  // Levels are fitted relative to the highest, so that no result depends on the scale.
  double scale = peak * (1 + noise / 2);
  Random random(0);
  for (FlankFrame& frame : frames) {
    for (double& sample : frame.samples)
      sample = (sample + peak * noise * (random.uniform() - 0.5)) / scale;
  }
  constexpr double kNoisesPerKnee = 10;  // noise hides a knee that is sharper
  std::vector<Bend> bends;
  while (!frames.empty() && std::ssize(bends) < kSaturation.bends) {
    const auto bend = fit_bend(frames, std::max(kSaturation.sharpest, kNoisesPerKnee * noise));
    if (!bend) break;
    bends.push_back({bend->shape, scale * bend->knee, scale * bend->room});
    const double top = bend->undone(Waveform::Ones(1))[0];
    for (FlankFrame& frame : frames) frame.samples = bend->undone(frame.samples) / top;
    scale *= top;
  }
  return bends;
}

}  // namespace

Saturation::Saturation(const Waveform& samples, Interval range, const Intervals& plateaus,
                       const Intervals& gaps, double blur, int rate) {
  const double peak = range.of(samples).abs().maxCoeff();
  // A sample at the peak, or within the dither of it, may be on a rail that too few touch, and
  // would make any flat end likely. The rarest values of dither lie outside `blur`.
  const bool is_exact = blur < kSaturation.noise * peak;
  Intervals censored = plateaus;
  for (Index n = range.start; n < range.end; ++n) {
    if (std::abs(samples[n]) >= peak - (is_exact ? 2 * blur : 0)) censored.push_back({n, n + 1});
  }
  const auto frames = highest_frames(samples, range, kSaturation.high * peak,
                                     merged(std::move(censored)), gaps, rate);
  // Noise hides the end of a curve, so it is added only where it helps. The ringing beside a
  // blurred plateau would pass for a sharp bend. And pure, deep tones stay so predictable under a
  // smooth curve that all but its exact inverse make them less so.
  if (is_exact) bends_ = fit_bends(frames, peak, blur / peak);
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
