#pragma once

// Separation with examples. The mixture's magnitudes V are fitted by minimising
//
//   KL(V | W H) + sum_k lambda_k |h_k| + (sum V) sum_k alpha_k KL(w0_k | w_k)
//
// where each w0_k is a spectrum of an example, or a copy of one transposed by a few semitones. The
// rest's bases have alpha = 0. The masks come from two even fits, which treat all sources alike.
// One more fit for each stem favours it: the others get a high lambda, and the other examples a
// high alpha. From all these, balance.h gives a score u_j for stem j being alone. It keeps
//
//   exp -(max d - d_j)^2,   d_j = log(1 + exp u_j)
//
// of its estimate, and the stem with the highest score gets the remainder.

#include <string>
#include <vector>

#include "separate/bands.h"
#include "separate/ensemble.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

/// What is known of the sources, apart from the mixture.
struct Guidance {
  /// For each source, the magnitudes of its examples.
  std::vector<Grid> examples;
  /// Of the stems. If there is one more than there are sources, it takes what they do not cover.
  std::vector<std::string> names;
  StftSettings stft;
  int rate = 0;

  [[nodiscard]] bool has_rest() const { return names.size() > examples.size(); }
};

/// Fits that model to the mixture's `magnitudes`, which are those of `training`. A named method is
/// one fit, in which the examples' bases stay as they are (Wake 2024, section 3.2).
Ensemble learn_guided(const Grid& magnitudes, const TrainingSet& training, const Guidance& guidance,
                      const Bands& bands, const SeparationOptions& options,
                      const Progress& progress);

/// The most bases that one of the fits has.
Index guided_rank(Index examples, const SeparationOptions& options);

}  // namespace stemfill
