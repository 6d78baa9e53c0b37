#pragma once

#include "separate/bands.h"
#include "separate/factors/ensemble.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

/// Learns `options.sources` sources from the mixture alone.
///
/// With no rank given, the answer is one dictionary with one basis for each source if that explains
/// the mixture, as it does a few notes or drums. Otherwise there are many bases, grouped into
/// sources, and with no method given there are several such dictionaries, to be averaged, with a
/// warning if they disagree. In stereo they are pooled by pool_by_place().
Ensemble learn_blind(const TrainingSet& training, const Bands& bands,
                     const SeparationOptions& options, const Progress& progress);

/// The most bases that one of those dictionaries has.
int blind_rank(const SeparationOptions& options);

}  // namespace stemfill
