#pragma once

#include <memory>

#include "score/spectra_kernel.h"
#include "spectral/fft.h"

namespace stemfill {

/// The transform size for block-wise work with filters of `taps` taps on `length` samples.
Index block_transform_size(Index taps, Index length);

/// A matrix of the spectra of real signals, in double precision. Different entries may be used
/// from different threads, each with its own `fft` of the matrix's size.
class Spectra {
 public:
  /// The entries are not set.
  Spectra(Index size, Index rows, Index columns);

  [[nodiscard]] const SpectraView& view() const { return view_; }

  /// Sets an entry to the spectrum of `signal`, padded with zeros.
  void set(Index row, Index column, const auto& signal, RealFft<double>& fft) {
    load(signal, fft);
    transform(row, column, 1, fft);
  }
  /// The same, conjugated: multiplying by it correlates.
  void set_conjugate(Index row, Index column, const auto& signal, RealFft<double>& fft) {
    load(signal, fft);
    transform(row, column, -1, fft);
  }

  /// Divides each bin of an entry by its magnitude.
  void whiten(Index row, Index column);

  /// The signal of an entry. It lies in `fft`, until that is used again.
  Eigen::Map<const Eigen::ArrayXd> signal(Index row, Index column, RealFft<double>& fft) const;

 private:
  static void load(const auto& signal, RealFft<double>& fft) {
    fft.time().head(signal.size()) = signal;
    fft.time().tail(fft.time().size() - signal.size()).setZero();
  }
  void transform(Index row, Index column, double imaginary_sign, RealFft<double>& fft);

  std::unique_ptr<double[]> storage_;
  SpectraView view_{};
};

/// multiply_spectra() over all bins, on the thread pool.
void multiply(const SpectraView& left, const SpectraView& right, const SpectraView& product,
              Accumulate accumulate);

}  // namespace stemfill
