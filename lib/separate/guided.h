#pragma once

#include <vector>

#include "separate/bands.h"
#include "separate/dictionary.h"
#include "stemfill/separate/separation.h"

namespace stemfill {

/// What is known of the sources, apart from the mixture.
struct Guidance {
  /// For each source, the magnitudes of its examples.
  std::vector<Grid> examples;
  /// Whether one more source, the last, takes what they do not cover.
  bool has_rest = false;
};

/// Learns bases from the examples, and fits them and the rest's free bases to the mixture's
/// `magnitudes` (Wake 2024, section 3.2).
///
/// A named method gives one dictionary whose examples' bases stay as they are. Otherwise there are
/// several, to be averaged, whose bases are also transposed and adapted to the mixture. Where one
/// source is most of the mixture, a dictionary that favours it joins or replaces them.
std::vector<Dictionary> learn_guided(const Grid& magnitudes, const Guidance& guidance,
                                     const Bands& bands, const SeparationOptions& options,
                                     const Progress& progress);

/// The most bases that one of those dictionaries has.
Index guided_rank(Index examples, const SeparationOptions& options);

}  // namespace stemfill
