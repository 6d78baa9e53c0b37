#include "restore/repair/prediction.h"

#include "core/random.h"
#include "core/tunable.h"
#include "restore/repair/lattice_kernel.h"

namespace stemfill {
namespace {

struct PredictionTuning {
  /// The width of the uniform noise that is added before a fit, relative to the peak. It bounds the
  /// model's dynamic range, which pure tones would make infinite. It also lets the lattice, which
  /// corrects its own rounding errors, run in single precision.
  double noise = tunable("repair.prediction.noise", 1e-5, 1e-6, 1e-3);
};
const PredictionTuning kPrediction;

/// A predictor that grows by one order at a time. Its mirror image is kept beside it, growing to
/// the left, so that every loop runs forward.
class GrowingPredictor {
 public:
  explicit GrowingPredictor(Index most)
      : forward_(Waveform::Zero(most + 1)), mirrored_(forward_), start_(most) {
    forward_[0] = mirrored_[most] = 1;
  }

  [[nodiscard]] Index size() const { return mirrored_.size() - start_; }
  [[nodiscard]] const double* mirrored() const { return &mirrored_[start_]; }
  [[nodiscard]] const Waveform& coefficients() const { return forward_; }

  void grow(double reflection) {
    --start_;
    reflect(reflection, size(), forward_.data(), &mirrored_[start_]);
  }

 private:
  Waveform forward_;
  Waveform mirrored_;
  Index start_;
};

}  // namespace

// Burg's recursion on the forward and backward errors f and b, with weights w: at each order,
// k = -2 sum w f b / sum w (f^2 + b^2), and then f <- f + k b and b <- b + k f.
Waveform fit_predictor(const Waveform& samples, const Intervals& segments, Index order,
                       Interval focus, Index reach) {
  const Interval range = segments.front().joined(segments.back());
  double peak = 0;
  for (const Interval& segment : segments) {
    peak = std::max(peak, segment.of(samples).abs().maxCoeff());
  }
  Signal forward(range.size());
  Signal weights(range.size());
  Random random(0);
  for (Index n = range.start; n < range.end; ++n) {
    const double distance =
        static_cast<double>(std::max({focus.start - n, n - focus.end, Index{0}})) /
        static_cast<double>(reach + 1);
    const double taper = 1 - distance * distance;
    weights[n - range.start] = static_cast<float>(taper * taper);
    forward[n - range.start] = static_cast<float>((peak > 0 ? samples[n] / peak : 0) +
                                                  kPrediction.noise * (random.uniform() - 0.5));
  }
  Signal backward = forward;

  GrowingPredictor model(order);
  for (Index lag = 1; lag <= order; ++lag) {
    const auto for_each_segment = [&](const auto& use) {
      for (const Interval& segment : segments) {
        if (segment.size() > lag) use(segment.start - range.start, segment.size() - lag);
      }
    };
    LatticeSums total;
    for_each_segment([&](Index first, Index count) {
      const LatticeSums sums =
          lattice_sums(&forward[first + lag], &backward[first], &weights[first + lag / 2], count);
      total = {total.cross + sums.cross, total.energy + sums.energy};
    });
    constexpr double kLargest = 1 - 1e-7;  // rounding must not put a pole outside the unit circle
    const auto reflection = static_cast<float>(
        total.energy > 0 ? std::clamp(-2 * total.cross / total.energy, -kLargest, kLargest) : 0);
    for_each_segment([&](Index first, Index count) {
      reflect(reflection, count, &forward[first + lag], &backward[first]);
    });
    model.grow(reflection);
  }
  return model.coefficients();
}

Waveform extrapolate(const Waveform& predictor, const Waveform& past, Index count) {
  const Index order = predictor.size() - 1;
  const Waveform taps = -predictor.tail(order).reverse();
  Waveform samples(order + count);
  samples.head(order) = past.tail(order);
  for (Index n = 0; n < count; ++n)
    samples[order + n] = dot_product(taps.data(), &samples[n], order);
  return samples.tail(count);
}

Prediction solve_yule_walker(const Waveform& lags) {
  GrowingPredictor model(lags.size() - 1);
  double error = lags[0];
  while (model.size() < lags.size() && error > 0) {
    const double reflection = -dot_product(model.mirrored(), &lags[1], model.size()) / error;
    model.grow(reflection);
    error *= 1 - reflection * reflection;
  }
  return {model.coefficients(), error};
}

}  // namespace stemfill
