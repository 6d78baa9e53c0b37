#pragma once

// A crest that was saturated before it clipped is lower than its flanks imply. Saturation is a
// static curve f, so it shows below the rail too. If y = f(x) and x is autoregressive with the
// error variance sigma^2, the N known samples have the log likelihood
//
//   -N log sigma - sum log f'(x)
//
// and the likeliest f is the one whose inverse makes the sound easiest to predict. Beyond
// the rail f is extrapolated, and a crest that is restored to over twice its true excess is worse
// than a clipped one. So among the curves that fit about as well, the one that ends lowest is
// taken.

#include <vector>

#include "restore/repair/bend.h"
#include "stemfill/core/interval.h"

namespace stemfill {

/// f, as a chain of bends. It is the identity unless the evidence is clear.
class Saturation {
 public:
  /// Fitted to `range` of `samples`. `plateaus` are clipped and `gaps` are unknown; each list is
  /// sorted and disjoint. `blur` is the width of the widest rail.
  Saturation(const Waveform& samples, Interval range, const Intervals& plateaus,
             const Intervals& gaps, double blur, int rate);

  [[nodiscard]] Waveform applied(Waveform x) const;
  /// `y` is no higher than the samples that were fitted.
  [[nodiscard]] Waveform undone(Waveform y) const;

 private:
  std::vector<Bend> bends_;  ///< in the order in which they are undone
};

}  // namespace stemfill
