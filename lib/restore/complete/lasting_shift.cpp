#include "restore/complete/lasting_shift.h"

#include "spectral/smoothing.h"

namespace stemfill {

LastingShift::LastingShift(const PairSpectra& step, const PairSpectra& mixture, const Grid& mask)
    : slope_(mask * (1 - mask)),
      weight_(Grid::Constant(mask.rows(), mask.cols(), kMagnitudeFloor * kMagnitudeFloor)),
      product_(Grid::Zero(mask.rows(), mask.cols())) {
  for (std::size_t c = 0; c < mixture.size(); ++c) {
    weight_ += slope_.square() * mixture[c].abs2();
    product_ += slope_ * (step[c] * mixture[c].conjugate()).real();
  }
  const Signal frame_shifts = product_.colwise().sum() / weight_.colwise().sum();
  product_ -= weight_.rowwise() * frame_shifts.transpose();
}

Grid LastingShift::gain(float frames) const {
  const Grid shift = gaussian_smoothed(product_, 0, frames) / gaussian_smoothed(weight_, 0, frames);
  // Within this range, the mask stays between 0 and 1.
  return slope_ * shift.max(-1).min(1);
}

float LastingShift::steady_size() const {
  const Signal weights = weight_.rowwise().sum();
  const Signal products = product_.rowwise().sum();
  return std::sqrt((products.square() / weights).sum() / weights.sum());
}

}  // namespace stemfill
