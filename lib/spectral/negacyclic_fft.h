#pragma once

#include "spectral/fft.h"
#include "spectral/negacyclic_kernel.h"

namespace stemfill {

/// A transform for fast convolution in double precision. A real x of N samples has N / 2 bins: the
/// values of Σ x[n] zⁿ where z^(N/2) = i, in an order of their own. A product of bins is a
/// convolution in which what wraps around changes its sign.
///
/// Tables are cached, so an instance is cheap: make one per task.
class NegacyclicFft {
 public:
  /// `size` is a power of 2, from 128 on.
  explicit NegacyclicFft(Index size);

  /// `signal` is a column or an expression of one, and is padded with zeros to the size.
  template <class Column>
  void forward(const Column& signal, BinGroup* bins) {
    const Index size = 2 * tree_.bins;
    if constexpr (requires { signal.data(); }) {
      if (signal.size() == size && signal.innerStride() == 1) {
        return split_signal(tree_, signal.data(), time_.get(), bins);
      }
    }
    Waveform::Map(time_.get(), size) << signal, Waveform::Zero(size - signal.size());
    split_signal(tree_, time_.get(), time_.get(), bins);
  }

  /// The exact inverse. The signal lies in this object, until that is used again.
  Eigen::Map<const Waveform> inverse(const BinGroup* bins) {
    join_bins(tree_, bins, time_.get());
    return {time_.get(), 2 * tree_.bins};
  }

 private:
  SplitTree tree_;
  FftBuffer<double> time_;
};

}  // namespace stemfill
