#include "stemfill/restore/repair/interpolation.h"

#include <bit>
#include <map>

#include "stemfill/core/conjugate_gradients.h"
#include "stemfill/restore/repair/prediction.h"
#include "stemfill/spectral/fft.h"

namespace stemfill {
namespace {

/// Convolution by FFT, for sequences whose result fits in `length` samples.
class Convolver {
 public:
  using Bins = RealFft<double>::Bins;

  explicit Convolver(Index length)
      : fft_(static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(length)))) {}

  Bins spectrum(const WaveformView& values) {
    fft_.time().head(values.size()) = values;
    fft_.time().tail(fft_.time().size() - values.size()).setZero();
    fft_.forward();
    return fft_.bins();
  }

  /// The first `count` samples that have this spectrum.
  template <class Expression>
  Waveform samples(const Expression& bins, Index count) {
    fft_.bins() = bins;
    fft_.backward();
    return fft_.time().head(count) / static_cast<double>(fft_.time().size());
  }

 private:
  RealFft<double> fft_;
};

/// The inverse of a symmetric Toeplitz matrix in Gohberg and Semencul's form, (A A' - B B') /
/// error. A and B are triangular Toeplitz matrices made from one predictor, so each product is an
/// FFT.
class ToeplitzInverse {
 public:
  explicit ToeplitzInverse(const Waveform& lags) : size_(lags.size()), convolver_(2 * size_) {
    const auto [a, error] = solve_yule_walker(lags);
    Waveform b = Waveform::Zero(size_);
    b.tail(size_ - 1) = a.tail(size_ - 1).reverse();
    error_ = error;
    a_ = convolver_.spectrum(a);
    b_ = convolver_.spectrum(b);
    diagonal_ = (a.square() - b.square()) / error;
    for (Index n = 1; n < size_; ++n) diagonal_[n] += diagonal_[n - 1];
    diagonal_ = diagonal_.max(1 / lags[0]);
  }

  [[nodiscard]] bool exists() const { return error_ > 0; }
  [[nodiscard]] const Waveform& diagonal() const { return diagonal_; }

  Waveform times(const WaveformView& values) {
    const Convolver::Bins bins = convolver_.spectrum(values);
    const auto u = convolver_.spectrum(convolver_.samples(a_.conjugate() * bins, size_));
    const auto v = convolver_.spectrum(convolver_.samples(b_.conjugate() * bins, size_));
    return convolver_.samples(a_ * u - b_ * v, size_) / error_;
  }

 private:
  Index size_;
  Convolver convolver_;
  double error_ = 0;
  Convolver::Bins a_;
  Convolver::Bins b_;
  Waveform diagonal_;
};

}  // namespace

// The normal equations of one hole are Toeplitz, and are solved directly. Holes within the model's
// order of each other are coupled; conjugate gradients then take those solutions as preconditioner.
std::optional<Interpolation> interpolate(const Waveform& predictor, const Waveform& samples,
                                         const Intervals& holes) {
  constexpr int kMostSteps = 150;
  constexpr double kSettled = 1e-4;  // of one sample's prediction error
  const Index order = predictor.size() - 1;
  const Index length = samples.size();
  Convolver convolver(length);  // what wraps around spoils only the first and last `order` samples
  const Convolver::Bins filter = convolver.spectrum(predictor);
  const Waveform response = filter.abs2();
  const Waveform lags = convolver.samples(response.cast<std::complex<double>>(), order + 1);

  std::map<Index, ToeplitzInverse> inverses;  // by size: lost packets are all alike
  Waveform is_hole = Waveform::Zero(length);
  for (const Interval& hole : holes) {
    hole.of(is_hole).setOnes();
    Waveform column = Waveform::Zero(hole.size());
    column.head(std::min(hole.size(), order + 1)) = lags.head(std::min(hole.size(), order + 1));
    if (!inverses.try_emplace(hole.size(), column).first->second.exists()) return std::nullopt;
  }
  const auto apply = [&](const Waveform& values) -> Waveform {
    return convolver.samples(response * convolver.spectrum(values), length) * is_hole;
  };
  const auto precondition = [&](Waveform values) {
    for (const Interval& hole : holes) {
      hole.of(values) = inverses.at(hole.size()).times(hole.of(values));
    }
    return values;
  };
  const auto misfit = [&](const Waveform& values) {
    const Waveform errors = convolver.samples(filter * convolver.spectrum(values), length);
    return errors.tail(length - order).square().sum() /
           (static_cast<double>(length - order) - is_hole.sum());
  };

  Interpolation result{samples, Waveform::Zero(length)};
  result.samples -= precondition(apply(samples));
  // Twice, since the error that sets the tolerance is overestimated until the holes agree.
  for (int pass = 0; pass < 2; ++pass) {
    conjugate_gradients(apply, precondition, -apply(result.samples), kMostSteps, result.samples,
                        kSettled * misfit(result.samples));
  }
  const double error = misfit(result.samples);
  for (const Interval& hole : holes) {
    hole.of(result.variance) = error * inverses.at(hole.size()).diagonal();
  }
  return result;
}

}  // namespace stemfill
