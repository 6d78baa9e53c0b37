#pragma once

// Separation with examples. The mixture's magnitudes V are fitted by minimising
//
//   KL(V | W H) + sum_k lambda_k |h_k| + (sum V) sum_k alpha_k KL(w0_k | w_k)
//
// where each w0_k is a spectrum of an example, or a copy of one transposed by a few semitones. The
// rest's bases have alpha = 0. The masks come from two neutral fits, which treat all sources alike.
// One more fit for each stem favours it: the others get a high lambda, and the other examples a
// high alpha. From all these, balance.h judges whether one source is nearly all of the mixture.

#include "separate/bands.h"
#include "separate/factors/ensemble.h"
#include "separate/factors/guidance.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

/// Fits that model to the mixture's `magnitudes`, which are those of `training`. A named method is
/// supervised_nmf() instead.
Ensemble learn_guided(const Grid& magnitudes, const TrainingSet& training, const Guidance& guidance,
                      const Bands& bands, const SeparationOptions& options,
                      const Progress& progress);

/// The most bases that one of the fits has.
Index guided_rank(Index examples, bool has_rest, const SeparationOptions& options);

}  // namespace stemfill
