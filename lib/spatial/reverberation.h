#pragma once

#include <span>

#include "stemfill/core/array.h"

namespace stemfill {

/// For each bin, the sum over frames of P^2 / (P + R): the part of a `power` P that stands clear of
/// `others`. R is their power, or what may still ring of it.
Signal clear_power(const Grid& power, const Grid& others);

/// In a bin where one source sounds alone, a fit has outputs to spare, and gives them that source's
/// reverberation. This finds the share of each estimate s_k that only rings on after another, s_n:
///
///   logistic(0.7 + 10 (r_kn - r_nk) - 7 c_kn),   r_kn = |sum_t s_kt s*_n(t-1)| / (|s_k| |s_n|)
///
/// with c_kn the share of s_k's power that is clear of s_n's. Each ratio is of sums over five bins.
/// `images` are bins x frames. The result has a row for each bin, in which column n * sources + k
/// is the share of s_k that belongs to source n. For each k these add up to 1.
Grid reverberation_owners(std::span<const Spectrogram> images);

/// The sum of each bin's value and those of the two on each side, which a Hann window's main lobe
/// covers.
Signal lobe_sums(const Signal& values);

}  // namespace stemfill
