#pragma once

#include "restore/complete/pair_spectra.h"

namespace stemfill {

/// A step D for a stem, read as a shift in the log odds of its ratio mask m. A small shift z moves
/// the stem by z K, with K = m (1 - m) X for the mixture X, so z is fitted to D by least squares.
///
/// A separator's errors last for a note or longer and differ from partial to partial, whereas those
/// of a model flicker, or favour the loudest stem of a whole frame. So each frame's mean shift is
/// left out, and the remainder is pooled over time.
struct LastingShift {
  /// Pools with a deviation of `frames`.
  LastingShift(const PairSpectra& step, const PairSpectra& mixture, const Grid& mask, float frames);

  /// The real gain on X that takes each frame's mean shift out of D, and adds the pooled one.
  Grid gain;
  /// q: the share of the pooled frames that count, by Kish's effective sample size. Partials that
  /// glide, as in speech, are in a bin for few.
  float dwell;
  /// The RMS of the shift that each bin keeps through all frames, times q.
  float steadiness;
};

}  // namespace stemfill
