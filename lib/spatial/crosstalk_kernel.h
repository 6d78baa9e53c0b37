#pragma once

// The inner loops of crosstalk.h, on one panel of MicrophoneSpectra for one microphone.

#include <array>
#include <complex>
#include <cstddef>
#include <span>

namespace stemfill {

/// The frames by which a filter's taps lag.
constexpr std::array<std::ptrdiff_t, 5> kCrosstalkLags{0, 1, 2, 3, -1};

/// Arrays with a column for each tap of each other microphone have `stride` rows.
struct CrosstalkPanel {
  std::ptrdiff_t frames;
  std::ptrdiff_t stride;
  const std::complex<float>* heard;                    ///< x
  std::span<const std::complex<float>* const> others;  ///< each s_k
  const float* gains;                                  ///< a, frames x others
  std::complex<float>* filters;                        ///< h
};

struct CrosstalkFit {
  const float* precisions;  ///< 1 / v, `stride` x frames
  const float* priors;      ///< gamma, laid out as h is
  float* certainties;       ///< gets the data's share of each tap's posterior precision
  std::ptrdiff_t batch;     ///< frames
  float overcount;
  float outlier;
  /// If not null, these get Re(u* s_m) / v and |u|^2 / v, summed over the bins, where u is what is
  /// taken out for one other microphone. They are laid out as a is.
  float* scores;
  float* energies;
};

/// Sets each tap in turn to its posterior mean, given the others.
void fit_crosstalk(const CrosstalkPanel& panel, const CrosstalkFit& fit);

/// Sets `own` to x less the filtered s_k.
void cancel_crosstalk(const CrosstalkPanel& panel, std::complex<float>* own);

}  // namespace stemfill
