#pragma once

#include "core/tunable.h"

namespace stemfill {

/// The letters are those of docs/separators.md. The steps were fitted to 4,400 stems of real and
/// simulated separators, under a steep penalty on any loss. Effects are in dB of the mean SNR, or
/// of the worst SNR or SDR, on 212 simulated stems unless a separator is named.
struct RefinementTuning {
  /// The usual window, in seconds.
  double window = tunable("complete.refine.window", 0.093, 0.04, 0.2);
  /// The rate of the band that is refined, in Hz; the nearest octave below the stems' own is used.
  /// Half of it takes half the time, and costs Spleeter 0.05.
  double band_rate = tunable("complete.refine.band_rate", 22050.0, 5000, 48000);
  /// The longest block, in seconds.
  double block = tunable("complete.refine.block", 9.0, 3, 20);

  /// Components in each NMF of a stem.
  int rank = tunable("complete.refine.rank", 22, 4, 64);
  /// Updates of each NMF.
  int iterations = tunable("complete.refine.iterations", 20, 5, 60);
  /// The frames that are averaged with each frame. Worth 0.1.
  int neighbours = tunable("complete.refine.neighbours", 8, 0, 30);
  /// The weight in a model of a bin that other stems dominate; one that the stem does has 1 more.
  float hidden_weight = tunable("complete.refine.hidden_weight", 0.07F, 0.01, 1);
  /// Masks are ratios of the models' magnitudes to this power.
  float exponent = tunable("complete.refine.exponent", 1.7F, 1, 2.5);

  /// a: the step along D, as a share of it. Worth 0.12 for the U-Net and 0.17 for RoFormer.
  float model_step = tunable("complete.refine.model_step", 0.54F, 0, 2);
  /// a': the step along D with its lasting shift doubled, likewise. Worth 0.24.
  float lasting_step = tunable("complete.refine.lasting_step", 0.66F, 0, 2);
  /// The deviation over which that shift is pooled, in frames.
  float lasting_frames = tunable("complete.refine.lasting_frames", 8.0F, 2, 20);
  /// b: the step away from a softer mask, as a share of the way. Worth 0.03, and 0.24 on the worst
  /// Wiener stem of the benchmark.
  float soft_step = tunable("complete.refine.soft_step", 0.45F, 0, 2);
  /// c: the step away from a blurred mask, likewise. It costs 0.09, and is worth 0.6
  /// in the worst case.
  float blurred_step = tunable("complete.refine.blurred_step", 0.42F, 0, 1);
  /// d: the step along what the stereo image adds to the Wiener filter, likewise. Worth 0.9 on
  /// simulated stereo.
  float spatial_step = tunable("complete.refine.spatial_step", 1.25F, 0, 3);
  /// It is halved if a stem's balance differs by this many dB from the rest's in the bins that they
  /// share. Real separators reach 0.2.
  double trusted_balance = tunable("complete.refine.trusted_balance", 4.0, 0.5, 100);
  /// Even so it is kept if this share of it lies ahead of the stem. Stems that were panned before
  /// their separation have 0.8, and after it 0.6 or less.
  double trusted_novelty = tunable("complete.refine.trusted_novelty", 0.7, 0.3, 1);
  /// It is also halved for a stem this many dB below or above the rest. That costs 0.3 on sources
  /// 20 to 40 dB apart, and is worth 2.1 in their worst case.
  double trusted_level = tunable("complete.refine.trusted_level", 25.0, 10, 100);
  /// A step is halved if it is spread over this many frames. It costs 0.02, and spares a lone note
  /// that went to the wrong stem.
  double few_frames = tunable("complete.refine.few_frames", 20.0, 1, 100);
  /// The steadiness, in log odds of the mask, at which a' is halved. It costs 0.02, and is
  /// worth 1.1 in the worst case.
  double trusted_shift = tunable("complete.refine.trusted_shift", 0.068, 0.01, 1);
  /// The mean cosine between a stem and the rest, over the root of q, at which a is halved.
  /// Without that the worst case loses 0.9 more.
  double trusted_cosine = tunable("complete.refine.trusted_cosine", 1.04, 0, 2);
  /// The stems get half of the residual where they are this many times its magnitude.
  float residual_ratio = tunable("complete.refine.residual_ratio", 4.0F, 0, 10);

  /// The least in-phase score of separated stems, from 0 to 1. Bleed reaches 0.24; RoFormer has
  /// 0.28 or more.
  double least_in_phase = tunable("complete.refine.least_in_phase", 0.26, 0.1, 0.6);
  /// Their least mask score, from 0 to 1. Processed copies reach 0.07; RoFormer has 0.12.
  double least_masked = tunable("complete.refine.least_masked", 0.1, 0.03, 0.4);
  /// Their least mask score as a share of the in-phase score. Tracks that share a part reach 0.3.
  double least_masked_share = tunable("complete.refine.least_masked_share", 0.28, 0.1, 0.6);
  /// Their least motion score, from -1 to 1. Tracks that share a part reach 0.16; SiSEC's systems
  /// have 0.21 or more.
  double least_motion = tunable("complete.refine.least_motion", 0.19, 0, 0.4);
  /// When the residual is an error, this share of their mean cosine is enough. The U-Net has 0.3.
  double least_motion_share = tunable("complete.refine.least_motion_share", 0.28, 0, 1);
  /// From this motion score on, a lone stem's leak is not taken for bleed, which reaches 0.28.
  double sure_motion = tunable("complete.refine.sure_motion", 0.32, 0.2, 0.6);
  /// What is left of the first two bounds when the residual is an error. The U-Net needs 0.69.
  double error_discount = tunable("complete.refine.error_discount", 0.55, 0.3, 1);
  /// Among separated stems, one whose mean cosine with the rest is below this is clean. Most of the
  /// U-Net's have 0.16 or more.
  double clean_cosine = tunable("complete.refine.clean_cosine", 0.1, 0, 0.3);
  /// Without a mixture, so is one whose leak is this far below that cosine and the others' leak.
  /// Clean takes beside Spleeter's and Demucs's stems have about 0.5.
  double most_one_sided = tunable("complete.refine.most_one_sided", 0.42, 0.2, 1);
  /// The residual is a missing source if more than this share of it is louder than the stems.
  /// Errors reach 0.07, and missing sources have 0.6.
  double most_exposed = tunable("complete.refine.most_exposed", 0.2, 0.05, 0.6);
  /// It is mastering if a filter and a gain on the stems' sum explain more than this share of it.
  /// The U-Net reaches 0.32; mastered mixes have 0.61 or more.
  double most_explained = tunable("complete.refine.most_explained", 0.6, 0.3, 0.95);
  /// Or if a mix of the stems' channels explains more than this. The U-Net reaches 0.19; a vocal-up
  /// mix beside Spleeter's stems has 0.57 or more.
  double most_remixed = tunable("complete.refine.most_remixed", 0.4, 0.2, 1);
  /// Beside a missing source, at least this share of the stems' energy is in bins where they match
  /// the mixture to -15 dB. Mixtures at another level reach 0.003; Demucs has 0.78 or more.
  double least_matched = tunable("complete.refine.least_matched", 0.05, 0, 0.5);
};
inline const RefinementTuning kRefinement;

}  // namespace stemfill
