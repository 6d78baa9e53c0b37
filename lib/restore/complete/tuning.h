#pragma once

namespace stemfill {

/// The doubt that suits masks cut from source powers that are off by 8 dB.
constexpr float kPoorDoubt = 0.2F;

/// The constants of posterior completion that depend on how good the masks are.
struct Tuning {
  /// The deviation of a mask's edge, as a share of the sources' size.
  float softness;
  /// The chance that a bit of the mask is wrong by any distance.
  float outliers;
  /// The prior's variance over the models', at half overlap.
  float prior_scale;
  /// The least share of a bin's power that a stem is given.
  float least_share;
  /// The factor on a stem's predicted power in the bins that it kept.
  float kept_boost;

  /// How much the bins around are trusted to pin a bin down.
  float neighbour_trust;
  /// How much of its own factor's effect is taken back out of a bin, to get the cavity.
  float feedback;
  /// The factor on how far a bit moves its bin.
  float push;
  /// The share of each new factor that replaces the old.
  float damping;
  /// The share of the last round's move that is repeated before the next.
  float momentum;

  /// The shares of the posterior variance that count as a stem's power, in kept bins and in holes.
  float kept_variance;
  float hole_variance;
  /// How much further from the prior than the last estimate the result is put.
  float overshoot;

  static Tuning for_doubt(float doubt);
};

}  // namespace stemfill
