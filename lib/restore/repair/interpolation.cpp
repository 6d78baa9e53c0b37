#include "restore/repair/interpolation.h"

#include <map>

#include "core/conjugate_gradients.h"
#include "restore/repair/prediction.h"
#include "spectral/fft.h"

namespace stemfill {
namespace {

/// Convolution by FFT, for sequences whose result fits in `length` samples.
class Convolver {
 public:
  using Bins = RealFft<double>::Bins;

  explicit Convolver(Index length) : fft_(power_of_two_from(length)) {}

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
  /// `prediction` solves the matrix's Yule-Walker equations.
  explicit ToeplitzInverse(const Prediction& prediction)
      : size_(prediction.predictor.size()), convolver_(2 * size_) {
    const auto& [a, error] = prediction;
    Waveform b = Waveform::Zero(size_);
    b.tail(size_ - 1) = a.tail(size_ - 1).reverse();
    error_ = error;
    a_ = convolver_.spectrum(a);
    b_ = convolver_.spectrum(b);
    diagonal_ = (a.square() - b.square()) / error;
    for (Index n = 1; n < size_; ++n) diagonal_[n] += diagonal_[n - 1];
  }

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

/// `values`, cut or padded with zeros to `size`.
Waveform resized(const Waveform& values, Index size) {
  Waveform result = Waveform::Zero(size);
  result.head(std::min(size, values.size())) = values.head(std::min(size, values.size()));
  return result;
}

}  // namespace

// The normal equations of one hole are Toeplitz, and are solved directly. Holes within the model's
// order of each other or of an end are not; conjugate gradients then start from those solutions.
std::optional<Interpolation> interpolate(const Waveform& predictor, const Waveform& samples,
                                         const Intervals& holes) {
  constexpr int kMostSteps = 150;
  constexpr double kSettled = 1e-4;  // of one sample's prediction error
  const Index order = predictor.size() - 1;
  const Index length = samples.size();
  // What wraps around spoils only the first and last `order` samples.
  Convolver convolver(std::max(length, 2 * order + 1));
  const Convolver::Bins filter = convolver.spectrum(predictor);
  const Waveform response = filter.abs2();
  const Waveform lags = convolver.samples(response.cast<std::complex<double>>(), order + 1);

  std::map<Index, ToeplitzInverse> inverses;  // by size: lost packets are all alike
  Waveform is_hole = Waveform::Zero(length);
  for (const Interval& hole : holes) {
    hole.of(is_hole).setOnes();
    if (inverses.contains(hole.size())) continue;
    const Prediction prediction = solve_yule_walker(resized(lags, hole.size()));
    if (!(prediction.error > 0)) return std::nullopt;
    inverses.emplace(hole.size(), prediction);
  }
  // The inverse of the model's covariance. Away from the ends it is a mere convolution.
  std::optional<ToeplitzInverse> precision;
  if (holes.front().start < order || holes.back().end + order > length) {
    precision.emplace(Prediction{resized(predictor, length), 1});
  }
  const auto apply = [&](const Waveform& values) -> Waveform {
    return is_hole * (precision ? precision->times(values)
                                : convolver.samples(response * convolver.spectrum(values), length));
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
           std::max((1 - is_hole).tail(length - order).sum(), 1.0);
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
    hole.of(result.variance) = error * inverses.at(hole.size()).diagonal().max(1 / lags[0]);
  }
  return result;
}

}  // namespace stemfill
