#pragma once

#include <complex>
#include <memory>
#include <new>

#include "stemfill/core/array.h"

namespace stemfill {

/// The size nearest to `samples` that is 4, 5 or 6 times a power of 2, at which the FFT is fast. It
/// is a multiple of 4, and at least 16.
Index fast_fft_size_near(double samples);

/// The least power of 2 that is no less than `samples`.
Index power_of_two_from(Index samples);

constexpr std::align_val_t kFftAlignment{64};

struct FreeFftBuffer {
  void operator()(void* memory) const { operator delete(memory, kFftAlignment); }
};
template <class Value>
using FftBuffer = std::unique_ptr<Value, FreeFftBuffer>;

/// `count` values that are not set.
template <class Value>
FftBuffer<Value> make_fft_buffer(Index count) {
  return FftBuffer<Value>(static_cast<Value*>(operator new(count * sizeof(Value), kFftAlignment)));
}

/// A real FFT of one size with its own two buffers, for float or double.
///
/// Plans are cached, so an instance is cheap: make one per task. Neither direction scales, so a
/// round trip multiplies by the size.
template <class Real>
class RealFft {
 public:
  using Time = Eigen::Array<Real, Eigen::Dynamic, 1>;
  using Bins = Eigen::Array<std::complex<Real>, Eigen::Dynamic, 1>;

  explicit RealFft(Index size);

  Eigen::Map<Time, Eigen::Aligned64> time() { return {time_.get(), size_}; }
  Eigen::Map<Bins, Eigen::Aligned64> bins() { return {bins_.get(), size_ / 2 + 1}; }

  /// time() to bins().
  void forward();
  /// bins() to time(); overwrites bins().
  void backward();

 private:
  struct Plans;

  Index size_;
  FftBuffer<Real> time_;
  FftBuffer<std::complex<Real>> bins_;
  FftBuffer<Complex> packed_;  // null unless the transform is done at half the size
  const Plans* plans_;
};

extern template class RealFft<float>;
extern template class RealFft<double>;

}  // namespace stemfill
