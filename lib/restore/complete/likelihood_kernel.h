#pragma once

// A mask says that the winner w of a bin is louder than each other stem j. With a the part of a
// stem along the phase of the mixture x, that is a_w > a_j: exactly for two stems, and nearly for
// more. A biased mask asks a lead of b |x| of a stem, so a is taken less half of that. Each such
// bit has the margin and the cost
//
//   z = (a_w - a_j - target) / sigma
//   max(-z, 0)^2 / 2
//
// A bit that is met costs nothing. So it does no harm that a window's sidelobes make hundreds of
// bins repeat what one loud partial decided.

#include <complex>
#include <cstddef>

namespace stemfill {

/// One frame of one channel. Values for the bits come in a run of bins for each stem that lost.
struct MaskFrame {
  std::ptrdiff_t bins;
  std::ptrdiff_t stems;
  const float* winner;
  const float* biases;  ///< b, for each stem
  const std::complex<float>* phase;
  /// The bins of each stem but the last are at every `stride`th of these.
  std::complex<float>* const* values;
  std::ptrdiff_t stride;
};

/// With P the stems' power and d each one's deviation under the prior:
///
///   sigma^2 = spread (d_w + d_j)^2 + (softness P)^2 / (|x|^2 + P / 20)
///   target  = min(target_in_sigmas sigma, target_in_mixtures |x|)
///
/// The second term is an error in the ratio of the powers that the mask was made from.
struct BitModel {
  const float* magnitude;         ///< |x|
  const float* const* variances;  ///< d^2, for each stem
  const float* confidence;        ///< sigma is divided by this
  float spread;
  float softness;
  float target_in_sigmas;
  float target_in_mixtures;
};

/// Sets each bit's `sharpness`, 1 / sigma, and its target in units of sigma.
void model_bits(const MaskFrame& frame, const BitModel& model, float* sharpness, float* targets);

/// (a_w - a_j) / sigma for each bit, of stems that add up to `magnitude` along the phase; to 0 if
/// that is null.
void measure_margins(const MaskFrame& frame, const float* magnitude, const float* sharpness,
                     float* margins);

/// Fills the frame's values with the gradient of `weight` times the cost.
void likelihood_gradient(const MaskFrame& frame, const float* sharpness, const float* margins,
                         float weight);

/// The derivatives of the cost at margins + step x slopes, by the step.
struct LineDerivatives {
  double first = 0;
  double second = 0;
};
LineDerivatives line_derivatives(const float* margins, const float* slopes, std::ptrdiff_t count,
                                 float step);

}  // namespace stemfill
