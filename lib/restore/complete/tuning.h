#pragma once

#include <algorithm>
#include <cmath>

#include "core/tunable.h"
#include "stemfill/restore/complete/complete.h"

namespace stemfill {

/// The doubt that suits masks cut from source powers that are off by 8 dB.
constexpr float kPoorDoubt = 0.2F;

/// A constant that moves geometrically from its value for ideal masks to that for poor ones.
struct ByDoubt {
  float ideal;
  float poor;

  [[nodiscard]] float at(float doubt) const {
    return ideal * std::pow(poor / ideal, std::min(doubt / kPoorDoubt, 1.0F));
  }
};

/// The constants of posterior completion. docs/complete.md has their equations.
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
  int steps = tunable("complete.posterior.steps", 9, 3, 20);

  // The prior.

  /// The geometric mean of the two priors' windows, in seconds.
  float window = tunable("complete.posterior.window", 0.16F, 0.06, 0.3);
  /// The longer window over the shorter.
  float window_ratio = tunable("complete.posterior.window_ratio", 3.07F, 1, 4);
  /// Components for each stem at full effort.
  int rank = tunable("complete.posterior.rank", kPosteriorRank, 8, 96);
  /// Updates of an NMF from its random start.
  int first_updates = tunable("complete.posterior.first_updates", 14, 6, 30);
  /// Its updates in each later round.
  int updates = tunable("complete.posterior.updates", 4, 1, 10);
  /// A stem's variance before the first round, as a share of the mixture's power.
  float first_variance = tunable("complete.posterior.first_variance", 0.0223F, 0.005, 0.5);
  /// The share of the prior's variance that is taken to be left after the masks.
  ByDoubt variance_left{tunable("complete.posterior.variance_left.ideal", 0.0825F, 0.01, 1),
                        tunable("complete.posterior.variance_left.poor", 0.401F, 0.01, 1)};
  /// The least power of a stem, as a share of the mean of the band's mixture.
  float power_floor = tunable("complete.posterior.power_floor", 1.9e-05F, 1e-08, 0.0001);
  /// The same as a share of all stems' power in the bin.
  ByDoubt least_share{tunable("complete.posterior.least_share.ideal", 4.14e-05F, 1e-06, 0.05),
                      tunable("complete.posterior.least_share.poor", 0.000802F, 1e-06, 0.05)};
  /// The weight of the frames beside a bin in the preconditioner.
  float frame_coupling = tunable("complete.posterior.frame_coupling", 0.585F, 0, 1.5);
  /// The share of diffuse sound in each spatial covariance.
  float spatial_loading = tunable("complete.posterior.spatial_loading", 0.00435F, 0.001, 0.3);

  // The likelihood: see likelihood_kernel.h.

  /// Of a bit's cost, at half overlap.
  ByDoubt weight{tunable("complete.posterior.weight.ideal", 0.59F, 0.05, 4),
                 tunable("complete.posterior.weight.poor", 0.149F, 0.05, 4)};
  /// It falls with this power of the bins for each sample, as bits repeat each other.
  float repeat_exponent = tunable("complete.posterior.repeat_exponent", 0.6F, 0, 1);
  /// The share of the prior's variance in sigma^2.
  float spread = tunable("complete.posterior.spread", 0.0937F, 0.01, 1);
  /// The standard deviation, in bins and frames, of the local means behind sigma and confidence.
  float reach = tunable("complete.posterior.reach", 0.75F, 0.45, 2);
  /// The least of that variance, as a share of the mean power of the band's mixture.
  float variance_floor = tunable("complete.posterior.variance_floor", 2.62e-05F, 1e-7, 1e-3);
  /// The softness of an ideal mask's edge, as a share of the stems' power.
  float least_softness = tunable("complete.posterior.least_softness", 0.0387F, 0.01, 0.3);
  /// What each unit of doubt adds to it.
  float softness = tunable("complete.posterior.softness", 2.57F, 0.5, 5);
  /// The margin by which a winner is expected to win, in sigmas.
  float target_in_sigmas = tunable("complete.posterior.target_in_sigmas", 3.25F, 0.5, 6);
  /// The most that this can be, as a share of the mixture's magnitude.
  float target_in_mixtures = tunable("complete.posterior.target_in_mixtures", 0.57F, 0.1, 2);
  /// The inverse square of the shortfall, in sigmas, beyond which a bit counts less and less.
  float outliers = tunable("complete.posterior.outliers", 0.00192F, 0.0001, 1);
  /// A bin has a confidence of one half at this many times the power of the misfit around it and of
  /// the leakage from other bands.
  float misfit_weight = tunable("complete.posterior.misfit_weight", 37.5F, 1, 200);

  // How far to go.

  /// MaskLikelihood::violation() after one round, from which the doubt follows.
  ByDoubt violation{tunable("complete.posterior.violation.ideal", 0.0145F, 0.003, 0.5),
                    tunable("complete.posterior.violation.poor", 0.127F, 0.003, 0.5)};
  /// The factor on a correction that is trusted.
  float step = tunable("complete.posterior.step", 1.1F, 0.8, 1.4);
  /// The power of a correction, over that of the stems' overlap, at which it is halved.
  float trust = tunable("complete.posterior.trust", 60.0F, 5, 300);
  /// The window in which the two are compared, in seconds.
  float trust_window = tunable("complete.posterior.trust_window", 0.124F, 0.02, 0.3);
  /// The standard deviation of their local mean, in bins and in frames.
  float trust_reach = tunable("complete.posterior.trust_reach", 2.95F, 0.5, 8);
  /// A correction spread over fewer bins than this, at half overlap, is trusted much less.
  float cells = tunable("complete.posterior.cells", 90.0F, 30, 300);
  /// How steeply.
  float cells_exponent = tunable("complete.posterior.cells_exponent", 3.5F, 2, 5);
  /// The bins needed grow with this power of the masks' redundancy, as dense masks leave more
  /// overlap for the same loss.
  float density_exponent = tunable("complete.posterior.density_exponent", 1.6F, 0.8, 2.4);
  /// Corrections are divided by 1 + this times the misfit's share of the overlap.
  float noise_caution = tunable("complete.posterior.noise_caution", 4.0F, 0.5, 40);
};
inline const PosteriorTuning kPosterior;

}  // namespace stemfill
