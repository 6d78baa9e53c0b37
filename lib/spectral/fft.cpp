#include "spectral/fft.h"

#include <fftw3.h>

#include <map>
#include <mutex>
#include <new>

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

constexpr std::align_val_t kFftAlignment{64};

template <class Value>
Value* allocate_for_fft(Index count) {
  return static_cast<Value*>(operator new(count * sizeof(Value), kFftAlignment));
}

template <class Real>
auto* fftw_bins(std::complex<Real>* bins) {
  return reinterpret_cast<typename Fftw<Real>::Bin*>(bins);
}

}  // namespace

template <class Real>
struct RealFft<Real>::Plans {
  typename Fftw<Real>::Plan forward;
  typename Fftw<Real>::Plan backward;
};

template <class Real>
void RealFft<Real>::Free::operator()(void* memory) const {
  operator delete(memory, kFftAlignment);
}

template <class Real>
RealFft<Real>::RealFft(Index size)
    : size_(size),
      time_(allocate_for_fft<Real>(size)),
      bins_(allocate_for_fft<std::complex<Real>>(size / 2 + 1)) {
  static std::mutex mutex;  // FFTW's planner is not thread-safe
  static auto& cache = *new std::map<Index, Plans>;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = cache.try_emplace(size);
  if (is_new) {
    // FFTW_MEASURE would take longer than most jobs, and change the bits from run to run.
    const auto points = static_cast<int>(size);
    auto* spectrum = fftw_bins(bins_.get());
    entry->second = {Fftw<Real>::kPlanForward(points, time_.get(), spectrum, FFTW_ESTIMATE),
                     Fftw<Real>::kPlanBackward(points, spectrum, time_.get(), FFTW_ESTIMATE)};
  }
  plans_ = &entry->second;
}

template <class Real>
void RealFft<Real>::forward() {
  Fftw<Real>::kForward(plans_->forward, time_.get(), fftw_bins(bins_.get()));
}

template <class Real>
void RealFft<Real>::backward() {
  Fftw<Real>::kBackward(plans_->backward, fftw_bins(bins_.get()), time_.get());
}

template class RealFft<float>;
template class RealFft<double>;

}  // namespace stemfill
