#include "restore/repair/likelihood.h"

#include "core/indices.h"
#include "restore/repair/prediction_kernel.h"

namespace stemfill {

Autoregression::Autoregression(Waveform predictor)
    : predictor_(std::move(predictor)), reversed_(predictor_.reverse()) {
  Waveform padded = Waveform::Zero(2 * order() + 1);
  padded.head(order() + 1) = predictor_;
  lags_ = gradient(padded, {0, order() + 1});
}

Autoregression::Autoregression(const Waveform& samples, Index order, double noise)
    : Autoregression(
          fit_predictor(samples, {{0, samples.size()}}, order, {0, samples.size()}, 0, noise)) {}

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
                   const Waveform& loading)
    : width_(std::min(model.order(), std::ssize(places))) {
  // B is singular to rounding where the sound has an empty band.
  constexpr double kLeastLoading = 1e-13;
  const Waveform& lags = model.lags();
  const Index count = std::ssize(places);
  const BandShape shape{width_, count};
  band_.setZero(shape.stride(), count);
  for (Index n = 0; n < count; ++n) {
    band_(0, n) = (1 + kLeastLoading) * lags[0] + (loading.size() > 0 ? loading[n] : 0);
    for (Index row = n + 1; row < count && places[row] - places[n] <= model.order(); ++row) {
      band_(row - n, n) = lags[places[row] - places[n]];
    }
  }
  // No pivot is below 1, the square of the predictor's first coefficient.
  factor_band(shape, band_.data());
}

Suspects::Suspects(const Autoregression& model, Index count, const Waveform& loading)
    : Suspects(model, indices_below(count), loading) {}

Waveform Suspects::whitened(const Waveform& gradient) const {
  Waveform padded = Waveform::Zero(gradient.size() + band_.rows());
  padded.head(gradient.size()) = gradient;
  solve_band({width_, gradient.size()}, band_.data(), padded.data());
  return padded.head(gradient.size());
}

Waveform Suspects::excess(Waveform whitened) const {
  for (Index n = whitened.size() - 1; n >= 0; --n) {
    const Index count = std::min(whitened.size() - 1 - n, width_);
    whitened[n] -= (band_.col(n).segment(1, count) * whitened.segment(n + 1, count)).sum();
    whitened[n] /= band_(0, n);
  }
  return whitened;
}

}  // namespace stemfill
