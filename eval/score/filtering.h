#pragma once

#include "stemfill/eval/score/projection.h"

namespace stemfill {

/// For each of some equally long spans, the energies of each pair, measured on the samples.
///
/// As in museval, the signals are first cut to the span, and the references then filtered from
/// silence until the filters have rung out. Without a projection, only the plain sums are taken.
std::vector<std::vector<Energies>> measure_energies(const Signals& signals, const StemPairs& pairs,
                                                    const std::vector<Span>& spans,
                                                    const Projection* projection,
                                                    const Progress& progress);

}  // namespace stemfill
