#pragma once

// The inner loop of NMF. Updating the activations is updating the bases of the transposed problem,
// so there is one kernel, which speaks of its "own" factor and the "other".

#include <cstddef>

#include "stemfill/factor/divergence.h"

namespace stemfill {

/// Added to every model value, so that nothing is divided by zero. The data's mean is 1.
constexpr float kModelFloor = 1e-12F;
/// The least entry of a factor. One that reached zero could never be multiplied back.
constexpr float kFactorFloor = 1e-12F;

/// The rows in a panel: two vectors.
std::ptrdiff_t nmf_panel_width();

/// A few rows of the problem. Arrays are column-major.
struct NmfPanel {
  Divergence divergence;
  float degrees_of_freedom;
  std::ptrdiff_t rank;
  std::ptrdiff_t length;  ///< columns
  const float* data;      ///< width x length
  const float* weights;   ///< width x length, or null for all ones
  const float* own;       ///< width x rank
  const float* other;     ///< rank x length
};

/// Adds the negative and positive parts of the cost's gradient to two width x rank arrays.
///
/// The model is formed tile by tile in registers and never stored. Without weights, the KL and
/// Euclidean denominators do not depend on the data, and are left to the caller.
void add_nmf_gradient(const NmfPanel& panel, float* numerator, float* denominator);

struct NmfRule {
  Divergence divergence;
  float l1;  ///< the weights of the penalties
  float ridge;
};

/// The multiplicative update of `own` from the parts of its gradient. All are width x rank.
void apply_nmf_rule(const NmfRule& rule, std::ptrdiff_t rank, const float* numerator,
                    const float* denominator, float* own);

/// The divergence of the first `rows` rows.
double nmf_divergence(const NmfPanel& panel, std::ptrdiff_t rows);

}  // namespace stemfill
