#pragma once

// The loops of declipping that are not FFTs, on the widest vectors that the CPU has.

#include <complex>
#include <cstddef>

namespace stemfill {

/// Writes the magnitudes of `bins`, and returns the sum of their squares.
float take_magnitudes(const std::complex<float>* bins, std::ptrdiff_t count, float* magnitudes);

/// Passes the bins that are well above their threshold and stops those that are well below. The
/// gain is 1 - t / hypot(magnitude * model, t), with t = threshold * tilt.
void shrink(const float* magnitudes, const float* model, const float* tilt, float threshold,
            std::ptrdiff_t count, std::complex<float>* bins);

/// Arrays of `count` samples for one step of the projected iteration.
struct ProjectionArrays {
  const float* filtered;
  const float* scale;
  const float* lower;
  const float* upper;
  float* estimate;
  float* ahead;
};

struct HeavyBall {
  float step_size;
  float momentum;
  float look_ahead;  ///< the share of the momentum by which `ahead` is ahead; above 0
};

/// Moves `estimate` by momentum * its last change + step_size * (filtered * scale - ahead), and
/// clamps it between lower and upper. Then ahead = estimate + look_ahead * momentum * this change.
void project(const ProjectionArrays& arrays, std::ptrdiff_t count, HeavyBall ball);

}  // namespace stemfill
