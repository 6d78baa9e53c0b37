#pragma once

#include "core/tunable.h"

namespace stemfill {

/// The letters are those of docs/separators.md.
struct RefinementTuning {
  /// The usual window, in seconds.
  double window = tunable("complete.refine.window", 0.093, 0.04, 0.2);
  /// The rate of the band that is refined, in Hz; the nearest octave below the stems' own is used.
  double band_rate = tunable("complete.refine.band_rate", 22050.0, 5000, 48000);
  /// The longest block, in seconds.
  double block = tunable("complete.refine.block", 9.0, 3, 20);

  /// Components in each NMF of a stem.
  int rank = tunable("complete.refine.rank", 22, 4, 64);
  /// Updates of each NMF.
  int iterations = tunable("complete.refine.iterations", 20, 5, 60);
  /// The weight in the NMF of a bin that other stems dominate; one that the stem does has 1 more.
  float hidden_weight = tunable("complete.refine.hidden_weight", 0.07F, 0.01, 1);
  /// Masks are ratios of the NMFs' magnitudes to this power.
  float exponent = tunable("complete.refine.exponent", 1.7F, 1, 2.5);

  /// a: the step toward the NMFs' estimate, as a share of the way.
  float model_step = tunable("complete.refine.model_step", 0.39F, 0, 2);
  /// a': a further step that way for a separator whose masks are smooth, likewise.
  float smooth_step = tunable("complete.refine.smooth_step", 0.46F, 0, 2);
  /// b: the step away from a softer mask, likewise.
  float soft_step = tunable("complete.refine.soft_step", 0.7F, 0, 2);
  /// c: the step away from a blurred mask, likewise.
  float blurred_step = tunable("complete.refine.blurred_step", 0.21F, 0, 1);
  /// d: the step along what the stereo image adds to the Wiener filter, likewise.
  float spatial_step = tunable("complete.refine.spatial_step", 1.15F, 0, 3);
  /// The stems get half of the residual where they are this many times its magnitude.
  float residual_ratio = tunable("complete.refine.residual_ratio", 4.0F, 0, 10);

  /// The least in-phase score of separated stems, from 0 to 1.
  double least_in_phase = tunable("complete.refine.least_in_phase", 0.26, 0.1, 0.6);
  /// Their least mask score, from 0 to 1.
  double least_masked = tunable("complete.refine.least_masked", 0.1, 0.03, 0.4);
  /// Their least mask score as a share of the in-phase score.
  double least_masked_share = tunable("complete.refine.least_masked_share", 0.28, 0.1, 0.6);
  /// What is left of the first two bounds when the residual is an error.
  double error_discount = tunable("complete.refine.error_discount", 0.55, 0.3, 1);
  /// Among separated stems, one whose mean cosine with the rest is below this is clean.
  double clean_cosine = tunable("complete.refine.clean_cosine", 0.1, 0, 0.3);
  /// The residual is a missing source if more than this share of it is louder than the stems.
  double most_exposed = tunable("complete.refine.most_exposed", 0.2, 0.05, 0.6);
  /// It is mastering if a filter and a gain on the stems' sum explain more than this share of it.
  double most_explained = tunable("complete.refine.most_explained", 0.6, 0.3, 0.95);
};
inline const RefinementTuning kRefinement;

}  // namespace stemfill
