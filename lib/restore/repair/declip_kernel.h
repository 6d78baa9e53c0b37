#pragma once

// The loops of declipping that are not FFTs, on the widest vectors that the CPU has.

#include <complex>
#include <cstddef>

namespace stemfill {

/// Writes the magnitudes of `bins`, and returns the sum of their squares.
float take_magnitudes(const std::complex<float>* bins, std::ptrdiff_t count, float* magnitudes);

/// Turns a frame of the model into gains that pass what is well above its threshold and stop what
/// is well below: 1 - t / hypot(magnitude * model, t), with t = threshold * tilt.
void shrinkage_gains(const float* magnitudes, const float* tilt, float threshold,
                     std::ptrdiff_t count, float* model);

/// Arrays of `count` samples for one step of the projected iteration.
struct ProjectionArrays {
  const float* filtered;
  const float* scale;
  const float* lower;
  const float* upper;
  float* estimate;
  float* ahead;
};

/// estimate = clamp(filtered * scale, lower, upper); ahead = estimate + momentum * its change.
void project(const ProjectionArrays& arrays, std::ptrdiff_t count, float momentum);

}  // namespace stemfill
