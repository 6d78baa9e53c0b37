#pragma once

#include "score/projection.h"

namespace stemfill {

enum class SpanEdges {
  /// The references are filtered as a whole, and the results then cut into spans.
  kContinuous,
  /// As in museval: the signals are cut first, then filtered from silence until the filters have
  /// rung out. This is also what a projection of the whole signals means.
  kCutFirst,
};

/// For each of some equally long spans, the energies of each pair, measured on the samples.
/// Without a projection, only the plain sums are taken.
std::vector<std::vector<Energies>> measure_energies(const Signals& signals, const StemPairs& pairs,
                                                    const std::vector<Interval>& spans,
                                                    SpanEdges edges, const Projection* projection,
                                                    const Progress& progress);

}  // namespace stemfill
