#pragma once

// Whether one source is nearly all of the mixture. Its stem can then afford to lose very little,
// yet a fit gives the others whatever its example lacks, so they seem loud. But such stems are
// unstable: they shrink when that source is favoured, and differ from one fit to the next.

#include "separate/bands.h"

namespace stemfill {

/// The mean of log(1.01 - r) over the frames of `magnitudes`, weighted by their energies, where r
/// is the highest peak of a frame's autocorrelation over that of the window (Boersma, 1993). It is
/// about -4 for one held note at a time, and above -2 for two.
float aperiodicity(const Grid& magnitudes, const Bands& bands, const StftSettings& settings,
                   int rate);

/// The log of the mean of 1.01 - c^2 over the frames of `magnitudes`, weighted by their energies,
/// where c is the cosine between the roots of a frame and of the nearest of `templates`, which each
/// sum to 1.
float mismatch(const Grid& magnitudes, const Grid& templates);

/// For each cell of the `bands`, (L - R) / (L + R) of the channels' magnitudes; empty unless in
/// stereo.
Grid panning_of(const Spectrograms& spectra, const Bands& bands);

/// What is known of one stem.
struct BalanceEvidence {
  enum Kind { kAmongExamples, kBesideRest, kRest } kind;
  /// Its share of each of the mixture's magnitudes: in the fit that favours it, and in two even
  /// ones.
  const Grid& favoured;
  const Grid& first;
  const Grid& second;
  const Grid& panning;
  float mixture_aperiodicity;
  float example_aperiodicity;  ///< the mixture's, for the rest
  float mismatch;              ///< with its example; for the rest, the least of any
};

/// u: above 0 where the stem seems to be alone in the mixture. It is a weighted sum of six cues.
float dominance_of(const Grid& magnitudes, const BalanceEvidence& evidence);

}  // namespace stemfill
