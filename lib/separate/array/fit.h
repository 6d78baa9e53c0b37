#pragma once

#include <optional>
#include <vector>

#include "spatial/fast_mnmf.h"
#include "spatial/permutations.h"
#include "stemfill/core/progress.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

struct ArrayFit {
  FastMnmf model;
  Spectrogram remixing;  ///< the model's
  Permutations permutations{};
};

/// What FastMNMF is fitted to, and what is known of it beforehand.
struct ArrayProblem {
  /// With a mean power of about 1 in each bin.
  MicrophoneSpectra spectra;
  /// Each bin's mean power before that scaling, over the mean of all.
  Signal power;
  /// In Hz, between bins.
  double spacing = 0;
  /// As in ArrivalTimes.
  Grid delays;
  /// For the sources that have examples, spectra of power in the same scaling.
  std::vector<Grid> seeds{};
  /// The channel at which fits are compared, and for each bin what undoes its scaling.
  Index loudest = 0;
  Signal scales{};
  /// nearness_to() the delays.
  std::vector<Grid> places{};

  /// A mix of a fit's sources there, as in FastMnmf::images().
  [[nodiscard]] Spectrogram image_of(const ArrayFit& fit, const Grid& shares) const;
};

/// Fits FastMNMF, or ILRMA, from several starts.
///
/// Most starts steer Q at the sources' delays, which puts a source in the same output in every bin.
/// One starts from Q = I, as it must where sources differ only in level, and from any examples.
/// Each fit has three stages: two bases for each source, then more, then twice as many. The first
/// two weigh loud bins most and use Student's t, which keeps them out of poor minima.
std::vector<ArrayFit> fit_array(const ArrayProblem& problem, const SeparationOptions& options,
                                const Progress& progress);

}  // namespace stemfill
