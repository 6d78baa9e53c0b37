#pragma once

// The butterflies of NegacyclicFft.
//
// The two halves of a real signal are the real and imaginary coefficients of a polynomial modulo
// z^M − i. A butterfly splits a remainder a + b z^h modulo z^2h − w² into a + w b modulo z^h − w
// and a − w b modulo z^h + w. This is Cooley and Tukey's FFT, with no reordering.
// These splits form a binary tree, whose nodes are numbered from 1 as in a heap.

#include <complex>
#include <cstddef>

namespace stemfill {

/// As many bins as fill the widest vector.
struct BinGroup {
  static constexpr std::ptrdiff_t kSize = 8;

  double real[kSize];
  double imag[kSize];
};

/// Remainders with this many coefficients are split side by side, one in each lane.
constexpr std::ptrdiff_t kTwigSize = 8;

struct SplitTree {
  /// M: a power of 2, from 64 on.
  std::ptrdiff_t bins;
  /// The w of each node above the twigs.
  const std::complex<double>* roots;
  /// For each group of twigs, the w of their own nodes 1 to 7.
  const BinGroup* twig_roots;
};

/// `signal` and `work` have 2 M samples, and may be the same.
void split_signal(const SplitTree& tree, const double* signal, double* work, BinGroup* bins);
/// The inverse.
void join_bins(const SplitTree& tree, const BinGroup* bins, double* signal);

}  // namespace stemfill
