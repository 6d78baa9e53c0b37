#pragma once

// How the estimates that share one fit are paired with their references.

#include <span>

#include "score/bss_eval.h"
#include "score/comparison.h"
#include "score/pairing.h"

namespace stemfill {

/// One system's estimates, or the baseline. All are fitted in one pass, but paired and judged
/// apart.
struct EstimateSet {
  const NamedStems* references;
  const NamedStems* stems;
  Index first;  ///< among all estimates in Signals
  bool is_baseline;
  bool is_mixture;
  Matches matches;
};

/// One set for each entry, then the baseline if there is one.
std::vector<EstimateSet> estimate_sets_of(const std::vector<Entry>& entries, Pairing pairing);

/// Pairs by sound what the names or the order left open.
void settle(std::vector<EstimateSet>& sets, BssEval& eval, const ScoreOptions& options);

struct RivalPairing {
  Matches matches;
  double gain;  ///< in mean SIR
};

/// The best pairing, if it pairs no more stems than the set's own and is clearly better.
std::optional<RivalPairing> rival_pairing(const EstimateSet& set, BssEval& eval);

/// Set after set, in the order of the references.
StemPairs pairs_of(std::span<const EstimateSet> sets);

}  // namespace stemfill
