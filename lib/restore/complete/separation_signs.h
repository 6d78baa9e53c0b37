#pragma once

// The scores of docs/separators.md, "The survey".

#include "stemfill/core/array.h"

namespace stemfill {

/// A weighted sum over bins, and the sum of the weights.
struct BinMean {
  double sum = 0;
  double weight = 0;

  void add(const BinMean& other, double scale = 1) {
    sum += scale * other.sum;
    weight += scale * other.weight;
  }
  [[nodiscard]] double value() const { return weight > 0 ? sum / weight : 0; }
};

/// The cosine of the phase between two spectrograms, in the bins where they are about equally loud.
BinMean phase_cosine(const Spectrogram& first, const Spectrogram& second);

/// The signs that a stem S was cut from the same bins as the rest R.
struct SeparationSigns {
  BinMean cosine;  ///< of the phase between S and R
  BinMean unbled;  ///< the same without bleed, which explains microphones in one room
  BinMean masked;  ///< cos 2 phi of S and R - h g S, which explains a track's processed copy
  BinMean motion;  ///< of S / R along the real axis, which a part that both share lacks
  BinMean leak;    ///< the cosine between S and R - S where S is much the weaker

  void add(const Spectrogram& stem, const Spectrogram& rest, double scale);
  void add(const SeparationSigns& other);

  /// `has_error`: the stems leave a separator's error of their mixture, which is a sign too.
  [[nodiscard]] bool show_a_separator(bool has_error, bool is_lone) const;
  /// S is in the rest, but the rest is not in S: a clean take beside separated stems.
  /// `in_mixture`, which may be null, is the cosine between S and what it leaves of the mixture.
  /// `all` is the sum of all stems' signs.
  [[nodiscard]] bool is_one_sided(const BinMean* in_mixture, const SeparationSigns& all) const;
};

/// `target` less `source` through the fixed filter h_f and the real gain g_t that fit best, by
/// alternating least squares.
Spectrogram less_filtered_and_faded(const Spectrogram& target, const Spectrogram& source);

}  // namespace stemfill
