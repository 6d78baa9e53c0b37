#pragma once

#include "stemfill/factor/nmf.h"

namespace stemfill {

/// Predicts the power of one stem in each bin from the patterns in the rest of its spectrogram.
///
/// It is the product of two NMF fits to the magnitudes. The fine one alone would learn the errors
/// of the estimate that it is fitted to; the coarse one cannot.
class SourceModel {
 public:
  SourceModel(int rank, std::uint64_t seed) : rank_(rank), seed_(seed) {}

  /// The magnitudes to begin with, given the mixture's and the share of them that the stem kept.
  [[nodiscard]] Grid guess_holes(const Grid& mixture, const Grid& kept);

  /// Moves both fits toward `magnitudes` and returns the power that they predict.
  [[nodiscard]] Grid refit(const Grid& magnitudes, int iterations);

 private:
  [[nodiscard]] Factors fit(const Grid& data, const Grid& weights, int rank, int iterations,
                            const Factors& start) const;

  int rank_;
  std::uint64_t seed_;
  Factors fine_;
  Factors coarse_;
};

}  // namespace stemfill
