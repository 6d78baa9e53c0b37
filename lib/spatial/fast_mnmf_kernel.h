#pragma once

// The inner loops of FastMNMF, on a panel: as many neighbouring bins as a vector has lanes. The
// letters are those of fast_mnmf.h.

#include <complex>
#include <cstddef>

namespace stemfill {

constexpr std::ptrdiff_t kMaxMicrophones = 16;
/// The fewest frames that the kernel takes.
constexpr std::ptrdiff_t kLeastFastMnmfFrames = 4;
/// The least value of g, W and H, so that none is lost to underflow. The data's mean power is 1.
constexpr float kFastMnmfFloor = 1e-8F;

std::ptrdiff_t fast_mnmf_panel_width();

/// The model's arrays are column-major with `stride` rows, and point to the panel's first.
struct FastMnmfPanel {
  std::ptrdiff_t channels;
  std::ptrdiff_t sources;
  std::ptrdiff_t rank;
  std::ptrdiff_t frames;
  std::ptrdiff_t stride;
  float noise;                         ///< delta
  float degrees_of_freedom;            ///< 0 for a Gaussian
  const std::complex<float>* mixture;  ///< width x frames x channels
  const float* weights;                ///< each bin's, in the cost
  std::complex<float>* diagonaliser;   ///< Q_mj is column m * channels + j
  const float* gains;                  ///< g_nm is column n * channels + m
  float* bases;                        ///< w_nk is column n * rank + k
  const float* activations;            ///< rank x frames x sources
};

/// The negative and positive parts of the cost's gradient.
struct GradientParts {
  float* numerator;
  float* denominator;
};

/// Updates Q and then W, if asked to, and adds to the gradient by H. Each of its parts is width x
/// frames x ceil(rank / width) x sources.
void update_panel(const FastMnmfPanel& panel, bool updates_diagonaliser, bool updates_bases,
                  GradientParts of_activations);

/// Sets the gradient by g, which is laid out as g is.
void gain_gradient(const FastMnmfPanel& panel, GradientParts of_gains);

/// The weighted cost, but for the determinant of Q.
double panel_cost(const FastMnmfPanel& panel);

/// Sets `count` spectrograms, with `stride` rows, to B diag(sum_n g'_n lambda_n / y) Q x.
/// B has `count` rows, and is laid out as Q is. `wanted` is g', laid out as g is.
void filter_panel(const FastMnmfPanel& panel, const float* wanted,
                  const std::complex<float>* remixing, std::ptrdiff_t count,
                  std::complex<float>* const* images);

}  // namespace stemfill
