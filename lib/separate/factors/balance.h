#pragma once

// Whether one source is nearly all of the mixture. Its stem can then afford to lose very little,
// yet a fit gives the others whatever its example lacks, so they seem loud. But such stems are
// unstable: they shrink when that source is favoured, and differ from one fit to the next.
// A score u_j weighs such cues for stem j being alone. That stem keeps
//
//   exp -(max d - d_j)^2,   d_j = log(1 + exp u_j)
//
// of its estimate, and the stem with the highest score gets the remainder.

#include <array>
#include <string>
#include <vector>

#include "separate/bands.h"
#include "separate/factors/guidance.h"

namespace stemfill {

constexpr Index kNeutralFits = 2;

/// Each stem's share of each of the mixture's magnitudes.
struct FitShares {
  std::array<std::vector<Grid>, kNeutralFits> neutral{};  ///< by fit, then by stem
  std::vector<Grid> favoured;  ///< each from the fit that favours that stem
};

/// How much of its estimate each stem keeps; the stem with the highest score has 1. `templates` are
/// each example's.
Eigen::ArrayXd stem_gains(const Grid& magnitudes, const Grid& panning, const FitShares& shares,
                          const std::vector<Grid>& templates, const Guidance& guidance,
                          const Bands& bands);

/// One if those `gains` leave a single stem, or if much goes to whichever stem is favoured.
std::vector<std::string> balance_warnings(const Grid& magnitudes, const FitShares& shares,
                                          const Eigen::ArrayXd& gains, const Guidance& guidance);

// The score and its cues.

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
  /// Its share of each of the mixture's magnitudes: in the fit that favours it, and in two
  /// neutral ones.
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
