#include "restore/repair/likelihood.h"

#include <numeric>

#include "restore/repair/lattice_kernel.h"
#include "restore/repair/prediction.h"

namespace stemfill {
namespace {

std::vector<Index> in_a_row(Index count) {
  std::vector<Index> places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

}  // namespace

Autoregression::Autoregression(Waveform predictor)
    : predictor_(std::move(predictor)), reversed_(predictor_.reverse()) {
  Waveform padded = Waveform::Zero(2 * order() + 1);
  padded.head(order() + 1) = predictor_;
  lags_ = gradient(padded, {0, order() + 1});
}

Autoregression::Autoregression(const Waveform& samples, Index order)
    : Autoregression(fit_predictor(samples, {{0, samples.size()}}, order, {0, samples.size()}, 0)) {
}

Waveform Autoregression::errors(const WaveformView& samples) const {
  Waveform errors = Waveform::Zero(samples.size());
  correlate(reversed_.data(), order() + 1, samples.data(), samples.size() - order(),
            errors.data() + order());
  return errors;
}

Waveform Autoregression::gradient(const Waveform& errors, Interval span) const {
  Waveform gradient(span.size());
  correlate(predictor_.data(), order() + 1, &errors[span.start], span.size(), gradient.data());
  return gradient;
}

void Autoregression::subtract(const Waveform& change, Index start, Waveform& errors) const {
  for (Index n = 0; n < change.size(); ++n) {
    errors.segment(start + n, order() + 1) -= change[n] * predictor_;
  }
}

Suspects::Suspects(const Autoregression& model, const std::vector<Index>& places,
                   const Waveform& loading) {
  // B is singular to rounding where the sound has an empty band.
  constexpr double kLeastLoading = 1e-13;
  const Waveform& lags = model.lags();
  const Index count = std::ssize(places);
  const Index width = std::min(model.order(), count);
  band_.setZero(width + 1, count);
  for (Index row = 0; row < count; ++row) {
    const Index first = std::max<Index>(row - width, 0);
    auto own = band_.col(row).tail(row - first + 1).matrix();
    for (Index n = 0; n < row - first; ++n) {
      const Index lag = places[row] - places[first + n];
      if (lag > model.order()) continue;
      const auto other = band_.col(first + n).tail(n + 1).matrix();
      own[n] = (lags[lag] - own.head(n).dot(other.head(n))) / other[n];
    }
    const double entry = (1 + kLeastLoading) * lags[0] + (loading.size() > 0 ? loading[row] : 0);
    // A pivot is at least 1, the square of the predictor's first coefficient.
    own[own.size() - 1] = std::sqrt(std::max(entry - own.squaredNorm(), 1.0));
  }
}

Suspects::Suspects(const Autoregression& model, Index count, const Waveform& loading)
    : Suspects(model, in_a_row(count), loading) {}

Waveform Suspects::whitened(Waveform gradient) const {
  const Index width = band_.rows() - 1;
  for (Index row = 0; row < gradient.size(); ++row) {
    const Index count = std::min(row, width);
    gradient[row] -=
        (band_.col(row).segment(width - count, count) * gradient.segment(row - count, count)).sum();
    gradient[row] /= diagonal_at(row);
  }
  return gradient;
}

Waveform Suspects::excess(Waveform whitened) const {
  const Index width = band_.rows() - 1;
  for (Index row = whitened.size() - 1; row >= 0; --row) {
    const Index count = std::min(row, width);
    const double value = whitened[row] /= diagonal_at(row);
    whitened.segment(row - count, count) -= value * band_.col(row).segment(width - count, count);
  }
  return whitened;
}

}  // namespace stemfill
