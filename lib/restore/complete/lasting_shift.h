#pragma once

#include "restore/complete/refinement_block.h"

namespace stemfill {

/// A step D for a stem, read as a shift in the log odds of its ratio mask m. A small shift z moves
/// the stem by z K, with K = m (1 - m) X for the mixture X, so z is fitted to D by least squares.
///
/// A separator's errors last for a note or longer and differ from partial to partial, whereas those
/// of a model flicker, or favour the loudest stem of a whole frame. So each frame's mean shift is
/// left out, and the remainder is pooled over time.
class LastingShift {
 public:
  LastingShift(const PairSpectra& step, const PairSpectra& mixture, const Grid& mask);

  /// The real gain on X that makes the shift, pooled with a deviation of this many frames.
  [[nodiscard]] Grid gain(float frames) const;
  /// The RMS of the shift that each bin keeps through all frames, weighted by |K|^2.
  [[nodiscard]] float steady_size() const;

 private:
  Grid slope_;    // m (1 - m)
  Grid weight_;   // |K|^2
  Grid product_;  // Re(D K*), less the part that each frame's mean shift explains
};

}  // namespace stemfill
