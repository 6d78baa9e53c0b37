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
  int refits = tunable("repair.saturation.refits", 3, 0, 5);
};
const SaturationTuning kSaturation;

constexpr Bend kStraight{.knee = std::numeric_limits<double>::infinity(), .room = 1};

struct FittedBend {
  Bend bend;
  double nats;    ///< what it adds to the log likelihood
  bool is_clear;  ///< that is enough to believe it
};

/// The bend of `shape` from `knee` on that leaves a slope of 1 / cosh(drive)^2 at the peak of 1.
Bend bend_with(Bend::Shape shape, double knee, double drive) {
  constexpr double kMostDrive = 5;
  const double slope = std::pow(std::cosh(std::min(drive, kMostDrive)), -2);
  const double height = std::sqrt(1 - (shape == Bend::Shape::kSine ? slope * slope : slope));
  return {shape, knee, (1 - knee) / height};
}

/// Whether a bend from `knee` on is proven by what it `gains` in each frame. A broad curve bends
/// every loud frame, while one frame alone may hold a note with a round crest. A sharp knee bends
/// only the few samples that lie in it.
bool is_proof(const Eigen::ArrayXd& gains, double knee) {
  return gains.sum() >
         kSaturation.least_nats + (1 - knee) * (gains.maxCoeff() + kSaturation.broad_nats);
}

/// If a bend of `shape` from `knee` on is likelier than none, which has `straight`: the strongest
/// that is about as likely as the best. The search climbs along the drive.
std::optional<FittedBend> fit_shape(const BendLikelihood& likelihood, Bend::Shape shape,
                                    double knee, const Eigen::ArrayXd& straight) {
  constexpr double kStep = 0.25;
  const auto gains_at = [&](double drive) -> Eigen::ArrayXd {
    return likelihood.of(bend_with(shape, knee, drive)) - straight;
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
  const double margin = kStep * std::sqrt(2 * kSaturation.tolerance / curvature);
  const Eigen::ArrayXd gains = gains_at(drive);
  return FittedBend{bend_with(shape, knee, drive + margin), gains.sum(), is_proof(gains, knee)};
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
  const auto end_of = [](const FittedBend& fit) { return fit.bend.ceiling(); };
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

/// Frames on a scale where they peak at 1, so that no result depends on the level.
struct ScaledFrames {
  std::vector<FlankFrame> frames;
  double scale;  ///< what 1 stands for

  /// With uniform noise that is the share `noise` of the peak wide.
  ScaledFrames(const Flanks& flanks, double noise)
      : frames(flanks.frames), scale(flanks.peak * (1 + noise / 2)) {
    Random random(0);
    for (FlankFrame& frame : frames) {
      for (double& sample : frame.samples)
        sample = (sample + flanks.peak * noise * (random.uniform() - 0.5)) / scale;
    }
  }

  void undo(const Bend& bend) {
    const double top = bend.undone(Waveform::Ones(1))[0];
    for (FlankFrame& frame : frames) frame.samples = bend.undone(frame.samples) / top;
    scale *= top;
  }
};

/// The bends of `flanks` under `noise`. Each is fitted to what undoing the last one leaves.
std::vector<Bend> fit_bends(const Flanks& flanks, double noise) {
  constexpr double kNoisesPerKnee = 10;  // noise hides a knee that is sharper
  const double sharpest = std::max(kSaturation.sharpest, kNoisesPerKnee * noise);
  ScaledFrames scaled(flanks, noise);
  std::vector<Bend> bends;
  while (std::ssize(bends) < kSaturation.bends) {
    const auto bend = fit_bend(scaled.frames, sharpest);
    if (!bend) break;
    bends.push_back(bend->scaled(scaled.scale));
    scaled.undo(*bend);
  }
  return bends;
}

}  // namespace

Curve fit_saturation(Flanks flanks, const Curve& known) {
  if (flanks.frames.empty()) return known;
  Curve curve{known.bends, known.bends.empty() ? flanks.peak : std::min(known.peak, flanks.peak)};
  for (FlankFrame& frame : flanks.frames) frame.samples = known.undone(frame.samples);
  flanks.peak = known.undone(Waveform::Constant(1, flanks.peak))[0];

  // Noise hides the end of a curve, so it is added only where it helps. The ringing beside a
  // blurred plateau would pass for a sharp bend. And pure, deep tones stay so predictable under a
  // smooth curve that all but its exact inverse make them less so.
  const double dither = flanks.blur / flanks.peak;
  std::vector<Bend> bends;
  if (dither < kSaturation.noise) bends = fit_bends(flanks, dither);
  if (bends.empty()) bends = fit_bends(flanks, kSaturation.noise);
  std::ranges::copy(bends, std::back_inserter(curve.bends));
  return curve;
}

}  // namespace stemfill
