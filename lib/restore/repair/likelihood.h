#pragma once

// The test that finds dropouts and clicks, and confirms a blurred rail: how much likelier is a
// passage under its autoregressive model if some samples are treated as unknown?
//
// With A the convolution by the predictor, a passage x has the errors e = A x and the likelihood
// exp(-|e|^2 / 2 sigma^2). Let B be the rows and columns of A'A at the suspect samples, and d those
// of A'e. Taking v = B^-1 d from these samples leaves the least error, and lowers |e|^2 by
//
//   d' B^-1 d = |z|^2,  z = L^-1 d,  B = L L'
//
// If the samples are sound, each z is Gaussian with the variance sigma^2.

#include <vector>

#include "restore/repair/prediction.h"
#include "stemfill/core/interval.h"

namespace stemfill {

/// The order of a model that is short enough to be fitted between clicks or clipped crests.
constexpr Index kShortOrder = 32;

/// A predictor that was fitted to some sound, with what the test needs of it.
class Autoregression {
 public:
  explicit Autoregression(Waveform predictor);
  /// Fitted to all of `samples`, which is longer than `order`, with equal weights.
  Autoregression(const Waveform& samples, Index order, double noise = kLeastFitNoise);

  [[nodiscard]] Index order() const { return predictor_.size() - 1; }
  /// The diagonals of A'A, from the main one on.
  [[nodiscard]] const Waveform& lags() const { return lags_; }

  /// e, with zeros for the first order() samples.
  [[nodiscard]] Waveform errors(const WaveformView& samples) const;
  /// d over `span`, which ends at least order() samples before `errors` does.
  [[nodiscard]] Waveform gradient(const Waveform& errors, Interval span) const;
  /// Updates `errors` for `change` having been taken from the samples from `start` on.
  void subtract(const Waveform& change, Index start, Waveform& errors) const;

 private:
  Waveform predictor_;
  Waveform reversed_;
  Waveform lags_;
};

/// L for a set of suspect samples. It is banded, so the work is linear in their number. The first n
/// suspects have its first n rows, so each method also takes a shorter argument.
class Suspects {
 public:
  /// `places` rise. `loading`, if given, is added to the diagonal of B.
  Suspects(const Autoregression& model, const std::vector<Index>& places,
           const Waveform& loading = {});
  /// `count` samples in a row.
  Suspects(const Autoregression& model, Index count, const Waveform& loading = {});

  /// z, from d.
  [[nodiscard]] Waveform whitened(const Waveform& gradient) const;
  /// v, from z.
  [[nodiscard]] Waveform excess(Waveform whitened) const;
  /// The diagonal of L: sigma over each sample's standard deviation, given all but earlier
  /// suspects.
  [[nodiscard]] Waveform diagonal() const { return band_.row(0); }

 private:
  Index width_;
  /// L, as a BandShape describes it.
  Eigen::ArrayXXd band_;
};

}  // namespace stemfill
