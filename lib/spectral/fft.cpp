#include "spectral/fft.h"

#include <fftw3.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>

#include "spectral/phasors.h"
#include "spectral/stft_kernel.h"

namespace stemfill {
namespace {

template <class Real>
struct Fftw;

template <>
struct Fftw<float> {
  using Plan = fftwf_plan;
  using Bin = fftwf_complex;
  static constexpr auto kPlanForward = fftwf_plan_dft_r2c_1d;
  static constexpr auto kPlanBackward = fftwf_plan_dft_c2r_1d;
  static constexpr auto kForward = fftwf_execute_dft_r2c;
  static constexpr auto kBackward = fftwf_execute_dft_c2r;
};

template <>
struct Fftw<double> {
  using Plan = fftw_plan;
  using Bin = fftw_complex;
  static constexpr auto kPlanForward = fftw_plan_dft_r2c_1d;
  static constexpr auto kPlanBackward = fftw_plan_dft_c2r_1d;
  static constexpr auto kForward = fftw_execute_dft_r2c;
  static constexpr auto kBackward = fftw_execute_dft_c2r;
};

std::mutex planner_mutex;  // FFTW's planner is not thread-safe

// The plans of one kind and size, which `make` is asked for once. They are never freed.
// FFTW_MEASURE would take longer than most jobs, and change the bits from run to run.
template <class Plans>
const Plans* cached_plans(Index size, const auto& make) {
  static auto& cache = *new std::map<Index, Plans>;
  const std::scoped_lock lock(planner_mutex);
  if (!cache.contains(size)) cache.emplace(size, make(static_cast<int>(size)));
  return &cache.at(size);
}

template <class Real>
auto* fftw_bins(std::complex<Real>* bins) {
  return reinterpret_cast<typename Fftw<Real>::Bin*>(bins);
}

// FFTW's complex transforms are vectorised far better than its real ones. In single precision, one
// of half the size and untangle() take about half the time, and 1 to 4 ms less to plan.
template <class Real>
bool is_halved(Index size) {
  constexpr Index kLargest = 1 << 18;  // above this, the real one is faster
  return std::is_same_v<Real, float> && size % 2 == 0 && size <= kLargest;
}

// -i exp(-2 pi i k / size), up to a quarter of the size.
Eigen::ArrayXcf twiddles_for(Index size) {
  const Phasors turns = rotation(-2 * std::numbers::pi / static_cast<double>(size), size / 4 + 1);
  return turns.cast<Complex>() * Complex(0, -1);
}

}  // namespace

template <class Real>
struct RealFft<Real>::Plans {
  typename Fftw<Real>::Plan forward;
  typename Fftw<Real>::Plan backward;
  // Empty unless the transform is halved.
  Eigen::ArrayXcf forward_twiddles{};
  Eigen::ArrayXcf backward_twiddles{};
};

template <class Real>
RealFft<Real>::RealFft(Index size)
    : size_(size),
      time_(make_fft_buffer<Real>(size)),
      bins_(make_fft_buffer<std::complex<Real>>(size / 2 + 1)),
      packed_(is_halved<Real>(size) ? make_fft_buffer<Complex>(size / 2 + 1) : nullptr) {
  plans_ = cached_plans<Plans>(size, [&](int points) -> Plans {
    if constexpr (std::is_same_v<Real, float>) {
      if (packed_) {
        auto* pairs = reinterpret_cast<fftwf_complex*>(time_.get());
        auto* packed = fftw_bins(packed_.get());
        const Eigen::ArrayXcf twiddles = twiddles_for(size);
        return {fftwf_plan_dft_1d(points / 2, pairs, packed, FFTW_FORWARD, FFTW_ESTIMATE),
                fftwf_plan_dft_1d(points / 2, packed, pairs, FFTW_BACKWARD, FFTW_ESTIMATE),
                twiddles / 2, twiddles.conjugate()};
      }
    }
    auto* spectrum = fftw_bins(bins_.get());
    return {Fftw<Real>::kPlanForward(points, time_.get(), spectrum, FFTW_ESTIMATE),
            Fftw<Real>::kPlanBackward(points, spectrum, time_.get(), FFTW_ESTIMATE)};
  });
}

template <class Real>
void RealFft<Real>::forward() {
  if constexpr (std::is_same_v<Real, float>) {
    if (const Index half = size_ / 2; packed_) {
      fftwf_execute_dft(plans_->forward, reinterpret_cast<fftwf_complex*>(time_.get()),
                        fftw_bins(packed_.get()));
      packed_.get()[half] = *packed_;
      untangle(packed_.get(), half, 0.5F, plans_->forward_twiddles.data(), bins_.get());
      return;
    }
  }
  Fftw<Real>::kForward(plans_->forward, time_.get(), fftw_bins(bins_.get()));
}

template <class Real>
void RealFft<Real>::backward() {
  if constexpr (std::is_same_v<Real, float>) {
    if (const Index half = size_ / 2; packed_) {
      untangle(bins_.get(), half, 1, plans_->backward_twiddles.data(), packed_.get());
      *packed_ = {bins()[0].real() + bins()[half].real(), bins()[0].real() - bins()[half].real()};
      fftwf_execute_dft(plans_->backward, fftw_bins(packed_.get()),
                        reinterpret_cast<fftwf_complex*>(time_.get()));
      return;
    }
  }
  Fftw<Real>::kBackward(plans_->backward, fftw_bins(bins_.get()), time_.get());
}

Index power_of_two_from(Index samples) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(samples)));
}

Index fast_fft_size_near(double samples) {
  const double unit = std::exp2(std::max(std::floor(std::log2(samples)) - 2, 2.0));
  const double count = std::max(std::round(samples / unit), 4.0);
  return static_cast<Index>(unit * (count == 7 ? 8 : count));
}

template class RealFft<float>;
template class RealFft<double>;

}  // namespace stemfill
