#pragma once

#include "separate/factors/dictionary.h"
#include "separate/factors/guidance.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

/// Supervised NMF by a named method: each source's bases are learnt from its examples, and then
/// stay fixed. With a rest it is semi-supervised, and learns free bases from the mixture's
/// `magnitudes` (Wake 2024, section 3.2).
Dictionary supervised_nmf(const Grid& magnitudes, const Guidance& guidance,
                          const SeparationOptions& options, const Progress& progress);

/// The number of its bases.
Index supervised_rank(Index examples, bool has_rest, const SeparationOptions& options);

}  // namespace stemfill
