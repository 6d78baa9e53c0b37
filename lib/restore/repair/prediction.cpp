#include "restore/repair/prediction.h"

#include <hwy/aligned_allocator.h>

#include "core/random.h"
#include "restore/repair/prediction_kernel.h"

namespace stemfill {
namespace {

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
                       Interval focus, Index reach, double noise) {
  const Interval range = segments.front().joined(segments.back());
  Signal weights = Signal::Zero(range.size() + kSpareLanes);
  const auto times = Signal::LinSpaced(range.size(), 0, static_cast<float>(range.size() - 1));
  const auto distances = (static_cast<float>(focus.start - range.start) - times)
                             .max(times - static_cast<float>(focus.end - range.start))
                             .max(0);
  weights.head(range.size()) = (1 - (distances / static_cast<float>(reach + 1)).square()).square();

  // The errors of each segment start on a whole vector, and have spare lanes.
  const auto room_for = [](Interval segment) {
    return (segment.size() / kSpareLanes + 2) * kSpareLanes;
  };
  double peak = 0;
  Index room = 0;
  for (const Interval& segment : segments) {
    peak = std::max(peak, segment.of(samples).abs().maxCoeff());
    room += room_for(segment);
  }
  const auto storage = hwy::AllocateAligned<float>(2 * room);
  Eigen::Map<Signal> forward(storage.get(), room);
  Eigen::Map<Signal> backward(storage.get() + room, room);
  forward.setZero();
  const double gain = std::isnormal(peak) ? 1 / peak : 0;
  Random random(0);
  for (Index first = 0; const Interval& segment : segments) {
    for (Index n = 0; n < segment.size(); ++n) {
      forward[first + n] =
          static_cast<float>(gain * samples[segment.start + n] + noise * (random.uniform() - 0.5));
    }
    first += room_for(segment);
  }
  backward = forward;

  GrowingPredictor model(order);
  float reflection = 0;
  for (Index lag = 1; lag <= order; ++lag) {
    LatticeSums total;
    for (Index first = 0; const Interval& segment : segments) {
      if (segment.size() > lag) {
        const LatticeSums sums =
            lattice_stage(reflection, &forward[first], &backward[first],
                          &weights[segment.start - range.start + lag / 2], segment.size() - lag);
        total = {total.cross + sums.cross, total.energy + sums.energy};
      }
      first += room_for(segment);
    }
    constexpr double kLargest = 1 - 1e-7;  // rounding must not put a pole outside the unit circle
    reflection = static_cast<float>(
        total.energy > 0 ? std::clamp(-2 * total.cross / total.energy, -kLargest, kLargest) : 0);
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
