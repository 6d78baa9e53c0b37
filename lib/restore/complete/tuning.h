#pragma once

#include <algorithm>

#include "core/tunable.h"
#include "stemfill/restore/complete/complete.h"

namespace stemfill {

/// The doubt that suits masks cut from source powers that are off by 8 dB.
constexpr float kPoorDoubt = 0.2F;

/// From 0 for ideal masks to 1 for those, or worse.
inline float poorness_of(float doubt) { return std::min(doubt / kPoorDoubt, 1.0F); }

/// The constants of posterior completion. docs/complete.md has their equations. "Worth" is what
/// the mean gain and the worst case lose, in dB, on tuning cases without that part of the model.
struct PosteriorTuning {
  // Bands, and the effort spent on each.

  /// The least width of the lowest band, in Hz.
  float first_band = tunable("complete.posterior.first_band", 2000.0F, 600, 6000);
  /// A band gets full effort if its share of the stakes is this many times its share of the bins.
  float full_worth = tunable("complete.posterior.full_worth", 2.0F, 0.3, 8);
  /// Below that, rounds, steps and rank fall with this power of the ratio.
  float effort_exponent = tunable("complete.posterior.effort_exponent", 0.5F, 0, 1);
  /// Rounds at full effort.
  int rounds = tunable("complete.posterior.rounds", kPosteriorRounds, 2, 16);
  /// Steps of conjugate gradients in each.
  int steps = tunable("complete.posterior.steps", 7, 3, 20);

  // The prior.

  /// The geometric mean of the two priors' windows, in seconds.
  float window = tunable("complete.posterior.window", 0.16F, 0.06, 0.3);
  /// The longer window over the shorter. The second prior is worth 0.10 and 0.5.
  float window_ratio = tunable("complete.posterior.window_ratio", 2.5F, 1, 4);
  /// Components for each stem at full effort.
  int rank = tunable("complete.posterior.rank", kPosteriorRank, 8, 96);
  /// Updates of an NMF from its random start.
  int first_updates = tunable("complete.posterior.first_updates", 14, 6, 30);
  /// Its updates in each later round.
  int updates = tunable("complete.posterior.updates", 4, 1, 10);
  /// A stem's variance before the first round, as a share of the mixture's power.
  float first_variance = tunable("complete.posterior.first_variance", 0.0223F, 0.005, 0.5);
  /// The share of the prior's variance that is taken to be left after ideal masks. Worth 0.18 and
  /// 0.8.
  float variance_left = tunable("complete.posterior.variance_left", 0.19F, 0.02, 1);
  /// It rises to 1 with this power of the doubt over kPoorDoubt.
  float doubt_exponent = tunable("complete.posterior.doubt_exponent", 8.0F, 1, 16);
  /// The least power of a stem and the least variance behind a bit, as a share of the local mean
  /// power of the band's mixture.
  float floor = tunable("complete.posterior.floor", 9e-05F, 1e-06, 1e-3);
  /// The standard deviation of that local mean, in seconds. Following the level is worth 1.5 to 2
  /// in passages 30 to 40 dB below those around them.
  float level_reach = tunable("complete.posterior.level_reach", 0.22F, 0.05, 1);
  /// The least level that is followed, as a share of the band's mean power.
  float least_level = tunable("complete.posterior.least_level", 1e-4F, 1e-6, 1e-1);
  /// The share of diffuse sound in each spatial covariance.
  float spatial_loading = tunable("complete.posterior.spatial_loading", 0.00435F, 0.001, 0.3);

  // The likelihood: see likelihood_kernel.h.

  /// Of a bit's cost, at half overlap.
  float weight = tunable("complete.posterior.weight", 0.42F, 0.05, 4);
  /// It falls with this power of the bins for each sample, as bits repeat each other.
  float repeat_exponent = tunable("complete.posterior.repeat_exponent", 0.56F, 0, 1);
  /// The share of the prior's variance in sigma^2.
  float spread = tunable("complete.posterior.spread", 0.055F, 0.01, 1);
  /// The standard deviation, in bins and frames, of the local means behind sigma and confidence.
  float reach = tunable("complete.posterior.reach", 0.85F, 0.45, 2);
  /// The softness of an ideal mask's edge, as a share of the stems' power.
  float least_softness = tunable("complete.posterior.least_softness", 0.044F, 0.01, 0.3);
  /// What each unit of doubt adds to it.
  float softness = tunable("complete.posterior.softness", 2.5F, 1, 10);
  /// The margin by which a winner is expected to win, in sigmas. Worth 0.07 and 0.2.
  float target_in_sigmas = tunable("complete.posterior.target_in_sigmas", 3.5F, 0.5, 6);
  /// The most that this can be, as a share of the mixture's magnitude. Worth 0.15 and 0.9.
  float target_in_mixtures = tunable("complete.posterior.target_in_mixtures", 0.66F, 0.1, 2);
  /// A bin has a confidence of one half at this many times the power of the misfit around it and of
  /// the leakage from other bands. Distrust of leakage is worth 0.3 and 1.4 for leaky windows.
  float misfit_weight = tunable("complete.posterior.misfit_weight", 37.5F, 1, 200);

  // A mask's bias: see mask_bias.h. Allowing for it is worth 0.5 on masks with a local criterion.

  /// A bin counts as a null of the mixture below this share of its neighbours' power.
  float null_depth = tunable("complete.posterior.null_depth", 0.08F, 0.01, 0.3);
  /// A measure of this size is halved. Those of fair masks scatter by half as much.
  float chance_bias = tunable("complete.posterior.chance_bias", 0.2F, 0.05, 0.5);

  // How far to doubt.

  /// MaskLikelihood::violation() after one round, at half overlap, at which the doubt is 0.
  float ideal_violation = tunable("complete.posterior.ideal_violation", 0.0156F, 0.003, 0.5);
  /// That at which it is kPoorDoubt.
  float poor_violation = tunable("complete.posterior.poor_violation", 0.125F, 0.003, 0.5);
};
inline const PosteriorTuning kPosterior;

/// How far a correction is followed: see shrinkage.h. The exponents were fitted together, as a
/// logistic model, to the gains of 4,792 tuning stems under a steep penalty on any loss. Shrinkage
/// is worth 11 dB in the worst case.
struct ShrinkageTuning {
  /// The factor on a correction that is trusted.
  float step = tunable("complete.shrinkage.step", 1.12F, 0.8, 1.4);
  /// The window in which powers are compared, in seconds.
  float window = tunable("complete.shrinkage.window", 0.124F, 0.02, 0.3);
  /// The standard deviation of their local mean, in bins and in frames.
  float reach = tunable("complete.shrinkage.reach", 2.95F, 0.5, 8);
  /// The local power of a correction, over that of the overlap, at which it is halved there.
  float trust = tunable("complete.shrinkage.trust", 50.0F, 5, 300);
  /// The odds of a loss if every other factor is 1.
  float odds = tunable("complete.shrinkage.odds", 0.072F, 0.005, 0.3);
  /// They double for a correction that is spread evenly over this many seconds.
  float passage = tunable("complete.shrinkage.passage", 3.0F, 1, 12);
  /// The exponent of the posterior's variance, the best sign of a loss.
  float variance_exponent = tunable("complete.shrinkage.variance_exponent", 1.33F, 0, 4);
  /// That of the mask's roughness, negated.
  float roughness_exponent = tunable("complete.shrinkage.roughness_exponent", 1.28F, 0, 4);
  /// What is added to the roughness. That of an ideal mask is about 0.3.
  float least_roughness = tunable("complete.shrinkage.least_roughness", 0.05F, 0.01, 0.5);
  /// The rise in the log of the odds if a correction only raises, or only lowers, its stem.
  float transfer_weight = tunable("complete.shrinkage.transfer_weight", 5.7F, 0, 15);
  /// That if every bit were decided by leakage or noise.
  float leakage_weight = tunable("complete.shrinkage.leakage_weight", 2.2F, 0, 10);
  /// That if the last rounds' correction were at right angles to the first rounds'. The prior has
  /// then learnt from its own estimates what the masks never said.
  float drift_weight = tunable("complete.shrinkage.drift_weight", 5.9F, 0, 15);
  /// What trusted masks may have taken from a stem, over what it kept: see floor_removal.h.
  double loss = tunable("complete.shrinkage.loss", 0.7, 0.1, 2);
};
inline const ShrinkageTuning kShrinkage;

}  // namespace stemfill
