#pragma once

#include <vector>

#include "restore/complete/pair_spectra.h"

namespace stemfill {

/// What to add to the spectra, under `stft`, of each of a separator's stems, so that they fit their
/// own NMF and spatial models better. The corrections sum to zero. This is "Refining" in
/// docs/separators.md, whose letters the comments use.
/// `are_as_cut`: they add up to their mixture, so none was panned since.
std::vector<PairSpectra> band_refinement(const Stft& stft, const std::vector<PairSpectra>& stems,
                                         bool are_as_cut, const Progress& progress);

}  // namespace stemfill
