#pragma once

#include "score/spectra_kernel.h"
#include "spectral/negacyclic_fft.h"

namespace stemfill {

/// The transform size for block-wise work with filters of `taps` taps on `length` samples.
Index block_transform_size(Index taps, Index length);

/// A matrix of the spectra of real signals, whose products are convolutions. Different entries may
/// be used from different threads, each with its own `fft` of the matrix's size.
class Spectra {
 public:
  /// The entries are not set.
  Spectra(Index size, Index rows, Index columns);

  [[nodiscard]] const SpectraView& view() const { return view_; }

  /// Sets an entry to the spectrum of `signal`, padded with zeros.
  void set(Index row, Index column, const auto& signal, NegacyclicFft& fft) {
    fft.forward(signal, view_.at(row, column));
  }

  /// Divides each bin of an entry by its magnitude.
  void whiten(Index row, Index column);

  /// The signal of an entry. It lies in `fft`, until that is used again.
  Eigen::Map<const Waveform> signal(Index row, Index column, NegacyclicFft& fft) const {
    return fft.inverse(view_.at(row, column));
  }

 private:
  FftBuffer<BinGroup> storage_;
  SpectraView view_{};
};

/// multiply_spectra() over all bins, on the thread pool.
void multiply(const SpectraView& left, const SpectraView& right, const SpectraView& product,
              Accumulate accumulate);

}  // namespace stemfill
