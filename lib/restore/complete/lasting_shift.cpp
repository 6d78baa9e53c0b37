#include "restore/complete/lasting_shift.h"

#include "spectral/smoothing.h"

namespace stemfill {

LastingShift::LastingShift(const PairSpectra& step, const PairSpectra& mixture, const Grid& mask,
                           float frames) {
  const Grid slope = mask * (1 - mask);
  Grid weight = Grid::Constant(mask.rows(), mask.cols(), kMagnitudeFloor * kMagnitudeFloor);
  Grid product = Grid::Zero(mask.rows(), mask.cols());
  for (std::size_t c = 0; c < mixture.size(); ++c) {
    weight += slope.square() * mixture[c].abs2();                  // |K|^2
    product += slope * (step[c] * mixture[c].conjugate()).real();  // Re(D K*)
  }
  const Signal frame_shifts = product.colwise().sum() / weight.colwise().sum();
  product -= weight.rowwise() * frame_shifts.transpose();

  const auto pooled = [&](const Grid& grid) { return gaussian_smoothed(grid, 0, frames); };
  const Grid pooled_weight = pooled(weight);
  // Within this range of shifts, the mask stays between 0 and 1.
  const auto bounded = [](const auto& shifts) { return shifts.max(-1).min(1).eval(); };
  gain = slope *
         (bounded(pooled(product) / pooled_weight).rowwise() - bounded(frame_shifts).transpose());

  const float steady_power = (product.rowwise().sum().square() / weight.rowwise().sum()).sum();
  const float total = weight.sum();
  dwell = (pooled_weight.square() / pooled(weight.square()) * weight).sum() / total;
  steadiness = std::sqrt(steady_power / total) * dwell;
}

}  // namespace stemfill
