#pragma once

#include <cmath>

#include "stemfill/core/array.h"

namespace stemfill {

/// r^n / (1 + r^n), which is a half where `ratio` is 1.
inline float trust_in(double ratio, double steepness = 8) {
  return static_cast<float>(1 - 1 / (1 + std::pow(ratio, steepness)));
}

/// The share of the frames over which a correction's power is spread: the square of their mean
/// power over their mean squared power. Errors in a few notes or drum hits do not average out.
inline double evenness_of(const Grid& power) {
  constexpr double kLeast = 1e-12;
  const Eigen::ArrayXd course = power.colwise().sum().cast<double>().transpose() + kLeast;
  return course.mean() * course.mean() / course.square().mean();
}

}  // namespace stemfill
